"""Gives a builder a worktree, and removes those that have served."""

import logging
from contextlib import suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from ....protocol.errors import BadInput, Failure, WorkLedgerError
from ....protocol.git import GitError
from ....protocol.text import command
from ...git.builders_worktree import make_worktree, remove_if_spent
from ...git.target import Target, is_on_target, resolve_commit
from ...index import proposals
from ...index.index import Index
from ...index.proposals import Proposal
from ...state.places import Place
from ..base.access import Reader, Writer
from ..base.binding import bind
from ..base.request import proposal_id
from ..base.stacking import base_of
from ..reading.attempts import attempts_at

_LOOK_AGAIN_SECONDS = 60

_kept_at: WeakKeyDictionary[Index, dict[str, int]] = WeakKeyDictionary()


def fresh_target(reader: Reader) -> Target:
    if not (target := reader.target(fetch=True)):
        raise BadInput(f"--worktree needs a git repository with a commit, and {reader.worktree} is not one")
    return target


def give_worktree(writer: Writer, proposal: Proposal, target: Target) -> Path:
    place = writer.local.places.of(proposal.identity, proposal.attempt)
    if place and place.is_made and not place.is_gone:  # the request is a repeat
        return Path(place.path)
    try:
        folder = make_worktree(writer.home, proposal.name, proposal.record.title, _start(writer, proposal, target))
    except (GitError, OSError) as error:
        raise Failure(
            f"{proposal.name} is yours, but its worktree could not be made: {error}",
            code="git",
            next=[command("take", proposal.name, "--worktree"), command("release", proposal.name)],
        ) from None
    bind(writer, proposal, folder, is_made=True)
    return folder


def remove_finished_worktrees(reader: Reader) -> None:
    """One that has to stay is looked at again, at most once a minute. It never fails the request."""
    kept = _kept_at.setdefault(reader.index, {})
    for place in reader.local.places.made():
        if reader.worktree.is_relative_to(place.path) or kept.get(place.path, 0) + _LOOK_AGAIN_SECONDS > reader.now:
            continue
        if place.is_gone:
            reader.local.places.disown(place)
        elif _is_finished(reader, place):
            kept[place.path] = reader.now
            try:
                if _remove(reader, place):
                    reader.local.places.disown(place)
                    del kept[place.path]
            except WorkLedgerError as error:
                logging.getLogger(__name__).warning("could not remove %s: %s", place.path, error.message)


def _start(reader: Reader, proposal: Proposal, target: Target) -> str:
    """The submission that it builds on, else the latest attempt that left unlanded work, else the target."""
    if (base := base_of(reader, proposal)) and base.commit:
        try:
            return resolve_commit(reader.worktree, base.commit)
        except BadInput:
            raise GitError(f"the commit of {base.name} is not in this clone: fetch its branch") from None
    for earlier in reversed(attempts_at(reader, proposal)[:-1]):
        if earlier["outcome"] == "accepted":
            break
        with suppress(BadInput):  # it is on another machine
            commit = earlier["commit"] and resolve_commit(reader.worktree, earlier["commit"])
            if commit and not is_on_target(reader.worktree, commit, target):
                return commit
    return target.commit


def _proposal_of(reader: Reader, place: Place) -> Proposal | None:
    found = proposals.by_id(reader.index, reader.now, proposal_id("P" + place.proposal.partition("/")[0]))
    return found if found and found.identity == place.proposal else None


def _is_finished(reader: Reader, place: Place) -> bool:
    return bool((proposal := _proposal_of(reader, place)) and proposal.phase == "done")


def _remove(reader: Reader, place: Place) -> bool:
    proposal, target, folder = _proposal_of(reader, place), reader.target(fetch=False), Path(place.path)
    others = (_proposal_of(reader, other) for other in reader.local.places.at(place.path))
    if not proposal or not target or any(other and other.is_live for other in others) or _is_in_use(folder):
        return False
    accepted = [it for it in attempts_at(reader, proposal, with_tips=False) if it["outcome"] == "accepted"]
    submitted = next((it["commit"] for it in accepted if it["attempt"] == place.attempt and it["landed"]), None)
    return remove_if_spent(reader.home, folder, place.branch, submitted, target)


def _is_in_use(folder: Path) -> bool:
    """Whether some program, such as an agent's shell, is running there."""
    import psutil  # a read need not wait for it

    return any((cwd := it.info["cwd"]) and Path(cwd).is_relative_to(folder) for it in psutil.process_iter(["cwd"]))
