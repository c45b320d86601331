"""The loop's own worktrees, and what it does in them with git."""

import contextlib
import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from ...client.merging.repository import Repository
from ...protocol.git import git
from ...protocol.programs import RECIPES
from ...protocol.worktrees import CHECKOUT_SECONDS, UNHOOKED, add_worktree, remove_worktree

_LITTER = ["__pycache__", ".pytest_cache", *(name for recipe in RECIPES.values() for name in recipe.litter)]
_WITHOUT_LITTER = [f":(exclude,glob)**/{name}{below}" for name in _LITTER for below in ("", "/**")]


class Scratch:
    """A folder of worktrees. It can make and delete them, and has no way to the ledger."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository = repository
        self._folder = folder

    def name(self, label: str) -> Path:
        return self._folder / f"{label}-{os.urandom(4).hex()}"

    def add(self, folder: Path, commit: str) -> None:
        """An empty worktree: `check_out` fills it."""
        with self._repository.worktrees_lock:
            add_worktree(self._repository.root, folder, commit, "--no-checkout", "--force")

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
        with self._repository.worktrees_lock:
            remove_worktree(self._repository.root, folder)

    def sweep(self, keep: Collection[Path]) -> None:
        """Deletes all that no live task owns, and forgets worktrees that a restart of the machine has deleted."""
        self._folder.mkdir(exist_ok=True)
        registered = {folder for folder in self._repository.worktrees() if folder.parent == self._folder}
        for folder in {*registered, *(path for path in self._folder.iterdir() if path.is_dir())} - {*keep}:
            self.remove(folder)
        if not keep:
            shutil.rmtree(self._folder, ignore_errors=True)

    def commit_all(self, folder: Path, message: str) -> str:
        """HEAD, with whatever the builder left uncommitted on top."""
        git(folder, "add", "--all", "--", ".", *_WITHOUT_LITTER, timeout_seconds=CHECKOUT_SECONDS)
        if git(folder, "diff", "--cached", "--name-only"):
            git(folder, *self._repository.committer, "commit", "--quiet", "--file=-", input=message.encode())
        return git(folder, "rev-parse", "HEAD")


def request_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.json")


def check_out(folder: Path, commit: str) -> None:
    git(folder, *UNHOOKED, "checkout", "--quiet", "--force", "--detach", commit, timeout_seconds=CHECKOUT_SECONDS)


def check_out_clean(folder: Path, commit: str) -> None:
    check_out(folder, commit)
    git(folder, "clean", "-ffdxq", timeout_seconds=CHECKOUT_SECONDS)
