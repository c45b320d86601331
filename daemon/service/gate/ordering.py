"""Where a draft stands among the live proposals: whom it overlaps, who waits for it, and whether that makes a cycle."""

from dataclasses import dataclass, replace

from ....ledger.contracts import Rejection
from ....protocol.errors import BadInput
from ....protocol.identifiers import ProposalId
from ...index import claims, graph
from ..base.access import Reader, Records
from . import beside
from .drafts import Draft
from .giving_way import own_automatic
from .overlaps import Overlap, all_overlaps, is_held_already, is_rechecked


@dataclass(frozen=True)
class Cycle:
    """The draft waits for `chain[0]`, which waits for `chain[1]`, and the last waits for the draft."""

    chain: list[ProposalId]


def overlaps(reader: Reader, draft: Draft) -> list[Overlap]:
    """Less the caller's own automatic claims, which give way."""
    found = all_overlaps(reader, draft)
    own = own_automatic(reader, (overlap.held.proposal for overlap in found))
    return [overlap for overlap in found if overlap.held.proposal not in own]


def giving_way(reader: Reader, draft: Draft) -> set[ProposalId]:
    """The caller's automatic proposals that overlap the draft, if nothing else stands in its way."""
    if obstacles(reader, draft):
        return set()
    return own_automatic(reader, (overlap.held.proposal for overlap in all_overlaps(reader, draft)))


def rehearse(reader: Reader, draft: Draft) -> None:
    """Raises what the contract would, once the caller's automatic claims have given way."""
    for id in draft.beside:  # an agent with no key yet is simulated as its member, who may be the owner
        if not reader.address and not beside.may_name(reader, draft, id):
            raise Rejection("Exclusive", {"holder": id})
    try:
        reader.simulate(draft.call(reader))
    except Rejection as rejection:
        if rejection.name != "Overlap" or not giving_way(reader, draft):
            raise


def unordered_overlaps(reader: Reader, draft: Draft) -> list[Overlap]:
    ordered = {*draft.after, *draft.before, *directly_after(reader, draft)}
    return [overlap for overlap in overlaps(reader, draft) if overlap.held.proposal not in ordered]


def obstacles(reader: Reader, draft: Draft) -> list[Overlap]:
    """The overlaps that are neither ordered nor side by side."""
    return beside.obstructing(reader, draft, unordered_overlaps(reader, draft))


def waiters(records: Records, draft: Draft) -> graph.Waiters:
    """All that would wait for the draft once it is admitted."""
    first = [id for key in draft.all_provides for id in graph.waiting_for_key(records.index, key)]
    return graph.all_behind(records.index, [*directly_after(records, draft), *first], excluding=draft.id)


def arrange(reader: Reader, draft: Draft) -> tuple[Draft, Cycle | None]:
    """The draft with `--queue`, `--before` and the stances worked out, and the cycle that it would close."""
    unordered = unordered_overlaps(reader, draft)
    in_the_way = {overlap.held.proposal for overlap in beside.obstructing(reader, draft, unordered)}
    if draft.form.queue:
        newly_met = {it.held.proposal for it in unordered if not is_held_already(reader, draft, it.claim)}
        in_the_way |= newly_met.difference(draft.beside, beside.already_beside(reader, draft))
        draft = replace(draft, after=sorted({*draft.after, *in_the_way}))
    permitted = [overlap for overlap in unordered if overlap.held.proposal not in in_the_way]
    notices = [*draft.notices, *beside.notices(reader, draft, permitted)]
    draft = replace(draft, named=beside.to_name(reader, draft, permitted), notices=notices)
    behind = waiters(reader, draft)
    return replace(draft, followers=_followers(reader, draft, behind)), _cycle(reader, draft, behind)


def directly_after(records: Records, draft: Draft) -> list[ProposalId]:
    return graph.waiting_for_key(records.index, f"P{draft.id}") if draft.id else []


def _followers(reader: Reader, draft: Draft, behind: graph.Waiters) -> list[ProposalId]:
    """The contract wants to be shown each one that overlaps, and the chain by which a new one waits."""
    wanted: set[ProposalId] = set()
    for id in draft.before:
        if id in behind:
            wanted.update(graph.chain_from(behind, id))
        elif reader.proposal(id).is_live:
            raise BadInput(f"P{id} is not waiting for this work, so it cannot be put behind it: use --after P{id}")
    if following := directly_after(reader, draft):
        overlapping = {it.held.proposal for it in overlaps(reader, draft) if is_rechecked(reader, draft, it.claim)}
        wanted.update(overlapping.intersection(following))
    return [id for id in behind if id in wanted]


def _cycle(records: Records, draft: Draft, behind: graph.Waiters) -> Cycle | None:
    """Only through what it adds: an amendment must stay possible inside a cycle that two machines slipped in."""
    if draft.id in draft.after:
        return Cycle([])
    old = draft.amended.claims if draft.amended and not draft.provides else None
    for id in draft.after:
        if id in behind and not (old and id in old["predecessors"]):
            return Cycle(graph.chain_from(behind, id))
    for key in draft.needs:
        holder = claims.key_state(records.index, key).holder
        if (
            holder
            and holder in behind
            and not (old and key in old["needs"])
            and not claims.is_available(records.index, key)
        ):
            return Cycle(graph.chain_from(behind, holder))
    return None
