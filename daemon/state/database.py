"""One SQLite connection that threads take turns on."""

import sqlite3
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

Answer = TypeVar("Answer")

_MOST_STEADY = 2000


class Database:
    """Survives a killed process. A power cut may undo its last commits, so it never holds the only copy of a write."""

    def __init__(self, path: Path | str) -> None:
        self._path = Path(path).absolute()
        self.lock = threading.RLock()
        self._steady: dict[Hashable, Any] = {}
        self._steady_since = 0
        self.connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, cached_statements=256)
        try:
            self.connection.row_factory = sqlite3.Row
            self.connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304"
            )
        except sqlite3.Error:
            self.connection.close()
            raise

    def rows(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        with self.lock:
            return self.connection.execute(statement, values).fetchall()

    def steady(self, key: Hashable, read: Callable[[], Answer]) -> Answer:
        """What `read` finds here, remembered until the next write. Callers share it, and must not change it."""
        with self.lock:
            if self.connection.in_transaction:  # it may be rolled back
                return read()
            if self._steady_since != self.connection.total_changes or len(self._steady) > _MOST_STEADY:
                self._steady, self._steady_since = {}, self.connection.total_changes
            if key not in (known := self._steady):
                known[key] = read()
            return known[key]

    def steady_rows(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        """For small queries that are asked for each proposal."""
        return self.steady((statement, values), lambda: self.rows(statement, *values))

    def row(self, statement: str, *values: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(statement, *values)), None)

    def column(self, statement: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(statement, *values)]

    def value(self, statement: str, *values: Any) -> Any:
        return rows[0][0] if (rows := self.rows(statement, *values)) else None

    def run(self, statement: str, *values: Any) -> None:
        self.rows(statement, *values)

    def insert(self, table: str, **columns: Any) -> None:
        marks = ", ".join("?" * len(columns))
        self.run(f"INSERT OR REPLACE INTO {table} ({', '.join(columns)}) VALUES ({marks})", *columns.values())

    def update(self, table: str, id: int, **columns: Any) -> None:
        self.run(f"UPDATE {table} SET {' = ?, '.join(columns)} = ? WHERE id = ?", *columns.values(), id)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.lock, self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield

    def checkpoint(self) -> None:
        """Folds the log into the file while others go on reading. SQLite's own checkpoint would hold the lock."""
        # If it fails nothing is lost: the log stays, for the next one.
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{self._path.as_uri()}?mode=rw", uri=True)) as other:
            other.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        with self.lock:
            self.connection.close()


def remove_database(path: Path) -> None:
    for ending in ("", "-wal", "-shm"):
        path.with_name(path.name + ending).unlink(missing_ok=True)


def is_damaged(path: Path) -> bool:
    """Reads the whole file. One that is absent, or merely out of reach, is not damaged."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as connection:
            return connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",)
    except sqlite3.DatabaseError as error:
        return not isinstance(error, sqlite3.OperationalError)


def copy_database(path: Path, copy: Path) -> None:
    """As it is at one moment, while others write to it."""
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(copy)) as destination:
        source.backup(destination)
