"""Scratch worktrees: whole checkouts that run none of the user's hooks."""

import contextlib
import fcntl
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .git import UNHOOKED, GitError, git
from .location import private_path

CHECKOUT_SECONDS = 600.0
_PREFIX = "check-"
_WHOLE = ("-c", "core.sparseCheckout=false")


def add_worktree(repository: Path, folder: Path, commit: str, *options: str) -> None:
    add = ("worktree", "add", "--quiet", "--detach", *options, str(folder), commit)
    git(repository, *UNHOOKED, *_WHOLE, *add, timeout_seconds=CHECKOUT_SECONDS)


def remove_worktree(repository: Path, folder: Path) -> None:
    # Git gives up on the read-only folders that some build tools leave.
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, name) for name in children):
            if not child.is_symlink():
                with contextlib.suppress(OSError):
                    child.chmod(stat.S_IRWXU)
    remove = ("worktree", "remove", "--force", "--force", str(folder))
    try:  # while the folder is there, the next run finds what a kill has left
        git(repository, *remove, timeout_seconds=CHECKOUT_SECONDS)
    except GitError:  # it is damaged, or was never registered
        shutil.rmtree(folder, ignore_errors=True)
        with contextlib.suppress(GitError):
            git(repository, *remove)


@contextlib.contextmanager
def temporary_worktree(repository: Path, state: Path, commit: str, *options: str) -> Iterator[Path]:
    """A worktree that is deleted afterwards. Its user holds a lock on it, so an unlocked one was left by a kill."""
    # Not in the state folder: some test runners pass over every path with `.git` in it.
    scratch = Path(private_path(str(state), ".checks")).resolve()
    scratch.mkdir(parents=True, exist_ok=True)

    def remove(folder: Path) -> None:
        with _locked(scratch):  # git trips over a worktree that another git is adding or removing
            remove_worktree(repository, folder)

    with contextlib.ExitStack() as use:
        with _locked(scratch):
            for leftover in scratch.glob(f"{_PREFIX}*"):
                with contextlib.suppress(BlockingIOError, FileNotFoundError), _locked(leftover, fcntl.LOCK_NB):
                    remove_worktree(repository, leftover)
            folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=scratch))
            use.enter_context(_locked(folder))
            use.callback(remove, folder)
            add_worktree(repository, folder, commit, *options)
        yield folder


@contextlib.contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)
