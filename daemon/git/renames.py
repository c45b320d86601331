"""The files and folders that the target has renamed, and no longer has under their old names."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ...protocol.git import git_bytes
from .graph import History, history_of
from .objects import memory_of
from .target import Target

_MOST_STEPS = 2000


class Rename(NamedTuple):
    old: str
    new: str
    committed_at: int


def renames_since(worktree: Path, target: Target, since: int) -> list[Rename]:
    """Those committed from the time `since` on. A folder stands for all that moved with it."""
    history, memory = history_of(worktree, target.commit), memory_of(worktree)
    first = memory.recall(("first step", target.commit, since), lambda: _first_step(history, since))
    return memory.recall(("renames", target.commit, first), lambda: _find(worktree, history, first))


def _first_step(history: History, since: int) -> int:
    first = len(history.steps)
    while first > max(0, len(history.steps) - _MOST_STEPS) and history.steps[first - 1].committed_at >= since:
        first -= 1
    return first


def _find(worktree: Path, history: History, first: int) -> list[Rename]:
    touches = history.touches(worktree, first) if first < len(history.steps) else {}
    moves = {it for found in touches.values() for it in found if it[0] >= first and it[1].old_path != it[1].path}
    now: dict[str, tuple[str, int]] = {}  # for each old name of a file, its present one and when it left the old
    for step, edit in sorted(moves, key=lambda move: -move[0]):
        now[edit.old_path] = now.get(edit.path, (edit.path, 0))[0], history.steps[step].committed_at

    destinations: dict[str, Counter[str]] = {}
    times: dict[str, int] = {}
    for file, (present, time) in now.items():
        old, new = file.split("/"), present.split("/")
        while old and new:
            destinations.setdefault(path := "/".join(old), Counter())["/".join(new)] += 1
            times[path] = max(time, times.get(path, 0))
            if old.pop() != new.pop():
                break
    gone = _missing(worktree, history.tip or "", [path for path in destinations if "\n" not in path])
    topmost = (path for path in sorted(gone) if path.rpartition("/")[0] not in gone)
    return [Rename(path, destinations[path].most_common(1)[0][0], times[path]) for path in topmost]


def _missing(worktree: Path, commit: str, paths: list[str]) -> set[str]:
    asked = "".join(f"{commit}:{path}\n" for path in paths).encode()
    answers = git_bytes(worktree, "cat-file", "--batch-check", input=asked).split(b"\n") if paths else []
    return {path for path, answer in zip(paths, answers, strict=False) if answer.endswith(b" missing")}
