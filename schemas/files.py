"""Reads JSON, JSON Lines, YAML and TOML files into plain JSON values, each with its place."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..protocol.errors import BadInput
from .syntax import Malformed, load_json, load_toml

FILE_BYTES = 8 * 1024 * 1024
FILE_SEPARATORS = 300_000  # bounds the number of values, and so the time, before anything is parsed
FILE_DOCUMENTS = 20_000


class Unreadable(BadInput):
    """A file that yields no documents. `place` is its name, with the line if that is known."""

    def __init__(self, place: str, cause: str, code: str | None = None) -> None:
        super().__init__(f"{place}: {cause}", code=code)
        self.place = place
        self.cause = cause


class Located(NamedTuple):
    value: Any
    place: str


def read_documents(path: Path) -> list[Located]:
    """The documents in a file, at least one. Each item of a list at the top is a document."""
    place = str(path)
    if os.path.isdir(path):
        raise Unreadable(place, "is a folder, not a file")
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise Unreadable(place, f"the name must end in one of {', '.join(_READERS)}")
    text = decode(_read_bytes(path), place)
    with faults_at(place):
        found = reader(text, place) if text.strip() else []
    documents = [item for document in found for item in items_of(document)]
    if not documents:
        raise Unreadable(place, "holds no document")
    _require_at_most(len(documents), FILE_DOCUMENTS, "documents", place)
    return documents


def read_document(path: Path) -> Located:
    """The only document in a file."""
    documents = read_documents(path)
    if len(documents) > 1:
        raise Unreadable(str(path), f"holds {len(documents):,} documents, where one is expected")
    return documents[0]


def items_of(document: Located) -> list[Located]:
    if not isinstance(document.value, list):
        return [document]
    return [Located(item, f"{document.place}: item {number}") for number, item in enumerate(document.value, 1)]


def decode(content: bytes, place: str) -> str:
    _require_at_most(len(content), FILE_BYTES, "bytes", place)
    separators = sum(map(content.count, (b"\n", b",", b"[", b"{", b"- ")))
    _require_at_most(separators, FILE_SEPARATORS, "lines, commas, brackets and dashes", place)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"{place}:{line}", "is not UTF-8 text: save the file as UTF-8") from None


@contextmanager
def faults_at(place: str) -> Iterator[None]:
    try:
        yield
    except Malformed as fault:
        raise Unreadable(f"{place}:{fault.line}" if fault.line else place, str(fault)) from None


def _require_at_most(size: int, limit: int, what: str, place: str) -> None:
    if size > limit:
        raise Unreadable(place, f"is past the limit of {limit:,} {what} a file: split it", "too_large")


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise Unreadable(str(path), f"cannot be read: {getattr(error, 'strerror', error)}") from None


def _json(text: str, place: str) -> list[Located]:
    return [Located(load_json(text), place)]


def _json_lines(text: str, place: str) -> list[Located]:
    # `splitlines` would also cut at U+2028 inside a string.
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    _require_at_most(len(lines), FILE_DOCUMENTS, "documents", place)
    documents = []
    for number, line in lines:
        try:
            documents.append(Located(load_json(line), f"{place}:{number}"))
        except Malformed as fault:
            raise Malformed(str(fault), number) from None
    return documents


def _yaml(text: str, place: str) -> list[Located]:
    from .yaml_syntax import load_yaml  # only YAML files pay for the import

    documents = load_yaml(text)
    return [Located(value, f"{place}:{line}" if len(documents) > 1 else place) for line, value in documents]


def _toml(text: str, place: str) -> list[Located]:
    return [Located(load_toml(text), place)]


_READERS: dict[str, Callable[[str, str], list[Located]]] = {
    ".json": _json,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".yaml": _yaml,
    ".yml": _yaml,
    ".toml": _toml,
}
