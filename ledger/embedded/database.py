"""The chain's SQLite file. Rows are only ever added, so a reader that names a block needs no transaction."""

import hashlib
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...protocol.errors import Failure
from ..own_rlp import encode_rlp, shortest_bytes
from .blocks import Block, Log, Outcome, decode_header, decode_logs, genesis

FORMAT = 1

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
PRAGMA user_version = {FORMAT};
CREATE TABLE blocks (
    number INTEGER PRIMARY KEY, hash BLOB NOT NULL, transaction_hash BLOB NOT NULL, sender BLOB NOT NULL,
    contract BLOB NOT NULL, logs BLOB NOT NULL, header BLOB NOT NULL, raw BLOB NOT NULL
);
CREATE INDEX blocks_by_hash ON blocks (substr(hash, 1, 8));
CREATE INDEX blocks_by_transaction_hash ON blocks (substr(transaction_hash, 1, 8));
CREATE TABLE state (key BLOB, block INTEGER, value BLOB NOT NULL, PRIMARY KEY (key, block)) WITHOUT ROWID;
CREATE TABLE code (hash BLOB PRIMARY KEY, code BLOB NOT NULL);
"""
_BLOCK = "SELECT hash, header, raw, transaction_hash, sender, contract, logs FROM blocks"


class Database:
    """One connection writes and another reads, so that reads never wait for a commit."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._read_lock = threading.Lock()
        self._write_lock = threading.Lock()
        self._writing_thread: int | None = None
        self.code = lru_cache(maxsize=64)(self._read_code)
        with _guarded(path), ExitStack() as on_failure:
            self._reader = on_failure.enter_context(closing(_connect(path)))
            self._writer = on_failure.enter_context(closing(_connect(path)))
            [(found,)] = self.query("PRAGMA user_version")
            if found > FORMAT:
                message = f"{path} has format {found}, and this release reads format {FORMAT}: upgrade WorkLedger"
                raise Failure(message, code="newer_format")
            if found != FORMAT:
                raise Failure(f"{path} is not a WorkLedger chain", code="damaged")
            on_failure.pop_all()

    @staticmethod
    def create(path: Path, chain_id: int) -> None:
        with _guarded(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
            try:
                with closing(_connect(path)) as connection:
                    connection.executescript(_SCHEMA)
                    _insert_block(connection, genesis(chain_id))
                    connection.commit()
            except BaseException:
                path.unlink()
                raise

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._reader.close()
            self._writer.close()

    def query(self, statement: str, *parameters: Any) -> list[Any]:
        try:
            if self._is_writing:  # it must see its own blocks, and the reader's cache is emptied by every commit
                return self._writer.execute(statement, parameters).fetchall()
            with self._read_lock:
                return self._reader.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise _failure(self.path, error) from error

    @property
    def _is_writing(self) -> bool:
        return self._writing_thread == threading.get_ident()

    def height(self) -> int:
        return self.query("SELECT max(number) FROM blocks")[0][0]

    def head(self) -> Block:
        return self._blocks("ORDER BY number DESC LIMIT 1")[0]

    def block(self, number: int) -> Block | None:
        return next(iter(self._blocks("WHERE number = ?", number)), None)

    def block_by_hash(self, block_hash: bytes) -> Block | None:
        found = self._blocks("WHERE substr(hash, 1, 8) = ?", block_hash[:8])
        return next((block for block in found if block.hash == block_hash), None)

    def block_of_transaction(self, transaction_hash: bytes) -> Block | None:
        found = self._blocks("WHERE substr(transaction_hash, 1, 8) = ?", transaction_hash[:8])
        return next((block for block in found if block.transaction_hash == transaction_hash), None)

    def logs(self, first: int, last: int) -> Iterator[tuple[int, bytes, bytes, list[Log]]]:
        """Each block's number, hash, transaction hash and logs."""
        columns = "number, hash, transaction_hash, logs"
        for start in range(first, last + 1, 256):
            end = min(start + 255, last)
            rows = self.query(f"SELECT {columns} FROM blocks WHERE number BETWEEN ? AND ? ORDER BY number", start, end)
            with _guarded(self.path):
                decoded = [(*row[:3], decode_logs(zlib.decompress(row[3]))) for row in rows]
            yield from decoded

    def value(self, key: bytes, block: int) -> int:
        statement = "SELECT value FROM state WHERE key = ? AND block <= ? ORDER BY block DESC LIMIT 1"
        rows = self.query(statement, _short(key), block)
        return int.from_bytes(rows[0][0]) if rows else 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keeps out every other writer, in any process, and commits durably at the end of the outermost."""
        if self._is_writing:
            yield
            return
        with self._write_lock:
            self._writing_thread = threading.get_ident()
            try:
                with self._writer:
                    self._writer.execute("BEGIN IMMEDIATE")
                    yield
            except sqlite3.Error as error:
                raise _failure(self.path, error) from error
            finally:
                self._writing_thread = None

    def append(self, block: Block, outcome: Outcome) -> None:
        _insert_block(self._writer, block)
        state = [(_short(key), block.header.number, shortest_bytes(value)) for key, value in outcome.changes.items()]
        self._writer.executemany("INSERT INTO state VALUES (?, ?, ?)", state)
        codes = [(code_hash.to_bytes(32), zlib.compress(code)) for code_hash, code in outcome.codes.items()]
        self._writer.executemany("INSERT OR IGNORE INTO code VALUES (?, ?)", codes)

    def _read_code(self, code_hash: int) -> bytes:
        if not code_hash:
            return b""
        with _guarded(self.path):
            [(code,)] = self.query("SELECT code FROM code WHERE hash = ?", code_hash.to_bytes(32))
            return zlib.decompress(code)

    def _blocks(self, condition: str, *parameters: Any) -> list[Block]:
        rows = self.query(f"{_BLOCK} {condition}", *parameters)
        with _guarded(self.path):
            return [_decode_block(*row) for row in rows]


def _decode_block(
    block_hash: bytes, header: bytes, raw: bytes, transaction_hash: bytes, sender: bytes, contract: bytes, logs: bytes
) -> Block:
    header, raw, logs = map(zlib.decompress, (header, raw, logs))
    return Block(block_hash, decode_header(header), raw, transaction_hash, sender, contract, decode_logs(logs))


def _insert_block(connection: sqlite3.Connection, block: Block) -> None:
    packed = map(zlib.compress, (encode_rlp(block.logs), encode_rlp(block.header), block.raw))
    row = (block.header.number, block.hash, block.transaction_hash, block.sender, block.contract, *packed)
    connection.execute("INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


def _short(key: bytes) -> bytes:
    """As hard to collide as an address. The last byte stays, so that neighbouring slots share a page."""
    return hashlib.sha256(key[:-1]).digest()[:20] + key[-1:]


def _connect(path: Path) -> sqlite3.Connection:
    address = f"{path.absolute().as_uri()}?mode=rw"
    connection = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")  # on macOS a plain fsync stops at the drive's cache
    return connection


@contextmanager
def _guarded(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError, zlib.error, RecursionError, ValueError, TypeError, IndexError) as error:
        raise _failure(path, error) from error


def _failure(path: Path, error: Exception) -> Failure:
    if isinstance(error, sqlite3.OperationalError | sqlite3.ProgrammingError | OSError):
        return Failure(f"cannot use the chain in {path}: {error}", code="disk")
    return Failure(f"the chain in {path} is damaged: {error}", code="damaged")
