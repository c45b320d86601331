"""Takes a draft to the contract's gate. The one rule that is checked here and not there is that of cycles."""

from collections.abc import Callable, Iterable

from ....ledger.abi import Call
from ....ledger.contracts import Rejection
from ....protocol import limits
from ....protocol.identifiers import ProposalId
from ...index.proposals import Proposal
from ..base.access import Reader, Writer
from . import ordering
from .conflicts import find_conflicts
from .drafts import Draft
from .ending import apply_park_setting
from .giving_way import give_up
from .refusals import GATE_CODES, refuse, refuse_cycle, refuse_long_queue

WouldEnd = Callable[[Iterable[Proposal]], set[ProposalId]]

_MOST_TRIES = 4
_LIFTABLE = ("Overlap", "Exclusive", "DuplicateTitle")


def check_at_gate(reader: Reader, draft: Draft, would_end: WouldEnd = lambda holders: set()) -> Draft:
    """The draft as it would be admitted. Raises what writing it would, once those that `would_end` names have ended."""
    draft, cycle = _arranged(reader, draft)
    try:
        ordering.rehearse(reader, draft)
    except Rejection as rejection:
        is_of_cycle = cycle and rejection.name in ("Cycle", "Overlap")
        if not is_of_cycle and not _is_lifted(reader, draft, rejection, would_end):
            raise _worded(reader, draft, rejection) from None
    if cycle and not would_end(map(reader.proposal, cycle.chain)):
        raise refuse_cycle(reader, draft, cycle)
    return draft


def pass_gate(
    writer: Writer, step: str, make_draft: Callable[[], Draft], tries_left: int = _MOST_TRIES
) -> tuple[ProposalId, Draft]:
    """Writes the draft, and gives its proposal's id."""
    with writer.turn():
        asked = make_draft().store(writer)
        draft, cycle = _arranged(writer, asked)
        # The contract would admit shared work beside these, and an agent's file is to be in one proposal.
        redundant = ordering.giving_way(writer, draft) if draft.stance == "shared" else ()

        def plan() -> Call:
            if cycle:
                check_at_gate(writer, asked)  # raises, with a duplicate before the cycle
            return draft.call(writer)

        try:
            events = writer.write(step, plan)
        except Rejection as rejection:
            writer.scanner.catch_up()  # on a network, another machine may have moved first
            is_outdated = rejection.name in ("StaleRevision", "WrongPaths", "NotWaitingForThis") or (
                rejection.name == "Overlap" and draft.form.queue
            )
            for id in ordering.giving_way(writer, draft) if rejection.name == "Overlap" else ():
                give_up(writer, id, draft.record.paths)
                is_outdated = True
            if is_outdated and tries_left:
                return pass_gate(writer, step, make_draft, tries_left - 1)
            apply_park_setting(writer)  # the refusal may offer to park the holder
            raise _worded(writer, draft, rejection) from None
        for id in redundant:
            give_up(writer, id, draft.record.paths)
    return next(event.fields["id"] for event in events if event.name in ("Proposed", "Amended")), draft


def _arranged(reader: Reader, asked: Draft) -> tuple[Draft, ordering.Cycle | None]:
    draft, cycle = ordering.arrange(reader, asked)
    if asked.form.queue and len(draft.after) > limits.AFTER:
        raise refuse_long_queue(reader, asked, len(draft.after))
    return draft, cycle


def _is_lifted(reader: Reader, draft: Draft, rejection: Rejection, would_end: WouldEnd) -> bool:
    """A holder that ends frees its title and its paths. Its deliverables are then delivered, and still refused."""
    conflicts = find_conflicts(reader, draft, rejection) if rejection.name in _LIFTABLE else []
    if not conflicts or any(conflict.key for conflict in conflicts):
        return False
    holders = {conflict.holder.id: conflict.holder for conflict in conflicts}
    return would_end(holders.values()) == holders.keys()


def _worded(reader: Reader, draft: Draft, rejection: Rejection) -> Exception:
    return refuse(reader, draft, rejection) if rejection.name in GATE_CODES else rejection
