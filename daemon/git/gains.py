"""What the target has gained since a change left it. Every change asks again whenever the target moves."""

from collections.abc import Iterable
from pathlib import Path

from .graph import History, history_of
from .objects import Comparison, Edit, diff_pairs, memory_of, net_edits

_MOST_UNREAD_STEPS = 100  # past that, one comparison of the two ends is cheaper


def gains_since(worktree: Path, forks: Iterable[str], tip: str) -> dict[str, tuple[Edit, ...]]:
    """By fork, what `diff` would give. The number of processes does not grow with the number of forks."""
    memory, forks = memory_of(worktree), set(forks)
    new = [fork for fork in forks if ("diff", fork, tip) not in memory.answers]
    ways = {fork: steps for fork in new if (steps := _steps(worktree, history_of(worktree, tip), fork))}
    read = diff_pairs(worktree, max(ways.values(), key=len, default=[]))
    for fork, steps in ways.items():
        edits = [edit for step in steps for edit in read[step]]
        # Once a file has been removed, only git can say which new file, if any, it has become.
        if all(it.after and it.path == it.old_path for it in edits):
            memory.keep(("diff", fork, tip), net_edits(edits))
    return {str(fork): edits for (fork, _), edits in diff_pairs(worktree, ((it, tip) for it in forks)).items()}


def _steps(worktree: Path, history: History, fork: str) -> list[Comparison]:
    """Those that lead from `fork` to the tip, if most have been read already."""
    if not (commit := history.graph.commits.get(fork)) or not history.is_step(commit):
        return []
    steps = [(step.parent, step.id) for step in history.steps[history.arrivals[fork] + 1 :]]
    read = memory_of(worktree).answers
    return steps if sum(("diff", *step) not in read for step in steps) <= _MOST_UNREAD_STEPS else []
