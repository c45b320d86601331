"""What a repository's attributes and history say about how a file is stored and merged."""

import os
import time
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...protocol.git import GitError, git, git_bytes
from .file_times import recall_until_written
from .objects import common_folder_of

_ATTRIBUTES_SECONDS = 600
_CONVERTING = ("filter", "ident", "working-tree-encoding")
_SCRATCH_REF = b"refs/workledger/trial"


class Attributes(NamedTuple):
    driver: str  # `text`, `binary`, `union`, or the name of one of the repository's own
    is_converted: bool  # on its way into git, in more than its line endings


def attributes_of(worktree: Path, paths: Collection[str]) -> dict[str, Attributes]:
    """Git is asked again when a file of attributes is written. A user's own may be anywhere, so also now and then."""
    if not paths:
        return {}
    wanted = frozenset(paths)
    folders = {"", *(path[:at] for path in wanted for at, letter in enumerate(path) if letter == "/")}
    own = (os.path.join(worktree, folder, ".gitattributes") for folder in folders)
    shared = (os.path.join(common_folder_of(worktree), name) for name in ("info/attributes", "config"))
    key = ("attributes", worktree, wanted, time.monotonic() // _ATTRIBUTES_SECONDS)
    return recall_until_written(worktree, key, lambda: [*own, *shared], lambda: _read_attributes(worktree, wanted))


def _read_attributes(worktree: Path, paths: Collection[str]) -> dict[str, Attributes]:
    asked = b"\0".join(os.fsencode(f"./{path}") for path in paths)
    values = git(worktree, "check-attr", "-z", "--stdin", "merge", *_CONVERTING, input=asked).split("\0")[2::3]
    found = {}
    for number, path in enumerate(paths):
        merge, *conversions = values[number * 4 : number * 4 + 4]
        driver = {"unspecified": "text", "set": "text", "unset": "binary"}.get(merge, merge)
        found[path] = Attributes(driver, any(value not in ("unspecified", "unset") for value in conversions))
    return found


@lru_cache(maxsize=32)
def as_stored(worktree: Path, path: str, content: bytes) -> bytes:
    """After git's line-ending rules and filters."""
    blob = git(worktree, "-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", f"--path={path}", input=content)
    return git_bytes(worktree, "cat-file", "blob", blob)


@lru_cache(maxsize=4096)
def common_ancestor(repository: Path, one: str, other: str) -> str | None:
    try:
        return one if one == other else git(repository, "merge-base", one, other)
    except GitError:  # their histories are unrelated, or cut short in a shallow clone
        return None


@lru_cache(maxsize=64)
def driver_merges(worktree: Path, path: str, base: bytes, one: bytes, other: bytes) -> bool:
    """Only a real merge can tell what a driver of the repository's own would do. It leaves no ref behind."""
    name = b'"%b"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
    script = b""
    for mark, text in enumerate((base, one, other), 1):
        script += b"commit %b\nmark :%d\ncommitter trial <> 0 +0000\ndata 0\n" % (_SCRATCH_REF, mark)
        script += b"from :1\n" * (mark > 1) + b"M 100644 inline %b\ndata %d\n%b\n" % (name, len(text), text)
    script += b"get-mark :2\nget-mark :3\nreset %b\n" % _SCRATCH_REF
    commits = git(worktree, "fast-import", "--quiet", input=script).split()
    try:
        git(worktree, "merge-tree", "--write-tree", *commits)
    except GitError:
        return False
    return True
