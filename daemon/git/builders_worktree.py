"""The worktrees that `take --worktree` makes, and what is wrong with the one that a builder has."""

import os
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from ...protocol.git import UNHOOKED, GitError, git
from ...protocol.identifiers import CommitId
from ...protocol.worktrees import CHECKOUT_SECONDS
from .target import Target, ask, is_on_target

FOLDER = ".worktrees"
_SLUG_CHARACTERS = 40
# Ignored files that a tool makes again. Any other, such as .env, may be the only copy.
_REMADE = {"__pycache__", "node_modules", ".venv", ".hypothesis", ".DS_Store", ".coverage"}


def make_worktree(home: Path, name: str, title: str, start: str) -> Path:
    """A new branch and its worktree. It is inside the main one, since agents' sandboxes let them write only there."""
    slug = re.sub(r"[\W_]+", "-", title.lower())[:_SLUG_CHARACTERS].strip("-")
    (home / FOLDER).mkdir(exist_ok=True)
    with suppress(FileExistsError), (home / FOLDER / ".gitignore").open("x") as ignored:
        ignored.write("*\n")
    labels = ("-".join(filter(None, [name, slug, str(number) if number > 1 else ""])) for number in count(1))
    label = next(it for it in labels if not (home / FOLDER / it).exists() and not branch_tip(home, it))
    folder = (home / FOLDER).resolve() / label
    add = ("worktree", "add", "--quiet", "--no-track", "-b", label, str(folder), start)
    git(home, *UNHOOKED, *add, timeout_seconds=CHECKOUT_SECONDS)
    return folder


def remove_if_spent(home: Path, folder: Path, branch: str | None, submitted: str | None, target: Target) -> bool:
    """Removes the worktree and its branch, unless they hold something that is neither submitted nor on the target."""

    def is_spent(commit: str | None) -> bool:
        return commit == submitted or bool(commit and is_on_target(home, CommitId(commit), target))

    entries = git(folder, "status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "-unormal").split("\0")
    if not all(_is_remade(folder, entry) for entry in entries[:-1]) or not is_spent(git(folder, "rev-parse", "HEAD")):
        return False
    try:
        git(home, *UNHOOKED, "worktree", "remove", str(folder), timeout_seconds=CHECKOUT_SECONDS)
    except GitError:  # it is locked, or has submodules
        return False
    if branch and branch != target.name and is_spent(branch_tip(home, branch)):
        with suppress(GitError):  # it is checked out elsewhere
            git(home, *UNHOOKED, "branch", "--delete", "--force", "--", branch)
    return True


def branch_tip(worktree: Path, branch: str) -> str | None:
    return ask(worktree, "rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")


def lacking_from_target(worktree: Path, target: Target, paths: list[str]) -> list[str]:
    """The files under `paths` that the target has changed since this worktree's branch left it."""
    listing = ("--literal-pathspecs", "diff", "--name-only", "--no-renames", "-z", f"HEAD...{target.commit}", "--")
    try:
        return git(worktree, *listing, *paths).split("\0")[:-1]
    except GitError:  # no commit yet, or no history in common
        return []


def _is_remade(folder: Path, entry: str) -> bool:
    path = folder / entry[3:]
    is_cache = path.name in _REMADE or path.suffix in (".pyc", ".egg-info") or os.path.exists(path / "CACHEDIR.TAG")
    return entry.startswith("!!") and is_cache
