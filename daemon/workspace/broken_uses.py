"""Finds a name that one change removes, renames or gives another signature, and that another change begins to use.

It goes by names and resolves no imports, so it advises and never refuses.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice

from ...protocol import limits
from .findings import Finding, Place
from .grammars import grammar_of
from .sides import WORD, FileChange, Side, lines_of
from .symbols import Symbol, symbols_of, uses_among

_CONSTRUCTORS = ("__init__", "constructor")
_DISTINCTIVE = re.compile(r"[a-zA-Z]_[a-zA-Z]|[a-z][A-Z]")  # two words, unlike `get` or `Close`
_REMOVED = "{one} removes or renames {symbol} in {here}, which {other} newly uses at {there}"
_NEW_SIGNATURE = "{one} changes the signature of {symbol} in {here}, which {other} newly uses at {there}"


@dataclass(frozen=True)
class _Sources:
    by_word: dict[bytes, list[FileChange]]  # the files that newly use each word
    at_risk: dict[bytes, list[tuple[FileChange, Symbol]]]  # the symbols whose headers change, by the word for them


def sources_of(side: Side) -> list[FileChange]:
    """The files that are searched."""
    return list(islice((file for file in side.files if grammar_of(file.path)), limits.SEARCHED_SOURCES))


def broken_uses(breaker: Side, user: Side) -> Iterator[Finding]:
    at_risk, by_word = _read(breaker).at_risk, _read(user).by_word
    for word in sorted(at_risk.keys() & by_word.keys()):
        found: dict[tuple[str, str], Finding] = {}
        for file, symbol in at_risk[word]:
            users = [it for it in by_word[word] if _could_mean(it, file, symbol)]
            if not users or not (wording := _breakage(breaker, file, symbol)):
                continue
            if (same := user.by_path.get(file.old_path)) and _breakage(user, same, symbol):
                continue  # it makes that change too
            for place in filter(None, (_first_use(it, word) for it in users)):
                found[symbol.name, place.path] = Finding("broken_use", Place(file.path), place, wording, symbol.name)
        yield from found.values()


@lru_cache(maxsize=256)
def _read(side: Side) -> _Sources:
    sources = _Sources({}, {})
    for file in sources_of(side):
        for word in file.new_words:
            sources.by_word.setdefault(word, []).append(file)
        for symbol in _at_risk(file):
            sources.at_risk.setdefault(_used_as(symbol).encode(), []).append((file, symbol))
    return sources


@lru_cache(maxsize=1024)
def _at_risk(file: FileChange) -> list[Symbol]:
    lines, (lost, _) = lines_of(file.texts[0]), file.lines_lost_and_gained

    def may_have_changed(header: list[bytes]) -> bool:
        return any(line in lost for line in header) or (len(header) > 1 and b"".join(header) not in file.texts[1])

    symbols = symbols_of(file.old_path, file.before) if file.is_text else None
    return [
        it for it in symbols or () if it.kind != "scope" and may_have_changed(lines[it.header.start : it.header.stop])
    ]


def _used_as(symbol: Symbol) -> str:
    """A constructor is called by the name of its class."""
    parts = symbol.name.split(".")
    return parts[-2] if len(parts) > 1 and parts[-1] in _CONSTRUCTORS else parts[-1]


def _could_mean(user: FileChange, file: FileChange, symbol: Symbol) -> bool:
    """Whether the word in `user` is likely to be this symbol, and not another of the same name."""
    word, theirs, own = _used_as(symbol), grammar_of(user.path), grammar_of(file.path)
    if not (theirs and own and theirs.family == own.family):
        return False
    if user.old_path == file.old_path:
        return True
    if any(it.bare_name == word for it in symbols_of(user.path, user.after) or ()):
        return False
    folder, name = posixpath.split(file.old_path)
    homes = {name.partition(".")[0], posixpath.basename(folder), *symbol.name.split(".")[:-1]} - {"", word}
    is_in_reach = own.family == "go" and posixpath.dirname(user.path) == folder
    words = {it.lower() for it in WORD.findall(user.after or b"")}
    return is_in_reach or bool(_DISTINCTIVE.search(word)) or any(it.lower().encode() in words for it in homes)


def _breakage(side: Side, file: FileChange, symbol: Symbol) -> str | None:
    if (symbols := symbols_of(file.path, file.after)) is None:
        return None
    if file.old_path.endswith(".go"):  # a package's files share their names
        siblings = [it for it in sources_of(side) if posixpath.dirname(it.path) == posixpath.dirname(file.old_path)]
        symbols = tuple(found for it in siblings for found in symbols_of(it.path, it.after) or ())
    if not (successors := [it for it in symbols if it.name == symbol.name]):
        is_moved = "." in symbol.name and any(it.bare_name == symbol.bare_name for it in symbols)  # to a base class
        return None if is_moved else _REMOVED
    return None if any(_takes_the_same_calls(symbol, it) for it in successors) else _NEW_SIGNATURE


def _takes_the_same_calls(old: Symbol, new: Symbol) -> bool:
    kept, added = new.parameters[: len(old.parameters)], new.parameters[len(old.parameters) :]
    return (
        old.result == new.result
        and [it.shape for it in old.parameters] == [it.shape for it in kept]
        and all(now.is_optional or not was.is_optional for was, now in zip(old.parameters, kept, strict=True))
        and all(it.is_optional for it in added)
    )


def _first_use(file: FileChange, word: bytes) -> Place | None:
    """On a new line, and in code."""
    content = file.after or b""
    lines = lines_of(content)
    offsets = [0, *accumulate(map(len, lines))]
    places = {
        match.span(): at
        for hunk in file.hunks
        for at in hunk.new
        for match in WORD.finditer(content, offsets[at], offsets[at + 1])
        if match[0] == word
    }
    at = next((places[span] for span in uses_among(file.path, content, places)), None)
    return None if at is None else Place(file.path, range(at, at + 1))
