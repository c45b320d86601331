"""The index file: its schema, its cursor, its copy of the events and the members' names."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from ...ledger.events import Event
from ...protocol.identifiers import GapId
from ..state.database import Database, remove_database
from . import similarity

# An index of any other version is thrown away and built again, so this needs no migrations.
_VERSION = 4
_EVENT_COLUMNS = "contract, sequence, name, time, actor, fields, block, block_hash, transaction_hash, number"


class Index(Database):
    # Gaps that a commit says it fixes, each with where that is. Git knows this, not the ledger, so it is not stored.
    in_hand_outside: Mapping[GapId, str] = {}

    @classmethod
    def open(cls, path: Path) -> Self:
        """Starts afresh where the file is missing, damaged or of another version."""
        try:
            index = cls(path)
            if index.value("PRAGMA user_version") == _VERSION:
                return index
            index.close()
        except sqlite3.OperationalError:  # the disk's fault, not the file's
            raise
        except sqlite3.DatabaseError:
            pass
        remove_database(path)
        return cls.create(path)

    @classmethod
    def create(cls, path: Path | str) -> Self:
        index = cls(path)
        schema = files(__package__ or "").joinpath("schema.sql").read_text("utf-8")
        index.connection.executescript(
            f"BEGIN; {schema}; {similarity.SCHEMA}; PRAGMA user_version = {_VERSION}; COMMIT"
        )
        return index

    def clear(self) -> None:
        """Forgets everything, the cursor included. Call it inside a transaction."""
        self.run("INSERT INTO similar_search (similar_search) VALUES ('delete-all')")
        for table in self.plain_tables():
            self.run(f"DELETE FROM {table}")

    def plain_tables(self) -> list[str]:
        """All but those that FTS5 keeps for itself."""
        own = "name NOT GLOB 'similar_search*' AND name NOT GLOB 'text_search_*'"
        return self.column(f"SELECT name FROM sqlite_master WHERE type = 'table' AND {own}")

    def is_well_formed(self) -> bool:
        """Whether the pages and the schema are sound. Clearing mends neither."""
        schema = "SELECT sql FROM sqlite_master ORDER BY name"
        with closing(Index.create(":memory:")) as new:
            return self.value("PRAGMA integrity_check(1)") == "ok" and self.column(schema) == new.column(schema)

    def meta(self, name: str) -> Any:
        return self.steady_rows("SELECT (SELECT value FROM meta WHERE name = ?)", name)[0][0]

    def set_meta(self, name: str, value: Any) -> None:
        self.insert("meta", name=name, value=value)

    def add_event(self, event: Event) -> None:
        self.insert(
            "events",
            contract=event.contract,
            sequence=event.sequence,
            name=event.name,
            time=event.time,
            actor=event.actor,
            fields=compact(event.fields),
            block=event.block,
            block_hash=event.block_hash,
            transaction_hash=event.transaction,
            subject=event.subject,
        )

    def events(self, clauses: str, *values: Any) -> list[Event]:
        rows = self.rows(f"SELECT {_EVENT_COLUMNS} FROM events {clauses}", *values)
        return [Event(**_event_fields(row)) for row in rows]

    def history(self, subject: str, names: Sequence[str] = ()) -> list[Event]:
        named = f"AND name IN ({', '.join('?' * len(names))})" if names else ""
        return self.events(f"WHERE subject = ? {named} ORDER BY number", subject, *names)

    def last_event_number(self) -> int:
        return self.steady_rows("SELECT max(number) FROM events")[0][0] or 0

    def name_of(self, address: str) -> str:
        return self.value("SELECT name FROM members WHERE address = ?", address) or address


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _event_fields(row: sqlite3.Row) -> dict[str, Any]:
    columns = dict(row)
    columns["transaction"] = columns.pop("transaction_hash")
    return columns | {"fields": json.loads(row["fields"])}
