"""The text of what the guard is asked about: an edit, the next commit, or a range of commits."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from ....ledger.paths import SYMBOL
from ....protocol import limits
from ...git.blobs import Blob, blob_at, blob_of
from ...git.change import Change, of_commit
from ...git.merge_rules import as_stored, attributes_of
from ...git.target import Target, resolve_commit
from ...git.uncommitted import Status, uncommitted_edits
from ...index import claims
from ...workspace.sides import FileChange, Side
from ...workspace.symbols import changed_symbols, symbols_of
from ..base.access import Reader
from ..reading.sides import side_from

Stage = Literal["edit", "commit", "range"]
Blobs = dict[str, Annotated[list[str | None], Field(min_length=2, max_length=2)]]  # each file's id before and after


@dataclass(frozen=True)
class Step:
    """`files` holds each file before and after this step, as far as its text is known."""

    stage: Stage
    files: Mapping[str, FileChange] = field(default_factory=dict)
    change: Change | None = None  # for a range
    is_written: bool = True  # else it is an edit that is yet to be made

    def is_known(self, path: str) -> bool:
        return bool((file := self.files.get(path.partition(SYMBOL)[0])) and file.is_text)


def of_edit(reader: Reader, texts: Mapping[str, str | None]) -> Step:
    root, files = reader.worktree, {}
    for typed, text in texts.items():
        file = Path(os.path.realpath(os.path.join(reader.cwd, typed.replace("\0", "_"))))
        if not file.is_relative_to(root):
            continue
        try:
            old = Blob.holding(root, _start_of(file)) if file.is_file() else None
        except OSError:
            continue
        path = file.relative_to(root).as_posix()
        files[path] = FileChange(path, path, old, None if text is None else Blob.holding(root, text.encode()))
    return Step("edit", files, is_written=False)


def uncommitted_blobs(status: Status, files: Collection[str]) -> Blobs:
    return {it.path: [it.before, it.after] for it in uncommitted_edits(status).values() if it.path in files}


def of_blobs(reader: Reader, stage: Stage, blobs: Blobs) -> Step:
    def blob(id: str | None) -> Blob | None:
        return blob_of(reader.worktree, id) if id and id.isalnum() else None

    return Step(stage, {path: FileChange(path, path, blob(old), blob(new)) for path, (old, new) in blobs.items()})


def of_range(reader: Reader, range: str) -> Step:
    tip = resolve_commit(reader.worktree, re.split(r"\.\.\.?", range, maxsplit=1)[-1] or "HEAD")
    target = reader.target(fetch=False)
    change = of_commit(reader.worktree, tip, target)
    side = side_from(change, change.edits, target)
    return Step("range", {path: file for file in side.files for path in (file.old_path, file.path)}, change)


def sides_around(step: Step, change: Change, target: Target | None, others: Iterable[Side]) -> tuple[Side, Side]:
    """The caller's whole change without this step, and with it, to be tried against `others`."""
    side = side_from(change, change.committed_edits if step.is_written else change.edits, target)
    if step.stage == "range":
        return Side(side.head, ()), side
    files, sides = list(step.files.values()), [side, *others]

    def is_apart(file: FileChange) -> bool:
        """No lines of it will be merged, so the text on the disk serves."""
        names = file.path, side.origin(file)
        return bool(file.old and file.new) and not any(name in it.by_path for it in sides for name in names)

    is_usable = step.is_written or all(map(is_apart, files))
    return side, side.edited(files if is_usable else _as_git_sees(change, side, files))


def paths_written(reader: Reader, step: Step, file: str) -> list[str]:
    """The symbols that the step changes in `file`, as paths. Just the file, where that says more or they are unknown.

    A new symbol, or a class's own lines, count only if they are inside a claim.
    """
    if not step.is_known(file) or SYMBOL in file:
        return [file]
    change = step.files[file]
    changed = changed_symbols(file, change.before, change.after) or set()
    existing = {symbol.name for symbol in symbols_of(file, change.before) or ()}
    outer = {name[:at] for name in changed | existing for at, letter in enumerate(name) if letter == "."}
    around = {name[:at] for name in changed for at, letter in enumerate(name) if letter == "."}
    held = [it.path for it in claims.overlapping(reader.index, reader.rules.hashed(file)) if SYMBOL in it.path]
    paths = {f"{file}{SYMBOL}{name}": name in existing - outer for name in sorted(changed - around)}
    counted = [path for path, counts in paths.items() if counts or any(reader.rules.contains(it, path) for it in held)]
    return counted or [file]


def _start_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(limits.MERGED_BYTES + 1)


def _as_git_sees(change: Change, side: Side, files: list[FileChange]) -> list[FileChange]:
    """From the change's base, and with the line endings and filters of `git add`."""
    root, seen = change.worktree or change.repository, []
    attributes = attributes_of(root, [file.path for file in files])
    for file in files:
        known = side.by_path.get(file.path)
        old = known.old if known else blob_at(root, change.base, file.path) if change.base else None
        text = file.after
        keeps_endings = b"\r\n" not in (text or b"") or bool(old and b"\r\n" in old.content)
        is_converted = text is not None and (attributes[file.path].is_converted or not keeps_endings)
        new = Blob.holding(root, as_stored(root, file.path, text)) if is_converted else file.new
        seen.append(FileChange(file.path, file.path, old, new))
    return seen
