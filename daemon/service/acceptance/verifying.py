"""verify: a verdict by the checks that the target branch names, so that a submission cannot choose its own."""

import os
from typing import Any

from ....ledger.contracts import Rejection
from ....ledger.names import fold_name
from ....protocol import replies
from ....protocol.checks import failed
from ....protocol.errors import Refused
from ....protocol.identifiers import AgentName
from ....protocol.text import command
from ....schemas.records import VerdictRecord
from ....schemas.settings import Settings
from ...git.target import Target
from ...index.proposals import Proposal
from ...state.keyring import VERIFY_AGENT
from ..base.access import Reader, Writer
from ..base.operation import operation
from .approvals import has_built_in_approval, is_approved, record_acceptance, record_approval
from .check_results import verdict_by_checks
from .checking import SubmissionChecks
from .doubts import changed_checks
from .evidence import foreseen, require_shown, settings_place, store_attested, target_settings
from .landing import read_submission
from .verdicts import require_landed, require_may_judge, send_back, under_review, verdict_view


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
    assert target, "only a target has checks"
    named = require_landed(writer, submitted, commit)["commit"] if commit else None
    landed = named or ((landing := submitted.landing(writer, target)) and landing.commit)
    checks = SubmissionChecks(writer, submitted, target, settings, environment or os.environ)
    checked, results = checks.after_landing(landed, named or target.commit) if landed else checks.on_merge()
    by_checks = verdict_by_checks(writer, results, checked)
    verdict = by_checks.model_copy(update={"checks": by_checks.checks + attested, "evidence": given})
    if failed(results):
        return verdict_view(writer, send_back(writer, proposal, verdict, verifier))

    require_shown(writer, proposal, verdict, settings.checks)
    doubts = submitted.report.doubts + changed_checks(writer, submitted.change, landed or submitted.report.commit or "")
    try:
        verdict = verdict.model_copy(update=require_landed(writer, submitted, named))
    except Refused as refusal:
        raise _approve_unmerged(writer, proposal, verdict, verifier, doubts, refusal) from None
    if not is_approved(proposal):
        verifier = _approver(writer, proposal, verifier, doubts)
    return {
        **verdict_view(writer, record_acceptance(writer, proposal, verdict, verifier)),
        "notices": doubts + checks.notices,
    }


def _approve_unmerged(
    writer: Writer, proposal: Proposal, verdict: VerdictRecord, verifier: AgentName, doubts: list[str], why: Refused
) -> Refused:
    """Records the approval if one may be given. Returns the refusal to end with, as the work is not done."""
    try:
        if verifier != VERIFY_AGENT or not has_built_in_approval(writer, proposal):
            record_approval(writer, proposal, verdict, _approver(writer, proposal, verifier, doubts), "approval")
        outcome = " and it is approved"
    except Rejection as rejection:
        if rejection.name != "AlreadyApproved":
            raise
        outcome = " and it is approved"
    except Refused as refusal:
        if refusal.code not in ("self_acceptance", "needs_upgrade"):
            raise
        outcome = " (`workledger upgrade` lets that count as an approval)" * (refusal.code == "needs_upgrade")
    steps = [command("land", proposal.name), *why.next]
    return Refused(f"the checks passed{outcome}, but {why.message}", code=why.code, next=steps)


def _approver(reader: Reader, proposal: Proposal, verifier: AgentName, doubts: list[str]) -> AgentName:
    """The caller, where the checks alone may not approve."""
    if verifier == VERIFY_AGENT and (doubts or has_built_in_approval(reader, proposal)):
        return _caller_as_verifier(reader, proposal, doubts or [f"it needs {proposal.verifiers} verifiers"])
    return verifier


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
