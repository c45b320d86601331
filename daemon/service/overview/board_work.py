"""The board's views of proposals: the overview, work by state, and the dependency graph."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ....ledger.abi import ENUMS
from ....ledger.names import gap_number
from ....protocol import replies
from ....protocol.identifiers import ProposalId
from ....protocol.text import shorten
from ...board import layout
from ...index import board as queries
from ...index import claims, runs
from ..base.access import Reader, Records
from ..base.operation import Json
from ..base.views import brief, iso
from . import board_records, board_sharing
from .attention import attention
from .board_cards import LINE_CHARACTERS, Query, cards, paged

_RUNS_SHOWN = 3
_SERVING_SHOWN = 4
_GLANCE_ROWS = 5
_LIST_ROWS = 8
_COLUMN_CARDS = 12
_GROUPS_SHOWN = 6
_GROUP_NODES = 30

_MOST_ALIVE_FIRST = ["stuck", "building", "submitted", "ready", "waiting", "done"]


def overview(reader: Reader, query: Query) -> Json:
    """With a search, the first matches of each kind."""
    index, glance, rows = reader.index, Query(query.search, size=_GLANCE_ROWS), Query(query.search, size=_LIST_ROWS)
    if query.search:
        found = [id for id, _ in queries.proposal_states(index, reader.now) if query.search.finds(f"P{id}")]
        return {
            "work": paged(found, rows, lambda ids: cards(reader, ids)),
            "paths": board_records.paths(reader, glance),
            "gaps": board_records.gaps(reader, glance),
            "refusals": board_records.refusals(reader, glance),
            "timeline": board_records.timeline(reader, glance),
            "outside": board_sharing.outside(reader, glance),
        }
    wanted, run_ids = attention(reader), queries.runs_open_first(index)
    return {
        "attention": paged([it for it in wanted if it["kind"] != "land"], glance, _in_brief),
        "landable": paged([it for it in wanted if it["kind"] == "land"], glance, _in_brief),
        "active": paged(queries.in_progress(index, reader.now), rows, lambda ids: cards(reader, ids)),
        "conflicts": board_sharing.coming(reader, glance),
        "outside": board_sharing.outside(reader, glance),
        "runs": paged(run_ids, replace(query, size=_RUNS_SHOWN), lambda ids: (_run(reader, id) for id in ids)),
        "events": [board_records.event(reader, number) for number in queries.latest_events(index, _LIST_ROWS)],
    }


def needing_a_person(reader: Reader, query: Query) -> Json:
    search = query.search
    found = [it for it in attention(reader) if search.finds(it["id"]) or search.matches("", it["why"])]
    wanted = [it for it in found if query.state in ("", it["kind"])]
    return paged(wanted, query, _in_brief) | {"counts": Counter(it["kind"] for it in found)}


def work(reader: Reader, query: Query) -> Json:
    """With a state, a page of it. Without, the top of every column."""
    columns: dict[str, list[ProposalId]] = {state: [] for state in ENUMS["State"]}
    for id, state in queries.proposal_states(reader.index, reader.now):
        if query.search.finds(f"P{id}"):
            columns[state].append(id)
    counts = {state: len(ids) for state, ids in columns.items()}
    if query.state in columns:
        return paged(columns[query.state], query, lambda ids: cards(reader, ids)) | {"counts": counts}
    return {"counts": counts, "columns": {state: cards(reader, ids[:_COLUMN_CARDS]) for state, ids in columns.items()}}


def dependencies(reader: Reader, query: Query) -> Json:
    """Each group of connected live work, the largest first. A large one is cut to what is nearest the search."""
    edges = queries.edges(reader.index)
    neighbours, waiting = layout.neighbours_of(edges), {second for _, second in edges}
    matching = query.search.items if query.search else None
    groups: list[list[str]] = []
    seen: set[str] = set()
    for node in neighbours:
        if node not in seen:
            seen.update(group := layout.nearest_first(neighbours, [node]))
            if matching is None or matching.intersection(group):
                groups.append(group)

    def drawn(shown: Sequence[list[str]]) -> Iterator[Json]:
        for group in shown:
            starts = [node for node in group if (node in matching if matching else node not in waiting)]
            nearest = layout.nearest_first(neighbours, starts[:1] or group[:1])[:_GROUP_NODES]
            yield _drawing(reader, nearest, edges, matching or set()) | {"total": len(group)}

    return paged(sorted(groups, key=len, reverse=True), replace(query, size=_GROUPS_SHOWN), drawn)


def _in_brief(items: Sequence[replies.Attention]) -> Iterator[Json]:
    for it in items:
        yield {**it, "title": shorten(it["title"], LINE_CHARACTERS), "why": shorten(it["why"], 3 * LINE_CHARACTERS)}


def _drawing(reader: Reader, nodes: list[str], edges: dict[layout.Edge, bool], matching: set[str]) -> Json:
    known = {
        card["id"]: card
        for card in cards(reader, [ProposalId(int(node[1:])) for node in nodes if node.startswith("P")])
    }
    among = [(first, second) for second in nodes for first in nodes if (first, second) in edges]
    drawn = layout.arrange(nodes, among, {edge for edge in among if edges[edge]})
    return {
        "nodes": [
            (known.get(node) or _unclaimed(reader, node)) | {"cell": cell, "matches": node in matching}
            for node, cell in drawn.cells.items()
        ],
        "edges": [{"route": route, "met": edges[edge]} for edge, route in drawn.routes.items()],
    }


def _unclaimed(records: Records, key: str) -> Json:
    if number := gap_number(key):
        title = shorten(brief(records, f"G{number}")["title"], LINE_CHARACTERS)
        return {"id": f"G{number}", "title": title, "state": "unclaimed"}
    return {"id": None, "title": claims.key_state(records.index, key).label, "state": "unclaimed"}


def _run(reader: Reader, id: int) -> Json:
    index = reader.index
    run, serving = runs.by_id(index, id), queries.serving_by_state(index, reader.now, id)
    assert run

    def key_result(result: runs.KeyResult) -> Json:
        by_state = serving[result.position]
        ids = [proposal for state in _MOST_ALIVE_FIRST for proposal in by_state.get(state, ())]
        return {
            "id": result.name,
            "description": shorten(result.description, 2 * LINE_CHARACTERS),
            "met": bool(result.met),
            "counts": {state: len(found) for state, found in by_state.items()},
            "total": len(ids),
            "items": cards(reader, ids[:_SERVING_SHOWN]),
        }

    results = runs.key_results(index, id)
    return {
        "id": f"R{id}",
        "state": "ended" if run.ended_at else "open",
        "objective": shorten(run.objective, 2 * LINE_CHARACTERS),
        "started_at": iso(run.started_at),
        "key_results": [key_result(result) for result in results],
    }
