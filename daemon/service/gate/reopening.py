"""Takes done work through the gate again. A revert is urgent, so what came meanwhile is worked round."""

from dataclasses import replace

from ....ledger import calls
from ....ledger.contracts import Rejection
from ....ledger.events import Event
from ....protocol.errors import Refused
from ....protocol.text import command, shorten
from ...index import claims, graph
from ...index.proposals import Proposal
from ..base.access import Reader, Writer
from ..base.lookups import require_readable
from . import beside
from .drafts import Draft
from .forms import AmendmentForm
from .overlaps import all_overlaps


def reopen_at_gate(writer: Writer, proposal: Proposal, note: str) -> list[Event]:
    """Opens its last milestone again. It goes beside newer work on its paths, and after what is exclusive."""

    def write(title: str) -> list[Event]:
        def plan() -> calls.Call:
            draft = _draft(writer, proposal, title)
            draft.store(writer)
            sharing: calls.Sharing = {"stance": draft.stance, "beside": list(draft.named)}
            return calls.reopen(proposal.ref, proposal.last_milestone, note, draft.terms(writer), sharing)

        return writer.write("reopen", plan)

    require_readable(writer, proposal)
    try:
        try:
            return write(proposal.record.title)
        except Rejection as rejection:
            if rejection.name != "DuplicateTitle":
                raise
        return write(f"{shorten(proposal.record.title, 200)} ({proposal.name}, reopened)")
    except Rejection as rejection:
        if rejection.name not in ("DuplicateKey", "Delivered"):
            raise
        raise _superseded(writer, proposal, rejection) from None


def _draft(reader: Reader, proposal: Proposal, title: str) -> Draft:
    index, terms = reader.index, proposal.claims
    draft = Draft(
        form=AmendmentForm(id=proposal.name),
        # An automatic proposal would be settled again at once, as its edits did land.
        record=proposal.record.model_copy(update={"title": title, "request": "", "automatic": False}),
        body="",
        priority=proposal.priority,
        provides={},
        needs={key: claims.key_state(index, key).label for key in terms["needs"]},
        after=terms["predecessors"],
        before=[],
        supersedes=[],
        notices=[],
        stance=proposal.stance,
        amended=proposal,
    )
    holders = {overlap.held.proposal for overlap in all_overlaps(reader, draft)}
    followers = holders.intersection(graph.depending_on(index, proposal.name))
    others = holders - followers - {*draft.after}
    exclusive = {id for id in others if not beside.may_name(reader, draft, id)}
    dependents = [id for target in (proposal.name, *terms["provides"]) for id in graph.depending_on(index, target)]
    if circular := sorted(exclusive.intersection(graph.all_behind(index, dependents, proposal.id))):
        name = f"P{circular[0]}"
        raise Refused(
            f"{name} holds paths of {proposal.name} exclusively, and would wait for it too: put it behind it first",
            code="cycle",
            next=[command("amend", name, "--after", proposal.name)],
        )
    after = sorted({*draft.after, *exclusive})
    return replace(draft, after=after, followers=sorted(followers), named=sorted(others - exclusive))


def _superseded(reader: Reader, proposal: Proposal, rejection: Rejection) -> Refused:
    label = claims.key_state(reader.index, rejection.fields["key"]).label
    is_held = rejection.name == "DuplicateKey"
    other = f"P{rejection.fields['holder' if is_held else 'deliveredBy']}"
    message = f"{label} {'is held' if is_held else 'was delivered anew'} by {other}, so {proposal.name} stays done"
    steps = [command("show", other)]
    return Refused(message, code="duplicate", next=steps) if is_held else Refused(message, code="delivered", next=steps)
