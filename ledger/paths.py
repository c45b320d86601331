"""Path claims: a canonical path's segments, their hashes, and the paths that conflict with nothing."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ..protocol import limits
from ..protocol.identifiers import CanonicalPath
from .abi import ZERO
from .names import fold_case

ROOT = "."
SYMBOL = "::"
_INSIDE = re.compile(r"::|(?<=\w)\.(?=[\w$#])")

Hashed = tuple[str, ...]


class PathRules(NamedTuple):
    case_sensitive: bool
    shared: tuple[str, ...] = ()

    def hashed(self, path: str) -> Hashed:
        return _hashes(segments(self._fold(path)))

    def hashed_as_in(self, claimed: Collection[Hashed], path: str) -> Hashed:
        """As `hashed`, unless release 0.1 made the claim: to it, `::Flask.url_for` was one segment."""
        file, *symbols = self._fold(path).split(SYMBOL)
        undivided = _hashes([*segments(file), *(SYMBOL + symbol for symbol in symbols)]) if symbols else None
        return undivided if undivided and undivided in claimed else self.hashed(path)

    def contains(self, claim: str, path: str) -> bool:
        outer = segments(self._fold(claim))
        return segments(self._fold(path))[: len(outer)] == outer

    def overlap(self, one: str, other: str) -> bool:
        return self.contains(one, other) or self.contains(other, one)

    def overlap_any(self, paths: Iterable[str], other: str) -> bool:
        return any(self.overlap(path, other) for path in paths)

    def is_shared(self, path: str) -> bool:
        return bool(_shared_pattern(self.shared, self.case_sensitive).fullmatch(path.partition(SYMBOL)[0]))

    def claimed(self, paths: Iterable[str]) -> list[str]:
        """What the contract is given: each path that is not shared as its segments' hashes and a zero."""
        hashed = [self.hashed(path) for path in paths if not self.is_shared(path)]
        advice = "claim folders instead of their files, or split the work"
        limits.require_at_most(sum(map(len, hashed)), limits.TOTAL_SEGMENTS, "path segments in all", advice)
        folders = {path[:depth] for path in hashed for depth in range(len(path))}
        limits.require_at_most(len(folders) + len(hashed), limits.PATH_NODES, "files and folders above them", advice)
        return [word for path in hashed for word in (*path, ZERO)]

    def distinct(self, paths: Iterable[CanonicalPath]) -> list[CanonicalPath]:
        """Each path once, in its first spelling."""
        spellings: dict[str, CanonicalPath] = {}
        for path in paths:
            spellings.setdefault(self._fold(path), path)
        return list(spellings.values())

    def _fold(self, path: str) -> str:
        return path if self.case_sensitive else fold_case(path)


def segments(path: str) -> list[str]:
    """A symbol is a segment below its file, and keeps its `::` so that it cannot be taken for a file.

    `::Flask.url_for` and `::Flask::url_for` are both inside `::Flask`.
    """
    file, _, symbol = path.partition(SYMBOL)
    names = _INSIDE.split(symbol) if symbol else []
    return [*([] if file == ROOT else file.split("/")), *(SYMBOL + name for name in names)]


def _hashes(parts: list[str]) -> Hashed:
    return tuple(hashlib.sha256(part.encode()).hexdigest() for part in parts)


def split_claimed(words: Sequence[str]) -> Iterator[Hashed]:
    """The reverse of `PathRules.claimed`."""
    start = 0
    for position, word in enumerate(words):
        if word == ZERO:
            yield tuple(words[start:position])
            start = position + 1


def glob_pattern(glob: str) -> str:
    """A regular expression for a glob in which only `*`, `**` and `?` are special.

    Each wildcard but the last keeps its first fit. Trying every combination would let one glob stall the daemon.
    """
    first, *rest = re.split(r"((?<![^/])\*\*/|\*\*)", glob)
    skips = ["", *("(?:.*?/)??" if wildcard == "**/" else ".*?" for wildcard in rest[::2])]
    *earlier, last = zip(skips, [first, *rest[1::2]], strict=True)
    return "".join(f"(?>{skip}{_starred(part, is_last=False)})" for skip, part in earlier) + (
        last[0] + _starred(last[1], is_last=True)
    )


def _starred(glob: str, *, is_last: bool) -> str:
    """For a stretch with no `**`."""
    first, *pieces = ("[^/]".join(map(re.escape, piece.split("?"))) for piece in glob.split("*"))
    ending = f"[^/]*{pieces.pop()}" if is_last and pieces else ""
    return first + "".join(f"(?>[^/]*?{piece})" for piece in pieces) + ending


@cache
def _shared_pattern(globs: tuple[str, ...], case_sensitive: bool) -> re.Pattern[str]:
    """As in .gitignore, a glob with no slash matches a name in any folder, and one with a slash starts at the root."""
    choices = []
    for glob in globs:
        glob = glob.strip().replace("\\", "/").removeprefix("./")
        if "/" in glob:
            choices.append(glob_pattern(glob.removesuffix("/**").strip("/")) + "(?:/.*)?")
        elif glob.isalpha():  # CHANGES is a changelog, but src/changes is a folder of code
            choices.append(f"(?:.*/)?(?-i:{glob})")
        else:
            choices.append("(?:.*/)?" + glob_pattern(glob))
    return re.compile("|".join(choices) or "(?!)", 0 if case_sensitive else re.IGNORECASE)
