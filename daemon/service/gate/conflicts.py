"""What stands in a refused draft's way, and the request that would get past it."""

from dataclasses import dataclass, replace

from ....ledger.contracts import Rejection
from ....protocol.errors import BadInput, Refused
from ....protocol.text import shorten
from ...index import claims
from ...index.proposals import Proposal
from ..base.access import Reader
from ..base.lookups import resolve_keys
from ..base.request import proposal_id
from ..base.views import key_labels, names
from . import beside, ordering
from .drafts import Draft, draft_of
from .forms import AmendmentForm, Form
from .overlaps import Overlap

_MOST_NAMED_IN_ADVICE = 5  # nobody has seen more than a few, which is what --beside says


@dataclass(frozen=True)
class Conflict:
    code: str
    holder: Proposal
    claim: str
    held: str
    sentence: str  # the holder's name follows it
    key: str | None = None


def find_conflicts(reader: Reader, draft: Draft, rejection: Rejection | None) -> list[Conflict]:
    """The contract stops at the first. The index knows them all."""
    found: list[Conflict] = []
    if rejection and rejection.name == "DuplicateTitle":
        holder = reader.proposal(rejection.fields["holder"])
        sentence = f"the title {shorten(holder.record.title)!r} is held by"
        found.append(Conflict("duplicate", holder, draft.record.title, holder.record.title, sentence))
    for key, label in draft.provides.items():
        state = claims.key_state(reader.index, key)
        subject = label if label == state.label else f"{label} is {state.label}, which"
        if state.holder:
            holder = reader.proposal(state.holder)
            found.append(Conflict("duplicate", holder, label, state.label, f"{subject} is held by", key))
        elif state.delivered_by and state.delivered_by not in draft.supersedes:
            holder = reader.proposal(state.delivered_by)
            found.append(Conflict("delivered", holder, label, state.label, f"{subject} was delivered by", key))
    return found + path_conflicts(reader, ordering.obstacles(reader, draft))


def path_conflicts(reader: Reader, overlaps: list[Overlap]) -> list[Conflict]:
    holders = {id: reader.proposal(id) for id in {overlap.held.proposal for overlap in overlaps}}
    conflicts = []
    for overlap in overlaps:
        claim, held, holder = overlap.claim, overlap.held.path, holders[overlap.held.proposal]
        inside, around = reader.rules.contains(held, claim), reader.rules.contains(claim, held)
        relation = "is" if inside and around else f"is inside {held}," if inside else f"contains {held},"
        manner = "exclusively " * (holder.stance == "exclusive")
        conflicts.append(Conflict("overlap", holder, claim, held, f"{claim} {relation} held {manner}by"))
    return conflicts


def repaired_form(reader: Reader, draft: Draft, conflicts: list[Conflict]) -> Form:
    """The request with everything put right that can be. What another proposal is building becomes a need."""
    form, index = draft.form, reader.index
    held = {conflict.key for conflict in conflicts if conflict.code == "duplicate"}
    rest = replace(draft, provides={key: label for key, label in draft.provides.items() if key not in held})
    behind = ordering.waiters(reader, rest).keys()

    def is_circular(key: str) -> bool:
        return claims.key_state(index, key).holder in behind and not claims.is_available(index, key)

    def key_of(typed: str) -> str:
        return next(iter(resolve_keys(reader, [typed])))

    needs = [*form.needs, *(label for key, label in draft.provides.items() if key in held)]
    earlier = {*draft.amended.claims["predecessors"]} if draft.amended else set()
    unordered = {conflict.holder.id for conflict in conflicts if conflict.code == "overlap"}
    barred = {id for id in draft.beside if not beside.may_name(reader, draft, id)}
    overlapped = {overlap.held.proposal for overlap in ordering.overlaps(reader, draft)}
    overlapped.difference_update(ordering.directly_after(reader, draft))
    repaired = form.changed(
        provides=[typed for typed in form.provides if key_of(typed) not in held],
        fixes=[typed for typed in form.fixes if key_of(typed) not in held],
        needs=[typed for typed in needs if not is_circular(key_of(typed))],
        queue=False,
        beside=[typed for typed in form.beside if proposal_id(typed) not in unordered | barred],
        resolves=[typed for typed in form.resolves if proposal_id(typed) not in unordered | barred],
        after=names(sorted({*draft.after, *unordered} - earlier - behind - {draft.id})),
        before=names(sorted({*draft.before, *unordered, *overlapped.intersection(draft.after)} & behind)),
        supersedes=names(sorted({*draft.supersedes, *(it.holder.id for it in conflicts if it.code == "delivered")})),
    )
    if getattr(form, "unit", None) and (repaired.provides, repaired.needs) != (form.provides, form.needs):
        return form  # the repair would be another unit
    if not isinstance(form, AmendmentForm) or not draft.amended:
        return repaired
    dropped = {proposal_id(id) for id in form.drop_after}
    circular = [key for key in draft.amended.claims["needs"] if key in draft.needs and is_circular(key)]
    return repaired.changed(
        drop_after=names(sorted((dropped - unordered) | (earlier & behind))),
        drop_needs=[*form.drop_needs, *key_labels(reader, circular)],
    )


def side_by_side_form(reader: Reader, draft: Draft, conflicts: list[Conflict]) -> Form | None:
    """As `repaired_form`, but beside the holders of its paths, and after only those that do not allow that."""
    holders = {conflict.holder.id for conflict in conflicts if conflict.code == "overlap"}
    nameable = {id for id in holders if beside.may_name(reader, draft, id)}
    is_sweep = len(nameable) > _MOST_NAMED_IN_ADVICE and draft.stance == "default"
    if is_sweep:
        nameable = {id for id in nameable if reader.proposal(id).stance != "exclusive"}
    if not nameable:
        return None
    rest = [conflict for conflict in conflicts if conflict.code != "overlap" or conflict.holder.id not in nameable]
    form = repaired_form(reader, draft, rest)
    return form.changed(share=True) if is_sweep else form.changed(beside=[*form.beside, *names(sorted(nameable))])


def offer(reader: Reader, form: Form | None) -> list[str]:
    """The request as a command, if the gate would admit it now. Advice that fails costs an agent a turn."""
    if not form:
        return []
    if isinstance(form, AmendmentForm) and not reader.address:
        return []  # it has made and taken nothing, and would be simulated as its member
    try:
        draft, cycle = ordering.arrange(reader, draft_of(reader, form))
        ordering.rehearse(reader, draft)
    except (Rejection, BadInput, Refused):
        return []
    return [] if cycle else [form.as_command(reader)]
