"""Ends automatic proposals from what git shows, so that nobody has to submit or withdraw them."""

import logging
from typing import Literal

from ....ledger import calls
from ....ledger.contracts import Rejection
from ....protocol.durations import parse_duration
from ....protocol.errors import WorkLedgerError
from ...git.change import Change
from ...git.landing.arrival import Landing
from ...git.landing.fingerprint import fingerprint
from ...git.landing.unsubmitted import has_unlanded_work
from ...git.target import Target
from ...index.proposals import Proposal
from ..base.access import Reader, Writer
from ..base.changes import attempt_of, landed_unsubmitted

_log = logging.getLogger(__name__)


def is_quiet(reader: Reader, proposal: Proposal) -> bool:
    """Whether its agent has done nothing for the length of a lease."""
    if proposal.phase == "building":
        return proposal.lease_end <= reader.now
    return proposal.updated_at + parse_duration(reader.settings.lease) <= reader.now


def settle(writer: Writer, automatic: list[Proposal], target: Target | None) -> None:
    """Submits those whose changes have all landed, and withdraws quiet ones that have none."""
    for proposal in automatic:
        try:
            _settle(writer, proposal, target)
        except Rejection:
            continue  # another request got there first
        except WorkLedgerError as error:
            _log.warning("could not settle %s: %s", proposal.name, error.message)


def due_outcome(reader: Reader, proposal: Proposal, target: Target | None) -> Change | Literal["withdraw"] | None:
    """What git says should become of an automatic proposal: its landed change is submitted, or it is withdrawn."""
    if not reader.keyring.name_with(proposal.author):
        return None
    found = target and proposal.phase == "building" and landed_unsubmitted(reader, proposal, target)
    if found and isinstance(found[1], Landing):
        return found[0]
    if is_quiet(reader, proposal) and not has_unlanded_work(reader.worktree, attempt_of(reader, proposal), target):
        return "withdraw"
    return None


def _settle(writer: Writer, proposal: Proposal, target: Target | None) -> None:
    if not (outcome := due_outcome(writer, proposal, target)) or not (author := writer.as_author(proposal, "settle")):
        return
    with author.turn():
        if writer.proposal(proposal.id) != proposal:  # its agent is back at work
            return
        if outcome == "withdraw":
            from ..gate.giving_way import give_up  # a daemon's first read must not wait for the gate's imports

            give_up(writer, proposal.id)
        else:
            report = writer.bodies.put(fingerprint(outcome).as_report())
            author.write("submit", lambda: calls.submit(proposal.ref, proposal.attempt, report, []))
