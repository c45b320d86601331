"""What became of each attempt at a proposal, and what it left for the next builder."""

from contextlib import suppress
from pathlib import Path

from ....ledger.events import Event
from ....protocol import replies
from ....protocol.errors import Failure
from ....schemas.records import SubmissionRecord, VerdictRecord
from ...git.builders_worktree import branch_tip
from ...index.proposals import Proposal
from ...state.worktrees import branch_in
from ..base.access import Reader, Records
from ..base.views import iso

_MOST_SHOWN = 20
_BUILDERS_OWN = ("AttemptBegan", "Renewed", "Paused", "Submitted", "AttemptEnded")


def attempts_at(reader: Reader, proposal: Proposal, *, with_tips: bool = True) -> list[replies.Attempt]:
    """Oldest first. Without `with_tips` it runs no git, and gives only a commit that was submitted."""
    attempts: dict[int, list[Event]] = {}
    for event in reader.index.history(proposal.name) if proposal.attempt else []:
        if event.name == "AttemptBegan":
            attempts[event.fields["progress"]["attempt"]] = []
        if attempts:
            attempts[max(attempts)].append(event)
    shown = list(attempts.items())[-_MOST_SHOWN:]
    return [_attempt(reader, proposal, number, events, with_tips) for number, events in shown]


def _attempt(reader: Reader, proposal: Proposal, number: int, events: list[Event], with_tips: bool) -> replies.Attempt:
    last = {event.name: event for event in events}
    builder = last.get("HandedOver", events[0]).fields["progress"]["builder"]
    outcome, reason = _ending(reader, proposal, events)
    place = reader.local.places.of(proposal.identity, number)
    worktree = reader.local.worktree_of(proposal.identity, number)
    is_gone = bool(place.is_gone if place else worktree and not Path(worktree).is_dir())
    branch = place and place.branch
    if worktree and not is_gone and not outcome:
        branch = branch_in(Path(worktree)) or branch

    commit = landed = None
    with suppress(Failure):  # the briefing lists a body that cannot be read
        if submitted := last.get("Submitted"):
            commit = reader.bodies.record(SubmissionRecord, submitted.fields["report"]).commit
        if outcome == "accepted" and (verdict := last.get("Landed") or last.get("Approved")):
            landed = reader.bodies.record(VerdictRecord, verdict.fields["evidence"]).commit
        if with_tips and branch and outcome != "accepted":
            commit = branch_tip(reader.worktree, branch) or commit
    own = [event.time for event in events if event.name in _BUILDERS_OWN and event.actor == builder]
    return {
        "proposal": proposal.name,
        "attempt": number,
        "builder": reader.name_of(builder),
        "began_at": iso(events[0].time),
        "last_activity": iso(max(events[0].time, *own, place.active_at if place else 0)),
        "outcome": outcome,
        "reason": reason,
        "branch": branch,
        "worktree": worktree,
        "worktree_gone": is_gone,
        "commit": commit,
        "landed": landed,
    }


def _ending(records: Records, proposal: Proposal, events: list[Event]) -> tuple[str | None, str | None]:
    """How the attempt ended, and the reason that was given. No outcome while it is building or submitted."""
    for event in reversed(events):
        if event.name == "MilestoneAccepted":
            return "accepted", None
        if event.name == "AttemptEnded":
            with suppress(Failure):
                if int(note := event.fields["note"], 16):
                    return event.fields["outcome"], records.bodies.record(VerdictRecord, note).text
            return event.fields["outcome"], None
        if event.name == "Submitted":  # work that landed is submitted even after its attempt has ended
            break
    if proposal.state in ("building", "submitted"):
        return None, None
    return ("withdrawn" if proposal.phase == "withdrawn" else "lapsed" if proposal.lease_end else "paused"), None
