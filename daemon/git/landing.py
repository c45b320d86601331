"""Describe a submitted change, and recognise it on the target once it is merged, squashed or rebased."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...protocol.git import git
from ...protocol.identifiers import CommitId
from .patches import changed_files, history, patch_ids, span, whole_patch_id
from .target import Target, ask, is_on_target

TRAILER = "WorkLedger-Attempt"
_MOST_STAGES = 100


@dataclass(frozen=True)
class Change:
    """All that is needed to recognise a change in a clone that never had its commits."""

    commit: CommitId
    base: str | None  # where it left the target; None if they share no history
    patch_id: str | None  # None if it is empty
    commit_patch_ids: Sequence[str]
    files: Sequence[str]

    def __post_init__(self) -> None:
        # JSON gives lists back.
        object.__setattr__(self, "commit_patch_ids", tuple(self.commit_patch_ids))
        object.__setattr__(self, "files", tuple(self.files))

    @property
    def empty(self) -> bool:
        return not self.files


@dataclass(frozen=True)
class Landing:
    how: Literal["merged", "squashed", "rebased", "trailer"]
    commit: CommitId


def describe_change(
    worktree: Path,
    commit: CommitId,
    target: Target | None,
    started_from: str | None,
    within: Callable[[str], bool] | None = None,
) -> Change:
    """What `commit`, a full id, adds to the target. `started_from` is the target's commit when work was taken.

    Once `commit` is on the target, history no longer tells the builder's commits from those that it pulled:
    then only the files `within` its claims count.
    """
    tip = target.commit if target else started_from
    base = tip and _merge_base(worktree, commit, tip)
    if base == commit:
        base = started_from and (_merge_base(worktree, commit, started_from) or commit)
        start = base
        files = tuple(filter(within, changed_files(worktree, start, commit)))
    else:
        start = base
        if base and started_from and base != started_from:
            start = _last_landed_stage(worktree, base, commit, started_from)
        files = changed_files(worktree, start, commit)
    if not files:
        return Change(commit, base, None, (), ())
    commits = history(worktree, start, commit, *([f"^{base}"] if base else []))
    each = patch_ids(worktree, commits, files)
    return Change(commit, base, whole_patch_id(worktree, start, commit, files), tuple(each.values()), files)


def find_landing(worktree: Path, change: Change, target: Target, trailer_value: str) -> Landing | None:
    """Where the whole of `change` reached the target, if it has."""
    if is_on_target(worktree, change.commit, target):
        return Landing("merged", change.commit)
    if change.base == target.commit:
        return None
    arrived = {} if change.empty else _arrivals(worktree, change.base, target.commit, change.files)

    for commit, patch_id in arrived.items():
        if patch_id == change.patch_id:
            replayed = len(change.commit_patch_ids) == 1 and _same_authorship(worktree, commit, change.commit)
            return Landing("rebased" if replayed else "squashed", CommitId(commit))

    missing = Counter(change.commit_patch_ids)
    for commit, patch_id in arrived.items():
        if missing[patch_id]:
            missing[patch_id] -= 1
            if not missing.total():
                return Landing("rebased", CommitId(commit))

    # Every commit of an attempt may carry the trailer: one to other files, or plainly a part of this, proves nothing.
    marked = _commits_with_trailer(worktree, change.base, target.commit, trailer_value)
    if touching := [commit for commit in marked if commit in arrived]:
        parts = {*change.commit_patch_ids, *_stages(worktree, change.base, change.commit, change.files).values()}
        return next((Landing("trailer", CommitId(commit)) for commit in touching if arrived[commit] not in parts), None)
    return None


def _merge_base(worktree: Path, one: str, other: str) -> str | None:
    return one if one == other else ask(worktree, "merge-base", "--end-of-options", one, other)


def _arrivals(worktree: Path, base: str | None, tip: str, files: Sequence[str]) -> dict[str, str]:
    """What each commit since `base` did to `files`. A merge counts as all that it brought in."""
    return patch_ids(worktree, [commits[:2] for commits in history(worktree, base, tip)], files)


def _stages(worktree: Path, base: str | None, tip: str, files: Sequence[str]) -> dict[str, str]:
    """What a squash of the branch would have held at each of its latest commits."""
    if base is None:
        return {}
    commits = history(worktree, base, tip, "--first-parent", f"--max-count={_MOST_STAGES}")
    return patch_ids(worktree, [(commit, base) for commit, *_ in commits], files)


def _last_landed_stage(worktree: Path, base: str, commit: str, started_from: str) -> str:
    """Where the new work starts on a branch whose earlier milestone was squashed or rebased onto the target."""
    earlier = history(worktree, base, started_from)
    files = changed_files(worktree, base, commit) if earlier else ()
    landed = set(patch_ids(worktree, [commits[:2] for commits in earlier], files).values()) if files else set()
    start = base
    while landed:
        commits = history(worktree, start, commit, "--first-parent", f"^{base}", f"--max-count={_MOST_STAGES}")
        stages = patch_ids(worktree, [(stage, start) for stage, *_ in commits], files)
        reached = [stage for stage, patch_id in stages.items() if patch_id in landed]
        if not reached:
            break
        start = reached[-1]
        landed.remove(stages[start])
    return start


def _same_authorship(worktree: Path, one: str, other: str) -> bool:
    """A rebase keeps a commit's date and subject. Nothing else tells it from the squash of a single commit."""
    lines = git(worktree, "rev-list", "--no-walk", "--ignore-missing", "--format=%at %s", one, other, "--").split("\n")
    return len(lines) == 4 and lines[1] == lines[3]


def _commits_with_trailer(worktree: Path, base: str | None, tip: str, value: str) -> list[str]:
    """Newest first."""
    line = re.compile(rf"^[ \t*>-]*{TRAILER}:[ \t]*{re.escape(value)}[ \t\r]*$", re.MULTILINE | re.IGNORECASE)
    search = ("--regexp-ignore-case", f"--grep={TRAILER}", "--format=%B%x00")
    entries = git(worktree, "rev-list", "--topo-order", *search, *span(base, tip)).split("\0")
    return [entry.split()[1] for entry in entries if line.search(entry)]
