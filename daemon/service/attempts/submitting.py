"""submit: a builder's own report that a milestone is built."""

from dataclasses import asdict

from ....ledger import calls
from ....ledger.abi import ZERO, Call
from ....protocol import replies
from ....protocol.errors import Refused
from ....protocol.text import command, shorten
from ....schemas.digest import canonical_json
from ....schemas.records import SubmissionRecord, VerdictRecord
from ...git.landing import Change, describe_change
from ...git.target import resolve_commit
from ...index.proposals import Proposal
from ..acceptance.doubts import doubts_about, uncommitted_interfaces
from ..acceptance.reports import check_result, plain_result
from ..base.access import Reader, Writer
from ..base.operation import Json, operation
from ..base.request import AttemptNumber
from ..base.scope import scope_of
from ..reading.briefing import briefing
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
    number = writer.attempt(proposal, attempt)
    if result is not None:
        check_result(writer, proposal, result, result_place)
    change = _describe(writer, proposal, number, commit)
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
        report = SubmissionRecord(
            commit=change and change.commit,
            change=change and asdict(change),
            interfaces=published,
            doubts=doubts,
            result=writer.bodies.put(canonical_json(manifest)) if manifest else None,
        )
        return calls.submit(proposal.ref, number, writer.bodies.put(report), interfaces)

    writer.write("submit", plan)
    notices = _notices(writer, proposal, change, doubts)
    if result and result["attempt"] != number:
        notices.append(f"the result says that it is of attempt {result['attempt']}, and this is attempt {number}")
    return {**briefing(writer, writer.proposal(proposal.id)), "notices": notices}


def _describe(reader: Reader, proposal: Proposal, attempt: int, revision: str | None) -> Change | None:
    """None outside git, and before the first commit."""
    target = reader.target(fetch=False)
    if not target and not revision:
        return None
    taken = reader.local.attempt_numbered(proposal.identity, attempt)
    return describe_change(
        reader.worktree,
        resolve_commit(reader.worktree, revision or "HEAD"),
        target,
        taken and taken.started_from,
        (lambda file: scope_of(reader, proposal, file) in ("claimed", "forbidden")) if proposal.record.paths else None,
    )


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


def _notices(reader: Reader, proposal: Proposal, change: Change | None, doubts: list[str]) -> list[str]:
    if doubts or not change:
        return [f"{doubt}, so only a verifier can accept it" for doubt in doubts]
    outside = [file for file in change.files if scope_of(reader, proposal, file) == "outside"]
    if outside:
        return [f"outside the claims of {proposal.name}: {shorten(', '.join(outside), 300)}"]
    return []
