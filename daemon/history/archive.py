"""The archive: a ZIP file of a manifest, signed transactions and bodies. docs/history.md describes it."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from ...ledger.embedded.replay import BlockRecord
from ...ledger.rpc import from_hex, to_hex
from ...protocol import limits
from ...protocol.errors import BadInput
from ..chain.anchors import Anchor
from ..state.bodies import hash_of
from ..state.config import Config, require_known_format

ARCHIVE_FORMAT = 1

_MANIFEST = "workledger.json"
_BLOCKS = "blocks.jsonl"
_BODY = re.compile("bodies/([0-9a-f]{64})")
_MANIFEST_BYTES = 1 << 16
_LINE_BYTES = 9 << 20  # in hex, more data than a transaction has the gas to carry
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
_Count = Annotated[int, Field(ge=0, lt=2**63)]
_Hash = Annotated[str, Field(pattern="^0x[0-9a-f]{64}$")]


class Versioned(BaseModel):
    format: Annotated[int, Field(ge=1)]


class Extent(Versioned):
    """Which ledger, and up to which block."""

    chain: Literal["embedded", "network"]  # a network keeps its own blocks, so its archive has only bodies
    chain_id: _Count
    core: Annotated[str, Field(pattern="^0x[0-9a-f]{40}$")]
    first_block: _Count
    last_block: _Count
    last_hash: _Hash

    @property
    def anchor(self) -> Anchor:
        return Anchor(self.last_block, self.last_hash)

    def config(self, home: Path) -> Config:
        return Config(chain_id=self.chain_id, core=self.core, first_block=self.first_block, home=str(home))


class Manifest(Extent):
    bodies: _Count


class _Line(BaseModel):
    number: _Count
    timestamp: _Count
    hash: _Hash
    transactions: list[Annotated[str, Field(pattern="^0x([0-9a-f]{2})+$")]]


def write_archive(file: IO[bytes], manifest: Manifest, blocks: Iterable[BlockRecord], bodies: Iterable[bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_entry(_MANIFEST), manifest.model_dump_json(indent=2) + "\n")
        with archive.open(_entry(_BLOCKS), "w", force_zip64=True) as lines:
            for block in blocks:
                words = {"hash": to_hex(block.hash), "transactions": [to_hex(raw) for raw in block.transactions]}
                lines.write(_Line.model_validate(vars(block) | words).model_dump_json().encode() + b"\n")
        for content in bodies:
            archive.writestr(_entry(f"bodies/{hash_of(content)}"), content)


class Archive:
    """An archive being read. No name in it is ever used as a path, and no entry is read past its bound."""

    def __init__(self, place: str, content: zipfile.ZipFile) -> None:
        self._place = place
        self._content = content
        with self._reading(_MANIFEST):
            text = self._read(_MANIFEST, _MANIFEST_BYTES)
            require_known_format(Versioned.model_validate_json(text).format, ARCHIVE_FORMAT, f"the archive {place}")
            self.manifest = Manifest.model_validate_json(text)
        names = [name for name in content.namelist() if name not in (_MANIFEST, _BLOCKS, "bodies/")]
        if stray := next((name for name in names if not _BODY.fullmatch(name)), None):
            raise self.damaged(f"it holds {stray!r:.100}, which is no part of an archive")
        self._bodies = sorted(set(names))
        if len(self._bodies) != self.manifest.bodies:
            raise self.damaged(f"it holds {len(self._bodies)} bodies, and should hold {self.manifest.bodies}")

    def require_room(self, folder: Path) -> None:
        size = sum(entry.file_size for entry in self._content.infolist() if entry.filename != _BLOCKS)
        limits.require_at_most(size, shutil.disk_usage(folder).free, "bytes of bodies", f"make room in {folder}")

    def blocks(self) -> Iterator[BlockRecord]:
        last = None
        with self._reading(_BLOCKS), self._open(_BLOCKS) as lines:
            while line := lines.readline(_LINE_BYTES):
                last = _Line.model_validate_json(line)
                transactions = tuple(map(from_hex, last.transactions))
                yield BlockRecord(last.number, last.timestamp, from_hex(last.hash), transactions)
        if not last or Anchor(last.number, last.hash) != self.manifest.anchor:
            raise self.damaged(f"{_BLOCKS} does not end with the block that {_MANIFEST} names")

    def bodies(self) -> Iterator[bytes]:
        for name in self._bodies:
            with self._reading(name):
                content = self._read(name, limits.BODY_BYTES)
            if f"bodies/{hash_of(content)}" != name:
                raise self.damaged(f"{name} does not have that hash")
            yield content

    def damaged(self, cause: str) -> BadInput:
        return _not_restorable(self._place, cause)

    def _open(self, name: str) -> IO[bytes]:
        # Of the other methods, Python unpacks a whole chunk at once, however large it turns out.
        if self._content.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.damaged(f"{name} is neither stored nor deflated")
        return self._content.open(name)

    def _read(self, name: str, most_bytes: int) -> bytes:
        with self._open(name) as entry:
            if len(content := entry.read(most_bytes + 1)) > most_bytes:
                raise self.damaged(f"{name} is past the limit of {most_bytes:,} bytes")
        return content

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except KeyError:
            raise self.damaged(f"it has no {name}") from None
        except ValidationError as error:
            fault = error.errors()[0]
            raise self.damaged(": ".join(map(str, [name, *fault["loc"], fault["msg"]]))) from None
        except _ZIP_ERRORS as error:
            raise self.damaged(f"{name} cannot be read: {error}") from None


def read_archive(path: Path) -> AbstractContextManager[Archive]:
    if not path.is_file():
        raise BadInput(f"there is no file {path}")
    return open_archive(str(path), path)


@contextmanager
def open_archive(place: str, file: Path | IO[bytes]) -> Iterator[Archive]:
    """`place` names it in errors."""
    try:
        content = zipfile.ZipFile(file)
    except _ZIP_ERRORS as error:
        raise _not_restorable(place, str(error)) from None
    with content:
        yield Archive(place, content)


def bodies_in(path: Path) -> set[str]:
    """The hashes that a file lists, if it is an archive at all."""
    try:
        with zipfile.ZipFile(path) as content:
            return {found[1] for name in content.namelist() if (found := _BODY.fullmatch(name))}
    except _ZIP_ERRORS:
        return set()


def _not_restorable(place: str, cause: str) -> BadInput:
    return BadInput(f"{place} is not a whole export of a ledger: {cause}", code="bad_archive")


def _entry(name: str) -> zipfile.ZipInfo:
    """Undated, so that one ledger always gives the same bytes."""
    entry = zipfile.ZipInfo(name)
    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
    return entry
