"""What has happened lately, for the agents that it concerns."""

from collections.abc import Sequence

from ...ledger.events import Event
from .index import Index
from .proposals import Proposal, select


def events_between(index: Index, after: int, last: int, since: int, names: Sequence[str]) -> list[Event]:
    """By their numbers, and no older than the time `since`."""
    marks = ", ".join("?" * len(names))
    clauses = f"WHERE number > ? AND number <= ? AND time >= ? AND name IN ({marks}) ORDER BY number"
    return index.events(clauses, after, last, since, *names)


def needing(index: Index, now: int, key: str) -> list[Proposal]:
    return select(index, now, "WHERE id IN (SELECT proposal FROM dependencies WHERE target = ?2)", key)


def running(index: Index, now: int) -> list[Proposal]:
    """Every attempt that is being built, paused or lapsed."""
    return select(index, now, "WHERE phase = 'building'")
