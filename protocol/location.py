"""Finds the checkout and the state folder. It reads git's files, as starting git would double a command's time."""

from __future__ import annotations

import os
import sys

from .errors import Failure

SETTINGS_FILE = "workledger.toml"
LEDGER_FILE = "ledger.json"
LOCK_FILE = "daemon.lock"
LOG_FILE = "daemon.log"
PROGRESS_FILE = "progress"  # a line of text, while a published ledger is executed for the first time
BLOCK_FILE = "block-when-unreachable"  # there while the settings that apply say so
CONVERSATIONS_FOLDER = "conversations"
SAVED_REFS = "refs/workledger/saved/"
OUTSIDE_GIT_FOLDER = ".workledger"
_LONGEST_SOCKET_BYTES = 100


class Location:
    """Where a command runs. `root` is the top of its worktree, and None outside any known workspace."""

    def __init__(self, cwd: str, root: str | None, state: str) -> None:
        self.cwd = cwd
        self.root = root
        self.state = state

    @property
    def has_ledger(self) -> bool:
        return os.path.exists(os.path.join(self.state, LEDGER_FILE))


def locate(folder: str, state: str | None = None, *, nearest: bool = False) -> Location:
    """A submodule with no ledger is part of its superproject's, unless the `nearest` repository is asked for."""
    cwd = _real_path(folder)
    root, found = _search_upwards(cwd, nearest)
    chosen = state or os.environ.get("WORKLEDGER_DIR") or found
    return Location(cwd, root, _real_path(chosen))


def worktree_root(path: str) -> str | None:
    return _search_upwards(path)[0]


def git_folders(root: str) -> tuple[str, str] | None:
    """The git folder of the worktree at `root`, and the one that all its repository's worktrees share."""
    marker = os.path.join(root, ".git")
    if os.path.isfile(marker):
        marker = os.path.join(root, _first_line(marker).removeprefix("gitdir: "))
    if not os.path.exists(os.path.join(marker, "HEAD")):
        return None
    pointer = os.path.join(marker, "commondir")
    return marker, os.path.realpath(os.path.join(marker, _first_line(pointer)) if os.path.exists(pointer) else marker)


def common_git_folder(root: str) -> str | None:
    return folders[1] if (folders := git_folders(root)) else None


def linked_worktrees(common: str) -> list[str]:
    """The roots that `git worktree add` made, and that still exist."""
    linked, roots = os.path.join(common, "worktrees"), []
    for name in sorted(os.listdir(linked)) if os.path.isdir(linked) else []:
        if os.path.isfile(pointer := os.path.join(linked, name, "gitdir")):
            roots.append(os.path.realpath(os.path.dirname(os.path.join(linked, name, _first_line(pointer)))))
    return [root for root in roots if os.path.isdir(root)]


def main_worktree(common: str, known: str) -> str | None:
    """Of the repository whose shared git folder is `common`. `known` serves where that folder does not say.

    A bare repository has none, so the worktree on its default branch stands in, else any.
    """
    if not is_bare(common):
        return os.path.dirname(common) if os.path.basename(common) == ".git" else known
    head, roots = _first_line(os.path.join(common, "HEAD")), linked_worktrees(common)
    on_default = [it for it in roots if (own := git_folders(it)) and _first_line(os.path.join(own[0], "HEAD")) == head]
    return next((root for root in (*on_default, known, *roots) if root in roots), None)


def is_bare(git_folder: str) -> bool:
    return os.path.exists(os.path.join(git_folder, "HEAD")) and any(
        ("bare", "true") in _settings_in(os.path.join(git_folder, name)) for name in ("config", "config.worktree")
    )


def socket_path(state: str) -> str:
    """In the state folder, unless that is too long for a socket's address."""
    inside = os.path.join(state, "daemon.sock")
    return inside if len(os.fsencode(inside)) <= _LONGEST_SOCKET_BYTES else private_path(state, ".sock")


def private_path(state: str, ending: str) -> str:
    """A short path outside the repository that belongs to this user and this state folder."""
    import hashlib

    # Not $TMPDIR: every client must reach the same name, whatever its environment.
    folder = f"/tmp/workledger-{os.getuid()}"
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise Failure(f"{folder} is open to other users, so WorkLedger cannot use it: remove it")
    return os.path.join(folder, hashlib.sha256(os.fsencode(state)).hexdigest()[:24] + ending)


def _search_upwards(start: str, nearest: bool = False) -> tuple[str | None, str]:
    folder = start
    while True:
        if os.path.exists(os.path.join(folder, OUTSIDE_GIT_FOLDER, LEDGER_FILE)):
            return folder, os.path.join(folder, OUTSIDE_GIT_FOLDER)
        if common := common_git_folder(folder):
            state = os.path.join(common, "workledger")
            is_own = nearest or _uses_ledger(folder, state)
            return (not is_own and _superproject(folder)) or (folder, state)
        if os.path.basename(folder) != ".git" and is_bare(folder):
            return None, os.path.join(folder, "workledger")
        parent = os.path.dirname(folder)
        if parent == folder:
            return None, os.path.join(start, OUTSIDE_GIT_FOLDER)
        folder = parent


def _uses_ledger(root: str, state: str) -> bool:
    return os.path.exists(os.path.join(state, LEDGER_FILE)) or os.path.exists(os.path.join(root, SETTINGS_FILE))


def _superproject(root: str) -> tuple[str, str] | None:
    """Its root and state folder, if `root` is a submodule of a repository that uses a ledger."""
    above = root
    while above != (above := os.path.dirname(above)):
        if common := common_git_folder(above):
            if ("path", os.path.relpath(root, above)) not in _settings_in(os.path.join(above, ".gitmodules")):
                return None
            state = os.path.join(common, "workledger")
            return (above, state) if _uses_ledger(above, state) else _superproject(above)
    return None


def _settings_in(path: str) -> list[tuple[str, str]]:
    """The keys and values of a configuration file as git writes it, whatever their sections."""
    if not os.path.isfile(path):
        return []
    with open(path, "rb") as file:
        pairs = (line.partition("=") for line in os.fsdecode(file.read()).splitlines())
    return [(key.strip().lower(), value.strip().strip('"')) for key, _, value in pairs]


def _real_path(path: str) -> str:
    """On macOS also in the letter case that the disk has, so that a folder has one name."""
    real = os.path.realpath(path)
    if sys.platform != "darwin" or not os.path.isdir(real):
        return real
    import fcntl

    try:
        descriptor = os.open(real, os.O_RDONLY)
    except PermissionError:
        return real
    try:
        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).partition(b"\0")[0])
    finally:
        os.close(descriptor)


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline().rstrip(b"\r\n"))
