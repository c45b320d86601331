"""One side of a trial merge: each file of a change, before and after."""

import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

from ...protocol import limits
from ..git.blobs import Blob, blob_of, read_all
from ..git.differences import Hunk, hunks_of, renames
from ..git.objects import Edit

WORD = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
_MOST_RENAME_CANDIDATES = 1000
_SNIFFED_BYTES = 8000  # git looks this far for a zero byte


@dataclass(frozen=True, eq=False)
class FileChange:
    """`old` and `new` are None where there is no file."""

    old_path: str
    path: str
    old: Blob | None
    new: Blob | None

    @property
    def is_renamed(self) -> bool:
        return self.old_path != self.path

    @property
    def before(self) -> bytes | None:
        return self.old and self.old.content

    @property
    def after(self) -> bytes | None:
        return self.new and self.new.content

    @cached_property
    def is_text(self) -> bool:
        return is_text(self.before) and is_text(self.after)

    @property
    def texts(self) -> tuple[bytes, bytes]:
        return self.before or b"", self.after or b""

    @cached_property
    def hunks(self) -> tuple[Hunk, ...]:
        return hunks_of([self.texts])[0] if self.is_text else ()

    @cached_property
    def lines_lost_and_gained(self) -> tuple[Counter[bytes], Counter[bytes]]:
        """Wherever they stand. Unlike `hunks`, it runs no git."""
        old, new = (Counter(lines_of(text) if self.is_text else ()) for text in self.texts)
        return old - new, new - old

    @cached_property
    def new_words(self) -> frozenset[bytes]:
        """Those that it now has more often."""
        lost, gained = (Counter(WORD.findall(b"\n".join(lines.elements()))) for lines in self.lines_lost_and_gained)
        return frozenset(gained - lost)


@dataclass(frozen=True, eq=False)
class Side:
    head: str  # the commit that it stands on, from which an ancestor shared with another side is found
    files: tuple[FileChange, ...]
    moved: tuple[tuple[str, str], ...] = ()  # the files that the target has renamed since its base, old name and new

    def edited(self, files: Sequence[FileChange]) -> "Side":
        """After these further changes, each of which keeps its file's name."""
        by_path = {part.path: part for file in self.files for part in _halves(file)}
        for file in files:
            old = by_path[file.path].old if file.path in by_path else file.old
            by_path[file.path] = FileChange(file.path, file.path, old, file.new)
        undone = {file.path for file in files if by_path[file.path].before == file.after}
        return replace(self, files=_with_renames([file for path, file in by_path.items() if path not in undone]))

    def origin(self, file: FileChange) -> str:
        """The file's name on the target, by which sides with different bases know it to be the same."""
        return self._moved.get(file.old_path, file.old_path)

    @cached_property
    def _moved(self) -> dict[str, str]:
        return dict(self.moved)

    @cached_property
    def by_path(self) -> dict[str, FileChange]:
        """A renamed file is here under both names."""
        return {path: file for file in self.files for path in (self.origin(file), file.old_path, file.path)}

    @cached_property
    def new_paths(self) -> frozenset[str]:
        return frozenset(file.path for file in self.files if not file.old or file.is_renamed)


_files: WeakValueDictionary[tuple[Path, Edit], FileChange] = WeakValueDictionary()


@lru_cache(maxsize=256)
def side_of(repository: Path, head: str, edits: tuple[Edit, ...], moved: tuple[tuple[str, str], ...] = ()) -> Side:
    """The same object for the same edits, so that what was worked out about it is kept."""
    return Side(head, _with_renames([_file_of(repository, edit) for edit in edits if edit.before or edit.after]), moved)


def _file_of(repository: Path, edit: Edit) -> FileChange:
    """Shared with every side that has it, as the target's next side has nearly all of the last one's."""
    if not (file := _files.get((repository, edit))):
        old, new = (blob_of(repository, id) if id else None for id in (edit.before, edit.after))
        file = _files[repository, edit] = FileChange(edit.old_path, edit.path, old, new)
    return file


def _halves(file: FileChange) -> list[FileChange]:
    """A rename is a deletion and a new file until the new file's text is settled."""
    if not file.is_renamed:
        return [file]
    return [FileChange(file.old_path, file.old_path, file.old, None), FileChange(file.path, file.path, None, file.new)]


def _with_renames(files: list[FileChange]) -> tuple[FileChange, ...]:
    removed = {file.path: file.old for file in files if file.old and not file.new}
    added = {file.path: file.new for file in files if file.new and not file.old}
    if not (removed and added) or len(removed) + len(added) > _MOST_RENAME_CANDIDATES:
        return tuple(files)
    read_all([*removed.values(), *added.values()])
    moved = renames(*({path: blob.content for path, blob in blobs.items()} for blobs in (removed, added)))
    paired = {*moved, *moved.values()}
    renamed = (FileChange(old, new, removed[old], added[new]) for old, new in moved.items())
    return (*(file for file in files if file.path not in paired), *renamed)


def compare_all(files: Collection[FileChange], only_read: Iterable[FileChange]) -> None:
    """Reads many files in one process, and finds their hunks in another."""
    read_all(blob for file in (*files, *only_read) for blob in (file.old, file.new) if blob)
    hunks_of([file.texts for file in files if file.is_text])


def is_text(content: bytes | None) -> bool:
    return content is None or (len(content) <= limits.MERGED_BYTES and b"\0" not in content[:_SNIFFED_BYTES])


def lines_of(content: bytes) -> list[bytes]:
    """Each with its ending. To git only a line feed ends a line."""
    return io.BytesIO(content).readlines()
