"""Whether a submission has reached the target branch, and finishing those that have."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from ....ledger import calls
from ....ledger.abi import ZERO, Call
from ....ledger.contracts import Rejection
from ....ledger.events import Event
from ....protocol import replies
from ....protocol.errors import BadInput, NotFound, Refused, WorkLedgerError
from ....protocol.identifiers import AgentName, ProposalId
from ....schemas.records import SubmissionRecord, VerdictRecord
from ...git.landing import Change, Landing, find_landing
from ...git.target import Target
from ...index import proposals
from ...index.proposals import Proposal
from ...state.keyring import SYNC_AGENT, VERIFY_AGENT
from ..automatic.settling import automatic_report, due_outcome, settle, settle_own
from ..base.access import Reader, Records, Writer
from ..base.approvals import approvals
from ..reading.briefing import trailer_value
from .evidence import unmet
from .verification import with_verification

Result = TypeVar("Result")

_QUICK_FETCH_SECONDS = 0.5
_SLOW_FETCH_PAUSE_SECONDS = 30

_next_fetch: dict[Path, float] = {}
_remembered_landing = lru_cache(maxsize=4096)(find_landing)


@dataclass(frozen=True)
class Submitted:
    proposal: Proposal
    report: SubmissionRecord
    change: Change | None

    def landing(self, reader: Reader, target: Target | None) -> Landing | None:
        if not self.change or not target:
            return None
        return _remembered_landing(reader.worktree, self.change, target, trailer_value(self.proposal))


def read_submission(records: Records, proposal: Proposal) -> Submitted:
    report = records.bodies.record(SubmissionRecord, proposal.report or "")
    try:
        return Submitted(proposal, report, Change(**report.change) if report.change else None)
    except TypeError:
        raise BadInput(f"the submission of {proposal.name} does not describe a change: reject it") from None


def approve(
    writer: Writer, proposal: Proposal, verdict: VerdictRecord, agent: AgentName | None = None, step: str = "verdict"
) -> list[Event]:
    submission, held_paths = proposal.submission or ZERO, proposal.claims["paths"]

    def plan() -> Call:
        record = with_verification(writer, proposal, verdict, agent or writer.agent, accepts=True)
        return calls.accept(proposal.ref, submission, writer.bodies.put(record), held_paths)

    return writer.write(step, plan, agent=agent)


def retry_after_landings(writer: Writer, action: Callable[[], Result]) -> Result:
    """Runs `action`. If other work is in its way, records what has landed meanwhile and runs it once more."""
    try:
        return action()
    except (Refused, Rejection, NotFound) as error:
        if not _landing_may_lift(writer, error):
            raise
        last_event = writer.index.last_event_number()
        look_for_landed(writer)
        if writer.index.last_event_number() == last_event:
            raise
    return action()


def look_for_landed(writer: Writer) -> list[replies.Landed]:
    """As `sync`, on the way to something else: it reports no fault, and does not wait on a slow remote every time."""
    if writer.settings.accept != "landed" or not (
        proposals.has_submitted(writer.index) or proposals.open_automatic(writer.index, writer.now)
    ):
        return []
    if writer.staleness:  # nothing could be written, and a read must not wait to find that out
        return []
    try:
        return finish_landed(writer, _recent_target(writer))[0]
    except WorkLedgerError as error:
        logging.getLogger(__name__).warning("could not look for landed work: %s", error.message)
        return []


def finish_own_automatic(writer: Writer) -> None:
    """Before an edit, which must not count on an automatic claim whose work has landed."""
    if writer.settings.accept == "landed" and settle_own(writer):
        look_for_landed(writer)


def would_end(reader: Reader, holders: Iterable[Proposal]) -> set[ProposalId]:
    """Those of `holders` that a write would first find done or abandoned. It is for calls that write nothing."""
    candidates = [holder for holder in holders if _may_have_landed(holder)]
    if not candidates or reader.staleness:
        return set()
    try:
        target = _recent_target(reader)
        return {holder.id for holder in candidates if _would_end(reader, holder, target)}
    except WorkLedgerError as error:
        logging.getLogger(__name__).warning("could not look for landed work: %s", error.message)
        return set()


def finish_landed(writer: Writer, target: Target | None) -> tuple[list[replies.Landed], list[str]]:
    """Accepts each landed submission that raises no doubt. Gives those, and why other landed ones were left."""
    settle(writer, proposals.open_automatic(writer.index, writer.now), target)
    finished: list[replies.Landed] = []
    notices: list[str] = []
    for proposal in proposals.submitted(writer.index, writer.now):
        try:
            submitted = read_submission(writer, proposal)
            if not (landing := submitted.landing(writer, target)):
                continue
            if obstacle := _obstacle(writer, submitted):
                notices.append(f"{proposal.name} has landed, but {obstacle}")
                continue
            text = f"Accepted because it landed ({landing.how}): the team's merge is its review."
            verdict = VerdictRecord(by="merge", text=text, how=landing.how, commit=landing.commit)
            approve(writer, proposal, verdict, SYNC_AGENT, f"sync {proposal.submission}")
        except Rejection as rejection:
            if rejection.name in ("MissingRole", "NotAMember"):  # else another got there first
                notices.append(
                    f"{proposal.name} has landed, but this machine's {SYNC_AGENT} is not a verifier: "
                    "run `workledger sync` on a machine that has that role"
                )
            continue
        except WorkLedgerError as error:
            if error.code in ("disk", "index") or "fate" in error.details:
                raise
            notices.append(f"{proposal.name} was passed over: {error.message}")
            continue
        state = writer.proposal(proposal.id).state
        finished.append(
            {
                "id": proposal.name,
                "title": proposal.record.title,
                "state": state,
                "how": landing.how,
                "commit": landing.commit,
            }
        )
    return finished, notices


def has_built_in_approval(records: Records, proposal: Proposal) -> bool:
    """A merge and the checks are together one verifier, on however many machines: a builder can bring about both."""
    names = map(records.index.name_of, approvals(records, proposal))
    return any(name.startswith((SYNC_AGENT, VERIFY_AGENT)) for name in names)


def _may_have_landed(proposal: Proposal) -> bool:
    return proposal.phase == "submitted" or proposal.is_automatic


def _landing_may_lift(records: Records, error: Refused | Rejection | NotFound) -> bool:
    if not isinstance(error, Refused) or error.code in ("cycle", "not_ready"):
        return True
    conflicts = error.details.get("conflicts", []) if error.code in ("overlap", "duplicate") else []
    return any(_may_have_landed(records.proposal(name)) for name in {it["proposal"] for it in conflicts})


def _recent_target(reader: Reader) -> Target | None:
    """Fetches, unless the last fetch was slow and is recent."""
    started = time.monotonic()
    target = reader.target(fetch=started >= _next_fetch.get(reader.state, 0))
    if time.monotonic() - started > _QUICK_FETCH_SECONDS:
        _next_fetch[reader.state] = time.monotonic() + _SLOW_FETCH_PAUSE_SECONDS
    return target


def _would_end(reader: Reader, proposal: Proposal, target: Target | None) -> bool:
    if proposal.phase == "submitted":
        submitted = read_submission(reader, proposal)
    elif isinstance(outcome := due_outcome(reader, proposal, target), Change):
        submitted = Submitted(proposal, automatic_report(outcome), outcome)
    else:
        return outcome == "withdraw"
    is_last_step = proposal.milestone == proposal.last_milestone and proposal.approvals + 1 >= proposal.verifiers
    return is_last_step and bool(submitted.landing(reader, target)) and not _obstacle(reader, submitted)


def _obstacle(reader: Reader, submitted: Submitted) -> str | None:
    proposal = submitted.proposal
    if doubts := submitted.report.doubts:
        return f"{'; '.join(doubts)}: another agent than its builder may run `workledger accept {proposal.name}`"
    if reader.settings.accept != "landed":
        return f"the settings ask for a review: run `workledger accept {proposal.name}`"
    unpassed, missing = unmet(reader, proposal)
    if unpassed or missing:
        needs = f"{', '.join(unpassed)} to pass" if unpassed else f"{', '.join(missing)} as evidence"
        return f"it needs {needs}: run `workledger verify {proposal.name}`"
    if has_built_in_approval(reader, proposal):
        return f"it waits for {proposal.verifiers - proposal.approvals} more verifiers"
    return None
