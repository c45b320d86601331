"""One side of a trial merge: each file of a change, before and after."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from ...protocol import limits
from ..git.differences import Hunk, hunks_of, renames

WORD = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
_SNIFFED_BYTES = 8000  # git looks this far for a zero byte

Contents = Mapping[str, bytes | None]  # None where there is no such file


@dataclass(frozen=True, eq=False)
class FileChange:
    old_path: str
    path: str
    before: bytes | None
    after: bytes | None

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
    def new_words(self) -> frozenset[bytes]:
        """Those that its new lines have more often than the lines that they replace."""
        old, new = (lines_of(text) for text in self.texts)
        removed = Counter(WORD.findall(b"".join(old[at] for hunk in self.hunks for at in hunk.old)))
        added = Counter(WORD.findall(b"".join(new[at] for hunk in self.hunks for at in hunk.new)))
        return frozenset(added - removed)


@dataclass(frozen=True, eq=False)
class Side:
    head: str  # the commit that it stands on, from which an ancestor shared with another side is found
    files: tuple[FileChange, ...]

    @classmethod
    def between(cls, head: str, before: Contents, after: Contents) -> "Side":
        """`before` and `after` have the same paths."""
        removed = {path: text for path, text in before.items() if text is not None and after[path] is None}
        added = {path: text for path, text in after.items() if text is not None and before[path] is None}
        moved = renames(removed, added)
        arrived = set(moved.values())
        paths = [(old, moved.get(old, old)) for old in sorted(before) if old not in arrived]
        files = (FileChange(old, new, before[old], after[new]) for old, new in paths)
        return cls(head, tuple(file for file in files if file.before != file.after or file.old_path != file.path))

    def edited(self, before: Contents, after: Contents) -> "Side":
        """With new texts for some paths, whose texts at its base are `before`."""
        kept = [it for it in self.files if it.before is not None and it.after is not None and it.old_path == it.path]
        old: dict[str, bytes | None] = {}
        new: dict[str, bytes | None] = {}
        for file in set(self.files).difference(kept):  # each could be one half of a rename
            old |= {file.path: None, file.old_path: file.before}
            new |= {file.old_path: None, file.path: file.after}
        rest = Side.between(self.head, old | {path: before[path] for path in after}, {**new, **after})
        return Side(self.head, (*(file for file in kept if file.path not in after), *rest.files))

    def only(self, files: Iterable[FileChange]) -> "Side":
        return Side(self.head, tuple(files))

    @cached_property
    def by_path(self) -> dict[str, FileChange]:
        """A renamed file is here under both names."""
        return {path: file for file in self.files for path in (file.old_path, file.path)}

    @cached_property
    def new_paths(self) -> frozenset[str]:
        return frozenset(file.path for file in self.files if file.before is None or file.old_path != file.path)


def compare_all(files: Iterable[FileChange]) -> None:
    """Finds the hunks of many files in one process."""
    hunks_of([file.texts for file in files if file.is_text])


def is_text(content: bytes | None) -> bool:
    return content is None or (len(content) <= limits.MERGED_BYTES and b"\0" not in content[:_SNIFFED_BYTES])


def lines_of(content: bytes) -> list[bytes]:
    """Each with its ending. To git only a line feed ends a line."""
    return io.BytesIO(content).readlines()
