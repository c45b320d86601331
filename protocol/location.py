"""Finds the checkout and the state folder. It reads git's files, as starting git would double a command's time."""

from __future__ import annotations

import os

from .errors import Failure

SETTINGS_FILE = "workledger.toml"
LEDGER_FILE = "ledger.json"
LOCK_FILE = "daemon.lock"
LOG_FILE = "daemon.log"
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


def locate(folder: str, state: str | None = None) -> Location:
    cwd = os.path.realpath(folder)
    root, found = _search_upwards(cwd)
    chosen = state or os.environ.get("WORKLEDGER_DIR") or found
    return Location(cwd, root, os.path.realpath(chosen))


def worktree_root(path: str) -> str | None:
    return _search_upwards(path)[0]


def common_git_folder(root: str) -> str | None:
    """The git folder that all worktrees of the repository at `root` share."""
    marker = os.path.join(root, ".git")
    if os.path.isfile(marker):
        marker = os.path.join(root, _first_line(marker).removeprefix("gitdir: "))
    if not os.path.exists(os.path.join(marker, "HEAD")):
        return None
    pointer = os.path.join(marker, "commondir")
    return os.path.realpath(os.path.join(marker, _first_line(pointer)) if os.path.exists(pointer) else marker)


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


def _search_upwards(start: str) -> tuple[str | None, str]:
    folder = start
    while True:
        if os.path.exists(os.path.join(folder, OUTSIDE_GIT_FOLDER, LEDGER_FILE)):
            return folder, os.path.join(folder, OUTSIDE_GIT_FOLDER)
        if common := common_git_folder(folder):
            return folder, os.path.join(common, "workledger")
        parent = os.path.dirname(folder)
        if parent == folder:
            return None, os.path.join(start, OUTSIDE_GIT_FOLDER)
        folder = parent


def _first_line(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.readline().rstrip(b"\r\n"))
