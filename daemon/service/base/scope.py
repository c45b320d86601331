"""Whether a file is in a proposal's scope."""

from collections.abc import Iterable
from typing import Literal

from ....ledger.paths import SYMBOL
from ...index import claims
from ...index.proposals import Proposal
from .access import Reader
from .units import forbidden_by

Scope = Literal["forbidden", "claimed", "shared", "unbounded", "outside"]


def covers(reader: Reader, held: Iterable[str], file: str) -> bool:
    """Whether one of these claimed paths takes in the file. A claim on a symbol takes in its file."""
    return any(reader.rules.contains(path if SYMBOL in file else path.partition(SYMBOL)[0], file) for path in held)


def scope_of(reader: Reader, proposal: Proposal, file: str) -> Scope:
    """`unbounded` is for work that claims only deliverables: it may change whatever nobody else holds."""
    if forbidden_by(reader, proposal, file):
        return "forbidden"
    if covers(reader, proposal.record.paths, file):
        return "claimed"
    if reader.rules.is_shared(file):
        return "shared"
    if not proposal.record.paths and not claims.overlapping(reader.index, reader.rules.hashed(file)):
        return "unbounded"
    return "outside"
