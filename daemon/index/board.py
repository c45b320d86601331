"""The board's queries. Each reads few columns of many rows, for a view to search and page."""

import json
from collections import defaultdict

from ...ledger.events import Event
from ...protocol.identifiers import GapId, ProposalId
from . import gaps
from .history import IMPORTS_FOLDED
from .index import Index
from .proposals import IN_HAND_OR_FLAGGED, LIVE, STATE, TURN

_WORTH_TELLING = f"name NOT IN ('Renewed', 'MemberSet', 'Configured', 'GapReported') AND {IMPORTS_FOLDED}"


def totals(index: Index) -> dict[str, int]:
    return {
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


def proposal_texts(index: Index) -> list[tuple[ProposalId, str, str, str]]:
    """Each proposal's id, title, claims and agents."""
    statement = (
        "SELECT id, json_extract(record, '$.title'), json_extract(record, '$.paths', '$.keys'), "
        "(SELECT group_concat(name, ' ') FROM members WHERE address IN (author, builder)) FROM proposals"
    )
    return list(map(tuple, index.rows(statement)))


def proposal_states(index: Index, now: int) -> list[tuple[ProposalId, str]]:
    """Live work in turn, and ended work with the latest first."""
    order = f"CASE WHEN {LIVE} THEN 0 ELSE -updated_at END, {TURN}"
    return list(map(tuple, index.rows(f"SELECT id, {STATE} FROM proposals ORDER BY {order}", now)))


def in_progress(index: Index, now: int) -> list[ProposalId]:
    return _latest_first(index, now, "state IN ('building', 'submitted')")


def troubled(index: Index, now: int) -> list[ProposalId]:
    return _latest_first(index, now, "state = 'stuck' OR flags != '[]'")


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
    return list(map(tuple, index.rows("SELECT path, proposal FROM path_claims ORDER BY path COLLATE NOCASE, proposal")))


def gap_texts(index: Index) -> list[tuple[GapId, gaps.State, str, str | None]]:
    """Each gap's id, state, title and source: open ones by priority, then closed ones with the latest first."""
    rows = index.rows(
        "SELECT id, closed, holder, json_extract(record, '$.title'), source FROM gaps JOIN keys USING (key) "
        "ORDER BY closed, CASE WHEN closed THEN -id ELSE priority END, id"
    )
    return [(id, gaps.state_of(closed, holder), title, source) for id, closed, holder, title, source in rows]


def refusals(index: Index) -> list[tuple[int, str]]:
    """Each one's event number and code, the latest first."""
    statement = "SELECT number, json_extract(fields, '$.code') FROM events WHERE name = 'RefusalRecorded'"
    return list(map(tuple, index.rows(f"{statement} ORDER BY number DESC")))


def timeline(index: Index) -> list[tuple[int, str | None, str]]:
    """The number, subject and actor of each event that a reader cares about, the latest first."""
    statement = f"SELECT number, subject, actor FROM events WHERE {_WORTH_TELLING} ORDER BY number DESC"
    return list(map(tuple, index.rows(statement)))


def latest_events(index: Index, count: int) -> list[Event]:
    return index.events(f"WHERE {_WORTH_TELLING} ORDER BY number DESC LIMIT ?", count)


def _latest_first(index: Index, now: int, condition: str) -> list[ProposalId]:
    return index.column(
        f"SELECT id FROM (SELECT *, {STATE} AS state FROM proposals WHERE id IN ({IN_HAND_OR_FLAGGED})) "
        f"WHERE {condition} ORDER BY updated_at DESC, id DESC",
        now,
    )
