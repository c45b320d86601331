"""Git's rule for lines: hunks of two sides that overlap or touch do not merge, unless they come to the same text."""

from collections.abc import Sequence
from typing import NamedTuple

from ..git.differences import Hunk, hunks_of
from .sides import is_text, lines_of


class Cluster(NamedTuple):
    """Hunks of either side with no unchanged line between them."""

    own: list[Hunk]
    others: list[Hunk]

    @property
    def span(self) -> range:
        hunks = self.own + self.others
        return range(min(it.old.start for it in hunks), max(it.old.stop for it in hunks))

    def lines_after(self, hunks: list[Hunk]) -> range:
        """What the base's lines have become on the side whose hunks these are."""
        first, last, span = hunks[0], hunks[-1], self.span
        return range(first.new.start - (first.old.start - span.start), last.new.stop + (span.stop - last.old.stop))

    def is_agreed(self, sides: Sequence[list[bytes]]) -> bool:
        """Whether both sides, given as their lines, come to the same text here."""
        own, other = ([lines[at] for at in self.lines_after(hunks)] for hunks, lines in zip(self, sides, strict=True))
        return own == other


def clusters(base: bytes, own: bytes, other: bytes) -> list[Cluster]:
    found: list[Cluster] = []
    end = -1
    marked = [(hunk, side) for side, hunks in enumerate(hunks_of([(base, own), (base, other)])) for hunk in hunks]
    for hunk, side in sorted(marked, key=lambda it: it[0].old.start):
        if hunk.old.start > end:
            found.append(Cluster([], []))
        found[-1][side].append(hunk)
        end = max(end, hunk.old.stop)
    return found


def clashes(base: bytes, own: bytes, other: bytes) -> list[Cluster]:
    """The clusters at which git stops."""
    met = list(filter(all, clusters(base, own, other)))
    sides = [lines_of(text) for text in (own, other) if met]
    return [cluster for cluster in met if not cluster.is_agreed(sides)]


def touch(one: range, other: range) -> bool:
    return one.start <= other.stop and other.start <= one.stop


def change_the_same_lines(own: Sequence[Hunk], others: Sequence[Hunk]) -> bool:
    """Adding lines in the midst of those that the other side replaces counts too."""
    return any(one.old.start < other.old.stop and other.old.start < one.old.stop for one in own for other in others)


def keep_both(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """The merge with both sides of each `both_added` kept, ours first. None if there is a `conflict`."""
    if not all(map(is_text, (base, ours, theirs))):
        return None
    old, *sides = map(lines_of, (base, ours, theirs))
    merged: list[bytes] = []
    position = 0
    for cluster in clusters(base, ours, theirs):
        parts = [(hunks, lines) for hunks, lines in zip(cluster, sides, strict=True) if hunks]
        if len(parts) == 1 or cluster.is_agreed(sides):
            parts = parts[:1]
        elif change_the_same_lines(*cluster):
            return None
        edits = [(hunk, lines) for hunks, lines in parts for hunk in hunks]
        for hunk, lines in sorted(edits, key=lambda it: (it[0].old.start, it[0].old.stop)):
            merged += old[position : hunk.old.start] + lines[hunk.new.start : hunk.new.stop]
            position = hunk.old.stop
    merged += old[position:]
    return b"".join([*(line.removesuffix(b"\n") + b"\n" for line in merged[:-1]), *merged[-1:]])
