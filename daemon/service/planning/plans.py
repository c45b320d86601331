"""A file of proposals: its bad input, and the verdict that each item would get after those before it."""

from contextlib import nullcontext, suppress
from itertools import filterfalse
from typing import Any

from ....ledger.contracts import Rejection
from ....protocol.errors import BadInput, NotFound, Refused
from ....schemas.faults import parse
from ....schemas.proposal import EarlierItems
from ...node.rehearsal import copy_of
from ..base.access import Admin, Reader, Writer
from ..base.classifying import classified
from ..base.lookups import is_gap, known_gap
from ..base.operation import Json, operation
from ..gate.drafts import draft_proposal
from ..gate.forms import ProposalForm
from ..gate.ordering import arrange
from ..reading.rejections import explain
from .proposing import check


@operation("check_form", is_activity=False)
def check_form(reader: Reader, requests: list[dict[str, Any]], places: list[str]) -> Json:
    """Finds a file's bad input before any of it is registered."""
    earlier = EarlierItems()
    for request, place in zip(requests, places, strict=False):
        form = parse(ProposalForm, earlier.without_titles(request), place)
        try:
            form.check_shape()
            for id in filterfalse(is_gap, form.fixes):
                known_gap(reader, id)
            classified(reader, form.labels, form.type, None)
            reader.rules.claimed(reader.rules.distinct(it.path for it in reader.canonical(form.paths, from_root=True)))
        except BadInput as error:
            raise BadInput(f"{place}: {error.message}", code=error.code) from None
        earlier.add(request.get("title", ""), None)
    return {}


@operation("check_file", is_activity=False)
def check_file(admin: Admin, requests: list[dict[str, Any]], places: list[str]) -> Json:
    """Each admitted item is written to a copy of the ledger, so the contract itself judges the later ones.

    A network cannot be copied. There each item is judged alone, and `together` is false.
    """
    check_form(admin, requests, places)
    uses_copy = len(requests) > 1 and not admin.config.rpc
    earlier, unwritten, items = EarlierItems(), EarlierItems(), []
    with copy_of(admin.node) if uses_copy else nullcontext(admin.host) as host:
        for number, (request, place) in enumerate(zip(requests, places, strict=False)):
            writer, title, id = Writer(host, admin.request).acting(f"item {number}"), request.get("title", ""), None
            try:
                terms = earlier.with_ids(unwritten.without_titles(request))
                verdict = check(writer, **terms)
            except (Rejection, Refused, NotFound, BadInput) as raised:
                error = explain(writer, raised) if isinstance(raised, Rejection) else raised
                items.append({"title": title, "place": place, "error": error.to_json()})
            else:
                if not (id := verdict["id"] or (_write(writer, terms) if uses_copy else None)):
                    unwritten.add(title, None)
                items.append({**verdict, "would_be": id})
            earlier.add(title, id)
    return {"items": items, "total": len(items), "together": uses_copy or len(requests) == 1}


def _write(writer: Writer, terms: Json) -> str | None:
    """Only the write itself, since settling other work could touch the repository. None if it needed that."""
    draft, _ = arrange(writer, draft_proposal(writer, ProposalForm.read(terms)).store(writer))
    with suppress(Rejection):
        events = writer.write("propose", lambda: draft.call(writer))
        return next(f"P{event.fields['id']}" for event in events if event.name == "Proposed")
    return None
