"""What a worktree holds beyond its last commit."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ...protocol.git import UNHOOKED, git
from .file_times import changed_by, stamp
from .objects import Edit, common_folder_of, memory_of, path_text

NO_FILE = "000000"
SUBMODULE = "160000"
EVERY_FILE = (".",)  # as a `watch`
_LINK = "120000"
_INTERRUPTIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_MOST_NAMED_PATHS = 300
_LARGEST_WALKED_INDEX_BYTES = 500_000  # about 5,000 files. Past that, starting git is a small part of a look
_NO_BRANCH = "refs/workledger/unwritten"  # fast-import needs a name, and it is reset before anything is written


class Status(NamedTuple):
    worktree: Path
    branch: str | None
    head: str | None  # None before the first commit
    files: Mapping[str, tuple[str, str | None]]  # each changed file's mode and blob in `head`
    looked_at: int  # nanoseconds
    ignored: frozenset[str] | None = None  # files and whole folders, if git was asked for them


def read_status(worktree: Path, only: Sequence[str] | None = None, watch: Sequence[str] | None = None) -> Status:
    """Of the paths `only`, or of all. With `watch`, the last answer stands until git or one of those files changes."""
    memory, key = memory_of(worktree), ("status", worktree, tuple(only or ()))
    last: Status | None = memory.answers.get(key)
    if last and watch is not None and (_all_untouched(last) if watch is EVERY_FILE else _untouched(last, watch)):
        return last
    will_walk = watch is EVERY_FILE and _size(own_git_folder(worktree) / "index") <= _LARGEST_WALKED_INDEX_BYTES
    looked_at = time.time_ns()
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
    options += ("--ignored=matching",) * will_walk
    paths = only if only and len(only) <= _MOST_NAMED_PATHS else ()
    output = git(worktree, "--literal-pathspecs", "status", *options, "--ignore-submodules=dirty", "--", *paths)
    headers, files, ignored = {}, {}, set()
    for entry in output.split("\0")[:-1]:
        if entry.startswith("#"):
            _, name, headers[name] = entry.split(" ", 2)
        elif entry.startswith("1"):
            _, _, _, mode, _, _, blob, _, path = entry.split(" ", 8)
            files[path] = (mode, blob if mode != NO_FILE else None)
        elif entry.startswith("u"):
            _, _, _, _, mode, _, _, _, blob, _, path = entry.split(" ", 10)
            files[path] = (mode, blob if mode != NO_FILE else None)
        elif entry.startswith("!"):
            ignored.add(entry[2:].removesuffix("/"))
        elif not entry.endswith("/"):  # that is another repository, or a worktree inside this one
            files.setdefault(entry[2:], (NO_FILE, None))
    branch, head = headers["branch.head"], headers["branch.oid"]
    branch, head = None if branch == "(detached)" else branch, head if head.isalnum() else None
    return memory.keep(key, Status(worktree, branch, head, files, looked_at, frozenset(ignored) if will_walk else None))


def uncommitted_edits(status: Status) -> dict[str, Edit]:
    """By the file's name on disk. The blobs are written as `git add` would write them."""
    memory, key = memory_of(status.worktree), ("uncommitted", status.worktree)
    last: tuple[Status, dict[str, Edit]] | None = memory.answers.get(key)
    if last and (last[0].head, last[0].files) == (status.head, status.files) and _untouched(last[0]):
        return last[1]
    modes = {path: _mode(status.worktree / path, mode) for path, (mode, _) in status.files.items()}
    blobs = _write_blobs(status.worktree, modes)
    edits = {
        path: Edit(path_text(path), path_text(path), blob, blobs.get(path), mode, modes[path])
        for path, (mode, blob) in status.files.items()
        if modes[path] != SUBMODULE and (mode, blob) != (modes[path], blobs.get(path))
    }
    return memory.keep(key, (status, edits))[1]


def commit_edits(worktree: Path, head: str, edits: Mapping[str, Edit], ref: str | None = None) -> str:
    """A commit of `edits` on top of `head`, at `ref` and in its log, or nowhere. The worktree's index is left alone."""
    entries = (f"M {it.after_mode} {it.after} " if it.after else "D " for it in edits.values())
    stream = [
        f"commit {ref or _NO_BRANCH}\nmark :1\ncommitter WorkLedger <workledger@localhost> now",
        f"data <<END\nUncommitted edits\nEND\nfrom {head}",
        *sorted(entry + _quoted(path) for entry, path in zip(entries, edits, strict=True)),  # deletions first
        f"\nget-mark :1\nreset {_NO_BRANCH}\n",
    ]
    command = (
        *UNHOOKED,
        "-c",
        "core.logAllRefUpdates=always",
        "fast-import",
        "--quiet",
        "--force",
        "--date-format=now",
    )
    return git(worktree, *command, input="\n".join(stream).encode())


def own_git_folder(worktree: Path | str) -> Path:
    """Where this worktree's HEAD, index and log are."""
    return _own_git_folder(str(worktree), stamp(f"{worktree}/.git"))


@lru_cache(maxsize=512)
def _own_git_folder(worktree: str, _stamp: object) -> Path:
    marker = Path(worktree, ".git")
    return (
        Path(worktree, os.fsdecode(marker.read_bytes()).removeprefix("gitdir: ").strip())
        if marker.is_file()
        else marker
    )


def is_checkout(folder: str) -> bool:
    return os.path.exists(f"{own_git_folder(folder)}/HEAD")


def checked_out(worktree: Path, branches: Mapping[str, str]) -> tuple[str | None, str | None]:
    """Its branch and its commit. `branches` is each reference's commit, which mostly saves asking git."""
    head = os.fsdecode(Path(own_git_folder(worktree), "HEAD").read_bytes()).strip()
    if (name := head.removeprefix("ref: ")) in branches:
        return name.removeprefix("refs/heads/"), branches[name]
    if head.isalnum():
        return None, head
    status = read_status(worktree, watch=())
    return status.branch, status.head


def interruption(worktree: Path) -> str | None:
    """The git command that has stopped halfway there."""
    folder = own_git_folder(worktree)
    return next((name for file, name in _INTERRUPTIONS.items() if os.path.exists(os.path.join(folder, file))), None)


def last_move(worktree: Path, reference: str) -> tuple[int, ...]:
    """Differs whenever HEAD, or a branch given by its full name, has been to another commit."""
    folder = own_git_folder(worktree) if reference == "HEAD" else Path(common_folder_of(worktree))
    logs = [log.stat() for log in (folder / "logs" / reference, folder / "reftable/tables.list") if log.exists()]
    return tuple(number for log in logs for number in (log.st_size, log.st_mtime_ns))


def _untouched(status: Status, watch: Iterable[str] = ()) -> bool:
    """Whether the commit, the index, the changed files and those watched are surely as they were when git looked."""
    own, common = own_git_folder(status.worktree), common_folder_of(status.worktree)
    tables = [f"{own}/reftable", f"{common}/reftable"] if os.path.exists(f"{common}/reftable") else []
    branch = [f"{common}/refs/heads/{status.branch}"] if status.branch else []
    paths = [os.path.join(status.worktree, file) for file in {*watch, *status.files}]
    if time.time_ns() < status.looked_at or any(map(os.path.isdir, paths)):  # a folder's time says too little
        return False
    return all(
        changed_by(path) < status.looked_at for path in [f"{own}/HEAD", f"{own}/index", *tables, *branch, *paths]
    )


def _all_untouched(status: Status) -> bool:
    """As `_untouched`, for every file that git does not ignore. A folder's time shows what has left it."""
    rules = Path(common_folder_of(status.worktree), "info/exclude")
    if status.ignored is None or not _untouched(status, [str(rules)] * rules.exists()):
        return False
    folders = [""]
    try:
        for folder in folders:
            place = os.path.join(status.worktree, folder)
            with os.scandir(place) as listing:
                entries = [it for it in listing if it.name != ".git" and folder + it.name not in status.ignored]
            if max(map(changed_by, [place, *(it.path for it in entries)])) >= status.looked_at:
                return False
            if not (folder and os.path.lexists(os.path.join(place, ".git"))):  # else its files are another repository's
                folders += [f"{folder}{it.name}/" for it in entries if it.is_dir(follow_symlinks=False)]
    except OSError:
        return False
    return True


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _quoted(path: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'


def _mode(file: Path, committed: str) -> str:
    if file.is_symlink():
        return _LINK
    if not file.is_file():
        return SUBMODULE if committed == SUBMODULE and file.exists() else NO_FILE
    if committed.startswith("100"):  # not every disk keeps the executable bit
        return committed
    return "100755" if file.stat().st_mode & 0o100 else "100644"


def _write_blobs(worktree: Path, modes: Mapping[str, str]) -> dict[str, str]:
    blobs, files = {}, [path for path, mode in modes.items() if mode.startswith("100")]
    for start in range(0, len(files), _MOST_NAMED_PATHS):
        some = files[start : start + _MOST_NAMED_PATHS]
        ids = git(worktree, "-c", "core.safecrlf=false", "hash-object", "-w", "--", *some).split()
        blobs.update(zip(some, ids, strict=True))
    for path in (path for path, mode in modes.items() if mode == _LINK):
        blobs[path] = git(worktree, "hash-object", "-w", "--stdin", input=os.fsencode(os.readlink(worktree / path)))
    return blobs
