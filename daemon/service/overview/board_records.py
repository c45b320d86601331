"""The board's lists: held paths, gaps, refusals and the timeline."""

from collections import Counter

from ....ledger.events import Event
from ....protocol.errors import Failure
from ....protocol.identifiers import GapId, ProposalId
from ....protocol.text import shorten
from ....schemas.records import RefusalRecord
from ...index import board as queries
from ...index import history, members
from ..base.access import Records
from ..base.gap_views import current_gap, gap_view
from ..base.operation import Json
from ..base.views import iso
from ..reading.log import folded_view
from .board_cards import LINE_CHARACTERS, Query, cards, found_proposals, on_page, paged

_LINKS_SHOWN = 4


def paths(records: Records, query: Query) -> Json:
    """A search also finds the folders that hold the path searched for."""
    found = found_proposals(records, query)
    searched = query.search.strip().removeprefix("./").casefold()

    def is_wanted(path: str, proposal: ProposalId) -> bool:
        is_above = path == "." or searched.startswith((f"{path.casefold()}/", f"{path.casefold()}::"))
        return found is None or is_above or proposal in found

    rows = queries.held_paths(records.index)
    held = [(path, proposal) for path, proposal in rows if is_wanted(path, proposal)]
    paging = paged(len(held), query)
    shown = on_page(held, paging)
    holders = cards(records, [proposal for _, proposal in shown])
    return paging | {"items": [card | {"path": path} for (path, _), card in zip(shown, holders, strict=True)]}


def gaps(records: Records, query: Query) -> Json:
    found = {id: state for id, state, *texts in queries.gap_texts(records.index) if query.matches(f"G{id}", *texts)}
    wanted = [id for id, state in found.items() if (state == query.state if query.state else state != "closed")]
    paging = paged(len(wanted), query)
    counts = dict.fromkeys(("open", "claimed", "closed"), 0) | Counter(found.values())
    return paging | {"counts": counts, "items": [_gap(records, id) for id in on_page(wanted, paging)]}


def refusals(records: Records, query: Query) -> Json:
    rows = queries.refusals(records.index)
    wanted = [number for number, code in rows if query.state in ("", code)]
    paging = paged(len(wanted), query)
    events = [history.by_number(records.index, number) for number in on_page(wanted, paging)]
    counts = dict(Counter(code for _, code in rows).most_common(12))
    return paging | {"counts": counts, "items": [_refusal(records, event) for event in events]}


def timeline(records: Records, query: Query) -> Json:
    """A search keeps the events of the agents and proposals that it finds, or of the gap or run that it names."""
    found = found_proposals(records, query)
    agents = {address for address, name in members.names(records.index).items() if query.matches("", name)}
    subjects = {query.search.strip().upper(), *(f"P{id}" for id in found or ())}
    rows = queries.timeline(records.index)
    wanted = [number for number, subject, actor in rows if found is None or subject in subjects or actor in agents]
    paging = paged(len(wanted), query)
    events = [history.by_number(records.index, number) for number in on_page(wanted, paging)]
    return paging | {"items": [_event(records, event) for event in events]}


def latest_events(records: Records, count: int) -> list[Json]:
    events = queries.latest_events(records.index, count)
    return [_event(records, event) for event in events]


def _event(records: Records, event: Event) -> Json:
    """With the proposal's title, where the summary would leave a reader to look it up."""
    view = folded_view(records, event)
    title = records.proposal(event.subject).record.title if event.subject and event.subject[0] == "P" else ""
    title = "" if event.name in ("Proposed", "Amended") else shorten(title, LINE_CHARACTERS)
    return {name: view[name] for name in ("number", "time", "event", "agent", "subject", "summary")} | {"title": title}


def _gap(records: Records, id: GapId) -> Json:
    gap = gap_view(records, current_gap(records, id))
    return (
        {name: gap[name] for name in ("id", "state", "priority", "proposal", "source", "created_at")}
        | {name: gap[name][:_LINKS_SHOWN] for name in ("reporters", "blocks", "depends_on")}
        | {"title": shorten(gap["title"], LINE_CHARACTERS)}
    )


def _refusal(records: Records, event: Event) -> Json:
    try:
        record = records.bodies.record(RefusalRecord, event.fields["document"])
        title, message = record.title, record.message
    except Failure as failure:
        title, message = "(unreadable)", failure.message
    return {
        "code": event.fields["code"],
        "agent": records.index.name_of(event.actor),
        "time": iso(event.time),
        "title": shorten(title, LINE_CHARACTERS),
        "message": shorten(message, 3 * LINE_CHARACTERS),
    }
