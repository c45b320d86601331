"""Compares a copy of the index with one that is built from scratch, up to the same block."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from ...ledger.events import Event
from ..state.bodies import Bodies
from .index import Index
from .projection import Projection

_ROWS_NAMED = 3
# What follows from the events alone. The other tables also hold words from bodies.
_WORDLESS_TABLES = ("events", "members", "dependencies", "beside", "publications", "meta")
_ROWS = {
    "meta": "SELECT * FROM {}.meta WHERE name IN (SELECT name FROM main.meta)",  # the rest is the scanner's own
    "sqlite_master": "SELECT name, type, tbl_name, sql FROM {}.sqlite_master",
}


def copy_sound(path: Path, copy: Path) -> None:
    """Copies a SQLite file as it is at one moment. Raises sqlite3.DatabaseError if its structure is damaged."""
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as source, closing(sqlite3.connect(copy)) as to:
        source.backup(to)
        if (report := to.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(report)


def is_in_use(index: Index) -> bool:
    """False for an index of another version, which is thrown away before anything reads it."""
    with closing(Index.create(":memory:")) as new:
        return index.value("PRAGMA user_version") == new.value("PRAGMA user_version")


def differences(copy: Path, events: Iterable[Event], bodies: Bodies, *, with_words: bool) -> Iterator[str]:
    """`events` are those up to the copy's cursor."""
    with closing(Index.create(copy.with_name("fresh.sqlite"))) as fresh:
        with fresh.transaction():
            Projection(fresh, bodies).apply(events)
        fresh.run("ATTACH ? AS stored", str(copy))
        fresh.connection.text_factory = lambda content: content.decode(errors="replace")
        for table in ["sqlite_master", *(fresh.plain_tables() if with_words else _WORDLESS_TABLES)]:
            yield from _differing_rows(fresh, table)
        try:
            # The layout of the search tables depends on their past, so they are checked against what they index.
            fresh.run("INSERT INTO stored.similar_search (similar_search, rank) VALUES ('integrity-check', 1)")
        except sqlite3.DatabaseError:
            yield "the search tables do not match the titles and bodies"


def _differing_rows(fresh: Index, table: str) -> Iterator[str]:
    rows = _ROWS.get(table, f"SELECT * FROM {{}}.{table}")
    keys = [
        key
        for here, there in (("main", "stored"), ("stored", "main"))
        for key in fresh.column(f"{rows.format(here)} EXCEPT {rows.format(there)} LIMIT {_ROWS_NAMED}")
    ]
    if named := ", ".join(dict.fromkeys(f"{key!s:.70}" for key in keys)):
        yield f"the table {table} differs from one built from the chain, at {named}"
