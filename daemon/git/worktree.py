"""What git knows of a worktree's files, and of the repository's other worktrees."""

import re
from contextlib import suppress
from pathlib import Path

from ...protocol.git import GitError, git, git_bytes


def listed_files(worktree: Path) -> list[str] | None:
    """Those that are tracked or could be. None outside git."""
    try:
        return sorted(set(git(worktree, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")))
    except GitError as error:
        if not error.outside_repository:
            raise
        return None


def uncommitted(worktree: Path, paths: list[str], *, with_ignored: bool = False) -> list[str]:
    """The files at or under `paths` that differ from HEAD. With no path, all of them."""
    options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", *["--ignored"] * with_ignored]
    return [
        entry[3:] for entry in git(worktree, "--literal-pathspecs", "status", *options, "--", *paths).split("\0")[:-1]
    ]


def ignored(worktree: Path, files: list[str]) -> set[str]:
    asked = "\0".join(f"./{file}" for file in files).encode()
    try:
        listed = git_bytes(worktree, "check-ignore", "-z", "--stdin", input=asked)
    except GitError:  # none is ignored, or this is no repository
        return set()
    return {name.removeprefix("./") for name in listed.decode().split("\0")}


def heads(worktree: Path) -> dict[str, str]:
    """The commit that each of the repository's worktrees has checked out, by its path."""
    return dict(re.findall(r"^worktree (.*)\nHEAD (\w+)", git(worktree, "worktree", "list", "--porcelain"), re.M))


def branch_of(worktree: Path) -> str | None:
    """None if it is on no branch, or is gone."""
    with suppress(GitError):
        return git(worktree, "symbolic-ref", "--quiet", "--short", "HEAD")
    return None
