"""Leaves a message for an agent on this machine. It reaches the model once, at its next hook or MCP call."""

from ....protocol.identifiers import AgentName
from ....protocol.names import subagent_prefix
from ....protocol.text import block
from ...index.proposals import Proposal
from .access import Reader


def tell(reader: Reader, proposal: Proposal, text: str, key: str) -> None:
    """To whoever has the proposal in hand, else its author. Nobody is given two messages with one `key`."""
    is_in_hand = proposal.builder and proposal.phase in ("building", "submitted")
    tell_address(reader, proposal.builder if is_in_hand else proposal.author, text, key)


def tell_address(reader: Reader, address: str | None, text: str, key: str) -> None:
    """Its running sub-agents that have written a file hear it too, since their parent may be waiting for them."""
    if address and (agent := reader.keyring.name_with(address)):
        writes = reader.local.activity.writes_by_names_starting(subagent_prefix(agent))
        for listener in {agent, *(write.agent for write in writes)}:
            tell_agent(reader, listener, text, key)


def tell_agent(reader: Reader, agent: AgentName, text: str, key: str) -> None:
    reader.local.inbox.add(agent, key, block(text), reader.now)
