"""The board's queries. Each reads few columns of many rows, for a view to search and page."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ...ledger.calls import Stance
from ...protocol.identifiers import GapId, ProposalId
from .gaps import Filter
from .history import IMPORTS_FOLDED
from .index import Index
from .proposals import IN_HAND, LIVE, STATE, TURN

_WORTH_TELLING = f"name NOT IN ('Renewed', 'MemberSet', 'Configured', 'GapReported') AND {IMPORTS_FOLDED}"

_remembered: WeakKeyDictionary[Index, dict[str, tuple[object, list[Any]]]] = WeakKeyDictionary()


class Told(NamedTuple):
    """An event that a reader cares about."""

    number: int
    name: str
    subject: str | None
    actor: str
    time: int


def totals(index: Index) -> dict[str, int]:
    return {
        "work": index.value(f"SELECT count(*) FROM proposals WHERE {LIVE}"),
        "paths": index.value("SELECT count(*) FROM path_claims"),
        "gaps": index.value("SELECT count(*) FROM gaps WHERE closed = 0"),
        "refusals": index.value("SELECT count(*) FROM events WHERE name = 'RefusalRecorded'"),
    }


def next_lapse(index: Index, now: int) -> int | None:
    return index.value("SELECT min(lease_end) FROM proposals WHERE phase = 'building' AND lease_end > ?", now)


def serving_key_result(index: Index, name: str) -> set[ProposalId] | None:
    """The proposals that serve a key result named as R1/KR1. None if there is no such key result."""
    named = "SELECT run, position FROM key_results WHERE 'R' || run || '/' || name = ? COLLATE NOCASE"
    if not (key_result := index.row(named, name)):
        return None
    serving = "SELECT proposals.id FROM proposals, json_each(key_results) WHERE run = ? AND value = ?"
    return set(index.column(f"{serving} AND phase != 'withdrawn'", *key_result))


def serving_by_state(index: Index, now: int, run: int) -> dict[int, dict[str, list[ProposalId]]]:
    """For each key result's position, the proposals that serve it."""
    serving: dict[int, dict[str, list[ProposalId]]] = defaultdict(dict)
    for position, state, ids in index.rows(
        f"SELECT value, {STATE}, json_group_array(proposals.id) FROM proposals, json_each(key_results) "
        "WHERE run = ?2 AND run != 0 AND phase != 'withdrawn' GROUP BY 1, 2",
        now,
        run,
    ):
        serving[position][state] = sorted(json.loads(ids))
    return serving


def proposal_texts(index: Index) -> list[tuple[ProposalId, str]]:
    """Each proposal's id, with its title, claims, labels and agents as one text."""
    agent = "coalesce((SELECT name FROM members WHERE address = {}), '')"
    words = _listed("title", "paths", "keys", "labels")
    return _all(index, f"id, {words} || {agent.format('author')} || ' ' || {agent.format('builder')}", "proposals")


def proposal_states(index: Index, now: int) -> list[tuple[ProposalId, str]]:
    """Live work in turn, and ended work with the latest first."""
    order = f"CASE WHEN {LIVE} THEN 0 ELSE -updated_at END, {TURN}"
    return _all(index, "id, state", f"(SELECT id, {STATE} AS state FROM proposals ORDER BY {order})", now)


def in_progress(index: Index, now: int) -> list[ProposalId]:
    in_hand = f"SELECT id, updated_at, {STATE} AS state FROM proposals WHERE {IN_HAND}"
    order = "ORDER BY updated_at DESC, id DESC"
    return index.column(f"SELECT id FROM ({in_hand}) WHERE state IN ('building', 'submitted') {order}", now)


def runs_open_first(index: Index) -> list[ProposalId]:
    return index.column("SELECT id FROM runs ORDER BY ended_at IS NOT NULL, id DESC")


def edges(index: Index) -> dict[tuple[str, str], bool]:
    """From what is waited for (a proposal, or a key that nobody claims) to its waiter: whether the wait is over."""
    rows = index.rows(
        "SELECT coalesce('P' || blocker, target), 'P' || proposal, min(met) FROM dependencies "
        f"WHERE blocker IS NOT proposal AND (NOT met OR (SELECT {LIVE} FROM proposals WHERE id = blocker)) "
        "GROUP BY 1, 2 ORDER BY blocker, proposal"
    )
    return {(first, second): bool(met) for first, second, met in rows}


def held_paths(index: Index) -> list[tuple[str, ProposalId]]:
    return _all(
        index, "path, proposal", "(SELECT path, proposal FROM path_claims ORDER BY path COLLATE NOCASE, proposal)"
    )


def path_claims(index: Index) -> list[tuple[str, str, ProposalId]]:
    """Each live claim's node, path and holder."""
    return _all(index, "node, path, proposal", "path_claims")


def named_beside(index: Index) -> dict[ProposalId, set[ProposalId]]:
    """For each live proposal, those that it has named or that have named it."""
    named: dict[ProposalId, set[ProposalId]] = defaultdict(set)
    for one, other in _all(index, "proposal, other", f"beside JOIN proposals ON id = proposal WHERE {LIVE}"):
        named[one].add(other)
    return dict(named)


def stances(index: Index) -> dict[ProposalId, Stance]:
    """Of the live proposals whose stance is not the default."""
    return dict(_all(index, "id, stance", f"proposals WHERE {LIVE} AND stance != 'default'"))


def gap_texts(index: Index) -> list[tuple[GapId, str | None, str | None, str]]:
    """Each gap's id, paths as JSON, source, and title with labels."""
    words = _listed("title", "labels", "type", "assignee")
    return list(map(tuple, index.rows(f"SELECT id, json_extract(record, '$.paths'), source, {words} FROM gaps")))


def gap_standings(index: Index, now: int, only: Filter) -> list[tuple[GapId, str]]:
    """Open gaps by priority, then closed ones with the latest first."""
    condition, values = only.as_sql("G", 2)
    standing = "iif(standing IN ('in_hand', 'parent', 'ready') AND ready_at > ?1, 'deferred', standing)"
    outside = ", ".join(map(str, index.in_hand_outside))
    standing = f"iif(standing = 'ready' AND ready_at <= ?1 AND id IN ({outside}), 'in_hand', {standing})"
    order = "closed, iif(closed, -id, priority), id"
    found = f"(SELECT id, {standing} AS standing FROM gaps WHERE {condition} ORDER BY {order})"
    return _all(index, "id, standing", found, now, *values)


def labels_of_live_gaps(index: Index, limit: int) -> list[tuple[str, int]]:
    """The commonest, with their numbers."""
    live = "labels JOIN gaps ON item GLOB 'G*' AND id = CAST(substr(item, 2) AS INTEGER) WHERE NOT closed"
    statement = f"SELECT label, count(*) FROM {live} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ?"
    return list(map(tuple, index.rows(statement, limit)))


def parents_of_live_gaps(index: Index, limit: int) -> list[GapId]:
    """Those with the most live children."""
    children = "links WHERE kind = 'parent' AND item_live AND item GLOB 'G*' AND target GLOB 'G*'"
    statement = f"SELECT CAST(substr(target, 2) AS INTEGER) FROM {children} GROUP BY 1 ORDER BY count(*) DESC, 1"
    return index.column(f"{statement} LIMIT ?", limit)


def refusals(index: Index) -> list[tuple[int, str]]:
    """Each one's event number and code, the latest first."""
    statement = "SELECT number, json_extract(fields, '$.code') FROM events WHERE name = 'RefusalRecorded'"
    return list(map(tuple, index.rows(f"{statement} ORDER BY number DESC")))


def timeline(index: Index) -> list[Told]:
    """The latest first."""
    columns = ", ".join(Told._fields)
    told = f"(SELECT {columns} FROM events WHERE {_WORTH_TELLING} ORDER BY number DESC)"
    return _all(index, columns, told, row=Told._make)


def latest_events(index: Index, count: int) -> list[int]:
    return index.column(f"SELECT number FROM events WHERE {_WORTH_TELLING} ORDER BY number DESC LIMIT ?", count)


def _listed(*fields: str) -> str:
    """SQL for these fields of a record as one text."""
    return " || ".join(f"coalesce(json_extract(record, '$.{field}'), '') || ' '" for field in fields)


def _all(index: Index, columns: str, source: str, *values: Any, row: Callable[[Any], Any] = tuple) -> list[Any]:
    """Remembered until the index changes, as each key press of a search asks again. Do not alter the list."""
    with index.lock:
        known, state = _remembered.setdefault(index, {}), (index.connection.total_changes, source, values)
        if columns not in known or known[columns][0] != state:
            # As one value: each row fetched by itself would let a write take the interpreter.
            rows = index.value(f"SELECT json_group_array(json_array({columns})) FROM {source}", *values)
            known[columns] = state, list(map(row, json.loads(rows)))
        return known[columns][1]
