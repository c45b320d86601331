"""What became of each attempt at a proposal, and what it left for the next builder."""

from contextlib import suppress
from pathlib import Path

from ....ledger.events import Event
from ....protocol import replies
from ....protocol.errors import Failure, WorkLedgerError
from ....schemas.records import VerdictRecord
from ...index.proposals import Proposal
from ...state.worktrees import branch_in
from ..base.access import Reader, Records
from ..base.changes import read_report
from ..base.remembering import remembered
from ..base.views import iso

_MOST_SHOWN = 20
_BUILDERS_OWN = ("AttemptBegan", "Renewed", "Paused", "Submitted", "AttemptEnded")


def attempts_at(reader: Reader, proposal: Proposal, *, with_tips: bool = True) -> list[replies.Attempt]:
    """Oldest first. Without `with_tips` it runs no git, and gives only a commit that was submitted."""
    if not proposal.attempt:
        return []
    recorded = remembered(reader, None, ("attempts", proposal), lambda: _on_record(reader, proposal))
    return [_as_seen_here(reader, proposal, attempt, with_tips) for attempt in recorded]


def _on_record(records: Records, proposal: Proposal) -> list[replies.Attempt]:
    attempts: dict[int, list[Event]] = {}
    for event in records.index.history(proposal.name):
        if event.name == "AttemptBegan":
            attempts[event.fields["progress"]["attempt"]] = []
        if attempts:
            attempts[max(attempts)].append(event)
    return [_attempt(records, proposal, number, events) for number, events in list(attempts.items())[-_MOST_SHOWN:]]


def _attempt(records: Records, proposal: Proposal, number: int, events: list[Event]) -> replies.Attempt:
    last = {event.name: event for event in events}
    builder = last.get("HandedOver", events[0]).fields["progress"]["builder"]
    outcome, reason = _ending(records, proposal, events)
    commit = branch = landed = None
    with suppress(Failure):  # the briefing lists a body that cannot be read
        if submitted := last.get("Submitted"):
            report = read_report(records, submitted.fields["report"])
            commit, branch = report.commit, report.branch
        if outcome == "accepted" and (verdict := last.get("Landed") or last.get("Approved")):
            landed = records.bodies.record(VerdictRecord, verdict.fields["evidence"]).commit
    own = [event.time for event in events if event.name in _BUILDERS_OWN and event.actor == builder]
    return {
        "proposal": proposal.name,
        "attempt": number,
        "builder": records.name_of(builder),
        "began_at": iso(events[0].time),
        "last_activity": iso(max([events[0].time, *own])),
        "outcome": outcome,
        "reason": reason,
        "branch": branch,
        "worktree": None,
        "worktree_gone": False,
        "commit": commit,
        "landed": landed,
    }


def _as_seen_here(reader: Reader, proposal: Proposal, attempt: replies.Attempt, with_tips: bool) -> replies.Attempt:
    """Once it is submitted its worktree may go on to other work, so the submission says which branch is its own."""
    number, outcome, branch, commit = attempt["attempt"], attempt["outcome"], attempt["branch"], attempt["commit"]
    place = reader.local.places.of(proposal.identity, number)
    worktree = place.path if place else reader.local.worktree_of(proposal.identity, number)
    is_gone = bool(place.is_gone if place else worktree and not Path(worktree).is_dir())
    is_building = not outcome and proposal.phase == "building"
    if is_building and worktree and not is_gone:
        branch = branch_in(Path(worktree)) or (place and place.branch) or branch
    elif place and not commit:
        branch = place.branch
    if with_tips and branch and (is_building or outcome not in (None, "accepted")):
        commit = _own_tip(reader, branch) or commit
    return {
        **attempt,
        "last_activity": max(attempt["last_activity"], iso(place.active_at) if place else ""),
        "branch": branch,
        "worktree": worktree,
        "worktree_gone": is_gone,
        "commit": commit,
    }


def _own_tip(reader: Reader, branch: str) -> str | None:
    """The target's own branch holds everybody's work."""
    with suppress(WorkLedgerError):
        if (target := reader.target(fetch=False)) and branch != target.branch:
            return target.branches.get(f"refs/heads/{branch}")
    return None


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
