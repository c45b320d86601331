"""Gaps as the index holds them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ...protocol.identifiers import GapId, ProposalId
from ...schemas.records import GapRecord
from .index import Index

State = Literal["open", "claimed", "closed"]

_TABLES = "gaps JOIN keys USING (key)"
_STATES = {
    "open": "closed = 0 AND holder IS NULL",
    "claimed": "closed = 0 AND holder > 0",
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
    created_at: int
    record_json: str

    @property
    def state(self) -> State:
        return state_of(self.closed, self.holder)

    @cached_property
    def record(self) -> GapRecord:
        return GapRecord.model_validate_json(self.record_json)


def state_of(closed: int, holder: ProposalId | None) -> State:
    return "closed" if closed else "claimed" if holder else "open"


def by_id(index: Index, id: GapId) -> Gap | None:
    return _first(index, "id = ?", id)


def by_source(index: Index, source: str) -> Gap | None:
    return _first(index, "source = ?", source)


def open_with_title(index: Index, title_hash: str) -> Gap | None:
    """The gap that a report with this title would merge into."""
    return _first(index, "NOT closed AND source IS NULL AND title_hash = ?", title_hash)


def ids(index: Index, state: State | None) -> list[GapId]:
    return index.column(f"SELECT id FROM {_TABLES} WHERE {_STATES[state]} ORDER BY id")


def unclaimed(index: Index, limit: int) -> tuple[list[Gap], int]:
    """The most urgent open gaps, and how many are open."""
    found = _select(index, f"{_STATES['open']} ORDER BY priority, id LIMIT ?", limit or -1)
    return found, index.value(f"SELECT count(*) FROM {_TABLES} WHERE {_STATES['open']}")


def _first(index: Index, condition: str, *values: Any) -> Gap | None:
    return next(iter(_select(index, f"{condition} ORDER BY id LIMIT 1", *values)), None)


def _select(index: Index, clauses: str, *values: Any) -> list[Gap]:
    columns = "id, key, priority, closed, holder, delivered_by, created_at, record"
    return [Gap(*row) for row in index.rows(f"SELECT {columns} FROM {_TABLES} WHERE {clauses}", *values)]
