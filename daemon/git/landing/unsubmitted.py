"""Work that nobody submitted: whether all of it has reached the target, and whether any of it has not."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ....protocol.git import git
from ..change import Change, Origin, as_built, of_commit, of_step, was_made_by
from ..graph import History, edits_of, history_of
from ..objects import diff, memory_of, paths_of
from ..target import Target
from ..uncommitted import checked_out, own_git_folder, read_status
from .arrival import Landing, Sought, Unclear, search

_THERE_IS_MORE = "its builder has more of it that has not landed"


class Attempt(NamedTuple):
    origin: Origin
    paths: Sequence[str]  # the files and folders that it claims
    began_at: int
    worktree: Path | None  # None if that is gone, or on another machine
    branch: str | None  # where it was last seen at work
    is_local: bool  # whether it was taken on this machine
    is_at_work: bool  # whether its builder still holds it
    is_automatic: bool = False


def find_unsubmitted(repository: Path, attempt: Attempt, target: Target) -> tuple[Change, Landing | Unclear] | None:
    """Its change, if that has landed or may have. No question is asked while its builder is at work."""
    history, head = history_of(repository, target.commit), _head(attempt, target)
    since = history.first_step_after(attempt.origin.started_from)
    is_marked = attempt.origin.mark in history.marked
    if not is_marked and not (attempt.worktree or attempt.branch):
        return None
    touch = history.last_touch(repository, since, attempt.paths or ["."]) if attempt.is_local else None
    if not is_marked and not touch:
        return None
    if not attempt.worktree:
        log = f"refs/heads/{attempt.branch}" if head else None
        attempt = attempt._replace(origin=attempt.origin._replace(log=log))
    changes = _changes(repository, attempt, head, target)
    findings = search(repository, [Sought.of(change, attempt.origin.mark) for change in changes], target)
    own = [(change, it) for change, it in zip(changes, findings, strict=True) if it and _is_own(change, attempt)]
    if own:
        change, finding = next((it for it in own if isinstance(it[1], Unclear)), own[0])
    elif touch and attempt.paths and not (head or changes):
        why = "its worktree and branch are gone, so that may be other work on its files"
        change, finding = of_step(repository, touch.id, target), Unclear(why, touch.id)
    else:
        return None
    if isinstance(finding, Landing):
        is_all = all(isinstance(it, Landing) for it in findings) and not _has_edits_aside(repository, attempt, target)
        if not (why := _reason_to_wait(history, changes, attempt, target) if is_all else _THERE_IS_MORE):
            return change, finding
        finding = Unclear(why, finding.commit)
    return None if attempt.is_at_work else (change, finding)


def has_unlanded_work(repository: Path, attempt: Attempt, target: Target | None) -> bool:
    """In its worktree, in the stash or on any local branch: changes to its claims that were made since it began."""
    if _has_edits_aside(repository, attempt, target):
        return True
    if not target:
        return False
    heads = [commit for name, commit in target.branches.items() if name.startswith("refs/heads/")]
    heads += filter(None, [checked_out(attempt.worktree or repository, target.branches)[1]])
    history = history_of(repository, target.commit, *heads)
    recent = [commit for commit in history.off_target(*heads) if commit.committed_at >= attempt.began_at]
    edits = edits_of(repository, recent)
    tips = [commit for commit in recent if any(map(attempt.origin.claims, paths_of(edits[commit.id])))]
    earlier = {it.id for it in history.off_target(*(parent for commit in tips for parent in commit.parents))}
    changes = [_claimed(of_commit(repository, it.id, target), attempt.origin) for it in tips if it.id not in earlier]
    sought = [Sought.of(change, attempt.origin.mark) for change in changes if change.committed_edits]
    return not all(isinstance(finding, Landing) for finding in search(repository, sought, target))


def _head(attempt: Attempt, target: Target) -> str | None:
    if attempt.worktree:
        return checked_out(attempt.worktree, target.branches)[1]
    return target.branches.get(f"refs/heads/{attempt.branch}")


def _changes(repository: Path, attempt: Attempt, head: str | None, target: Target) -> list[Change]:
    """All that it may have built: at its head, on any branch by its trailer, and on the target."""
    origin, place = attempt.origin, attempt.worktree or repository
    history = history_of(repository, target.commit, *target.heads, *filter(None, [head]))
    pending = of_commit(place, head, target, origin) if head else None
    is_this_work = pending and (_is_marked(pending, origin) or any(map(origin.claims, pending.committed)))
    built = as_built(place, head if head and is_this_work else target.commit, target, origin)
    changes = [replace(built, head=built.commits[-1].id)] if built.commits else []
    for name, tip in target.branches.items() if history.has_marked_elsewhere(origin.mark) else ():
        # A pushed branch may be an older version of the local one.
        if name.startswith("refs/heads/") or f"refs/heads/{target.short_name(name)}" not in target.branches:
            marked = [commit.id for commit in history.off_target(tip) if origin.mark in commit.marks]
            if marked and not any(marked[-1] == commit.id for it in changes for commit in it.commits):
                changes.append(of_commit(place, marked[-1], target, origin))
    return [change for change in changes if change.committed_edits]


def _is_marked(change: Change, origin: Origin) -> bool:
    return any(origin.mark in commit.marks for commit in change.commits)


def _is_own(change: Change, attempt: Attempt) -> bool:
    return _is_marked(change, attempt.origin) or was_made_by(change, attempt.origin)


def _claimed(change: Change, origin: Origin) -> Change:
    edits = (edit for edit in change.committed_edits if origin.claims(edit.path) or origin.claims(edit.old_path))
    return replace(change, committed_edits=tuple(edits))


def _reason_to_wait(history: History, changes: list[Change], attempt: Attempt, target: Target) -> str | None:
    """All that is known of it has landed. Why that may not be all, or may not be its builder's."""
    origin, worktree = attempt.origin, attempt.worktree
    if attempt.is_automatic:
        is_whole = not has_unlanded_work(changes[0].repository, attempt, target)
        return None if is_whole else _THERE_IS_MORE
    files = [file for change in changes for file in change.committed]
    if attempt.paths and not any(map(origin.claims, files)):
        return "it changes nothing that it claims"
    if not any(_is_marked(change, origin) for change in changes) and worktree and not _is_linked(worktree):
        return "its commits have no trailer, and were made in a checkout that others use"
    last = changes[0].commits[-1]
    side_branches = (tip for name, tip in target.branches.items() if target.short_name(name) != target.branch)
    is_on_a_branch = last.id not in history.arrivals or last.id in side_branches
    if not attempt.is_local and not is_on_a_branch:
        return "it was built on another machine, which may have more of it"
    if attempt.is_at_work and not is_on_a_branch and history.is_step(last):
        return "its builder commits straight to the target"
    folded = [file.casefold() + "/" for file in files]
    untouched = [it for it in attempt.paths if it != "." and not any(f.startswith(it.casefold() + "/") for f in folded)]
    if untouched and (attempt.is_at_work or not (worktree or is_on_a_branch)):
        return f"it does not touch {untouched[0]}, which it claims"
    if not (worktree or is_on_a_branch) and history.is_step(last):  # a merge commit would show where its branch ended
        return "its worktree and branch are gone, and may have had more of it"
    return None


def _is_linked(worktree: Path) -> bool:
    return (own_git_folder(worktree) / "commondir").exists()


def _has_edits_aside(repository: Path, attempt: Attempt, target: Target | None) -> bool:
    """Whether any change to its claims is uncommitted or stashed."""
    claims, worktree = attempt.origin.claims, attempt.worktree
    if worktree and any(map(claims, read_status(worktree, attempt.paths, attempt.paths or None).files)):
        return True
    if not target or not target.stash:
        return False
    listing = memory_of(repository).recall(
        ("stashes", target.stash), lambda: git(repository, "stash", "list", "--format=%ct %H %P")
    )
    for made_at, tracked, base, _, *untracked in map(str.split, listing.splitlines()):
        comparisons = [(base, tracked), *((None, commit) for commit in untracked)]
        if int(made_at) >= attempt.began_at and any(
            claims(file) for pair in comparisons for file in paths_of(diff(repository, *pair))
        ):
            return True
    return False
