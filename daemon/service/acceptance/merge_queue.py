"""The daemon's part in `land` and the loop: what may land and in which order, its merge, and the record of it."""

from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from ....protocol import replies
from ....protocol.checks import CheckResult, failed
from ....protocol.durations import parse_duration
from ....protocol.errors import BadInput, Refused, WorkLedgerError
from ....protocol.text import command
from ....schemas.records import VerdictRecord
from ...git.graph import TRAILER
from ...git.target import Target, resolve_commit, target_branch
from ...index import proposals
from ...index.proposals import Proposal
from ...state.keyring import SYNC_AGENT, VERIFY_AGENT
from ..base.access import Reader, Records, Writer
from ..base.operation import Json, operation
from ..base.units import unit_of
from ..base.views import page
from ..reading.briefing import trailer_value
from .approvals import has_built_in_approval, is_approved, missing_review, record_acceptance
from .check_results import checks_to_mend, verdict_by_checks
from .doubts import changed_checks
from .evidence import foreseen, require_shown, target_settings, unmet
from .landing import Submitted, read_submission
from .merging import Merged, merge_onto, submitted_commit
from .verdicts import require_landed, require_may_judge, send_back, under_review, verdict_view

_RESULTS = TypeAdapter(list[CheckResult])
_NO_VERDICT = VerdictRecord(by="checks", text="")


@operation("landing_target", is_activity=False)
def landing_target(reader: Reader, fetch: bool = False) -> replies.Target:
    target = _target(reader, fetch=fetch)
    remote, branch = target_branch(reader.worktree, target)
    return {
        "name": target.name,
        "commit": target.commit,
        "remote": remote,
        "branch": branch,
        "checks": _checks(reader, target),
        "parallel_checks": reader.settings.parallel_checks,
        "check_silence_seconds": parse_duration(reader.settings.check_silence),
    }


@operation("merge_queue", is_activity=False)
def merge_queue(reader: Reader, ids: list[str]) -> replies.Page[replies.Queued]:
    named = list({proposal.id: proposal for proposal in map(reader.proposal, ids)}.values())
    for proposal in named:
        if proposal.phase != "submitted":
            require_may_judge(reader, proposal, VERIFY_AGENT)
    waiting = named or sorted(proposals.submitted(reader.index, reader.now), key=lambda it: _turn(reader, it))
    target = _target(reader, fetch=False)
    checks, committed = _checks(reader, target), list(target_settings(reader, target).checks)
    return page([_queued(reader, proposal, target, checks, committed) for proposal in waiting])


@operation("merge_submission", is_activity=False)
def merge_submission(reader: Reader, id: str, submission: str, onto: str) -> Json:
    proposal = under_review(reader, id, submission)
    require_may_judge(reader, proposal, VERIFY_AGENT)
    submitted, onto = read_submission(reader, proposal), resolve_commit(reader.worktree, onto)
    if submitted.landing(reader, reader.target(fetch=False)):
        return asdict(Merged(onto, None, []))
    return asdict(merge_onto(reader, submitted, onto))


@operation("record_checks")
def record_checks(
    writer: Writer, id: str, submission: str, commit: str, kept_both: list[str], results: list[dict[str, Any]]
) -> replies.Verdict:
    """The verdict of `land`: a rejection if a check failed on the merge `commit`, which has otherwise landed."""
    proposal = under_review(writer, id, submission)
    if events := writer.written("verdict"):
        return verdict_view(writer, events)
    require_may_judge(writer, proposal, VERIFY_AGENT)
    outcomes = _RESULTS.validate_python(results)
    verdict = verdict_by_checks(writer, outcomes, commit)
    if failed(outcomes):
        return verdict_view(writer, send_back(writer, proposal, verdict, VERIFY_AGENT))
    submitted = read_submission(writer, proposal)
    require_landed(writer, submitted, commit)
    _require_reviewed(writer, submitted, submitted.report.commit or commit)
    require_shown(writer, proposal, verdict, [it.name for it in outcomes])
    text = f"Landed by {writer.agent}. " + (verdict.text if outcomes else "There are no checks.")
    if kept_both:
        text += f" The merge keeps what both sides added in {', '.join(kept_both)}."
    verdict = verdict.model_copy(update={"by": "checks" if outcomes else "merge", "text": text, "how": "merged"})
    return verdict_view(writer, record_acceptance(writer, proposal, verdict, VERIFY_AGENT if outcomes else SYNC_AGENT))


def _target(reader: Reader, *, fetch: bool) -> Target:
    if not (target := reader.target(fetch=fetch)):
        raise BadInput(f"work can land only in a git repository with a commit, and {reader.worktree} is not one")
    return target


def _checks(reader: Reader, target: Target) -> dict[str, str]:
    """Checks that are not committed yet run too, but only those on the target count as a proposal's required ones."""
    return reader.settings.checks | target_settings(reader, target).checks


def _turn(records: Records, proposal: Proposal) -> tuple[int, int]:
    return proposal.priority, records.index.history(proposal.name, ["Submitted"])[-1].number


def _queued(
    reader: Reader, proposal: Proposal, target: Target, checks: dict[str, str], committed: list[str]
) -> replies.Queued:
    queued: replies.Queued = {
        "id": proposal.name,
        "title": proposal.record.title,
        "priority": proposal.priority,
        "milestone": proposal.milestone,
        "submission": f"0x{proposal.submission}",
        "commit": None,
        "trailer": f"{TRAILER}: {trailer_value(proposal)}",
        "landed": False,
        "lacking": [],
        "mends": [],
        "obstacle": None,
    }
    try:
        submitted = read_submission(reader, proposal)
        verdict = foreseen(_NO_VERDICT, committed)
        unpassed, evidence = unmet(reader, proposal, verdict)
        queued["commit"] = submitted.report.commit
        queued["lacking"] = [*unpassed, *(f"{kind} evidence" for kind in evidence)]
        queued["mends"] = checks_to_mend(reader, submitted, checks)
        queued["landed"] = bool(landing := submitted.landing(reader, target))
        _require_reviewed(reader, submitted, landing.commit if landing else submitted_commit(reader, submitted))
        require_shown(reader, proposal, verdict, committed)
        if checks and (unit := unit_of(reader, proposal)) and unit.security.sandbox_required:
            message = f"the unit of {proposal.name} requires a sandbox, and `land` has none for its checks"
            raise Refused(f"{message}: use the loop, or merge it yourself", code="not_allowed")
    except WorkLedgerError as error:  # one submission that cannot be read must not hold up the others
        queued["obstacle"] = error.to_json()
    return queued


def _require_reviewed(reader: Reader, submitted: Submitted, commit: str) -> None:
    """`land` counts as the one approval that a merge gives, and only where the settings let a merge count."""
    proposal = submitted.proposal
    doubts = submitted.report.doubts + changed_checks(reader, submitted.change, commit)
    why = missing_review(reader, proposal, doubts, "approve")
    wanted = proposal.verifiers - proposal.approvals - (not has_built_in_approval(reader, proposal))
    if not why and not is_approved(proposal) and wanted > 0:
        why = f"it needs {proposal.verifiers} verifiers, of which `land` is one, and {proposal.approvals} have approved"
    if why:
        steps = [command("approve", proposal.name)]
        raise Refused(f"{proposal.name} may not land yet, as {why}", code="needs_review", next=steps)
