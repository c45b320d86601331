"""A change may not take back landed work in files that it never claimed."""

import shlex
from collections.abc import Callable, Iterable, Sequence

from ....protocol.errors import Refused
from ....protocol.text import command, few, option, shorten
from ...git.change import Change
from ...git.graph import history_of
from ...git.landing.undoing import Undone, find_undone, first_recent_step
from ...git.objects import Edit
from ...git.target import Target
from ...git.uncommitted import read_status, uncommitted_edits
from ...index.proposals import Proposal
from ..base.access import Reader
from ..base.changes import existing_worktree, marked_proposal, origin_of
from ..base.scope import covers

_FILES_NAMED = 10


def undone_by(reader: Reader, work: Sequence[Proposal], change: Change, target: Target) -> list[Undone]:
    return _undone(reader, work, change.committed, lambda files: change.committed_edits, target)


def require_change_undoes_nothing(reader: Reader, work: Sequence[Proposal], change: Change, target: Target) -> None:
    if undone := undone_by(reader, work, change, target):
        raise _refusal(reader, work, undone, change.base or target.commit)


def require_commit_undoes_nothing(reader: Reader, work: Sequence[Proposal], staged: Iterable[str]) -> None:
    """It reads the worktree's files: git's index may be a temporary one that only the hook can see."""

    def edits(files: list[str]) -> Iterable[Edit]:
        return uncommitted_edits(read_status(reader.worktree, files)).values()

    files = _unclaimed(reader, work, staged)
    target = reader.target(fetch=False) if files else None
    if target and (undone := _undone(reader, work, files, edits, target)):
        raise _refusal(reader, work, undone, "HEAD")


def _unclaimed(reader: Reader, work: Sequence[Proposal], files: Iterable[str]) -> list[str]:
    paths = [path for proposal in work for path in proposal.record.paths]
    return [file for file in files if not covers(reader, paths, file)]


def _undone(
    reader: Reader,
    work: Sequence[Proposal],
    files: Iterable[str],
    edits: Callable[[list[str]], Iterable[Edit]],
    target: Target,
) -> list[Undone]:
    if not (files := _unclaimed(reader, work, files)):
        return []
    history, origins = history_of(reader.worktree, target.commit), [origin_of(reader, it) for it in work]
    starts = [
        first_recent_step(history, origin.started_from, proposal.created_at, existing_worktree(reader, proposal))
        for proposal, origin in zip(work, origins, strict=True)
    ]
    since = min(starts) if starts else first_recent_step(history, target.commit, 0, reader.worktree)
    found = find_undone(reader.worktree, history, since, files, edits)
    return [it for it in found if it.commit.marks.isdisjoint(origin.mark for origin in origins)]


def _refusal(reader: Reader, work: Sequence[Proposal], undone: list[Undone], source: str) -> Refused:
    files, step = [it.path for it in undone], undone[0].commit
    owners = [it.name for it in (marked_proposal(reader, mark) for mark in sorted(step.marks)) if it]
    landed = f"{step.id[:10]} ({', '.join(owners) or shorten(step.subject)})"
    paths = [word for file in files[:_FILES_NAMED] for word in option("--path", str(reader.worktree / file))]
    building = [proposal for proposal in work if proposal.phase == "building" and not proposal.is_automatic]
    restore = ["git", "restore", f"--source={source[:12]}", "--staged", "--worktree", "--"]
    return Refused(
        f"this takes back what {landed} brought to the target, in {few(files, _FILES_NAMED)}, which it does not claim. "
        "A `git reset --soft` onto a target that has moved does that. Restore the files and commit; "
        "or, if you mean to undo that work, claim them first",
        code="undoes_landed",
        conflicts=[],
        paths=files,
        next=[
            shlex.join([*restore, *(f":/{file}" for file in files[:_FILES_NAMED])]),
            command("amend", building[0].name, *paths)
            if building
            else command("propose", f"Undo {step.id[:10]}", *paths, "--take"),
        ],
    )
