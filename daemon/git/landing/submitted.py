"""Whether submitted work has landed: as it was submitted, or as its branch went on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..change import Change, Origin, of_commit, of_commits
from ..graph import Commit, History, history_of
from ..target import Target
from .arrival import Finding, Landing, Sought, search, search_stored
from .fingerprint import Fingerprint

_MOST_LATER_VERSIONS = 10


@dataclass(frozen=True)
class Submission:
    change: Fingerprint
    mark: str  # the value of its attempt's trailer
    branch: str | None = None


def find_landings(worktree: Path, submissions: Sequence[Submission], target: Target) -> list[Finding]:
    """For each of them. A hundred take about as many git processes as one."""
    findings = search_stored(worktree, [(it.change, it.mark) for it in submissions], target)
    history = history_of(worktree, target.commit)
    revised = [
        (number, sought)
        for number, submission in enumerate(submissions)
        if not isinstance(findings[number], Landing) and _is_touched(worktree, history, submission.change)
        for sought in _later_versions(worktree, submission, target)
    ]
    for (number, _), finding in zip(revised, search(worktree, [it for _, it in revised], target), strict=True):
        if (
            finding
            and not isinstance(findings[number], Landing)
            and (isinstance(finding, Landing) or not findings[number])
        ):
            findings[number] = finding
    return findings


def _is_touched(worktree: Path, history: History, change: Fingerprint) -> bool:
    since = history.first_step_after(change.base)
    touches = history.touches(worktree, since)
    return any(touches[file][-1][0] >= since for file in change.files if file in touches)


def _later_versions(worktree: Path, submission: Submission, target: Target) -> Iterator[Sought]:
    """The change as it stood after each fix that followed the submission, newest first."""
    history, files = history_of(worktree, target.commit, *target.heads), set(submission.change.files)
    origin = Origin(mark=submission.mark, is_others=lambda commit: bool(commit.marks))
    for commit in _fixes(history, submission, target)[: -_MOST_LATER_VERSIONS - 1 : -1]:
        if commit.id in history.arrivals:
            change = _as_merged(worktree, history, commit, submission.mark)
        else:
            change = of_commit(worktree, commit.id, target, origin)
        submitted = submission.change.commit
        if submitted in history.arrivals and all(it.id != submitted for it in change.commits):
            continue  # it is only what followed, and says nothing of the rest
        is_marked = submission.mark in commit.marks
        edits = tuple(it for it in change.committed_edits if is_marked or files & {it.path, it.old_path})
        # Without a trailer, a later commit that drops a file may be other work on the same branch.
        if edits and (is_marked or files.issubset(change.committed)):
            yield Sought(commit.id, change.fork, edits, submission.mark)


def _fixes(history: History, submission: Submission, target: Target) -> list[Commit]:
    """The commits that follow the submitted one, or its rewritten copy on the branch that it came from."""
    submitted = history.graph.commits.get(submission.change.commit)
    if not submitted:
        return []
    fixes: dict[str, Commit] = {}
    local = target.branches.get(f"refs/heads/{submission.branch}")
    for head in filter(None, [local] if local else target.pushed(submission.branch)):
        commits = history.off_target(head) or _side_of(history, history.graph.commits[head], submission.mark)
        copies = [it for it in commits if it.authorship == submitted.authorship or submission.mark in it.marks]
        # A pushed branch may be older than what was submitted.
        if copies and submitted not in commits and (local or commits[-1].committed_at > submitted.committed_at):
            is_same = [it for it in copies if it.authorship == submitted.authorship]
            fixes |= {it.id: it for it in commits[commits.index((is_same or copies)[-1]) :]}
    following = [submitted]
    for commit in following:
        for child in history.graph.children.get(commit.id, ()):
            if child not in following and not history.is_step(child) and len(following) <= _MOST_LATER_VERSIONS:
                following.append(child)
    fixes |= {it.id: it for it in following[1:]}
    return [it for it in fixes.values() if submission.mark in it.marks or not it.marks]


def _as_merged(worktree: Path, history: History, head: Commit, mark: str) -> Change:
    return of_commits(worktree, _side_of(history, head, mark) or [head])


def _side_of(history: History, head: Commit, mark: str) -> list[Commit]:
    """The commits that the branch at `head` brought to the target, oldest first."""
    commits, commit = [], head
    while commit and (
        mark in commit.marks
        or (not history.is_step(commit) and history.arrivals[commit.id] == history.arrivals[head.id])
    ):
        commits.append(commit)
        commit = history.graph.commits.get(commit.parent or "")
    return commits[::-1]
