"""Removes the worktrees that `take --worktree` made, once they have served."""

import logging
from pathlib import Path
from weakref import WeakKeyDictionary

from ....protocol.errors import WorkLedgerError
from ...git.builders_worktree import remove_if_spent
from ...index import proposals
from ...index.index import Index
from ...index.proposals import Proposal
from ...state.places import Place
from ..base.access import Reader
from ..base.request import proposal_id

_LOOK_AGAIN_SECONDS = 60

_kept_at: WeakKeyDictionary[Index, dict[str, int]] = WeakKeyDictionary()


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
    from ..reading.attempts import attempts_at

    accepted = [it for it in attempts_at(reader, proposal, with_tips=False) if it["outcome"] == "accepted"]
    submitted = next((it["commit"] for it in accepted if it["attempt"] == place.attempt and it["landed"]), None)
    return remove_if_spent(reader.home, folder, place.branch, submitted, target)


def _is_in_use(folder: Path) -> bool:
    """Whether some program, such as an agent's shell, is running there."""
    import psutil  # a read need not wait for it

    return any((cwd := it.info["cwd"]) and Path(cwd).is_relative_to(folder) for it in psutil.process_iter(["cwd"]))
