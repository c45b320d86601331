"""A conversation and its sub-agents."""

from ....ledger import calls
from ....protocol.durations import parse_duration
from ....protocol.errors import Refused
from ....protocol.identifiers import AgentName
from ....protocol.names import family_of, parent_of, subagent_prefix
from ....protocol.text import command
from ...index import news, proposals
from ...state.activity import Write
from ..base.access import Reader, Writer
from ..base.lookups import worktree_of
from ..base.request import proposal_id
from .clock import NANOSECONDS, disk_time

_VERDICTS = ("accept", "approve", "reject", "reopen", "verify")
_BUILDERS_OWN = ("amend", "fail", "release", "renew", "submit")


def standing_for(reader: Reader) -> AgentName:
    """Whose key the request uses: the builder's, if a relative judges its work or a sub-agent works on it.

    The contract then refuses the verdict as the builder's own.
    """
    operation, id = reader.request.operation, reader.request.arguments.get("id")
    if (
        operation not in (*_VERDICTS, *_BUILDERS_OWN)
        or not isinstance(id, str)
        or not id.strip().startswith(("P", "p"))
    ):
        return reader.agent
    proposal = proposals.by_id(reader.index, reader.now, proposal_id(id))  # the operation reports a missing one
    builder = (proposal and reader.keyring.name_with(proposal.builder or "")) or reader.agent
    relative = family_of(builder) if operation in _VERDICTS else builder
    return builder if relative.casefold() == family_of(reader.agent).casefold() else reader.agent


def running_relatives_writes(reader: Reader) -> list[Write]:
    """What the conversation's other sub-agents have written. One that has been quiet for a lease has gone."""
    writes = reader.local.activity.writes_by_names_starting(subagent_prefix(family_of(reader.agent)))
    if not (writes := [it for it in writes if it.agent != reader.agent]):
        return []
    since = disk_time(reader) - parse_duration(reader.settings.lease) * NANOSECONDS
    running = {it.agent for it in writes if it.time >= since}
    return [it for it in writes if it.agent in running]


def require_no_relative_writes(reader: Reader, files: list[str]) -> None:
    """Under their parent's claim too, two sub-agents that run at once do not share a file."""
    for write in running_relatives_writes(reader):
        if write.file in files:
            raise Refused(
                f"{write.file} is being changed by {write.agent}, a sub-agent that is still running. "
                "Leave it alone until that has finished, and say so in your answer",
                code="overlap",
                conflicts=[{"proposal": None, "agent": write.agent, "claim": write.file, "held": write.file}],
                next=[command("who", write.file)],
            )


def running_subagents(reader: Reader) -> set[AgentName]:
    """The caller's, if they have work in hand or have written a file."""
    builders = (reader.keyring.name_with(it.builder or "") for it in news.running(reader.index, reader.now))
    writers = (write.agent for write in reader.local.activity.writes_by_names_starting(subagent_prefix(reader.agent)))
    return {name for name in (*builders, *writers) if name and parent_of(name) == reader.agent}


def pass_to_parent(writer: Writer, parent: AgentName) -> None:
    """All that the caller has in hand or has proposed, and its messages."""
    writer.local.activity.pass_writes(writer.agent, parent)
    writer.local.inbox.forward(writer.agent, parent)
    if not writer.address or not writer.supports_format(2):
        return
    for proposal in proposals.live(writer.index, writer.now, writer.address, -1, own=True)[0]:
        is_in_hand = proposal.builder == writer.address and proposal.phase in ("building", "submitted")
        if not is_in_hand and proposal.author != writer.address:
            continue
        call = calls.hand_over(proposal.ref, proposal.attempt if is_in_hand else 0, writer.enrolled(parent))
        taken = writer.local.attempt_numbered(proposal.identity, proposal.attempt)
        if is_in_hand and taken and (worktree := worktree_of(writer, proposal)):
            writer.local.remember_attempt(parent, worktree, proposal.identity, taken)
        writer.write(f"hand over {proposal.name}", lambda call=call: call)
