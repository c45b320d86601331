"""Scratch worktrees: whole checkouts that run none of the user's hooks."""

import contextlib
import os
import shutil
import stat
from pathlib import Path

from .git import UNHOOKED, GitError, git

CHECKOUT_SECONDS = 600.0
_WHOLE = ("-c", "core.sparseCheckout=false")


def add_worktree(repository: Path, folder: Path, commit: str, *options: str) -> None:
    add = ("worktree", "add", "--quiet", "--detach", *options, str(folder), commit)
    git(repository, *UNHOOKED, *_WHOLE, *add, timeout_seconds=CHECKOUT_SECONDS)


def remove_worktree(repository: Path, folder: Path) -> None:
    # Git gives up on the read-only folders that some build tools leave, so the files go first.
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, name) for name in children):
            if not child.is_symlink():
                with contextlib.suppress(OSError):
                    child.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)
    with contextlib.suppress(GitError):  # the checkout may never have been registered
        git(repository, "worktree", "remove", "--force", "--force", str(folder))
