"""Follow a change's files along the target, and measure how much of the change each step holds."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ..objects import Edit
from ..uncommitted import NO_FILE
from .lines import LineChange, Lines, Piece, from_pieces, line_hash

Touches = Mapping[str, Sequence[tuple[int, Edit]]]


class Version(NamedTuple):
    mode: str
    blob: str | None


GONE = Version(NO_FILE, None)


class Part:
    """What a change does to one path, and the versions of that file on the target from step `since` on."""

    def __init__(self, edit: Edit, pieces: Sequence[Piece] | None, lines: Mapping[str, Lines]) -> None:
        self.edit, self.pieces, self.lines = edit, pieces, lines
        self.wanted = Version(edit.after_mode, edit.after)
        self.versions: dict[int, Version] = {}
        self._first_found: Version | None = None  # the file as the first of those steps found it
        self._held: dict[Version, int] = {}

    def follow(self, touches: Touches, since: int, own_paths: set[str]) -> None:
        """It goes with the file when the target renames that."""
        name: str | None = self.edit.path
        while name:
            steps, path, name = touches.get(name, ()), name, None
            for step, edit in steps[bisect_left(steps, since, key=lambda touch: touch[0]) :]:
                if not self.versions and edit.before and edit.old_path == self.edit.old_path:
                    self._first_found = Version(edit.before_mode, edit.before)
                is_renamed = edit.path != path and edit.path not in own_paths
                is_there = edit.path == path or is_renamed
                self.versions[step] = Version(edit.after_mode, edit.after) if is_there else GONE
                if is_renamed:
                    name, since = edit.path, step + 1
                    break

    def blobs(self) -> list[str | None]:
        """Those whose lines are needed. A deletion needs none."""
        if not self.edit.after:
            return []
        versions = [*self.versions.values(), self._first_found or GONE]
        return [self.edit.before, self.edit.after, *(version.blob for version in versions)]

    @cached_property
    def change(self) -> LineChange:
        """A file's mode is its first line, so that an empty file and a new mode are changes too."""
        edit = self.edit
        if not edit.after:
            return LineChange(self.read(Version(edit.before_mode, edit.before)), array("I"))
        before = self._content(edit.before)
        after = self._content(edit.after)
        if self.pieces is not None and edit.after not in self.lines and (not edit.before or edit.before in self.lines):
            after = from_pieces(before, self.pieces)
        was_there = edit.before and edit.old_path == edit.path
        return LineChange(
            _with_mode(edit.before_mode if was_there else None, before), _with_mode(edit.after_mode, after)
        )

    @property
    def is_legible(self) -> bool:
        """If not, only the very same file is recognised."""
        before, after = self.edit.before, self.edit.after
        return not after or ((not before or before in self.lines) and (self.pieces is not None or after in self.lines))

    def read(self, version: Version) -> Lines:
        if not version.blob:
            return array("I")
        return _with_mode(version.mode, self._content(version.blob)) if self.edit.after else array("I", [0])

    def held(self, version: Version | None) -> int:
        """None stands for the file before any step touched it."""
        if version is None or version == self.wanted:
            return self.change.size if version else 0
        if version not in self._held:
            self._held[version] = self.change.held_by(self.read(version)) if self.is_legible else 0
        return self._held[version]

    def at(self, step: int) -> Version | None:
        place = bisect_right(self._steps, step)
        return self.versions[self._steps[place - 1]] if place else None

    def lines_at(self, step: int) -> Lines:
        if version := self.at(step):
            return self.read(version)
        if self._first_found and self.edit.after:
            return self.read(self._first_found)[self.edit.old_path != self.edit.path :]
        return self.change.before

    def is_taken_back_at(self, step: int) -> bool:
        """Going back to the lines of an earlier version on the target counts too."""
        earlier, later = self.lines_at(step - 1), self.lines_at(step)
        gained = set(later).difference(earlier, self.change.after)
        past = (self.lines_at(number) for number in self._steps if number < step)
        return self.change.is_taken_back(earlier, later) or not all(map(gained.isdisjoint, past))

    def leaves_a_trace(self) -> bool:
        """A quick test, as a busy file has many versions: whether one of them has any of its new lines."""
        new = self.change.new_lines if self.is_legible else set()
        return not new or any(not new.isdisjoint(self.read(version)) for version in self.versions.values())

    @cached_property
    def _steps(self) -> list[int]:
        return list(self.versions)

    def _content(self, blob: str | None) -> Lines:
        """A submodule, or a blob that this clone lacks, is one line: its id."""
        if not blob:
            return array("I")
        return self.lines[blob] if blob in self.lines else array("I", [line_hash(blob.encode())])


def halves(edit: Edit) -> Iterator[Edit]:
    """A rename is a file that appears with the old one's lines, and a deletion."""
    yield edit
    if edit.old_path != edit.path:
        yield edit._replace(path=edit.old_path, after=None, after_mode=NO_FILE)


def _with_mode(mode: str | None, lines: Lines) -> Lines:
    return array("I", [line_hash(b"\0" + mode.encode())] if mode else []) + array("I", lines)
