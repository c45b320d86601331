"""Notes, reasoning records and human interventions."""

from ....ledger import calls
from ....ledger.abi import ZERO
from ....protocol import limits, replies
from ...index.gaps import Gap
from ..base.access import Writer
from ..base.gap_views import gap_view
from ..base.lookups import chosen_run, known_gap, known_item, known_run
from ..base.operation import operation
from ..base.request import required_text
from ..base.views import current_view
from ..reading.log import event_view


@operation("note")
def note(writer: Writer, id: str, text: str) -> replies.Proposal | replies.Gap:
    item, text = known_item(writer, id), required_text(text, "a note")
    if isinstance(item, Gap):
        writer.write("note", lambda: calls.note_gap(item.key, writer.bodies.put(text)))
        return gap_view(writer, item)
    writer.write("note", lambda: calls.note(item.ref, writer.bodies.put(text)))
    return current_view(writer, item.id)


@operation("reason")
def reason(writer: Writer, id: str, text: str, model: str) -> replies.Reasoned:
    model = required_text(model, "the model's name").strip()
    limits.require_at_most(len(model.encode()), limits.NAME_BYTES, "bytes in a model's name", "shorten it")
    match id.strip()[:1].upper():
        case "G":
            subject = ("gap", known_gap(writer, id).id, ZERO)
        case "R":
            subject = ("run", known_run(writer, id), ZERO)
        case _:
            proposal = writer.proposal(id)
            subject = ("proposal", proposal.id, proposal.hash)
    required_text(text, "the reasoning")
    (event,) = writer.write("reason", lambda: calls.record_reasoning(*subject, writer.bodies.put(text), model))
    return {**event_view(writer, event), "model": model}


@operation("intervene")
def intervene(writer: Writer, note: str, run: str | None = None) -> replies.Event:
    required_text(note, "a note")
    (event,) = writer.write("intervene", lambda: calls.intervene(chosen_run(writer, run), writer.bodies.put(note)))
    return event_view(writer, event)
