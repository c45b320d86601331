"""Which proposals may overlap without being ordered. See `Sharing` in contracts/src/Types.sol."""

from ...ledger.calls import Stance
from ...protocol.identifiers import ProposalId
from .index import Index
from .proposals import LIVE


def stance_of(index: Index, id: ProposalId) -> Stance:
    return index.value("SELECT stance FROM proposals WHERE id = ?", id)


def beside(index: Index, id: ProposalId) -> set[ProposalId]:
    """The live proposals that it has named, or that have named it."""
    return {*index.column(f"SELECT id FROM beside JOIN proposals ON id = other WHERE proposal = ? AND {LIVE}", id)}


def need_no_naming(one: Stance, other: Stance) -> bool:
    return "shared" in (one, other) and "exclusive" not in (one, other)


def side_by_side(index: Index, one: ProposalId, other: ProposalId) -> bool:
    is_named = bool(index.value("SELECT 1 FROM beside WHERE proposal = ? AND other = ?", one, other))
    return is_named or need_no_naming(stance_of(index, one), stance_of(index, other))
