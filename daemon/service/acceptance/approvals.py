"""Counting approvals: when they are enough, and writing one before or after the merge."""

from collections.abc import Sequence

from ....ledger import calls
from ....ledger.abi import ZERO, Call
from ....ledger.events import Event
from ....protocol.identifiers import AgentName
from ....schemas.records import VerdictRecord
from ...index.proposals import Proposal
from ...state.keyring import SYNC_AGENT, VERIFY_AGENT
from ..base.access import Reader, Records, Writer
from ..base.approvals import approvals
from .evidence import unmet
from .verification import with_verification


def record_acceptance(
    writer: Writer, proposal: Proposal, verdict: VerdictRecord, agent: AgentName | None = None, step: str = "verdict"
) -> list[Event]:
    """For work that has landed. It is one more approval, unless there are enough already; the last finishes it."""
    call = calls.finish if is_approved(proposal) else calls.accept

    def plan() -> Call:
        evidence = _stored(writer, proposal, verdict, agent)
        return call(proposal.ref, proposal.submission or ZERO, evidence, proposal.claims["paths"])

    return writer.write(step, plan, agent=agent)


def record_approval(
    writer: Writer, proposal: Proposal, verdict: VerdictRecord, agent: AgentName | None = None, step: str = "verdict"
) -> list[Event]:
    """For work that has not landed."""

    def plan() -> Call:
        return calls.approve(proposal.ref, proposal.submission or ZERO, _stored(writer, proposal, verdict, agent))

    return writer.write(step, plan, agent=agent)


def is_approved(proposal: Proposal) -> bool:
    return proposal.approvals >= proposal.verifiers


def has_built_in_approval(records: Records, proposal: Proposal) -> bool:
    """A merge and the checks are together one verifier, on however many machines: a builder can bring about both."""
    names = map(records.index.name_of, approvals(records, proposal))
    return any(name.startswith((SYNC_AGENT, VERIFY_AGENT)) for name in names)


def missing_review(reader: Reader, proposal: Proposal, doubts: Sequence[str], verb: str) -> str | None:
    """Why neither a merge nor `land` may count as an approval of the submission. `verb` is the verifier's command."""
    step = f"`workledger {verb} {proposal.name}`"
    if is_approved(proposal):
        return None
    if doubts:
        return f"{'; '.join(doubts)}: another agent than its builder may run {step}"
    if reader.settings.accept != "landed":
        return f"the settings ask for a review: run {step}"
    if has_built_in_approval(reader, proposal):
        return f"it waits for {proposal.verifiers - proposal.approvals} more verifiers"
    return None


def obstacle_to_acceptance(reader: Reader, proposal: Proposal, doubts: Sequence[str]) -> str | None:
    """Why `sync` must leave a submission that has landed."""
    if proposal.base and reader.proposal(proposal.id).base:  # its base may have been accepted a moment ago
        return f"it was started on P{proposal.base}, which must be accepted first"
    if why := missing_review(reader, proposal, doubts, "accept"):
        return why
    unpassed, missing = unmet(reader, proposal)
    if unpassed or missing:
        needs = f"{', '.join(unpassed)} to pass" if unpassed else f"{', '.join(missing)} as evidence"
        return f"it needs {needs}: run `workledger verify {proposal.name}`"
    return None


def _stored(writer: Writer, proposal: Proposal, verdict: VerdictRecord, agent: AgentName | None) -> str:
    return writer.bodies.put(with_verification(writer, proposal, verdict, agent or writer.agent, accepts=True))
