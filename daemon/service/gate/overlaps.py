"""The live claims that a draft's paths overlap."""

from dataclasses import dataclass

from ...index import claims
from ..base.access import Reader
from .drafts import Draft


@dataclass(frozen=True)
class Overlap:
    claim: str
    held: claims.Held


def all_overlaps(reader: Reader, draft: Draft) -> list[Overlap]:
    paths = [path for path in draft.record.paths if not reader.rules.is_shared(path)]
    found = (
        Overlap(path, held) for path in paths for held in claims.overlapping(reader.index, reader.rules.hashed(path))
    )
    return [overlap for overlap in found if overlap.held.proposal != draft.id]


def is_held_already(reader: Reader, draft: Draft, path: str) -> bool:
    return reader.rules.hashed(path) in draft.held_paths


def is_rechecked(reader: Reader, draft: Draft, path: str) -> bool:
    """The contract passes over a path that is held already, unless the stance changes or an `after` goes."""
    keeps_order = not draft.amended or {*draft.amended.claims["predecessors"]} <= {*draft.after}
    return draft.changes_stance or not keeps_order or not is_held_already(reader, draft, path)
