"""Turns a path as it was typed, in any folder or worktree, into a path from the repository's root."""

import os
import posixpath
import re
import unicodedata
from typing import NamedTuple

from ...ledger.paths import ROOT, SYMBOL, segments
from ...protocol import limits
from ...protocol.errors import BadInput
from ...protocol.identifiers import CanonicalPath
from ...protocol.location import common_git_folder
from ...protocol.text import shorten

_WILDCARD = re.compile(r"[*?]")
_LONGEST_TYPED = 8192


class OutsideRepository(BadInput):
    pass


class Canonical(NamedTuple):
    path: CanonicalPath
    notice: str | None = None  # set where a glob was widened


def canonical_path(typed: str, cwd: str, root: str) -> Canonical:
    shown = repr(shorten(typed))
    limits.require_at_most(len(typed), _LONGEST_TYPED, f"characters in the path {shown}", "claim a folder above it")
    text = typed.strip().replace("\\", "/")
    if not text or any(unicodedata.category(character) == "Cc" for character in text):
        raise BadInput(f"the path {shown} is empty or has a control character; the whole repository is `.`")
    file, *symbols = text.split(SYMBOL)
    if not file or not all(symbols):
        raise BadInput(f"the path {shown} has nothing on one side of `::`: write file::symbol")
    if re.match(r"([A-Za-z]:|~)/", file):
        raise OutsideRepository(f"the path {shown} is outside the repository {root}")

    parts = posixpath.normpath(file).split("/")
    fixed = _before_wildcard(parts)
    place = _inside_repository(posixpath.join(cwd, "/".join(fixed) or ("/" if file[0] == "/" else ".")), root)
    if place is None:
        raise OutsideRepository(f"the path {shown} is outside the repository {root}")
    is_glob = len(fixed) < len(parts)
    kept_symbols = [] if is_glob else _before_wildcard(symbols)
    if place == ROOT and (is_glob or symbols):
        raise BadInput(f"{shown} would claim the whole repository: name a folder or the files, or claim `.`")

    path = unicodedata.normalize("NFC", SYMBOL.join([place, *kept_symbols]))
    limits.require_at_most(len(path.encode()), limits.PATH_BYTES, f"bytes in the path {shown}", "claim a folder above")
    limits.require_at_most(len(segments(path)), limits.PATH_SEGMENTS, f"segments in {shown}", "claim a folder above")
    is_exact = parts[len(fixed) :] in ([], ["**"]) and kept_symbols == symbols
    return Canonical(
        CanonicalPath(path), None if is_exact else f"{typed} is a glob, so the claim was widened to {path}"
    )


def _before_wildcard(parts: list[str]) -> list[str]:
    return parts[: next((position for position, part in enumerate(parts) if _WILDCARD.search(part)), len(parts))]


def _inside_repository(absolute: str, root: str) -> str | None:
    """A symbolic link is its target, so that a file has one name; one that leads outside is only itself."""
    plain = posixpath.normpath(absolute)
    folder, name = os.path.split(plain)
    return _from_worktree(os.path.realpath(plain), root) or _from_worktree(
        os.path.join(os.path.realpath(folder), name), root
    )


def _from_worktree(path: str, root: str) -> str | None:
    folder = path
    while folder != root:
        repository = common_git_folder(folder)
        if _is_same(folder, root) or (repository and _is_same(repository, common_git_folder(root))):
            break
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return os.path.relpath(path, folder)


def _is_same(one: str | None, other: str | None) -> bool:
    """By the disk, which may take several spellings for one folder."""
    try:
        return bool(one and other and os.path.samefile(one, other))
    except OSError:
        return False
