"""Whether a submission has reached the target branch, and finishing those that have."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ....ledger.contracts import Rejection
from ....protocol import replies
from ....protocol.errors import BadInput, NotFound, Refused, WorkLedgerError
from ....protocol.identifiers import ProposalId
from ....protocol.text import command
from ....schemas.records import SubmissionRecord, VerdictRecord
from ...git.change import Change
from ...git.landing.arrival import Finding, Landing, Unclear
from ...git.landing.fingerprint import Fingerprint, fingerprint
from ...git.landing.submitted import Submission, find_landings
from ...git.target import Target
from ...index import proposals
from ...index.proposals import Proposal
from ...state.keyring import SYNC_AGENT
from ..automatic.settling import due_outcome, settle
from ..base.access import Reader, Records, Writer
from ..base.changes import origin_of, read_report, trailer_value
from ..base.patience import briefly
from ..base.remembering import remembered
from .approvals import is_approved, obstacle_to_acceptance, record_acceptance
from .unsubmitted import report_of, submit_for_builder, unsubmitted_landing

Result = TypeVar("Result")

_QUICK_FETCH_SECONDS = 0.5
_SLOW_FETCH_PAUSE_SECONDS = 30

_next_fetch: dict[Path, float] = {}
_fetching: dict[Path, threading.Lock] = {}


@dataclass(frozen=True)
class Submitted:
    proposal: Proposal
    report: SubmissionRecord
    change: Fingerprint | None

    def landing(self, reader: Reader, target: Target | None) -> Landing | None:
        """For a verdict. That may rest on work which landed and has since been rewritten."""
        finding = _findings(reader, [self], target)[0]
        return finding.once if isinstance(finding, Unclear) else finding


@dataclass
class Look:
    """What one look at the target came to."""

    finished: list[replies.Landed] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # why landed work was left as it is
    questions: dict[ProposalId, str] = field(default_factory=dict)  # where only a person can tell


@dataclass(frozen=True)
class Question:
    """Whether some work is done, where only a person can tell."""

    text: str
    steps: list[str]


def read_submission(records: Records, proposal: Proposal) -> Submitted:
    return _submitted(proposal, read_report(records, proposal.report or ""))


def readable_submissions(records: Records, submitted: Iterable[Proposal]) -> list[Submitted]:
    found = []
    for proposal in submitted:
        with suppress(WorkLedgerError):
            found.append(read_submission(records, proposal))
    return found


def retry_after_landings(writer: Writer, action: Callable[[], Result], *, in_a_hurry: bool = False) -> Result:
    """Runs `action`. If other work is in its way, records what has landed meanwhile and runs it once more.

    In a hurry it looks only at that work, and the refusal stands if git or the ledger is slow.
    """
    try:
        return action()
    except (Refused, Rejection, NotFound) as error:
        if not _landing_may_lift(writer, error):
            raise
        last_event = writer.index.last_event_number()
        if in_a_hurry and isinstance(error, Refused) and (holders := _holders(writer, error)):
            briefly(lambda: look_for_landed(writer, holders), None)
        else:
            look_for_landed(writer)
        if writer.index.last_event_number() == last_event:
            raise
    return action()


def look_for_landed(writer: Writer, among: list[Proposal] | None = None) -> Look:
    """As `sync`, on the way to something else: it reports no fault, and does not wait on a slow remote every time."""
    if writer.staleness:  # nothing could be written, and a read must not wait to find that out
        return Look()
    try:
        among = proposals.begun(writer.index, writer.now) if among is None else among
        return finish_landed(writer, _recent_target(writer), among) if among else Look()
    except WorkLedgerError as error:
        logging.getLogger(__name__).warning("could not look for landed work: %s", error.message)
        return Look()


def finish_own_automatic(writer: Writer) -> None:
    """Before an edit, which must not count on an automatic claim whose work has landed."""

    def finish() -> None:
        if target := writer.target(fetch=False):
            overtaken = [it for it in own if origin_of(writer, it).started_from != target.commit]
            finish_landed(writer, target, overtaken)

    own = [it for it in proposals.building(writer.index, writer.now, writer.address) if it.is_automatic]
    if own and writer.settings.accept == "landed":
        briefly(finish, None)


def would_end(reader: Reader, holders: Iterable[Proposal]) -> set[ProposalId]:
    """Those of `holders` that a write would first find done or abandoned. It is for calls that write nothing."""
    candidates = [holder for holder in holders if _may_have_landed(holder)]
    if not candidates or (reader.staleness and not reader.config.follows):
        return set()

    def look() -> set[ProposalId]:
        target = reader.target(fetch=False) if reader.config.follows else _recent_target(reader)
        return {holder.id for holder in candidates if _would_end(reader, holder, target)}

    return briefly(look, set())


def finish_landed(writer: Writer, target: Target | None, among: list[Proposal] | None = None) -> Look:
    """Accepts all work that has landed and raises no doubt, whether or not it was submitted."""
    look, before = Look(), writer.index.last_event_number()
    among = proposals.begun(writer.index, writer.now) if among is None else among
    unsubmitted = [proposal for proposal in among if proposal.phase != "submitted"]
    settle(writer, [proposal for proposal in unsubmitted if proposal.is_automatic], target)
    if not target:
        return look
    for proposal in (it for it in unsubmitted if not it.is_automatic):
        with _passing_over(look, proposal):
            _submit_if_landed(writer, proposal, target, look)
    if writer.index.last_event_number() != before:
        among = proposals.among(writer.index, writer.now, [proposal.id for proposal in among])
    submissions: list[Submitted] = []
    for proposal in (it for it in among if it.phase == "submitted"):
        with _passing_over(look, proposal):
            submissions.append(read_submission(writer, proposal))
    for submitted, finding in zip(submissions, _findings(writer, submissions, target), strict=True):
        if isinstance(finding, Unclear):
            look.questions[submitted.proposal.id] = _question(submitted.proposal, finding, target).text
        elif finding:
            with _passing_over(look, submitted.proposal):
                _accept_landed(writer, submitted, finding, look)
    return look


def open_questions(reader: Reader, begun: Sequence[Proposal]) -> list[tuple[Proposal, Question]]:
    """What `sync` would ask. It writes nothing, fetches nothing, and passes over what it cannot read."""
    findings: list[tuple[Proposal, Finding]] = []
    with suppress(WorkLedgerError):
        if not (target := reader.target(fetch=False) if begun else None):
            return []
        for proposal in (it for it in begun if it.phase != "submitted" and not it.is_automatic):
            with suppress(WorkLedgerError):
                findings.append((proposal, (unsubmitted_landing(reader, proposal, target) or (None, None))[1]))
        submissions = readable_submissions(reader, [it for it in begun if it.phase == "submitted"])
        findings += zip((it.proposal for it in submissions), _findings(reader, submissions, target), strict=True)
        unclear = sorted(((it, found) for it, found in findings if isinstance(found, Unclear)), key=lambda it: it[0].id)
        return [(proposal, _question(proposal, finding, target)) for proposal, finding in unclear]
    return []


def reverted(reader: Reader, done: Sequence[Proposal], target: Target | None) -> list[tuple[Proposal, str]]:
    """Those of `done` whose work the target has mostly taken back, each with the commit that did so."""
    submissions: list[Submitted] = []
    for proposal in done:
        with suppress(WorkLedgerError):
            report = reader.index.history(proposal.name, ["Submitted"])[-1].fields["report"]
            submissions.append(_submitted(proposal, read_report(reader, report)))
    return [
        (submitted.proposal, finding.reverted_by)
        for submitted, finding in zip(submissions, _findings(reader, submissions, target), strict=True)
        if isinstance(finding, Unclear) and finding.reverted_by
    ]


def _submitted(proposal: Proposal, report: SubmissionRecord) -> Submitted:
    try:
        return Submitted(proposal, report, Fingerprint.of_report(report))
    except TypeError:
        raise BadInput(f"the submission of {proposal.name} does not describe a change: reject it") from None


def _findings(reader: Reader, submissions: Sequence[Submitted], target: Target | None) -> list[Finding]:
    def find() -> list[Finding]:
        sought = [
            Submission(it.change, trailer_value(it.proposal), it.report.branch) for it in submissions if it.change
        ]
        found = iter(find_landings(reader.worktree, sought, target) if target and sought else ())
        return [next(found, None) if it.change else None for it in submissions]

    return remembered(reader, target, ("findings", *((it.proposal.id, it.change) for it in submissions)), find)


def _submit_if_landed(writer: Writer, proposal: Proposal, target: Target, look: Look) -> None:
    change, finding = unsubmitted_landing(writer, proposal, target) or (None, None)
    if isinstance(finding, Unclear):
        look.questions[proposal.id] = _question(proposal, finding, target).text
    elif change and finding:
        why = "" if writer.supports_format(2) else ": its builder can, or the owner runs `workledger upgrade`"
        look.questions[proposal.id] = f"{proposal.name} is already on {target.name}, and could not be submitted{why}"
        submit_for_builder(writer, proposal, change, SYNC_AGENT)
        del look.questions[proposal.id]


def _accept_landed(writer: Writer, submitted: Submitted, landing: Landing, look: Look) -> None:
    proposal = submitted.proposal
    if obstacle := obstacle_to_acceptance(writer, proposal, submitted.report.doubts):
        look.notices.append(f"{proposal.name} has landed, but {obstacle}")
        return
    review = "it was approved before" if is_approved(proposal) else "the team's merge is its review"
    text = f"Accepted because it landed ({landing.how}): {review}."
    verdict = VerdictRecord(by="merge", text=text, how=landing.how, commit=landing.commit)
    record_acceptance(writer, proposal, verdict, SYNC_AGENT, f"sync {proposal.submission}")
    look.finished.append(
        {
            "id": proposal.name,
            "title": proposal.record.title,
            "state": writer.proposal(proposal.id).state,
            "how": landing.how,
            "commit": landing.commit,
        }
    )


@contextmanager
def _passing_over(look: Look, proposal: Proposal) -> Iterator[None]:
    """A fault in one proposal becomes a notice, and does not hold up the others."""
    try:
        yield
    except Rejection as rejection:
        if rejection.name in ("MissingRole", "NotAMember"):  # else another got there first
            look.notices.append(
                f"{proposal.name} has landed, but this machine's {SYNC_AGENT} is not a verifier: "
                "run `workledger sync` on a machine that has that role"
            )
    except WorkLedgerError as error:
        if error.code in ("disk", "index") or "fate" in error.details:
            raise
        look.notices.append(f"{proposal.name} was passed over: {error.message}")


def _question(proposal: Proposal, unclear: Unclear, target: Target) -> Question:
    id, commit = proposal.name, unclear.commit[:10]
    if proposal.phase == "submitted":
        steps = [command("accept", id, "--commit", commit), command("reject", id)]
        answer = "`{}`; if not, merge the rest or `{}`"
    elif proposal.milestone == 0 or proposal.record.unit:
        steps, answer = [command("take", id), command("submit", id, "--commit", commit)], "`{}` and `{}`"
    else:
        steps, answer = [command("accept", id, "--commit", commit), command("take", id)], "`{}`; if not, `{}`"
    asked = f"Is {id} done? It reached {target.name} with {commit}, but {unclear.why}"
    return Question(f"{asked}. If it is, run {answer.format(*steps)}", steps)


def _may_have_landed(proposal: Proposal) -> bool:
    return proposal.is_live and (proposal.attempt > 0 or proposal.is_automatic)


def _landing_may_lift(records: Records, error: Refused | Rejection | NotFound) -> bool:
    if not isinstance(error, Refused) or error.code in ("cycle", "not_ready"):
        return True
    return bool(_holders(records, error))


def _holders(records: Records, refusal: Refused) -> list[Proposal]:
    """The work in its way that may have landed."""
    conflicts = refusal.details.get("conflicts", []) if refusal.code in ("overlap", "duplicate") else []
    return list(filter(_may_have_landed, map(records.proposal, sorted({it["proposal"] for it in conflicts}))))


def _recent_target(reader: Reader) -> Target | None:
    """Fetches, unless the last fetch was slow and is recent. Requests that come during a fetch share it."""
    asked = time.monotonic()
    with _fetching.setdefault(reader.state, threading.Lock()):
        started = time.monotonic()
        if asked >= _next_fetch.get(reader.state, 0):
            target, ended = reader.target(fetch=True), time.monotonic()
            _next_fetch[reader.state] = ended + _SLOW_FETCH_PAUSE_SECONDS * (ended - started > _QUICK_FETCH_SECONDS)
            return target
    return reader.target(fetch=False)


def _would_end(reader: Reader, proposal: Proposal, target: Target | None) -> bool:
    if proposal.phase == "submitted":
        submitted = read_submission(reader, proposal)
    elif not proposal.is_automatic:
        found = target and unsubmitted_landing(reader, proposal, target)
        if not found or not isinstance(found[1], Landing):
            return False
        submitted = _submitted(proposal, report_of(reader, proposal, found[0]))
    elif isinstance(outcome := due_outcome(reader, proposal, target), Change):
        submitted = _submitted(proposal, fingerprint(outcome).as_report())
    else:
        return outcome == "withdraw"
    is_last_step = proposal.milestone == proposal.last_milestone and proposal.approvals + 1 >= proposal.verifiers
    has_landed = isinstance(_findings(reader, [submitted], target)[0], Landing)
    return is_last_step and has_landed and not obstacle_to_acceptance(reader, proposal, submitted.report.doubts)
