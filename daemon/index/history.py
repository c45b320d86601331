"""Questions about the index's copy of the events."""

from collections.abc import Iterator

from ...ledger.events import Event
from .index import Index

# Keeps only the first event of an import's transaction.
IMPORTS_FOLDED = """NOT (name IN ('GapOpened', 'GapClosed') AND EXISTS (
    SELECT 1 FROM events AS earlier WHERE earlier.block = events.block AND earlier.number < events.number
    AND earlier.transaction_hash = events.transaction_hash AND json_extract(earlier.fields, '$.origin') = 'imported'
))"""


def by_number(index: Index, number: int) -> Event:
    return index.events("WHERE number = ?", number)[0]


def first_named(index: Index, name: str) -> list[Event]:
    """The first event of this name that has no subject, if there is one."""
    return index.events("WHERE subject IS NULL AND name = ? LIMIT 1", name)


def in_transaction(index: Index, block: int, transaction: str) -> list[Event]:
    return index.events("WHERE block = ? AND transaction_hash = ? ORDER BY number", block, transaction)


def gaps_opened_with(index: Index, event: Event) -> list[str]:
    statement = "SELECT subject FROM events WHERE block = ? AND transaction_hash = ? AND name = 'GapOpened'"
    return index.column(f"{statement} ORDER BY number", event.block, event.transaction)


def up_to(index: Index, block: int) -> list[Event]:
    return index.events("WHERE block <= ? ORDER BY number", block)


def after_block(index: Index, block: int) -> Iterator[Event]:
    """Every event past this block, a few at a time."""
    batch = index.events("WHERE block > ? ORDER BY block, number LIMIT 1", block)
    while batch:
        yield from batch
        batch = index.events("WHERE number > ? ORDER BY number LIMIT 500", batch[-1].number)


def blocks(index: Index) -> list[tuple[int, str]]:
    """The number and hash of each block that has an event."""
    return [(block, hash) for block, hash in index.rows("SELECT DISTINCT block, block_hash FROM events ORDER BY block")]


def log(index: Index, subject: str | None, since: int | None, limit: int, *, folded: bool) -> tuple[list[Event], int]:
    """The first events after `since`, or with none the last, oldest first; and how many there are."""
    condition, values = "number > ?", [since or 0]
    if subject:
        condition, values = f"{condition} AND subject = ?", [*values, subject]
    with index.lock:
        if subject:
            total = index.value(f"SELECT count(*) FROM events WHERE {condition}", *values)
        else:  # the numbers have no holes
            total = max(index.last_event_number() - (since or 0), 0)
        condition += f" AND {IMPORTS_FOLDED}" if folded else ""
        direction = "DESC" if since is None else "ASC"
        events = index.events(f"WHERE {condition} ORDER BY number {direction} LIMIT ?", *values, limit or -1)
    return sorted(events, key=lambda event: event.number), total


def last_before(index: Index, time: int) -> int:
    """The number of the last event before this time, or 0."""
    return index.value("SELECT number FROM events WHERE time < ? ORDER BY number DESC LIMIT 1", time) or 0


def mentions(index: Index, hash: str) -> bool:
    """Whether an event, a proposal or a gap names this body."""
    places = {"events": "fields", "proposals": "record", "gaps": "record"}
    return any(index.value(f"SELECT 1 FROM {table} WHERE instr({column}, ?)", hash) for table, column in places.items())


def unread_bodies(index: Index) -> list[str]:
    """Those that could not be read when their event was applied."""
    return index.column("SELECT hash FROM unread")
