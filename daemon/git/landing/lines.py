"""How much of a change to one file a later version of that file holds.

A version holds the whole change if the way to it from the old file leads through the new one: the distances add up.
Unlike a patch id, that minds where a line stands. Unlike a merge, it does not mind changes to the neighbouring lines.
"""

import zlib
from array import array
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cached_property

Lines = Sequence[int]  # a short hash of each line
Piece = int | tuple[int, int]  # a new line, or the start and length of a run of old ones

_MOST_ALIGNED_LINES = 20_000
_BINARY_PROBE_BYTES = 8000  # as in git


def line_hash(line: bytes) -> int:
    """Short, since these are stored with a submission and should not give its text away."""
    return zlib.crc32(line) & 0xFFFFFF


def lines_of(content: bytes) -> Lines:
    is_binary = b"\0" in content[:_BINARY_PROBE_BYTES]
    return array("I", map(line_hash, [content] if is_binary else content.splitlines(keepends=True)))


def distance(one: Lines, other: Lines) -> int:
    """The fewest lines to delete and insert. Where too many differ, their order is left out of account."""
    one, other = _differing(one, other)
    if min(len(one), len(other)) > _MOST_ALIGNED_LINES:
        return len(one) + len(other) - 2 * (Counter(one) & Counter(other)).total()
    one, other = sorted((one, other), key=len)
    # The longest common subsequence, with a row of its table in the bits of one number (Allison and Dix).
    places: dict[int, int] = {}
    for place, line in enumerate(one):
        places[line] = places.get(line, 0) | 1 << place
    row = full = (1 << len(one)) - 1
    for line in other:
        if matches := row & places.get(line, 0):
            row = (row + matches | row - matches) & full
    return len(other) - len(one) + 2 * row.bit_count()


class LineChange:
    def __init__(self, before: Lines, after: Lines) -> None:
        self.before, self.after = before, after

    @cached_property
    def size(self) -> int:
        return distance(self.before, self.after)

    @cached_property
    def new_lines(self) -> set[int]:
        return set(self.after).difference(self.before)

    def held_by(self, version: Lines) -> int:
        """How many of its deletions and insertions `version` has, from none to `size`."""
        return (distance(self.before, version) - distance(self.after, version) + self.size) // 2

    def is_taken_back(self, earlier: Lines, later: Lines) -> bool:
        """For a step that lost some of it: whether it put anything back as it was, rather than rewrite it."""
        old, lost = set(self.before), self.new_lines.intersection(earlier).difference(later)
        if not lost or old.difference(self.after, earlier).intersection(later):
            return True
        earlier, later = _differing(earlier, later)
        return any(
            lost.intersection(earlier[start:end]) and old.issuperset(later[new_start:new_end])
            for _, start, end, new_start, new_end in SequenceMatcher(None, earlier, later).get_opcodes()
        )


def to_pieces(before: Lines, after: Lines) -> list[Piece]:
    """`after`, told briefly to someone who has `before`."""
    first_place = {line: place for place, line in reversed(list(enumerate(before)))}
    pieces: list[Piece] = []
    for line in after:
        run = pieces[-1] if pieces else None
        if isinstance(run, tuple) and sum(run) < len(before) and before[sum(run)] == line:
            pieces[-1] = run[0], run[1] + 1
        else:
            pieces.append((first_place[line], 1) if line in first_place else line)
    return pieces


def from_pieces(before: Lines, pieces: Sequence[Piece]) -> Lines:
    runs = ([piece] if isinstance(piece, int) else before[piece[0] : sum(piece)] for piece in pieces)
    return array("I", (line for run in runs for line in run))


def _differing(one: Lines, other: Lines) -> tuple[Lines, Lines]:
    """Both, less the start and the end that they share."""
    start = _shared_start(one, other)
    one, other = one[start:], other[start:]
    end = _shared_start(one[::-1], other[::-1])
    return one[: len(one) - end], other[: len(other) - end]


def _shared_start(one: Lines, other: Lines) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))
