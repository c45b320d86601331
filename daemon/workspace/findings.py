"""What a trial merge can find, and the words for it."""

from dataclasses import dataclass, replace
from typing import Self

from ...protocol.replies import ConflictKind
from ...protocol.text import one_line, shorten

_QUOTED_LINES = 12
_QUOTED_WIDTH = 160


@dataclass(frozen=True)
class Place:
    """In one side's file as it is now. Lines count from 0, and there are none where the whole file is meant."""

    path: str
    lines: range | None = None
    text: tuple[bytes, ...] = ()

    def quoted(self) -> list[str]:
        """Another agent wrote these lines, so each is marked, and none can pass for the ledger's own words."""
        shown = (line.decode(errors="replace").rstrip("\r\n").expandtabs(4) for line in self.text[:_QUOTED_LINES])
        quoted = [f"> {one_line(shorten(line, _QUOTED_WIDTH))}" for line in shown]
        return quoted + [f"(and {len(self.text) - _QUOTED_LINES:,} more lines)"] * (len(self.text) > _QUOTED_LINES)

    def __str__(self) -> str:
        if self.lines is None:
            return self.path
        return f"{self.path}:{self.lines.start + 1}" + (f"-{self.lines.stop}" if len(self.lines) > 1 else "")


@dataclass(frozen=True)
class Finding:
    kind: ConflictKind
    one: Place
    other: Place
    wording: str  # it names the sides as {one} and {other}, their places as {here} and {there}, and {symbol}
    symbol: str | None = None
    is_reversed: bool = False

    @property
    def path(self) -> str:
        """For a broken use, the file that uses the symbol."""
        return (self.other if self.kind == "broken_use" and not self.is_reversed else self.one).path

    def reversed(self) -> Self:
        return replace(self, one=self.other, other=self.one, is_reversed=not self.is_reversed)

    def sentence(self, one: str, other: str) -> str:
        if self.is_reversed:
            return self.reversed().sentence(other, one)
        return self.wording.format(one=one, other=other, here=self.one, there=self.other, symbol=self.symbol)

    @property
    def identity(self) -> tuple[object, ...]:
        """The same while lines move. A conflict is a new one when the first side changes its part of it."""
        own_text = self.one.text if self.kind == "conflict" else ()
        return self.kind, self.one.path, self.other.path, self.symbol, own_text, self.other.text


def unseen(path: str) -> Finding:
    """For a file of the first side that the second holds, where nothing is known of the second's change."""
    wording = "{one} changes {here}, and {other} counts as changing all of it, as its change cannot be seen from here"
    return Finding("conflict", Place(path), Place(path), wording)


def unmergeable(path: str) -> Finding:
    wording = "{one} and {other} both change {here}, which cannot be merged line by line"
    return Finding("conflict", Place(path), Place(path), wording)
