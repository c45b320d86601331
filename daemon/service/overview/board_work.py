"""The board's views of proposals: the overview, work by state, and the dependency graph."""

from ....ledger.abi import ENUMS
from ....ledger.names import gap_number
from ....protocol.identifiers import ProposalId
from ....protocol.text import shorten
from ...board import layout
from ...index import board as queries
from ...index import claims, graph, runs
from ..base.access import Records
from ..base.operation import Json
from ..base.views import brief, iso, names
from .board_cards import LINE_CHARACTERS, Query, cards, found_proposals, on_page, paged
from .board_records import latest_events

_RUNS_SHOWN = 3
_SERVING_SHOWN = 4
_GLANCE_ROWS = 8
_COLUMN_CARDS = 12
_GROUPS_SHOWN = 6
_GROUP_NODES = 30

_MOST_ALIVE_FIRST = ["stuck", "building", "submitted", "ready", "waiting", "done"]


def overview(records: Records, query: Query) -> Json:
    index = records.index
    run_ids = queries.runs_open_first(index)
    paging = paged(len(run_ids), query, _RUNS_SHOWN)

    def glance(ids: list[ProposalId]) -> Json:
        return {"items": cards(records, ids[:_GLANCE_ROWS]), "total": len(ids)}

    return {
        "runs": paging | {"items": [_run(records, run) for run in on_page(run_ids, paging)]},
        "active": glance(queries.in_progress(index, records.now)),
        "troubled": glance(queries.troubled(index, records.now)),
        "cycles": [names(cycle[:_GROUP_NODES]) for cycle in graph.cycles(index)[:_GLANCE_ROWS]],
        "events": latest_events(records, _GLANCE_ROWS),
    }


def work(records: Records, query: Query) -> Json:
    """With a state, a page of it. Without, the top of every column."""
    found = found_proposals(records, query)
    columns: dict[str, list[ProposalId]] = {state: [] for state in ENUMS["State"]}
    for id, state in queries.proposal_states(records.index, records.now):
        if found is None or id in found:
            columns[state].append(id)
    counts = {state: len(ids) for state, ids in columns.items()}
    if query.state in columns:
        paging = paged(counts[query.state], query)
        return paging | {"counts": counts, "items": cards(records, on_page(columns[query.state], paging))}
    return {"counts": counts, "columns": {state: cards(records, ids[:_COLUMN_CARDS]) for state, ids in columns.items()}}


def dependencies(records: Records, query: Query) -> Json:
    """Each group of connected live work, the largest first. A large one is cut to what is nearest the search."""
    edges = queries.edges(records.index)
    neighbours, waiting = layout.neighbours_of(edges), {second for _, second in edges}
    found = found_proposals(records, query)
    matching = None if found is None else set(names(list(found)))
    groups: list[list[str]] = []
    seen: set[str] = set()
    for node in neighbours:
        if node not in seen:
            seen.update(group := layout.nearest_first(neighbours, [node]))
            if matching is None or matching.intersection(group):
                groups.append(group)
    paging = paged(len(groups), query, _GROUPS_SHOWN)
    items = []
    for group in on_page(sorted(groups, key=len, reverse=True), paging):
        starts = [node for node in group if (node in matching if matching else node not in waiting)]
        shown = layout.nearest_first(neighbours, starts[:1] or group[:1])[:_GROUP_NODES]
        items.append(_drawing(records, shown, edges, matching or set()) | {"total": len(group)})
    return paging | {"items": items}


def _drawing(records: Records, nodes: list[str], edges: dict[layout.Edge, bool], matching: set[str]) -> Json:
    known = {
        card["id"]: card
        for card in cards(records, [ProposalId(int(node[1:])) for node in nodes if node.startswith("P")])
    }
    among = [(first, second) for second in nodes for first in nodes if (first, second) in edges]
    drawn = layout.arrange(nodes, among, {edge for edge in among if edges[edge]})
    return {
        "nodes": [
            (known.get(node) or _unclaimed(records, node)) | {"cell": cell, "matches": node in matching}
            for node, cell in drawn.cells.items()
        ],
        "edges": [{"route": route, "met": edges[edge]} for edge, route in drawn.routes.items()],
    }


def _unclaimed(records: Records, key: str) -> Json:
    if number := gap_number(key):
        title = shorten(brief(records, f"G{number}")["title"], LINE_CHARACTERS)
        return {"id": f"G{number}", "title": title, "state": "unclaimed"}
    return {"id": None, "title": claims.key_state(records.index, key).label, "state": "unclaimed"}


def _run(records: Records, id: int) -> Json:
    index = records.index
    run, serving = runs.by_id(index, id), queries.serving_by_state(index, records.now, id)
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
            "items": cards(records, ids[:_SERVING_SHOWN]),
        }

    results = runs.key_results(index, id)
    return {
        "id": f"R{id}",
        "state": "ended" if run.ended_at else "open",
        "objective": shorten(run.objective, 2 * LINE_CHARACTERS),
        "started_at": iso(run.started_at),
        "key_results": [key_result(result) for result in results],
    }
