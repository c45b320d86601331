"""The trial merge: what would go wrong if two changes were merged, found without touching either worktree."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

from ..git.blobs import blob_at
from ..git.differences import Hunk
from ..git.merge_rules import attributes_of, common_ancestor, driver_merges
from .broken_uses import broken_uses, sources_of
from .findings import Finding, Place, unmergeable
from .line_merge import change_the_same_lines, clashes, touch
from .sides import FileChange, Side, compare_all, is_text, lines_of
from .symbols import changed_symbols, symbols_of

_NUMBERED = re.compile(r"[vV]?0*(\d+(?:[-_.]\d+)*)[-_. ]")

_SAME_LINES = "{one} and {other} both change the same lines, at {here}"
_ONE_PLACE = "{one} and {other} both add or change lines at {here}: git will stop there, and both can usually be kept"
_BOTH_CREATE = "{one} and {other} both create {here}"
_DELETED = "{one} deletes {here}, which {other} changes"
_RENAMED_TWICE = "{one} renames a file to {here}, and {other} renames it to {there}"
_FILE_AND_FOLDER = "{one} creates the file {here}, where {other} needs a folder for {there}"
_SAME_SYMBOL = "{one} and {other} both change {symbol} in {here}: it merges, so check that the two work together"
_SAME_NUMBER = "{one} adds {here} and {other} adds {there}, with the same number"

# For as long as both sides exist: how each of their common files is merged, and what was then found.
_tried: WeakKeyDictionary[Side, WeakKeyDictionary[Side, tuple[list[str], list[Finding]]]] = WeakKeyDictionary()


def trial_merges(worktree: Path, pairs: Sequence[tuple[Side, Side]]) -> list[list[Finding]]:
    """The findings for each pair. The attributes of `worktree` say how a file is merged."""
    met = [list(_meetings(one, other)) for one, other in pairs]
    new = [(pair, files) for pair, files in zip(pairs, met, strict=True) if pair[1] not in _tried.get(pair[0], ())]
    sources = (file for side in {side for pair, _ in new for side in pair} for file in sources_of(side))
    compare_all({file for _, files in new for both in files for file in both}, only_read=sources)
    attributes = attributes_of(worktree, {mine.path for files in met for mine, _ in files})
    results = []
    for (one, other), files in zip(pairs, met, strict=True):
        drivers = [attributes[mine.path].driver for mine, _ in files]
        known = _tried.setdefault(one, WeakKeyDictionary())
        if not (last := known.get(other)) or last[0] != drivers:
            last = known[other] = drivers, list(_findings(worktree, one, other, drivers))
        results.append(list(last[1]))
    return results


def _findings(worktree: Path, one: Side, other: Side, drivers: list[str]) -> Iterator[Finding]:
    for (mine, theirs), driver in zip(_meetings(one, other), drivers, strict=True):
        if mine.old_path == theirs.old_path or one.origin(mine) == other.origin(theirs):
            base = _base(worktree, (one.head, other.head), mine, theirs)
            yield from _in_one_file(worktree, driver, base, mine, theirs)
        elif mine.path == theirs.path and mine.after != theirs.after:  # different files under one name
            yield Finding("conflict", Place(mine.path), Place(theirs.path), _BOTH_CREATE)
    yield from _among_new_files(one, other)
    yield from broken_uses(one, other)
    yield from (finding.reversed() for finding in broken_uses(other, one))


def _meetings(one: Side, other: Side) -> Iterable[tuple[FileChange, FileChange]]:
    paths = sorted(one.by_path.keys() & other.by_path.keys())
    return dict.fromkeys((one.by_path[path], other.by_path[path]) for path in paths)


def _base(worktree: Path, heads: tuple[str, str], mine: FileChange, theirs: FileChange) -> bytes | None:
    """The file as it was where the two histories part."""
    if mine.before == theirs.before or not (ancestor := common_ancestor(worktree, *sorted(heads))):
        return mine.before
    blob = blob_at(worktree, ancestor, mine.old_path) or blob_at(worktree, ancestor, theirs.old_path)
    return blob and blob.content


def _in_one_file(
    worktree: Path, driver: str, base: bytes | None, mine: FileChange, theirs: FileChange
) -> list[Finding]:
    def whole(wording: str) -> Finding:
        return Finding("conflict", Place(mine.path), Place(theirs.path), wording)

    if mine.is_renamed and theirs.is_renamed and mine.path != theirs.path:
        return [whole(_RENAMED_TWICE)]
    if mine.after == theirs.after:
        return []
    is_renamed = mine.is_renamed or theirs.is_renamed
    if base in (mine.after, theirs.after) and not (is_renamed and None in (mine.after, theirs.after)):
        return []
    if mine.after is None:
        return [whole(_DELETED)]
    if theirs.after is None:
        return [Finding("conflict", Place(theirs.path), Place(mine.path), _DELETED).reversed()]
    if mine.before == mine.after or theirs.before == theirs.after:
        return []  # it only renames the file

    is_own_driver = driver not in ("text", "binary", "union")
    if is_own_driver and driver_merges(worktree, mine.path, base or b"", mine.after, theirs.after):
        return []
    if driver == "binary" or not (mine.is_text and theirs.is_text and is_text(base)):
        return [unmergeable(mine.path)]
    if driver == "union":
        return []
    if base is None:
        return [Finding("conflict", _all_of(mine), _all_of(theirs), _BOTH_CREATE)]
    if collisions := list(_collisions(base, mine, theirs)):
        return collisions
    return [unmergeable(mine.path)] if is_own_driver else _same_symbols(mine, theirs)


def _all_of(file: FileChange) -> Place:
    return Place(file.path, None, tuple(lines_of(file.after or b"")))


def _collisions(base: bytes, mine: FileChange, theirs: FileChange) -> Iterator[Finding]:
    (own_base, own_text), (other_base, other_text) = mine.texts, theirs.texts
    for cluster in clashes(base, own_text, other_text):
        own, others = cluster
        inherited = (clashes(base, *it) for it in ((own_text, other_base), (own_base, other_text)) if base not in it)
        if any(touch(cluster.span, it.span) for found in inherited for it in found):
            own, others = _made_by(mine, base, own), _made_by(theirs, base, others)
        here, there = (
            _place(mine, cluster.lines_after(cluster.own)),
            _place(theirs, cluster.lines_after(cluster.others)),
        )
        if change_the_same_lines(own, others):
            yield Finding("conflict", here, there, _SAME_LINES)
        elif any(touch(one.old, other.old) for one in own for other in others):
            yield Finding("both_added", here, there, _ONE_PLACE)


def _place(file: FileChange, lines: range) -> Place:
    return Place(file.path, lines, tuple(lines_of(file.texts[1])[lines.start : lines.stop]))


def _made_by(file: FileChange, base: bytes, hunks: list[Hunk]) -> list[Hunk]:
    """From different bases, what a side only took from the target is not its doing."""
    return hunks if file.before == base else [it for it in hunks if any(touch(it.new, own.new) for own in file.hunks)]


def _same_symbols(mine: FileChange, theirs: FileChange) -> list[Finding]:
    names = _functions_touched(mine) & _functions_touched(theirs)
    # A hunk beside a function is not always in it, and the same edit on both sides is no news.
    for old, new in ((mine.before, mine.after), (theirs.before, theirs.after), (mine.after, theirs.after)):
        names = names and names & (changed_symbols(mine.old_path, old, new) or set())
    return [Finding("same_symbol", Place(mine.path), Place(theirs.path), _SAME_SYMBOL, name) for name in sorted(names)]


@lru_cache(maxsize=1024)
def _functions_touched(file: FileChange) -> frozenset[str]:
    functions = (symbol for symbol in symbols_of(file.old_path, file.before) or () if symbol.kind == "function")
    return frozenset(it.name for it in functions if any(touch(it.lines, hunk.old) for hunk in file.hunks))


def _among_new_files(one: Side, other: Side) -> Iterator[Finding]:
    own, others = (side.new_paths - rest.new_paths for side, rest in ((one, other), (other, one)))
    numbered = {number: path for path in sorted(others) if (number := _number(path))}
    for path in sorted(own):
        if (number := _number(path)) and number in numbered:
            yield Finding("same_number", Place(path), Place(numbered[number]), _SAME_NUMBER)
    yield from _files_over_folders(own, others)
    yield from (finding.reversed() for finding in _files_over_folders(others, own))


def _number(path: str) -> tuple[str, str] | None:
    folder, name = posixpath.split(path)
    return (folder, match[1]) if (match := _NUMBERED.match(name)) else None


def _files_over_folders(files: frozenset[str], others: frozenset[str]) -> Iterator[Finding]:
    folders = {path[:at]: path for path in sorted(others) for at, letter in enumerate(path) if letter == "/"}
    for path in sorted(files.intersection(folders)):
        yield Finding("conflict", Place(path), Place(folders[path]), _FILE_AND_FOLDER)
