"""Who holds which path and key."""

from typing import NamedTuple

from ...ledger.names import gap_number
from ...ledger.paths import Hashed
from ...protocol.identifiers import ProposalId
from .index import Index


class Held(NamedTuple):
    proposal: ProposalId
    path: str
    since: int  # an event's number: of two claims, the lower came first


class KeyState(NamedTuple):
    label: str
    holder: ProposalId | None = None
    delivered_by: ProposalId | None = None


class Publication(NamedTuple):
    version: int
    proposal: ProposalId
    document: str


def node_of(path: Hashed) -> str:
    return "".join(segment[:20] + "/" for segment in path)


def overlapping(index: Index, path: Hashed) -> list[Held]:
    """The live claims on this path, above it and inside it."""
    above = [node_of(path[:depth]) for depth in range(len(path))]
    node = node_of(path)
    rows = index.rows(
        f"SELECT proposal, path, since FROM path_claims WHERE node IN ({', '.join('?' * len(above))}) "
        "UNION ALL SELECT proposal, path, since FROM path_claims WHERE node >= ? AND node < ? ORDER BY 1, 2",
        *above,
        node,
        node + "~",
    )
    return [Held(*row) for row in rows]


def key_state(index: Index, key: str) -> KeyState:
    row = index.row("SELECT label, holder, delivered_by FROM keys WHERE key = ?", key)
    return KeyState(*row) if row else KeyState(unreadable_key(key))


def unreadable_key(key: str) -> str:
    return f"unreadable:{key[:12]}"


def publication(index: Index, key: str) -> Publication | None:
    """The live holder's latest version, else the delivered one."""
    row = index.row(
        "SELECT version, proposal, document FROM publications JOIN keys USING (key) "
        "WHERE key = ? AND proposal IN (holder, delivered_by) AND NOT taken_back ORDER BY version DESC LIMIT 1",
        key,
    )
    return Publication(*row) if row else None


def publication_of(index: Index, document: str) -> Publication | None:
    statement = "SELECT version, proposal, document FROM publications WHERE document = ? ORDER BY version DESC"
    return Publication(*row) if (row := index.row(statement, document)) else None


def is_available(index: Index, key: str) -> bool:
    """Whether a need of this key is met: it is delivered, a closed gap or a published interface."""
    return bool(
        key_state(index, key).delivered_by
        or index.value("SELECT closed FROM gaps WHERE id = ? AND key = ?", gap_number(key), key)
        or publication(index, key)
    )
