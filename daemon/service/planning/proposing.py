"""propose, check and amend."""

from functools import partial
from typing import Any

from ....ledger import calls
from ....ledger.abi import Call
from ....ledger.contracts import Rejection
from ....ledger.names import gap_number
from ....protocol import replies
from ....protocol.errors import Refused
from ....protocol.identifiers import ProposalId
from ....schemas.records import RefusalRecord
from ...index import proposals
from ...index.gaps import Gap
from ..acceptance.landing import retry_after_landings, would_end
from ..attempts.leases import take_proposal
from ..base.access import Reader, Records, Writer
from ..base.lookups import known_item
from ..base.operation import operation
from ..base.views import current_view, names, similar_hints
from ..gate.drafts import Draft, draft_amendment, draft_proposal
from ..gate.forms import AmendmentForm, ProposalForm
from ..gate.from_gaps import proposal_form, with_titled_gap
from ..gate.gate import check_at_gate, pass_gate
from ..gate.refusals import GATE_CODES
from ..reading.rejections import explain
from .gap_changes import amend_gap

_RECORDED_CODES = {*GATE_CODES.values(), "cycle"}


class _Repeated(Exception):
    def __init__(self, id: ProposalId, draft: Draft) -> None:
        self.id = id
        self.draft = draft


@operation("propose")
def propose(writer: Writer, **arguments: Any) -> replies.Proposed:
    form = proposal_form(writer, arguments)

    def make_draft() -> Draft:
        draft = draft_proposal(writer, form)
        if id := _repeat_of(writer, draft):
            raise _Repeated(id, draft)
        return draft

    created = True
    try:
        id, draft = retry_after_landings(writer, lambda: pass_gate(writer, "propose", make_draft))
    except _Repeated as repeated:
        id, draft, created = repeated.id, repeated.draft, bool(writer.written("propose"))
    except Refused as refusal:
        if refusal.code in _RECORDED_CODES:
            writer.write("refusal", partial(_refusal_record, writer, form, refusal))
        raise
    notices = list(draft.notices)
    reply = None
    if form.take:
        try:
            reply = take_proposal(writer, lambda: writer.proposal(id), form.lease, form.can)
        except Rejection as rejection:
            notices.append(f"not taken: {explain(writer, rejection).message}")
        except Refused as refusal:
            notices.append(f"not taken: {refusal.message}")
    return _proposed(writer, reply or current_view(writer, id), draft, notices, created=created)


@operation("check", is_activity=False)
def check(reader: Reader, **arguments: Any) -> replies.Checked:
    draft = draft_proposal(reader, proposal_form(reader, arguments))
    if not (repeated := _repeat_of(reader, draft)):
        draft = check_at_gate(reader, draft, partial(would_end, reader))
    id = f"P{repeated}" if repeated else None
    return {
        "ok": True,
        "id": id,
        "title": draft.record.title,
        "paths": list(draft.record.paths),
        "provides": [label for key, label in draft.provides.items() if not gap_number(key)],
        "needs": list(draft.needs.values()),
        "after": names(draft.after),
        "similar": similar_hints(reader, draft.record.title, draft.body, id),
        "notices": draft.notices,
    }


@operation("amend")
def amend(writer: Writer, **arguments: Any) -> replies.Proposed | replies.AmendedGap:
    form = AmendmentForm.read(arguments)
    if isinstance(known_item(writer, form.id), Gap):
        return amend_gap(writer, form)
    form = form.changed(fixes=with_titled_gap(writer, form))
    if writer.written("amend"):  # what it was to drop is gone by now
        return {**current_view(writer, writer.proposal(form.id).id), "created": False, "similar": [], "notices": []}
    id, draft = retry_after_landings(writer, lambda: pass_gate(writer, "amend", lambda: draft_amendment(writer, form)))
    notices = list(draft.notices)
    if draft.amended and draft.amended.phase == "building" and writer.proposal(id).phase != "building":
        notices.append(f"attempt {draft.amended.attempt} has ended, as P{id} now waits for other work")
    return _proposed(writer, current_view(writer, id), draft, notices, created=False)


def _proposed(
    records: Records, view: replies.Proposal, draft: Draft, notices: list[str], *, created: bool
) -> replies.Proposed:
    similar = similar_hints(records, draft.record.title, draft.body, view["id"])
    return {**view, "similar": similar, "created": created, "notices": notices}


def _repeat_of(reader: Reader, draft: Draft) -> ProposalId | None:
    """A retry is no conflict: the live proposal that this agent made with the same request."""
    return proposals.repeated_by(reader.index, draft.record.request, reader.address)


def _refusal_record(reader: Reader, form: ProposalForm, refusal: Refused) -> Call:
    draft = draft_proposal(reader, form)
    record = RefusalRecord(title=draft.record.title, message=refusal.message, body=draft.record.body)
    return calls.record_refusal(draft.plan["run"] if draft.plan else 0, refusal.code, reader.bodies.put(record))
