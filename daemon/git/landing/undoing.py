"""Changes that take back work which has landed, as `git reset --soft` onto a target that has moved does."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ..graph import Commit, History
from ..objects import Edit
from ..uncommitted import own_git_folder
from .fingerprint import read_lines
from .trace import Part, Version, halves

_MOST_STEPS_A_FILE = 20


class Undone(NamedTuple):
    path: str
    commit: Commit  # the step of the target that is taken back


def first_recent_step(history: History, started_from: str | None, began_at: int, worktree: Path | None) -> int:
    """Where the work begins that a builder may never have had: since the attempt began, or since its last reset."""
    if started_from in history.graph.commits:
        first = history.first_step_after(started_from)
    else:
        first = next((n for n, it in enumerate(history.steps) if it.committed_at >= began_at), len(history.steps))
    if worktree and (file := own_git_folder(worktree) / "ORIG_HEAD").is_file():
        history.graph.load(worktree, [before := file.read_text().strip()])
        first = min(first, history.first_step_after(before) or first)
    return first


def find_undone(
    worktree: Path, history: History, since: int, files: Iterable[str], edits: Callable[[list[str]], Iterable[Edit]]
) -> list[Undone]:
    """Among `files`. `edits` is asked only about those that the target has changed from step `since` on."""
    touches = history.touches(worktree, since)
    recent = [file for file in files if file in touches and touches[file][-1][0] >= since]
    pairs = [
        (step, landed, edit)
        for whole in (edits(recent) if recent else ())
        for edit in halves(whole)
        if edit.path in recent
        for step, both in touches[edit.path][: -_MOST_STEPS_A_FILE - 1 : -1]
        for landed in halves(both)
        if step >= since and landed.path == edit.path
    ]
    lines = read_lines(worktree, (blob for _, *two in pairs for it in two for blob in (it.before, it.after)))
    undone: dict[str, Undone] = {}
    for step, landed, edit in pairs:
        part = Part(landed, None, lines)
        before = Version(edit.before_mode, edit.before if edit.old_path == edit.path else None)
        after = Version(edit.after_mode, edit.after)
        is_lost = part.held(before) == part.change.size and (not part.held(after) or not (after.blob or landed.before))
        is_as_it_was = after.blob == landed.before
        if is_lost and (is_as_it_was or part.change.is_taken_back(part.read(before), part.read(after))):
            undone.setdefault(edit.path, Undone(edit.path, history.steps[step]))
    return list(undone.values())
