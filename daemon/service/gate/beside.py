"""Which overlaps the stances permit, and whom a draft must name to the contract for that."""

from collections.abc import Iterable
from functools import cache

from ....ledger.calls import Stance
from ....protocol.identifiers import ProposalId
from ....protocol.text import shorten
from ...index import stances
from ..base.access import Reader, Records
from .drafts import Draft
from .overlaps import Overlap, is_held_already, is_rechecked

_HOLDERS_IN_NOTICE = 5


def obstructing(reader: Reader, draft: Draft, overlaps: Iterable[Overlap]) -> list[Overlap]:
    """Those of these unordered overlaps that keep the draft out."""
    named = already_beside(reader, draft).union(id for id in draft.beside if may_name(reader, draft, id))
    was_after = draft.amended.claims["predecessors"] if draft.amended else []

    @cache
    def stance_of(id: ProposalId) -> Stance:
        return stances.stance_of(reader.index, id)

    def is_permitted(overlap: Overlap) -> bool:
        id = overlap.held.proposal
        if id in named or stance_of(id) == "shared" or stances.need_no_naming(draft.stance, stance_of(id)):
            return True
        return id not in was_after and is_held_already(reader, draft, overlap.claim)  # it came in by a stance

    return [overlap for overlap in overlaps if not is_permitted(overlap)]


def to_name(reader: Reader, draft: Draft, permitted: Iterable[Overlap]) -> list[ProposalId]:
    """The contract cannot list who is beside a proposal, so it is shown each one on the paths that it checks."""
    holders = {overlap.held.proposal for overlap in permitted if is_rechecked(reader, draft, overlap.claim)}
    named = {id for id in holders if not stances.need_no_naming(draft.stance, stances.stance_of(reader.index, id))}
    if draft.stance == "exclusive" and draft.changes_stance:
        named |= already_beside(reader, draft)  # or they would be shut out, although they had agreed
    return sorted(named.union(draft.beside))


def may_name(reader: Reader, draft: Draft, id: ProposalId) -> bool:
    if stances.stance_of(reader.index, id) != "exclusive" or reader.address == reader.index.meta("owner"):
        return True
    return id in already_beside(reader, draft)


def already_beside(records: Records, draft: Draft) -> set[ProposalId]:
    return stances.beside(records.index, draft.id) if draft.id else set()


def notices(reader: Reader, draft: Draft, permitted: Iterable[Overlap]) -> list[str]:
    """Tells of the holders of the paths that it newly claims."""
    first: dict[ProposalId, str] = {}
    for overlap in permitted:
        if not is_held_already(reader, draft, overlap.claim):
            first.setdefault(overlap.held.proposal, overlap.held.path)
    lines = []
    for holder in map(reader.proposal, list(first)[:_HOLDERS_IN_NOTICE]):
        who = f"{reader.name_of(holder.answerable)}, {shorten(holder.record.title)!r}"
        lines.append(f"side by side with {holder.name} ({who}), which holds {first[holder.id]}")
    more = len(first) - len(lines)
    return [*lines, f"and side by side with {more} more proposals"] if more else lines
