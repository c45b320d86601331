"""verify: a verdict by the checks that the target branch names, so that a submission cannot choose its own."""

from typing import Any

from ....ledger.contracts import Rejection
from ....ledger.names import fold_name
from ....protocol import replies
from ....protocol.durations import parse_duration
from ....protocol.errors import BadInput, Refused
from ....protocol.identifiers import AgentName
from ....protocol.text import command
from ....schemas.records import CheckRecord, VerdictRecord
from ....schemas.settings import Settings
from ...git.checks import CheckResult, run_checks
from ...git.target import Target, resolve_commit
from ...index.proposals import Proposal
from ...state.keyring import VERIFY_AGENT
from ..base.access import Reader, Writer
from ..base.operation import operation
from .doubts import changed_checks
from .evidence import foreseen, require_shown, settings_place, store_attested, target_settings
from .landing import Submitted, approve, has_built_in_approval, read_submission
from .verdicts import require_landed, require_may_judge, send_back, under_review, verdict_view

_QUOTED_CHARACTERS = 2000


@operation("verify")
def verify(
    writer: Writer,
    id: str,
    environment: dict[str, Any] | None = None,
    attest: list[str] | None = None,
    evidence: dict[str, str] | None = None,
    submission: str | None = None,
    commit: str | None = None,
) -> replies.Verdict:
    proposal = under_review(writer, id, submission)
    if events := writer.written("verdict"):
        return verdict_view(writer, events)
    if proposal.phase != "submitted" or submission:
        require_may_judge(writer, proposal, VERIFY_AGENT)

    submitted = read_submission(writer, proposal)
    target = writer.target(fetch=True)
    settings = target_settings(writer, target)
    verifier = _verifier(writer, proposal, speaks=bool(attest or evidence or commit))
    attested, given = store_attested(writer, proposal, settings.checks, attest or [], evidence or {})
    verdict = VerdictRecord(by="checks", text="", checks=attested, evidence=given)
    _require_checks(writer, proposal, verdict, settings, target)
    named = commit and require_landed(writer, submitted, commit)["commit"]
    commit = named or _commit_to_check(writer, submitted, target)
    silence_seconds = parse_duration(settings.check_silence)
    results = run_checks(writer.worktree, commit, settings.checks, silence_seconds, writer.scratch, environment)
    checks = [CheckRecord.model_validate(vars(it) | {"output": writer.bodies.put(it.output)}) for it in results]
    verdict = verdict.model_copy(update={"text": _summary(results), "commit": commit, "checks": checks + attested})
    if not all(result.passed for result in results):
        return verdict_view(writer, send_back(writer, proposal, verdict, verifier))

    try:
        verdict = verdict.model_copy(update=require_landed(writer, submitted, named))
    except Refused as refusal:
        raise Refused(f"the checks passed, but {refusal.message}", code=refusal.code, **refusal.details) from None
    require_shown(writer, proposal, verdict, settings.checks)
    doubts = submitted.report.doubts + changed_checks(writer, submitted.change, commit)
    if verifier == VERIFY_AGENT and (doubts or has_built_in_approval(writer, proposal)):
        verifier = _caller_as_verifier(writer, proposal, doubts or [f"it needs {proposal.verifiers} verifiers"])
    return {**verdict_view(writer, approve(writer, proposal, verdict, verifier)), "notices": doubts}


def _caller_as_verifier(reader: Reader, proposal: Proposal, reasons: list[str]) -> AgentName:
    try:
        require_may_judge(reader, proposal)
    except Rejection as rejection:
        if rejection.name != "SelfAcceptance":
            raise
        message = f"the checks passed, but {'; '.join(reasons)}: another agent than its builder must verify it"
        raise Refused(message, code="self_acceptance", next=[command("show", proposal.name)]) from None
    return reader.agent


def _verifier(reader: Reader, proposal: Proposal, *, speaks: bool) -> AgentName:
    """Checks have a key of their own, so a builder may run them. It can approve once, and has no word to give."""
    if not speaks and proposal.verifiers == 1:
        return VERIFY_AGENT
    try:
        require_may_judge(reader, proposal)
    except Rejection as rejection:
        if speaks or rejection.name != "SelfAcceptance":
            raise
        return VERIFY_AGENT
    return reader.agent


def _require_checks(
    reader: Reader, proposal: Proposal, verdict: VerdictRecord, settings: Settings, target: Target | None
) -> None:
    """Refuses before anything is run, if even passing every check would not be enough."""
    if proposal.record.unit:
        require_shown(reader, proposal, foreseen(verdict, settings.checks), settings.checks)
    known = {fold_name(name) for name in settings.checks}
    missing = [] if proposal.record.unit else [name for name in proposal.record.checks if fold_name(name) not in known]
    if missing or not known:
        lacks = f"does not define {', '.join(missing)}" if missing else "names no checks"
        raise Refused(
            f'{settings_place(target)} {lacks}: commit a [checks] table there, as in tests = "pytest"',
            code="no_checks",
            next=[command("show" if missing else "accept", proposal.name)],
        )


def _commit_to_check(reader: Reader, submitted: Submitted, target: Target | None) -> str:
    """The submitted commit or, in a clone that never had it, the one that it landed as."""
    try:
        return resolve_commit(reader.worktree, submitted.report.commit or "")
    except BadInput:
        if landing := submitted.landing(reader, target):
            return landing.commit
    id = submitted.proposal.name
    raise Refused(
        f"the commit of {id} is not in this clone: push its branch", code="not_landed", next=[command("show", id)]
    )


def _summary(results: list[CheckResult]) -> str:
    failed = [result for result in results if not result.passed]
    reports = (f"The check {it.name} failed (exit {it.exit_code}):\n{it.output[-_QUOTED_CHARACTERS:]}" for it in failed)
    return "\n".join(reports) or f"Passed: {', '.join(result.name for result in results)}."
