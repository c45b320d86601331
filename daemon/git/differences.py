"""Which lines and names differ between texts, found by git in the way that its merge finds them."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...protocol.git import GitError, git

_MOST_REMEMBERED = 8192
_AS_A_MERGE_DOES = ("--text", "--histogram", "--no-indent-heuristic", "--no-renames")
_HUNK = re.compile(rb"@@ -(\d+)(?:,\d+)? \+(\d+)")


class Hunk(NamedTuple):
    """The lines `old` were replaced by the lines `new`. They count from 0, and either may be empty."""

    old: range
    new: range


Texts = tuple[bytes, bytes]

_remembered: dict[tuple[int, int], tuple[Hunk, ...]] = {}  # by hashes, so that the texts are not kept


def hunks_of(pairs: Sequence[Texts]) -> list[tuple[Hunk, ...]]:
    """For each text before and after. One process serves all that were not seen before."""
    keys = [(hash(before), hash(after)) for before, after in pairs]
    known = {key: hunks for key in keys if (hunks := _remembered.get(key)) is not None}
    if missing := {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in known}:
        found = dict(zip(missing, _compare(list(missing.values())), strict=True))
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
        _remembered.update(found)
        known |= found
    return [known[key] for key in keys]


def renames(removed: Mapping[str, bytes], added: Mapping[str, bytes]) -> dict[str, str]:
    """The new name of each removed file that git would take for one of those added."""
    if not (removed and added):
        return {}
    old, new = list(removed), list(added)
    listing = _diff(list(removed.values()), list(added.values()), "--find-renames", "--name-status", apart=True)
    return {old[int(one)]: new[int(other)] for one, other in re.findall(rb"^R\d+\t\D+(\d+)\t\D+(\d+)$", listing, re.M)}


def _compare(pairs: list[Texts]) -> list[tuple[Hunk, ...]]:
    # With no line of context git trims the texts' common end first, which a merge does not.
    patch = _diff([before for before, _ in pairs], [after for _, after in pairs], *_AS_A_MERGE_DOES, "--unified=1")
    found: list[tuple[Hunk, ...]] = [()] * len(pairs)
    for section in re.split(rb"(?m)^diff --git ", patch)[1:]:
        title, *lines = section.split(b"\n")
        found[int(title.rpartition(b"/")[2])] = _hunks(lines)
    return found


def _hunks(patch: list[bytes]) -> tuple[Hunk, ...]:
    hunks = []
    old = new = removed = added = 0
    for line in patch[next(at for at, line in enumerate(patch) if line.startswith(b"@@")) :]:
        if line.startswith((b"-", b"+", b"\\")):
            removed, added = removed + line.startswith(b"-"), added + line.startswith(b"+")
            continue
        if removed or added:
            hunks.append(Hunk(range(old, old + removed), range(new, new + added)))
        old, new, removed, added = old + removed + 1, new + added + 1, 0, 0
        if header := _HUNK.match(line):
            old, new = (max(int(number) - 1, 0) for number in header.groups())
    return tuple(hunks)


def _diff(before: list[bytes], after: list[bytes], *options: str, apart: bool = False) -> bytes:
    """Files are named by their place in the lists. With `apart`, no name stands on both sides."""
    with tempfile.TemporaryDirectory(prefix="workledger-") as folder:
        for side, texts in (("a", before), ("b", after)):
            os.mkdir(Path(folder, side))
            for number, text in enumerate(texts):
                Path(folder, side, f"{side * apart}{number}").write_bytes(text)
        plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--output=result")
        try:
            git(folder, "-c", "core.autocrlf=false", "diff", "--no-index", *plain, *options, "a", "b")
        except GitError as error:
            if error.status != 1:  # which says that they differ
                raise
        return Path(folder, "result").read_bytes()
