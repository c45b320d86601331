"""The submission that an attempt was started on, with `take --on`."""

from typing import NamedTuple

from ....schemas.records import SubmissionRecord
from ...index.proposals import Proposal
from .access import Records


class Base(NamedTuple):
    name: str
    commit: str | None
    is_dropped: bool  # that submission was replaced, rejected or withdrawn, and never accepted


def base_of(records: Records, proposal: Proposal) -> Base | None:
    """None unless the running attempt was started on a submission, which may have landed since."""
    if proposal.phase not in ("building", "submitted"):
        return None
    started = records.index.history(proposal.name, ["AttemptBegan", "StartedOn"])[-1:]
    if not started or started[0].name != "StartedOn":
        return None
    other, submission = records.proposal(started[0].fields["base"]), started[0].fields["submission"]
    steps = records.index.history(other.name, ["Submitted", "MilestoneAccepted"])
    place = next(place for place, event in enumerate(steps) if event.fields.get("submission") == submission)
    is_accepted = any(event.name == "MilestoneAccepted" for event in steps[place + 1 : place + 2])
    is_waiting = other.phase == "submitted" and other.submission == submission
    commit = records.bodies.record(SubmissionRecord, steps[place].fields["report"]).commit
    return Base(other.name, commit, not is_accepted and not is_waiting)
