"""What the board asks. Every reply is bounded, and looking is no activity: it renews no lease and accepts nothing."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import Field

from ....protocol.errors import BadInput
from ....protocol.text import shorten
from ...index import board as queries
from ...index import proposals
from ..base.access import Reader
from ..base.gap_views import gap_detail
from ..base.lookups import known_gap
from ..base.operation import Json, operation
from ..base.request import Limit
from ..base.views import iso
from ..reading.log import log
from . import board_records, board_sharing, board_work
from .board_cards import Query
from .board_search import Search
from .showing import show

_VIEWS: dict[str, Callable[[Reader, Query], Json]] = {
    "overview": board_work.overview,
    "attention": board_work.needing_a_person,
    "work": board_work.work,
    "sharing": board_sharing.sharing,
    "graph": board_work.dependencies,
    "paths": board_records.paths,
    "gaps": board_records.gaps,
    "refusals": board_records.refusals,
    "timeline": board_records.timeline,
}
_TEXT_CHARACTERS = 20_000
_ALL_TEXT_CHARACTERS = 200_000
_LIST_ITEMS = 256


@operation("board_view", is_activity=False)
def view(
    reader: Reader,
    name: str = "overview",
    search: Annotated[str, Field(max_length=200)] = "",
    state: str = "",
    label: str = "",
    parent: str = "",
    page: Limit = 0,
) -> Json:
    if name not in _VIEWS:
        raise BadInput(f"the board has no view {shorten(name)!r}")
    # The summary is read first, so a write between the two is past its `number` and brings another look.
    summary, query = _summary(reader), Query(Search(reader, search), state, label, parent, page)
    return {"summary": summary | {"tabs": _tabs(reader, query.search)}, "view": _VIEWS[name](reader, query)}


@operation("board_item", is_activity=False)
def item(reader: Reader, id: str) -> Json:
    if not id.upper().startswith("G"):
        found = show(reader, id)
        coming = board_sharing.coming(reader, Query(Search(reader, "")), found["id"])
        return _clipped({**found, "conflicts": coming["items"]})
    gap = gap_detail(reader, known_gap(reader, id))
    return _clipped({**gap, "history": log(reader, gap["id"])["items"]})


def _summary(reader: Reader) -> Json:
    index, now = reader.index, reader.now
    lapse = queries.next_lapse(index, now)
    return {
        "number": index.last_event_number(),
        "name": reader.home.name,
        "now": iso(now),
        "lapse_in_seconds": lapse and lapse - now,  # a lease that runs out changes a state, and is no event
        "counts": proposals.count_by_state(index, now),
    }


def _tabs(reader: Reader, search: Search) -> dict[str, int]:
    """How much each list holds: what is live, or all that the search finds."""
    if not search:
        return queries.totals(reader.index)
    return {
        "work": sum(name.startswith("P") for name in search.items),
        "paths": len(search.claims),
        "gaps": sum(name.startswith("G") for name in search.items),
        "refusals": sum(it.name == "RefusalRecorded" for it in search.events),
        "timeline": len(search.events),
    }


def _clipped(reply: Mapping[str, Any]) -> Json:
    """Cuts long texts, more deeply once there have been many, and keeps the end of long lists."""
    left = _ALL_TEXT_CHARACTERS

    def clip(value: Any) -> Any:
        nonlocal left
        if isinstance(value, dict):
            return {name: clip(part) for name, part in value.items()}
        if isinstance(value, list):
            return [clip(part) for part in value[-_LIST_ITEMS:]]
        if not isinstance(value, str):
            return value
        room = min(max(left, 200), _TEXT_CHARACTERS)
        left -= min(room, len(value))
        return value if len(value) <= room else f"{value[:room]}\n… and {len(value) - room:,} more characters"

    return clip(reply)
