"""Git's own merge of two commits, apart from every checkout of the user's."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ...protocol.git import UNHOOKED, GitError, git, git_bytes
from ...protocol.worktrees import CHECKOUT_SECONDS, temporary_worktree

# The path, then the file in the ancestor and on each side. It gives the merged file, or None to leave the conflict.
Resolver = Callable[[str, bytes, bytes, bytes], bytes | None]

_PLAIN_FILES = ("100644", "100755")
_NOBODY = ("-c", "user.name=WorkLedger", "-c", "user.email=checks@workledger.invalid")
_MERGE = ("-c", "rerere.enabled=false", "merge", "--quiet", "--no-ff", "--no-commit", "--no-autostash", "--no-squash")


@dataclass(frozen=True)
class MergedTree:
    tree: str | None  # None if there are conflicts
    resolved: list[str]  # files whose conflict the resolver settled
    conflicts: list[str]


def merge_tree(repository: Path, state: Path, onto: str, commit: str, resolve: Resolver) -> MergedTree:
    """Only the files that the merge changes are written out, so its cost is not that of a checkout."""
    with temporary_worktree(repository, state, onto, "--no-checkout") as folder:
        git(folder, *UNHOOKED, "read-tree", onto)
        unmerged: dict[str, list[tuple[str, str]]] = {}
        try:
            git(folder, *UNHOOKED, *_NOBODY, *_MERGE, commit, timeout_seconds=CHECKOUT_SECONDS)
        except GitError:
            if not (unmerged := _unmerged(folder)):
                raise
        resolved = [path for path, stages in unmerged.items() if _resolve(folder, path, stages, resolve)]
        conflicts = [path for path in unmerged if path not in resolved]
        tree = None if conflicts else git(folder, *UNHOOKED, "write-tree")
    return MergedTree(tree, [*map(_as_text, resolved)], [*map(_as_text, conflicts)])


def commit_to_check(worktree: Path, tree: str, onto: str, commit: str) -> str:
    """A merge commit that no branch will hold."""
    return git(worktree, *_NOBODY, "commit-tree", "-p", onto, "-p", commit, "-m", "Merge, to be checked", tree)


def arrival(worktree: Path, commit: str, tip: str) -> tuple[str, str | None]:
    """The commit on the first-parent line of `tip` that brought `commit` in, and the one before that."""
    descendants = set(git(worktree, "rev-list", "--ancestry-path", f"{commit}..{tip}", "--").split())
    line = git(worktree, "rev-list", "--first-parent", "--parents", f"{commit}..{tip}", "--").splitlines()
    for merge, parent, *_ in (entry.split() for entry in reversed(line) if entry.split()[0] in descendants):
        if parent != commit:
            return merge, parent
        break
    _, *parents = git(worktree, "rev-list", "--parents", "--max-count=1", commit, "--").split()
    return commit, next(iter(parents), None)


def has_merges(worktree: Path, since: str, tip: str) -> bool:
    return bool(git(worktree, "rev-list", "--merges", "--max-count=1", f"{since}..{tip}", "--"))


def _unmerged(folder: Path) -> dict[str, list[tuple[str, str]]]:
    """The mode and blob of each stage of each file."""
    unmerged: dict[str, list[tuple[str, str]]] = {}
    for entry in git(folder, "ls-files", "--unmerged", "-z").split("\0")[:-1]:
        facts, path = entry.split("\t", 1)
        mode, blob, _ = facts.split()
        unmerged.setdefault(path, []).append((mode, blob))
    return unmerged


def _resolve(folder: Path, path: str, stages: list[tuple[str, str]], resolve: Resolver) -> bool:
    """Stages the resolver's answer for a plain file that both sides changed, unless attributes say how to merge it."""
    modes = {mode for mode, _ in stages}
    if len(stages) != 3 or len(modes) != 1 or not modes.issubset(_PLAIN_FILES):
        return False
    if git(folder, "check-attr", "-z", "merge", "--", path).split("\0")[2] not in ("unspecified", "set", "text"):
        return False
    if (content := resolve(path, *(git_bytes(folder, "cat-file", "blob", blob) for _, blob in stages))) is None:
        return False
    blob = git(folder, "hash-object", "-w", "--stdin", "--no-filters", input=content)
    git(folder, *UNHOOKED, "update-index", "--cacheinfo", modes.pop(), blob, path)
    return True


def _as_text(path: str) -> str:
    return os.fsencode(path).decode(errors="replace")
