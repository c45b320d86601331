"""submit: a builder's own report that a milestone is built."""

from dataclasses import replace

from ....ledger import calls
from ....ledger.abi import ZERO, Call
from ....protocol import replies
from ....protocol.errors import Refused
from ....protocol.text import command, shorten
from ....schemas.digest import canonical_json
from ....schemas.records import SubmissionRecord, VerdictRecord
from ...git.change import Change, as_built, as_named
from ...git.landing.fingerprint import Fingerprint, fingerprint
from ...git.target import Target, resolve_commit
from ...git.uncommitted import checked_out, interruption
from ...index.proposals import Proposal, in_hand
from ..acceptance.doubts import doubts_about, uncommitted_interfaces
from ..acceptance.reports import check_result, plain_result
from ..acceptance.undoing import require_change_undoes_nothing
from ..base.access import Reader, Writer
from ..base.binding import bind, bound_elsewhere, elsewhere_refusal, is_builder
from ..base.changes import origin_of, read_report
from ..base.operation import Json, operation
from ..base.request import AttemptNumber
from ..base.scope import scope_of
from ..reading.briefing import briefing
from ..reading.coming import with_target
from .interfaces import submitted_interfaces


@operation("submit")
def submit(
    writer: Writer,
    id: str,
    commit: str | None = None,
    sources: list[str] | None = None,
    attempt: AttemptNumber | None = None,
    result: Json | None = None,
    result_place: str = "the result",
) -> replies.Submitted:
    proposal = writer.proposal(id)
    if not (commit or attempt):
        _require_its_worktree(writer, proposal)
    number = writer.attempt(proposal, attempt)
    if result is not None:
        check_result(writer, proposal, result, result_place)
    if _was_submitted_for_it(writer, proposal, number):
        notice = f"{proposal.name} was found on the target and submitted for you: it is {proposal.state}"
        return {**briefing(writer, proposal), "notices": [notice], "conflicts": []}
    built = _describe(writer, proposal, number, commit)
    change = built and fingerprint(built)
    named = change.commit if change and commit else None
    try:
        interfaces = submitted_interfaces(writer, proposal, sources or [], named)
    except Refused as refusal:
        raise _fail_attempt(writer, proposal, number, refusal) from None
    published = [hash for hash in interfaces if hash != ZERO]
    doubts = doubts_about(writer, proposal, change)
    doubts += uncommitted_interfaces(writer, published) if change and not named else []

    def plan() -> Call:
        manifest = result or plain_result(writer, proposal, number or 1, change and change.commit)
        report = (change.as_report if change else SubmissionRecord)(
            branch=built and built.branch,
            interfaces=published,
            doubts=doubts,
            result=writer.bodies.put(canonical_json(manifest)) if manifest else None,
        )
        return calls.submit(proposal.ref, number, writer.bodies.put(report), interfaces)

    writer.write("submit", plan)
    notices = _notices(writer, proposal, change, doubts)
    if result and result["attempt"] != number:
        notices.append(f"the result says that it is of attempt {result['attempt']}, and this is attempt {number}")
    submitted = writer.proposal(proposal.id)
    return {**briefing(writer, submitted), "notices": notices, "conflicts": with_target(writer, [submitted])}


def _require_its_worktree(writer: Writer, proposal: Proposal) -> None:
    """Binds the caller's attempt to this worktree if its commits are here, and refuses one that is bound to another."""
    taken = writer.taken(proposal)
    is_running = proposal.phase in ("building", "submitted") and is_builder(writer, proposal)
    if not is_running or (taken and taken.attempt != proposal.attempt):
        return  # the contract refuses it
    if worktree := bound_elsewhere(writer, proposal):
        raise elsewhere_refusal(proposal, worktree, "this would submit another worktree's commit as")
    change = None if taken else _describe(writer, proposal, proposal.attempt, None)
    if taken or (
        change and any(scope_of(writer, proposal, file) in ("claimed", "unbounded") for file in change.committed)
    ):
        bind(writer, proposal)


def _was_submitted_for_it(reader: Reader, proposal: Proposal, attempt: int) -> bool:
    """A builder who merges first and submits afterwards has done nothing wrong."""
    events = reader.index.history(proposal.name, ["Submitted"]) if proposal.phase != "building" else []
    if not events or (events[-1].fields["progress"]["attempt"], proposal.attempt) != (attempt, attempt):
        return False
    return not read_report(reader, events[-1].fields["report"]).by_builder


def _describe(reader: Reader, proposal: Proposal, attempt: int, revision: str | None) -> Change | None:
    """None outside git, and before the first commit."""
    target, worktree = reader.target(fetch=False), reader.worktree
    if not target and not revision:
        return None
    if not revision and (stopped := interruption(worktree)):
        raise Refused(
            f"a {stopped} has stopped halfway in this worktree, so HEAD is not your work: finish or abort it first",
            code="not_allowed",
            next=[f"git {stopped} --continue", command("submit", proposal.name)],
        )
    commit, origin = resolve_commit(worktree, revision or "HEAD"), origin_of(reader, proposal, attempt)
    change = as_built(worktree, commit, target, origin)
    if target and revision and commit.startswith(revision) and not change.commits:
        change = as_named(worktree, commit, target, origin)
    if target and proposal.phase == "building":
        require_change_undoes_nothing(reader, in_hand(reader.index, reader.now, proposal.builder), change, target)
    named = [name for name, tip in (target.branches if target else {}).items() if tip == change.head]
    branch, head = checked_out(worktree, target.branches) if target else (None, None)
    if head != change.head:
        branch = Target.short_name(named[0]) if named else None
    return replace(change, branch=None if target and branch == target.branch else branch)


def _fail_attempt(writer: Writer, proposal: Proposal, attempt: int, refusal: Refused) -> Refused:
    record = VerdictRecord(by="builder", text=refusal.message)
    writer.write("fail", lambda: calls.fail(proposal.ref, attempt, writer.bodies.put(record)))
    now = writer.proposal(proposal.id)
    return Refused(
        f"{refusal.message}. Attempt {attempt} has failed ({now.failures} of {now.max_attempts}), "
        f"and {now.name} is {now.state}",
        code=refusal.code,
        state=now.state,
        next=[command("take" if now.state == "ready" else "show", now.name)],
    )


def _notices(reader: Reader, proposal: Proposal, change: Fingerprint | None, doubts: list[str]) -> list[str]:
    if doubts or not change:
        return [f"{doubt}, so only a verifier can accept it" for doubt in doubts]
    outside = [file for file in change.files if scope_of(reader, proposal, file) == "outside"]
    if outside:
        return [f"outside the claims of {proposal.name}: {shorten(', '.join(outside), 300)}"]
    return []
