"""Gaps as the index holds them, with their links to one another and to proposals."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ...ledger.names import fold_name
from ...protocol.identifiers import GapId, ProposalId
from ...protocol.replies import Standing
from ...schemas.records import GapRecord, ProposalRecord
from .index import Index

State = Literal["open", "claimed", "closed"]
LinkKind = Literal["blocker", "parent"]

LATEST_DATE = 253_402_300_799  # the end of the year 9999

_OWN_ID = re.compile(r"wl-[0-9a-f]{4}([gp])([0-9]{1,9})")
_STATES = {
    "open": "NOT closed AND holder IS NULL",
    "claimed": "standing = 'claimed'",
    "closed": "closed",
    None: "NOT (closed AND source IS NOT NULL AND delivered_by IS NULL)",  # imported history would swamp the rest
}


@dataclass(frozen=True)
class Gap:
    id: GapId
    key: str
    priority: int
    closed: int
    holder: ProposalId | None
    delivered_by: ProposalId | None
    standing: Standing  # but see `standing_at`
    blocked: int  # whether it or a parent has a live blocker
    ready_at: int  # until when it or a parent is deferred
    imported: str | None  # the hash of the record of its latest import
    created_at: int
    record_json: str

    @property
    def name(self) -> str:
        return f"G{self.id}"

    @property
    def portable_id(self) -> str:
        return self.record.source or own_id(self.name, self.key[2:])

    @property
    def state(self) -> State:
        return state_of(self.closed, self.holder)

    @cached_property
    def record(self) -> GapRecord:
        return GapRecord.model_validate_json(self.record_json)

    def standing_at(self, now: int) -> Standing:
        return "deferred" if self.standing in ("in_hand", "parent", "ready") and self.ready_at > now else self.standing


class Link(NamedTuple):
    kind: LinkKind
    reference: str  # a portable id
    target: str | None  # None while nothing here has that id
    target_live: int


class Filter(NamedTuple):
    """What `list` and `gap list` narrow by. All of it must hold."""

    labels: Sequence[str] = ()
    type: str | None = None
    parent: str | None = None  # a gap's name
    priority: int | None = None
    agent: str | None = None

    def as_sql(self, letter: Literal["G", "P"], first: int) -> tuple[str, list[Any]]:
        """A condition on the table of gaps or of proposals, and its values, which are numbered from `first`."""
        numbers = f"id IN (SELECT substr(item, 2) FROM {{}} AND item GLOB '{letter}*')"
        agent = "(SELECT address FROM members WHERE name = ? COLLATE NOCASE)"
        proposal_of_agent = f"(author IN {agent} OR builder IN {agent})"
        gap_of_agent = (
            "(json_extract(record, '$.assignee') = ? COLLATE NOCASE "
            f"OR coalesce(holder, delivered_by) IN (SELECT id FROM proposals WHERE {proposal_of_agent}) "
            "OR (source IS NULL AND id IN (SELECT substr(subject, 2) FROM events "
            f"WHERE name = 'GapReported' AND actor IN {agent})))"
        )
        wanted = [
            *((numbers.format("labels WHERE label = ?"), fold_name(label)) for label in self.labels),
            ("json_extract(record, '$.type') = ?", self.type and self.type.strip().lower()),
            (numbers.format("links WHERE target = ? AND kind = 'parent'"), self.parent),
            ("priority = ?", self.priority),
            (gap_of_agent if letter == "G" else proposal_of_agent, self.agent),
        ]
        given = [(condition, value) for condition, value in wanted if value is not None]
        conditions = [condition.replace("?", f"?{number}") for number, (condition, _) in enumerate(given, first)]
        return " AND ".join(conditions or ["1"]), [value for _, value in given]


_COLUMNS = ", ".join(field.name.removesuffix("_json") for field in fields(Gap))
_SOURCE = "source = ?1 COLLATE NOCASE"  # as its index is ordered
_FROM = "FROM gaps CROSS JOIN keys USING (key)"


def state_of(closed: int, holder: ProposalId | None) -> State:
    return "closed" if closed else "claimed" if holder else "open"


def is_own_id(portable_id: str) -> bool:
    return bool(_OWN_ID.fullmatch(portable_id))


def own_id(name: str, hash: str) -> str:
    """The portable id of what began here. With a part of its hash, as every ledger has a G1."""
    return f"wl-{hash[:4]}{name.lower()}"


def named(index: Index, portable_id: str) -> str | None:
    """The name of the gap or proposal that has this portable id."""
    if own := _OWN_ID.fullmatch(portable_id):
        name, number = own[1].upper() + own[2], int(own[2])
        column = "substr(key, 3) FROM gaps" if own[1] == "g" else "hash FROM proposals"
        if own_id(name, index.value(f"SELECT {column} WHERE id = ?", number) or "") == portable_id:
            return name
    return index.value(f"SELECT 'G' || id FROM gaps WHERE {_SOURCE} AND source = ?1 ORDER BY id LIMIT 1", portable_id)


def by_id(index: Index, id: GapId) -> Gap | None:
    return next(iter(_select(index, "WHERE id = ?", id)), None)


def by_source(index: Index, source: str) -> Gap | None:
    """Sources that differ only in case are told apart where they can be."""
    return next(iter(_select(index, f"WHERE {_SOURCE} ORDER BY source != ?1, id", source)), None)


def source_of(index: Index, name: str) -> str | None:
    return index.value("SELECT source FROM gaps WHERE id = ?", int(name[1:])) if name.startswith("G") else None


def open_with_title(index: Index, title_hash: str) -> Gap | None:
    """An imported backlog may have several: then the oldest."""
    return next(iter(_select(index, "WHERE title_hash = ? AND closed = 0 ORDER BY id LIMIT 1", title_hash)), None)


def holders_of_title(index: Index, title_hash: str, *, but: GapId) -> list[ProposalId]:
    """The live proposals that fix the other open gaps with this title."""
    statement = f"SELECT holder {_FROM} WHERE title_hash = ? AND closed = 0 AND id != ? AND holder IS NOT NULL"
    return index.column(statement, title_hash, but)


def listed(index: Index, state: State | None, only: Filter, limit: int) -> tuple[list[Gap], int]:
    """By id, and how many there are."""
    condition, values = only.as_sql("G", 1)
    clauses = f"WHERE {_STATES[state]} AND {condition}"
    with index.lock:
        total = index.value(f"SELECT count(*) {_FROM} {clauses}", *values)
        return _select(index, f"{clauses} ORDER BY id LIMIT {limit or -1}", *values), total


def ready(index: Index, now: int, limit: int, only: Filter | None = None) -> list[Gap]:
    """By priority and then by age, read in order straight from an index."""
    condition, values = (only or Filter()).as_sql("G", 2)
    condition += f" AND +id NOT IN ({_in_hand_outside(index)})"
    clauses = f"WHERE standing = 'ready' AND +ready_at <= ?1 AND {condition} ORDER BY priority, id LIMIT {limit or -1}"
    return _select(index, clauses, now, *values)


def count_ready(index: Index, now: int, only: Filter | None = None) -> int:
    condition, values = (only or Filter()).as_sql("G", 2)
    ready = "standing = 'ready'"
    counted = f"SELECT count(*) {_FROM} WHERE {ready} AND ready_at <= ?1 AND {condition}"
    in_hand = index.value(f"{counted} AND id IN ({ids})", now, *values) if (ids := _in_hand_outside(index)) else 0
    if values:
        return index.value(counted, now, *values) - in_hand
    deferred = f"SELECT count(*) FROM gaps INDEXED BY gaps_deferred WHERE {ready} AND ready_at > 0 AND ready_at > ?"
    return (index.value(f"SELECT gaps - ({deferred}) FROM standings WHERE {ready}", now) or 0) - in_hand


def any_open(index: Index) -> bool:
    return bool(index.value("SELECT 1 FROM standings WHERE standing != 'closed' AND gaps > 0"))


def after(index: Index, id: int) -> Iterator[Gap]:
    """Every gap past this id, a few at a time."""
    while batch := _select(index, "WHERE id > ? ORDER BY id LIMIT 64", id):
        yield from batch
        id = batch[-1].id


def links(index: Index, item: str) -> list[Link]:
    statement = "SELECT kind, reference, target, target_live FROM links WHERE item = ? ORDER BY kind, reference"
    return [Link(*row) for row in index.rows(statement, item)]


def parent_of(index: Index, record: GapRecord | ProposalRecord) -> str | None:
    return next(filter(None, (named(index, parent) for parent in record.parents)), None)


def blockers(index: Index, name: str) -> list[str]:
    """The live work that a gap, or a gap above it, waits for."""
    statement = """WITH RECURSIVE line (item) AS (
        VALUES (?) UNION SELECT target FROM line CROSS JOIN links USING (item) WHERE kind = 'parent' AND target_live
    ) SELECT DISTINCT target FROM line CROSS JOIN links USING (item) WHERE kind = 'blocker' AND target_live"""
    return sorted(index.column(statement, name), key=lambda blocker: (blocker[0], int(blocker[1:])))


def linked_to(index: Index, target: str, kind: LinkKind, *, only_live: bool) -> list[str]:
    """The children of a gap, or what it blocks."""
    statement = "SELECT item FROM links WHERE target = ? AND kind = ? AND item_live >= ? ORDER BY length(item), item"
    return index.column(statement, target, kind, only_live)


def children(index: Index, parent: str) -> list[tuple[str, bool]]:
    """Each with whether it is finished. A withdrawn proposal is no child, nor is one that fixes a child."""
    items = "SELECT substr(item, 2) FROM links WHERE target = ? AND kind = 'parent' AND item GLOB '{}*'"
    if not index.value("SELECT 1 FROM links WHERE target = ? AND kind = 'parent' LIMIT 1", parent):
        return []
    gaps = index.rows(f"SELECT id, closed, holder, delivered_by {_FROM} WHERE id IN ({items.format('G')})", parent)
    fixers = {gap["holder"] or gap["delivered_by"] for gap in gaps}
    proposals = index.rows(
        f"SELECT id, phase FROM proposals WHERE id IN ({items.format('P')}) AND phase != 'withdrawn'", parent
    )
    return [(f"G{gap['id']}", bool(gap["closed"])) for gap in gaps] + [
        (f"P{id}", phase == "done") for id, phase in proposals if id not in fixers
    ]


def _in_hand_outside(index: Index) -> str:
    return ", ".join(map(str, index.in_hand_outside))


def _select(index: Index, clauses: str, *values: Any) -> list[Gap]:
    # As one value, in the subquery's order: each row fetched by itself would let a write take the interpreter.
    found = f"SELECT json_group_array(json_array({_COLUMNS})) FROM (SELECT * {_FROM} {clauses})"
    stored, outside = (Gap(*row) for row in json.loads(index.value(found, *values))), index.in_hand_outside
    return [replace(it, standing="in_hand") if it.id in outside and it.standing == "ready" else it for it in stored]
