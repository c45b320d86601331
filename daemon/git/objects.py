"""Read git's objects and the differences between them. An id names its content, so nothing is read twice."""

import hashlib
import os
import re
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...protocol.git import git_bytes
from ...protocol.location import common_git_folder

Answer = TypeVar("Answer")
Comparison = tuple[str | None, str]  # an older commit, or None for no files at all, and a newer one

FULL_ID = re.compile(r"[0-9a-f]{40,64}")

_MOST_REMEMBERED = 100_000
_RAW_DIFF = ("diff-tree", "-r", "--raw", "-z", "--find-renames", "--no-abbrev", "--ignore-submodules=none")


class Edit(NamedTuple):
    """What became of one file. `before` and `after` are blob ids, and None where there is no file."""

    path: str
    old_path: str  # differs if it was renamed
    before: str | None
    after: str | None
    before_mode: str
    after_mode: str


class Object(NamedTuple):
    id: str
    kind: str
    content: bytes


class Memory:
    """What has been learnt about one clone, for all its worktrees."""

    def __init__(self, shallow_roots: frozenset[str]) -> None:
        self.shallow_roots = shallow_roots  # the commits whose parents a shallow clone lacks
        self.answers: dict[Hashable, Any] = {}
        self.lock = threading.Lock()

    def recall(self, key: Hashable, work_out: Callable[[], Answer]) -> Answer:
        try:
            return self.answers[key]
        except KeyError:
            return self.keep(key, work_out())

    def keep(self, key: Hashable, answer: Answer) -> Answer:
        if len(self.answers) > _MOST_REMEMBERED:
            self.answers = {}
        self.answers[key] = answer
        return answer


def memory_of(worktree: Path) -> Memory:
    """It starts afresh when a shallow clone's boundary moves, as commits then have other parents."""
    folder = common_folder_of(worktree)
    with suppress(FileNotFoundError):
        if os.access(shallow := f"{folder}/shallow", os.F_OK):  # much quicker than failing to open it
            return _memory(folder, Path(shallow).read_text())
    return _memory(folder, "")


def common_folder_of(worktree: Path) -> str:
    """The git folder that the clone's worktrees share. Outside git, the folder itself."""
    try:
        marker = os.stat(f"{worktree}/.git")
    except OSError:
        return str(worktree)
    return _common_folder(str(worktree), marker.st_ino, marker.st_ctime_ns)


@lru_cache(maxsize=512)
def _common_folder(worktree: str, *_marker: int) -> str:
    return common_git_folder(worktree) or worktree


@lru_cache(maxsize=4)
def _memory(folder: str, shallow: str) -> Memory:
    return Memory(frozenset(shallow.split()))


def diff(worktree: Path, older: str | None, newer: str) -> tuple[Edit, ...]:
    """Between two commits or trees."""

    def read() -> tuple[Edit, ...]:
        return tuple(_parse(git_bytes(worktree, *_RAW_DIFF, older or empty_tree(newer), newer, "--"))[""][0])

    return () if older == newer else memory_of(worktree).recall(("diff", older, newer), read)


def diffs(worktree: Path, comparisons: Iterable[Comparison]) -> dict[str, tuple[Edit, ...]]:
    """As `diff_pairs`, by the newer commit."""
    return {newer: edits for (_, newer), edits in diff_pairs(worktree, comparisons).items()}


def diff_pairs(worktree: Path, comparisons: Iterable[Comparison]) -> dict[Comparison, tuple[Edit, ...]]:
    """As `diff` for many commits in one process. Only a root may be compared with None."""
    memory = memory_of(worktree)
    known = {pair: () if pair[0] == pair[1] else memory.answers.get(("diff", *pair)) for pair in comparisons}
    if new := [pair for pair, edits in known.items() if edits is None]:
        request = "".join(f"{newer} {older or ''}".strip() + "\n" for older, newer in new)
        read = _parse(git_bytes(worktree, *_RAW_DIFF, "--stdin", "--root", "--always", input=request.encode()))
        for pair in new:
            known[pair] = memory.keep(("diff", *pair), tuple(read[pair[1]].pop(0)) if read.get(pair[1]) else ())
    return {pair: edits or () for pair, edits in known.items()}


def read_blobs(worktree: Path, ids: Sequence[str]) -> dict[str, bytes]:
    """Those that this clone has."""
    found = zip(ids, read_objects(worktree, ids), strict=True)
    return {id: it.content for id, it in found if it and it.kind == "blob"}


def read_objects(worktree: Path, names: Sequence[str], *options: str) -> list[Object | None]:
    """For each id or `COMMIT:PATH`, in one process. No name may hold a line break."""
    request = os.fsencode("\n".join([*names, ""]))
    output = git_bytes(worktree, "cat-file", "--batch", *options, input=request) if names else b""
    objects, start = [], 0
    for _ in names:
        end = output.index(b"\n", start)
        *words, size = output[start:end].decode(errors="replace").split(" ")
        start, found = end + 1, None
        if size.isdigit():  # else it is missing. A link that leads nowhere has a size and no id
            found = Object(words[0], words[1], output[start : start + int(size)]) if len(words) == 2 else None
            start += int(size) + 1
        objects.append(found)
    return objects


def files_at(worktree: Path, commits: Iterable[str], path: str) -> dict[str, bytes | None]:
    """One file as it is in each commit, given by its full id. It follows a link."""
    memory = memory_of(worktree)
    known = {commit: memory.answers.get(("file", commit, path), False) for commit in commits}
    new = [commit for commit, content in known.items() if content is False and FULL_ID.fullmatch(commit)]
    found = read_objects(worktree, [name for it in new for name in (it, f"{it}:{path}")], "--follow-symlinks")
    for commit, is_here, file in zip(new, found[::2], found[1::2], strict=True):
        known[commit] = file.content if file and file.kind == "blob" else None
        if is_here:  # else a fetch may bring it
            memory.keep(("file", commit, path), known[commit])
    return {commit: None if content is False else content for commit, content in known.items()}


def net_edits(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """What these edits, oldest first, come to."""
    net: dict[str, Edit] = {}
    for later in edits:
        if first := net.pop(later.old_path, None):
            later = later._replace(old_path=first.old_path, before=first.before, before_mode=first.before_mode)
        net[later.path] = later
    return tuple(
        edit if edit.after else edit._replace(path=edit.old_path)
        for _, edit in sorted(net.items())
        if (edit.before, edit.before_mode) != (edit.after, edit.after_mode) or edit.path != edit.old_path
    )


def paths_of(edits: Iterable[Edit]) -> tuple[str, ...]:
    """Both names of a renamed file are listed."""
    return tuple(sorted({path for edit in edits for path in (edit.old_path, edit.path)}))


def empty_tree(like: str) -> str:
    return object_id(b"tree", b"", like)


def object_id(kind: bytes, content: bytes, like: str) -> str:
    """In the repository that has the id `like`."""
    return (hashlib.sha1 if len(like) == 40 else hashlib.sha256)(
        b"%b %d\0%b" % (kind, len(content), content)
    ).hexdigest()


def path_text(name: bytes | str) -> str:
    """A file's name as text that can be stored and shown."""
    return os.fsencode(name).decode(errors="replace")


def _parse(output: bytes) -> dict[str, list[list[Edit]]]:
    """For each commit that git names, or else for "", the edits of each comparison in turn."""
    edits: list[Edit] = []
    found, fields = {"": [edits]}, iter(path_text(output).split("\0")[:-1])
    for field in fields:
        if not field.startswith(":"):
            found.setdefault(field, []).append(edits := [])
            continue
        before_mode, after_mode, before, after, status = field[1:].split()
        old_path = next(fields)
        path = next(fields) if status.startswith("R") else old_path
        blobs = (before if before.strip("0") else None, after if after.strip("0") else None)
        edits.append(Edit(path, old_path, *blobs, before_mode, after_mode))
    return found
