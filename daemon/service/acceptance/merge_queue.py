"""The daemon's part in `land` and the loop: what may land and in which order, its merge, and the record of it."""

from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from ....protocol import replies
from ....protocol.checks import CheckResult, failed
from ....protocol.durations import parse_duration
from ....protocol.errors import BadInput, Refused, WorkLedgerError
from ....protocol.location import SETTINGS_FILE
from ....protocol.text import command
from ....schemas.records import VerdictRecord
from ...git.commits import merge_base
from ...git.graph import TRAILER, edits_of, history_of
from ...git.objects import files_at
from ...git.target import Target, resolve_commit, target_branch
from ...index import proposals
from ...index.proposals import Proposal
from ...state.keyring import SYNC_AGENT, VERIFY_AGENT
from ..base.access import Reader, Records, Writer
from ..base.operation import Json, operation
from ..base.stacking import base_of
from ..base.units import unit_of
from ..base.views import page
from ..reading.briefing import trailer_value
from .approvals import has_built_in_approval, is_approved, missing_review, record_acceptance
from .carried import require_may_merge
from .check_results import checks_to_mend, verdict_by_checks
from .doubts import changed_checks
from .evidence import foreseen, require_shown, target_settings, unmet
from .landing import Submitted, read_submission, readable_submissions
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
    items: list[replies.Queued] = []
    ahead: set[str] = set()
    _read_at_once(reader, waiting, target)
    for proposal in _bases_first(waiting):
        items.append(_queued(reader, proposal, target, checks, committed, ahead))
        if not items[-1]["obstacle"]:
            ahead.add(proposal.name)
    return page(items)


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
    require_landed(writer, submitted, None)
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


def _bases_first(waiting: list[Proposal]) -> list[Proposal]:
    """The same order, except that work comes after the submission that it was started on."""
    left = {proposal.id: proposal for proposal in waiting}
    ordered: list[Proposal] = []
    for proposal in waiting:
        stack, id = [], proposal.id
        while id in left:
            stack.append(left.pop(id))
            id = stack[-1].base
        ordered += reversed(stack)
    return ordered


def _read_at_once(reader: Reader, waiting: list[Proposal], target: Target) -> None:
    """All that `_queued` asks git, in a few processes however many are waiting."""
    changes = [it.change for it in readable_submissions(reader, waiting) if it.change]
    history = history_of(reader.worktree, target.commit, *(it.commit for it in changes))
    edits_of(reader.worktree, history.off_target(*(it.commit for it in changes)))
    files_at(reader.worktree, (id for it in changes for id in (it.base, it.commit) if id), SETTINGS_FILE)


def _queued(
    reader: Reader, proposal: Proposal, target: Target, checks: dict[str, str], committed: list[str], ahead: set[str]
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
        _require_base_first(reader, submitted, target, ahead)
        _require_reviewed(reader, submitted, landing.commit if landing else submitted_commit(reader, submitted))
        require_shown(reader, proposal, verdict, committed)
        if not landing:
            require_may_merge(reader, submitted_commit(reader, submitted), target)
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


def _require_base_first(reader: Reader, submitted: Submitted, target: Target, ahead: set[str]) -> None:
    """Work that was started on a submission holds its commits, and must not bring them in before their turn."""
    proposal = submitted.proposal
    if not (base := base_of(reader, proposal)):
        return
    if proposal.base and base.name not in ahead:
        message = f"{proposal.name} was started on {base.name}, which must land first"
        raise Refused(message, code="base_not_landed", next=[command("show", base.name)])
    if not base.is_dropped or not base.commit:
        return
    # A submission that only added commits to the earlier one drops nothing.
    kept = [
        target.commit,
        *([read_submission(reader, reader.proposal(base.name)).report.commit] if proposal.base else []),
    ]
    holds = merge_base(reader.worktree, base.commit, submitted_commit(reader, submitted)) == base.commit
    if holds and all(merge_base(reader.worktree, base.commit, tip or target.commit) != base.commit for tip in kept):
        message = (
            f"{proposal.name} holds {base.commit[:10]}, an earlier submission of {base.name} that was not accepted"
        )
        advice = f"its builder runs `git rebase --onto {target.name} {base.commit[:10]}` and submits again"
        raise Refused(f"{message}: {advice}", code="base_not_landed", next=[command("show", proposal.name)])
