"""What the readers of both import formats share."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ...protocol import limits
from ...protocol.errors import BadInput
from .issue import Fields, read_issue

Raw = TypeVar("Raw")

NO_ISSUE = "no_issue"

_MOST_BYTES = 256 * 1024 * 1024
_MOST_FAULTS = 10_000
_MOST_ISSUE_BYTES = limits.BODY_BYTES - 10_000  # the margin is for the rest of a gap's record


@dataclass(frozen=True, slots=True)
class Entry:
    line: int  # in a JSON array, its place there
    id: str
    closed: bool
    links: tuple[str, ...]
    fields: Fields
    size_bytes: int


@dataclass(frozen=True, slots=True)
class Skipped:
    line: int
    reason: str
    is_fault: bool  # else the line is sound, and holds no issue or one that was already read


@dataclass(frozen=True)
class Export:
    """Every line that is not blank is in one of the two."""

    entries: list[Entry]
    skipped: list[Skipped]


def read_file(file: str | os.PathLike[str], writer: str) -> bytes:
    try:
        with Path(file).open("rb") as stream:
            content = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror} (name the file that `{writer}` writes)") from None
    limits.require_at_most(len(content), _MOST_BYTES, "bytes of export", "split the file between issues")
    return content


def collect(numbered: Iterable[tuple[int, Raw]], convert: Callable[[Raw], Fields], unit: str) -> Export:
    """The issues in the file's order. Of those with one id, the first is kept."""
    entries: dict[str, Entry] = {}
    skipped: list[Skipped] = []
    faults: list[Skipped] = []
    for line, raw in numbered:
        try:
            entry = _entry(line, convert(raw))
            if (first := entries.setdefault(entry.id, entry)) is not entry:
                code = NO_ISSUE if entry.fields == first.fields else None
                raise BadInput(f"repeats the id {entry.id} of {unit} {first.line}", code=code)
        except BadInput as error:
            skipped.append(Skipped(line, error.message, error.code != NO_ISSUE))
            faults += skipped[-1:] if skipped[-1].is_fault else []
            if len(faults) > _MOST_FAULTS:
                break
    if faults and (len(faults) > _MOST_FAULTS or not entries):
        others = f"more than {_MOST_FAULTS:,} {unit}s are no issues" if entries else f"no {unit} is an issue"
        raise BadInput(f"{unit} {faults[0].line}: {faults[0].reason}; {others}")
    return Export(list(entries.values()), skipped)


def _entry(line: int, fields: Fields) -> Entry:
    issue = read_issue(fields)
    size_bytes = len(json.dumps(fields, ensure_ascii=False).encode())
    limits.require_at_most(size_bytes, _MOST_ISSUE_BYTES, "bytes of text", "shorten the issue")
    links = dict.fromkeys((link.target, link.type) for link in issue.dependencies)
    return Entry(line, issue.source, issue.closed, tuple(id for id, _ in links), fields, size_bytes)
