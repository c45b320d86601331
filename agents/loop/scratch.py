"""The loop's own worktrees, and what it does in them with git."""

import contextlib
import os
import shutil
import threading
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from ...protocol.git import GitError, git
from ...protocol.programs import RECIPES
from ...protocol.worktrees import CHECKOUT_SECONDS, UNHOOKED, add_worktree, remove_worktree

NO_UPKEEP = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")  # it would outlive the worktree
_LITTER = ["__pycache__", ".pytest_cache", *(name for recipe in RECIPES.values() for name in recipe.litter)]
_WITHOUT_LITTER = [f":(exclude,glob)**/{name}{below}" for name in _LITTER for below in ("", "/**")]


class Conflict(Exception):
    """The files that could not be merged."""


class Scratch:
    """A folder of worktrees. It can make and delete them, and has no way to the ledger."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._folder = folder
        self.registry = threading.Lock()  # git trips over a worktree that another git is adding or removing

    def name(self, label: str) -> Path:
        return self._folder / f"{label}-{os.urandom(4).hex()}"

    def add(self, folder: Path, commit: str) -> None:
        """An empty worktree: `check_out` fills it."""
        with self.registry:
            add_worktree(self._root, folder, commit, "--no-checkout", "--force")

    @contextlib.contextmanager
    def checkout(self, label: str, commit: str) -> Iterator[Path]:
        folder = self.name(label)
        try:
            self.add(folder, commit)
            check_out(folder, commit)
            yield folder
        finally:
            self.remove(folder)

    def remove(self, folder: Path) -> None:
        request_file(folder).unlink(missing_ok=True)
        with self.registry:
            remove_worktree(self._root, folder)

    def sweep(self, keep: Collection[Path]) -> None:
        """Deletes all that no live task owns, and forgets worktrees that a restart of the machine has deleted."""
        self._folder.mkdir(exist_ok=True)
        registered = {folder for folder in worktrees(self._root) if folder.parent == self._folder}
        for folder in {*registered, *(path for path in self._folder.iterdir() if path.is_dir())} - {*keep}:
            self.remove(folder)
        if not keep:
            shutil.rmtree(self._folder, ignore_errors=True)

    def commit_all(self, folder: Path, message: str) -> str:
        """HEAD, with whatever the builder left uncommitted on top."""
        git(folder, "add", "--all", "--", ".", *_WITHOUT_LITTER, timeout_seconds=CHECKOUT_SECONDS)
        if git(folder, "diff", "--cached", "--name-only"):
            git(folder, *UNHOOKED, *self._committer, "commit", "--quiet", "--file=-", input=message.encode())
        return git(folder, "rev-parse", "HEAD")

    def merge(self, folder: Path, base: str, commit: str, message: str) -> str:
        """Leaves `folder` a clean checkout of `commit` merged onto `base`."""
        check_out_clean(folder, base)
        merge = ("merge", "--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--message", message, commit)
        try:
            git(folder, *UNHOOKED, *self._committer, *merge, timeout_seconds=CHECKOUT_SECONDS)
        except GitError:
            if files := names(folder, "diff", "--diff-filter=U"):
                raise Conflict(", ".join(files)) from None
            raise
        return git(folder, "rev-parse", "HEAD")

    @cached_property
    def _committer(self) -> tuple[str, ...]:
        """The user, where git knows them."""
        try:
            git(self._root, "var", "GIT_COMMITTER_IDENT")
            return NO_UPKEEP
        except GitError:
            return (*NO_UPKEEP, "-c", "user.name=WorkLedger", "-c", "user.email=loop@workledger.invalid")


def request_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.json")


def check_out(folder: Path, commit: str) -> None:
    git(folder, *UNHOOKED, "checkout", "--quiet", "--force", "--detach", commit, timeout_seconds=CHECKOUT_SECONDS)


def check_out_clean(folder: Path, commit: str) -> None:
    check_out(folder, commit)
    git(folder, "clean", "-ffdxq", timeout_seconds=CHECKOUT_SECONDS)


def names(folder: Path, command: str, *arguments: str) -> list[str]:
    """The files that a git command lists."""
    options = ("--no-renames",) if command == "diff" else ()
    return git(folder, command, "--name-only", "-z", *options, *arguments, "--").split("\0")[:-1]


def is_ancestor(folder: Path, commit: str, of: str) -> bool:
    return not git(folder, "rev-list", "--max-count=1", commit, f"^{of}", "--")


def worktrees(root: Path) -> dict[Path, list[str]]:
    """Each worktree with git's lines about it, such as `branch refs/heads/main`."""
    entries = [entry.split("\n") for entry in git(root, "worktree", "list", "--porcelain").strip().split("\n\n")]
    return {Path(first.removeprefix("worktree ")): facts for first, *facts in entries}
