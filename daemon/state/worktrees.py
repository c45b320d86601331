"""Names for worktrees that outlast a move of the worktree or the repository. They come from git's own files."""

import os
from pathlib import Path

_MAIN = "."


class WorktreeNames:
    """A worktree's name is its own git folder, from the common one. Any other folder is named by its path."""

    def __init__(self, common: Path, home: Path) -> None:
        self._common = common
        self._home = home

    def name_of(self, worktree: str) -> str:
        folder = git_folder(Path(worktree))
        return str(folder.relative_to(self._common)) if folder and folder.is_relative_to(self._common) else worktree

    def path_of(self, name: str) -> str | None:
        """None once it is gone."""
        if os.path.isabs(name):
            return name if os.path.isdir(name) else None
        if name == _MAIN:
            return str(self._home)
        marker = _first_line(self._common / name / "gitdir")
        worktree = marker and os.path.dirname(os.path.realpath(self._common / name / marker))
        return worktree if worktree and self.name_of(worktree) == name else None


def git_folder(worktree: Path) -> Path | None:
    marker = worktree / ".git"
    if marker.is_dir():
        return marker.resolve()
    pointer = _first_line(marker)
    return (worktree / pointer.removeprefix("gitdir: ")).resolve() if pointer else None


def is_linked(worktree: Path) -> bool:
    """Whether `git worktree add` made it."""
    return bool((folder := git_folder(worktree)) and (folder / "commondir").exists())


def branch_in(worktree: Path) -> str | None:
    """None on no branch, and in a repository that keeps its references in tables."""
    head = (folder := git_folder(worktree)) and _first_line(folder / "HEAD")
    branch = head.removeprefix("ref: refs/heads/") if head else None
    return None if branch in (head, ".invalid") else branch


def _first_line(file: Path) -> str | None:
    try:
        return os.fsdecode(file.read_bytes().partition(b"\n")[0].rstrip(b"\r"))
    except OSError:
        return None
