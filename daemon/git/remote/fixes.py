"""The commits on the target whose trailers say that they fix a gap."""

from pathlib import Path

from ..change import of_step
from ..graph import Commit, history_of
from ..landing.arrival import Sought, Unclear, search
from ..target import Target


def landed_fixes(worktree: Path, target: Target) -> list[tuple[Commit, int]]:
    """Each with the time at which it reached the target, oldest first."""
    history = history_of(worktree, target.commit)
    commits = ((history.graph.commits[id], step) for id, step in history.arrivals.items())
    return [(commit, history.steps[step].committed_at) for commit, step in commits if commit.fixes]


def still_stands(worktree: Path, commit: Commit, target: Target) -> bool:
    """False if the target has taken back what came with it, or if nothing did."""
    history = history_of(worktree, target.commit)
    change = of_step(worktree, history.steps[history.arrivals[commit.id]].id, target)
    if not change.committed_edits:
        return history.is_step(commit) and len(commit.parents) < 2  # made on the target, just to say so
    [finding] = search(worktree, [Sought.of(change, None)], target)
    return not (isinstance(finding, Unclear) and not finding.once)
