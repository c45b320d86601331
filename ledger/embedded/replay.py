"""A chain's history as signed transactions, and the proof that a stored chain follows from them."""

import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from eth_hash.auto import keccak

from ...protocol.errors import BadInput, Failure
from ..own_rlp import encode_rlp
from ..rpc import Rpc, RpcError, from_hex
from .chain import EmbeddedChain

_FAULTS_OF_A_KIND = 20
_BLOCK_PARTS = {
    "hash": "{}.hash",
    "transaction hash": "{}.transaction_hash",
    "sender": "{}.sender",
    "contract address": "{}.contract",
    "logs": "unpack({}.logs)",
    "header": "unpack({}.header)",
    "transaction": "unpack({}.raw)",
}
_ROWS = {
    "block": "SELECT number FROM {}.blocks",
    "state": "SELECT 'at key ' || hex(key) || ' in block ' || quote(block), key, block, value FROM {}.state",
    "code": "SELECT hex(hash), hash, unpack(code) FROM {}.code",
    "definition of": "SELECT name, type, tbl_name, sql FROM {}.sqlite_master",
}


@dataclass(frozen=True)
class BlockRecord:
    number: int
    timestamp: int
    hash: bytes
    transactions: tuple[bytes, ...]


def history(chain: EmbeddedChain, head: int | None = None) -> Iterator[BlockRecord]:
    """Every block from genesis to `head`, by default the latest."""
    for number in range((chain.database.height() if head is None else head) + 1):
        yield record_of(chain, number)


def record_of(chain: EmbeddedChain, number: int) -> BlockRecord:
    block = chain.database.block(number)
    if not block:
        raise Failure(f"block {number} is missing", code="damaged")
    if keccak(encode_rlp(block.header)) != block.hash or (number and keccak(block.raw) != block.transaction_hash):
        raise Failure(f"block {number} or its transaction does not have its recorded hash", code="damaged")
    return BlockRecord(number, block.header.timestamp, block.hash, (block.raw,) if block.raw else ())


def served_history(rpc: Rpc, head: int) -> Iterator[BlockRecord]:
    """The blocks up to `head` of an embedded chain that another machine serves. Only `rebuild` proves them."""
    for number in range(head + 1):
        if not (block := rpc.request("eth_getBlockByNumber", [hex(number), False])):
            raise Failure(f"block {number} is missing", code="damaged")
        raws = (rpc.request("eth_getRawTransactionByHash", [hash]) for hash in block["transactions"])
        transactions = tuple(from_hex(raw) for raw in raws if raw)
        yield BlockRecord(number, int(block["timestamp"], 16), from_hex(block["hash"]), transactions)


def rebuild(path: Path, chain_id: int, records: Iterable[BlockRecord]) -> None:
    """Execute a history into a new file, which appears only if every block gets its recorded hash."""
    if path.exists():
        raise BadInput(f"{path} already exists")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".rebuild-") as folder:
            _execute(Path(folder, "chain"), chain_id, records)
            os.link(Path(folder, "chain"), path)  # unlike a rename, this never overwrites
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}", code="disk") from error


def verify(chain: EmbeddedChain) -> list[str]:
    """What differs between the stored chain and its re-execution. Writes may go on meanwhile."""
    with TemporaryDirectory() as folder:
        copy, replayed = Path(folder, "copy"), Path(folder, "replayed")
        try:
            with closing(sqlite3.connect(copy)) as connection:
                with closing(sqlite3.connect(chain.database.path)) as source:
                    source.backup(connection)
                if (report := connection.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
                    return [f"the file is damaged: {line}" for (line,) in report]
                with closing(EmbeddedChain(copy)) as frozen:
                    _execute(replayed, frozen.chain_id, history(frozen))
                return list(_differences(connection, replayed))
        except Failure as failure:
            if failure.code == "disk":
                raise
            return [failure.message.replace(str(copy), str(chain.database.path))]
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise Failure(f"cannot check the chain in {folder}: {error}", code="disk") from error
            return [f"the file is damaged: {error}"]


@contextmanager
def extended(path: Path, records: Iterable[BlockRecord]) -> Iterator[EmbeddedChain]:
    """The chain in `path` with its next blocks, which are stored only if nothing is raised. A new one needs all."""
    timestamp = 0
    with closing(EmbeddedChain(path, clock=lambda: timestamp)) as chain, chain.database.writing():
        block, height = chain.database.head(), chain.database.height()
        number = height or None
        for number, record in enumerate(records, height + 1 if height else 0):
            timestamp = record.timestamp
            if record.number != number or len(record.transactions) != min(number, 1):
                raise Failure(f"block {number} is missing or malformed", code="damaged")
            try:
                block = chain.mine(record.transactions[0]) if number else block
            except RpcError as error:
                raise Failure(f"block {number} does not execute: {error.message}", code="damaged") from error
            if (block.hash, block.header.timestamp) != (record.hash, record.timestamp):
                raise Failure(f"block {number} executes to another hash than the recorded one", code="damaged")
        if number is None:
            raise Failure("block 0 is missing", code="damaged")
        yield chain


def _execute(path: Path, chain_id: int, records: Iterable[BlockRecord]) -> None:
    EmbeddedChain.create(path, chain_id).close()
    with extended(path, records):
        pass


def _differences(stored: sqlite3.Connection, replayed: Path) -> Iterator[str]:
    # Contents are compared, since another build of zlib may pack them differently.
    stored.create_function("unpack", 1, _unpack)
    stored.execute("ATTACH ? AS replayed", (str(replayed),))
    for part, column in _BLOCK_PARTS.items():
        differing = f"""SELECT number FROM main.blocks AS a JOIN replayed.blocks AS b USING (number)
            WHERE {column.format("a")} IS NOT {column.format("b")} LIMIT {_FAULTS_OF_A_KIND}"""
        for (number,) in stored.execute(differing):
            yield f"block {number} has the wrong {part}"
    for kind, rows in _ROWS.items():
        for here, there, fault in (("main", "replayed", "is not the chain's own"), ("replayed", "main", "is missing")):
            extra = f"{rows.format(here)} EXCEPT {rows.format(there)} LIMIT {_FAULTS_OF_A_KIND}"
            for name, *_ in stored.execute(extra):
                yield f"{kind} {name} {fault}"


def _unpack(packed: bytes) -> bytes | None:
    try:
        return zlib.decompress(packed)
    except (zlib.error, TypeError):
        return None
