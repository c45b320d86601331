"""The approvals that a submission has so far."""

from ....schemas.records import VerdictRecord
from ...index.proposals import Proposal
from .access import Records


def approvals(records: Records, proposal: Proposal) -> dict[str, str]:
    """The evidence for the present submission, by verifier's address."""
    events = records.index.history(proposal.name, ["Approved"])
    return {
        event.actor: event.fields["evidence"] for event in events if event.fields["submission"] == proposal.submission
    }


def earlier_verdicts(records: Records, proposal: Proposal) -> list[VerdictRecord]:
    """Those of its approvals, and the one that finished it if that came after them."""
    events = records.index.history(proposal.name, ["Approved", "Landed"])
    hashes = [event.fields["evidence"] for event in events if event.fields["submission"] == proposal.submission]
    return [records.bodies.record(VerdictRecord, hash) for hash in hashes]
