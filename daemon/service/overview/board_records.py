"""The board's lists: held paths, gaps, refusals and the timeline."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ....protocol.errors import Failure
from ....protocol.identifiers import GapId, ProposalId
from ....protocol.text import shorten
from ....schemas.records import RefusalRecord
from ...index import board as queries
from ...index import history
from ...index.gaps import Filter
from ..base.access import Reader, Records
from ..base.gap_views import current_gap, gap_view, why_not_ready
from ..base.operation import Json
from ..base.views import iso
from ..reading.log import folded_view
from .board_cards import LINE_CHARACTERS, Query, cards, paged

_LINKS_SHOWN = 4
_CHOICES_SHOWN = 12


def paths(reader: Reader, query: Query) -> Json:
    """For a search that is a path, `asked` says how it was read and how many hold it."""

    def rows(shown: Sequence[tuple[str, ProposalId]]) -> Iterator[Json]:
        holders = cards(reader, [proposal for _, proposal in shown])
        return (card | {"path": path} for (path, _), card in zip(shown, holders, strict=True))

    search = query.search
    holders = len({proposal for _, proposal in search.holders})
    asked = search.path and {"path": search.path, "holders": holders, "is_shared": reader.rules.is_shared(search.path)}
    return paged(search.claims, query, rows) | {"asked": asked}


def gaps(reader: Reader, query: Query) -> Json:
    """Closed gaps are listed when they are chosen or searched for."""
    only = Filter([query.label] if query.label else [], parent=query.parent or None)
    found = [it for it in queries.gap_standings(reader.index, reader.now, only) if query.search.finds(f"G{it[0]}")]
    listed = [id for id, standing in found if query.search or standing != "closed"]
    wanted = [id for id, standing in found if standing == query.state] if query.state else listed
    parents = queries.parents_of_live_gaps(reader.index, _CHOICES_SHOWN)
    return paged(wanted, query, lambda shown: (_gap(reader, id) for id in shown)) | {
        "listed": len(listed),
        "counts": dict(Counter(standing for _, standing in found).most_common()),
        "labels": queries.labels_of_live_gaps(reader.index, _CHOICES_SHOWN),
        "parents": [_gap(reader, id) for id in parents],
    }


def refusals(reader: Reader, query: Query) -> Json:
    found = {it.number for it in query.search.events} if query.search else None
    rows = [row for row in queries.refusals(reader.index) if found is None or row[0] in found]
    wanted = [number for number, code in rows if query.state in ("", code)]
    counts = dict(Counter(code for _, code in rows).most_common(_CHOICES_SHOWN))
    return paged(wanted, query, lambda shown: (_refusal(reader, number) for number in shown)) | {"counts": counts}


def timeline(reader: Reader, query: Query) -> Json:
    return paged(query.search.events, query, lambda shown: (event(reader, it.number) for it in shown))


def event(records: Records, number: int) -> Json:
    """With the proposal's title, where the summary would leave a reader to look it up."""
    found = history.by_number(records.index, number)
    view = folded_view(records, found)
    title = records.proposal(found.subject).record.title if found.subject and found.subject[0] == "P" else ""
    title = "" if found.name in ("Proposed", "Amended") else shorten(title, LINE_CHARACTERS)
    return {name: view[name] for name in ("number", "time", "event", "agent", "subject", "summary")} | {"title": title}


def _gap(records: Records, id: GapId) -> Json:
    gap = current_gap(records, id)
    view = gap_view(records, gap)
    return (
        {name: view[name] for name in ("id", "standing", "priority", "proposal", "source", "parent", "progress")}
        | {name: view[name][:_LINKS_SHOWN] for name in ("reporters", "blocks", "labels")}
        | {"title": shorten(view["title"], LINE_CHARACTERS), "why": why_not_ready(records, gap)}
    )


def _refusal(records: Records, number: int) -> Json:
    found = history.by_number(records.index, number)
    try:
        record = records.bodies.record(RefusalRecord, found.fields["document"])
        title, message = record.title, record.message
    except Failure as failure:
        title, message = "(unreadable)", failure.message
    return {
        "number": number,
        "code": found.fields["code"],
        "agent": records.index.name_of(found.actor),
        "time": iso(found.time),
        "title": shorten(title, LINE_CHARACTERS),
        "message": shorten(message, 3 * LINE_CHARACTERS),
    }
