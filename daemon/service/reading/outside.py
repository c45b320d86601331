"""Outside work: the remotes' branches that belong to no attempt. It is shown and told of, and refuses nothing."""

import logging
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from weakref import WeakKeyDictionary

from ....ledger.paths import SYMBOL
from ....protocol import replies
from ....protocol.durations import spoken_age
from ....protocol.errors import WorkLedgerError
from ....protocol.identifiers import GapId
from ....protocol.text import command, few, one_line, shorten
from ...git.remote.heads import as_last_seen, look_at_remote
from ...git.remote.unmerged import Unmerged, unmerged_branches
from ...git.target import Target, remote_of
from ...index import proposals
from ...index.index import Index
from ...index.proposals import Proposal
from ...workspace.sides import Side
from ..base.access import Reader
from ..base.changes import marked_proposal, submissions_by_commit
from ..base.lookups import named_gaps
from ..base.messages import tell
from ..base.views import iso, page
from .sides import side_from

_ACTIVE_SECONDS = 14 * 24 * 3600
_SURVEY_SECONDS = 3600  # after which branches that have grown old drop out
_PATIENCE_SECONDS = 2
_REST_SECONDS = 60
_PATHS_SHOWN = 50
_MOST_TOLD = 3


@dataclass(eq=False)
class _Survey:
    """What git says. It stands until a remote's branch or the target moves."""

    target: Target
    period: int
    branches: list[Unmerged]
    compared: set[tuple[str, int, str]] = field(default_factory=set)  # the work whose builder has been told of them

    @cached_property
    def with_fixes(self) -> list[Unmerged]:
        return [it for it in self.branches if it.fixes]

    @cached_property
    def by_path(self) -> dict[str, list[int]]:
        """For each file and folder, in any case of letters, the positions of the branches that change it."""
        found: dict[str, list[int]] = {".": list(range(len(self.branches)))}
        for position, branch in enumerate(self.branches):
            files = [file.casefold().split("/") for file in branch.change.committed]
            for path in {"/".join(parts[: depth + 1]) for parts in files for depth in range(len(parts))}:
                found.setdefault(path, []).append(position)
        return found


_surveys: WeakKeyDictionary[Index, _Survey] = WeakKeyDictionary()
_surveying = threading.Lock()


def outside_work(reader: Reader, paths: Iterable[str] | None = None, most: int | None = None) -> list[Unmerged]:
    """Newest first, and with `paths` only what changes one of those files or folders. It never asks the remote."""
    if not (survey := _survey(reader)):
        return []
    branches = survey.branches
    if paths is not None:
        asked = {path.partition(SYMBOL)[0].casefold() for path in paths}
        branches = [branches[at] for at in sorted({at for path in asked for at in survey.by_path.get(path, ())})]
    return _of_no_attempt(reader, branches, most)


def outside_views(reader: Reader, limit: int, paths: Sequence[str] | None = None) -> replies.Page[replies.Outside]:
    found = outside_work(reader, paths)
    return page([_view(reader, it, paths) for it in found[: limit or None]], len(found))


def outside_side(reader: Reader, branch: Unmerged) -> Side:
    return side_from(branch.change, branch.change.committed_edits, _surveys[reader.index].target)


def described(reader: Reader, branch: Unmerged) -> str:
    age = spoken_age(reader.now - branch.tip.committed_at)
    return one_line(f"{shorten(branch.name)} ({shorten(branch.tip.author, 40)!r}, {age} ago)")


def look_outside(reader: Reader, *, waits: bool = True) -> str | None:
    """Asks the remote for its branches. Whoever `waits` does so for a moment, and not again for a silent remote.

    Gives a notice unless they are now known as of this call.
    """
    if not (remote := remote_of(reader.home, reader.settings.target)):
        return None

    def look() -> None:
        if target := reader.target(fetch=False):
            look_at_remote(reader.worktree, remote, target)
            _survey(reader)

    task = reader.looking
    is_new = task.start(look, None if waits else _REST_SECONDS)
    has_ended = task.wait(_PATIENCE_SECONDS - task.seconds_since_start if waits else 0)
    if task.error or not has_ended:
        cause = "cannot be reached" if has_ended else "has not answered yet"
        return f"The remote {cause}, so its branches are as they were last seen."
    return (
        None if is_new else f"The remote's branches are as they were {spoken_age(ceil(task.seconds_since_start))} ago."
    )


def fixes_under_way(reader: Reader) -> dict[GapId, str]:
    """The gaps that a trailer on outside work names, each with its branch in words."""
    branches = _of_no_attempt(reader, survey.with_fixes) if (survey := _survey(reader)) else []
    return {gap.id: described(reader, it) for it in reversed(branches) for gap in named_gaps(reader, it.fixes)}


def tell_of_outside(reader: Reader, in_hand: Sequence[Proposal]) -> None:
    """Tells each builder, once for a branch, that it changes files which the builder holds."""
    if not in_hand or not (survey := _survey(reader)):
        return
    for proposal in in_hand:
        if (state := (proposal.identity, proposal.attempt, " ".join(proposal.record.paths))) in survey.compared:
            continue
        survey.compared.add(state)
        held = [path for path in proposal.record.paths if not reader.rules.is_shared(path)]
        for branch in outside_work(reader, held, _MOST_TOLD):
            text = (
                f"The branch {described(reader, branch)} changes {one_line(few(_within(branch, held), 3))}, which "
                f"your {proposal.name} holds. `{command('conflicts', proposal.name)}` says whether the two merge"
            )
            tell(reader, proposal, text, f"outside {proposal.identity} {proposal.attempt} {branch.name}")


def _survey(reader: Reader) -> _Survey | None:
    try:
        if not remote_of(reader.home, None) or not (target := reader.target(fetch=False)):
            return None
        with _surveying:
            seen, period = as_last_seen(reader.home, target), reader.now // _SURVEY_SECONDS
            known = _surveys.get(reader.index)
            if not known or known.target is not seen or known.period != period:
                branches = unmerged_branches(reader.home, seen, reader.now - _ACTIVE_SECONDS)
                known = _surveys[reader.index] = _Survey(seen, period, branches)
            return known
    except WorkLedgerError as error:  # other people's branches must stop nobody
        logging.getLogger(__name__).warning("could not read the remote's branches: %s", error.message)
        return None


def _of_no_attempt(reader: Reader, branches: list[Unmerged], most: int | None = None) -> list[Unmerged]:
    """A branch is an attempt's by a trailer, by a submitted commit, or by being the one in its worktree."""
    if not branches:
        return []
    submitted, found = submissions_by_commit(reader), []
    places = (reader.local.places.of(it.identity, it.attempt) for it in proposals.begun(reader.index, reader.now))
    in_use = {place.branch for place in places if place}
    for branch in branches:
        is_marked = any(marked_proposal(reader, mark) for commit in branch.change.commits for mark in commit.marks)
        if not (is_marked or branch.short_name in in_use or any(it.id in submitted for it in branch.change.commits)):
            found.append(branch)
        if len(found) == most:
            break
    return found


def _within(branch: Unmerged, paths: Sequence[str] | None) -> list[str]:
    starts = tuple(f"{path.partition(SYMBOL)[0].casefold()}/" for path in paths or ())
    return [
        it for it in branch.change.committed if not starts or "./" in starts or f"{it.casefold()}/".startswith(starts)
    ]


def _view(reader: Reader, branch: Unmerged, paths: Sequence[str] | None) -> replies.Outside:
    active_at = min(branch.tip.committed_at, reader.now)
    return {
        "branch": branch.name,
        "author": shorten(branch.tip.author, 200),
        "title": shorten(branch.tip.subject, 200),
        "commit": branch.tip.id,
        "active_at": iso(active_at),
        "age_seconds": reader.now - active_at,
        "paths": _within(branch, paths)[:_PATHS_SHOWN],
        "files": len(branch.change.committed),
        "fixes": [gap.name for gap in named_gaps(reader, branch.fixes)],
    }
