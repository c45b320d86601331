"""accept, approve, reject and sync."""

import re
from contextlib import suppress
from dataclasses import replace

from ....ledger import calls
from ....ledger.abi import ZERO, Call
from ....ledger.events import Event
from ....protocol import replies
from ....protocol.durations import parse_duration
from ....protocol.errors import BadInput, Failure, Refused
from ....protocol.identifiers import AgentName
from ....protocol.text import command, shorten
from ....schemas.records import VerdictRecord
from ...git.target import Target, is_on_target, resolve_commit
from ...index.proposals import Proposal
from ...state.bodies import shown
from ..base.access import Reader, Records, Writer
from ..base.operation import Json, operation
from ..base.request import required_text
from ..base.views import current_view, page
from .approvals import record_acceptance, record_approval
from .evidence import require_shown, store_attested, target_settings
from .landing import Submitted, finish_landed, read_submission
from .unsubmitted import submit_named
from .verification import with_verification


@operation("accept")
def accept(
    writer: Writer,
    id: str,
    commit: str | None = None,
    submission: str | None = None,
    attest: list[str] | None = None,
    evidence: dict[str, str] | None = None,
) -> replies.Verdict:
    return _agree(
        writer, under_review(writer, id, submission), commit, attest or [], evidence or {}, must_have_landed=True
    )


@operation("approve")
def approve(
    writer: Writer,
    id: str,
    submission: str | None = None,
    attest: list[str] | None = None,
    evidence: dict[str, str] | None = None,
) -> replies.Verdict:
    return _agree(
        writer, under_review(writer, id, submission), None, attest or [], evidence or {}, must_have_landed=False
    )


@operation("reject")
def reject(
    writer: Writer, id: str, reason: str, submission: str | None = None, rework: bool = False, counts: bool = True
) -> replies.Verdict:
    verdict = VerdictRecord(by="verifier", text=required_text(reason, "a reason"))
    return verdict_view(
        writer, send_back(writer, under_review(writer, id, submission), verdict, rework=rework, counts=counts)
    )


@operation("sync")
def sync(writer: Writer) -> Json:
    target = writer.target(fetch=True)
    look = finish_landed(writer, target)
    finished, notices = look.finished, [*look.notices, *look.questions.values()]
    if target and target.fetch_error:
        notices.append(
            f"{target.name} may be out of date, as it could not be fetched: {shorten(target.fetch_error, 200)}"
        )
    return page(finished) | {"target": target and target.name, "notices": notices}


def under_review(records: Records, id: str, submission: str | None) -> Proposal:
    """The proposal, with the submission that the verifier saw in place of its present one."""
    proposal = records.proposal(id)
    if submission is None:
        return proposal
    if not (match := re.fullmatch(r"(?:0x|sha256:)?([0-9a-f]{64})", submission.strip().lower())):
        raise BadInput(f"{shorten(submission)!r} is not a submission's hash: `show {proposal.name} --json` gives it")
    return replace(proposal, submission=match[1])


def require_may_judge(reader: Reader, proposal: Proposal, agent: AgentName | None = None) -> None:
    reader.simulate(calls.reject(proposal.ref, proposal.submission or ZERO, ZERO), agent=agent)


def require_landed(reader: Reader, submitted: Submitted, named: str | None) -> dict[str, str | None]:
    """How and where it landed. The remote is fetched only if it has not been seen to land yet."""
    if not submitted.change and not named:
        return {"how": "unversioned", "commit": None}
    target = None
    for fetch in (False, True):
        target = reader.target(fetch=fetch)
        if named and (commit := _on_target(reader, named, target, must_exist=fetch)):
            return {"how": "named", "commit": commit}
        if not named and (landing := submitted.landing(reader, target)):
            return {"how": landing.how, "commit": landing.commit}
    id, where = submitted.proposal.name, target.name if target else "the target branch"
    what = shorten(named) if named else f"the commit of {id} ({(submitted.report.commit or '')[:10]})"
    doubt = " as last fetched" if target and target.fetch_error else ""
    raise Refused(
        f"{what} has not landed on {where}{doubt}: merge it first, or name its commit there with --commit",
        code="not_landed",
        next=[command("sync"), command("show", id)],
    )


def send_back(
    writer: Writer,
    proposal: Proposal,
    verdict: VerdictRecord,
    agent: AgentName | None = None,
    *,
    rework: bool = False,
    counts: bool = True,
) -> list[Event]:
    def plan() -> Call:
        record = verdict
        with suppress(Failure):  # a submission whose bodies are lost must still be possible to reject
            record = with_verification(writer, proposal, verdict, agent or writer.agent, accepts=False)
        submission, text = proposal.submission or ZERO, writer.bodies.put(record)
        if not rework:
            return calls.reject(proposal.ref, submission, text, counts)
        taken = writer.local.attempt_numbered(proposal.identity, proposal.attempt)
        lease_seconds = taken.lease_seconds if taken else parse_duration(writer.settings.lease)
        return calls.rework(proposal.ref, submission, text, lease_seconds)

    return writer.write("verdict", plan, agent=agent)


def verdict_view(records: Records, events: list[Event]) -> replies.Verdict:
    fields = events[0].fields
    evidence = fields.get("evidence") or fields["note"]
    verdict = records.bodies.record(VerdictRecord, evidence)
    return {
        **current_view(records, fields["id"]),
        "accepted": events[-1].name == "MilestoneAccepted",
        "evidence": shown(evidence),
        "notices": [],
        "verification": verdict.verification and shown(verdict.verification),
        "checks": [
            {
                "name": check.name,
                "passed": check.passed,
                "exit_code": check.exit_code,
                "seconds": check.seconds,
                "output": shown(check.output),
                "attested_by": check.attested_by,
            }
            for check in verdict.checks
        ],
    }


def _agree(
    writer: Writer,
    proposal: Proposal,
    commit: str | None,
    attest: list[str],
    evidence: dict[str, str],
    *,
    must_have_landed: bool,
) -> replies.Verdict:
    """The caller's approval. It is an acceptance if the work has landed."""
    if events := writer.written("verdict"):
        return verdict_view(writer, events)
    if commit and proposal.attempt and proposal.phase in ("open", "building", "stuck") and proposal.state != "building":
        target = writer.target(fetch=True)
        if target and (named := _on_target(writer, commit, target, must_exist=True)):
            submit_named(writer, proposal, named, target)
            proposal = writer.proposal(proposal.id)
    if proposal.phase != "submitted":
        require_may_judge(writer, proposal)
    submitted = read_submission(writer, proposal)
    landed = {}
    try:
        with suppress(*(() if must_have_landed else (Refused,))):
            landed = require_landed(writer, submitted, commit)
        configured = _configured_checks(writer) if proposal.record.unit else []
        checks, given = store_attested(writer, proposal, configured, attest, evidence)
        verdict = VerdictRecord(
            by="verifier", text="Accepted." if landed else "Approved.", checks=checks, evidence=given
        )
        require_shown(writer, proposal, verdict, configured)
    except Refused:
        require_may_judge(writer, proposal)  # the contract's refusal comes first
        raise
    events = (record_acceptance if landed else record_approval)(writer, proposal, verdict.model_copy(update=landed))
    return {**verdict_view(writer, events), "notices": submitted.report.doubts if submitted.change else []}


def _configured_checks(reader: Reader) -> list[str]:
    return list(target_settings(reader, reader.target(fetch=False)).checks)


def _on_target(reader: Reader, revision: str, target: Target | None, *, must_exist: bool) -> str | None:
    try:
        commit = resolve_commit(reader.worktree, revision)
    except BadInput:
        if must_exist:
            raise
        return None
    return commit if target and is_on_target(reader.worktree, commit, target) else None
