"""Names for worktrees that outlast a move of the worktree or the repository. They come from git's own files."""

import os
from pathlib import Path

_MAIN = "."


class WorktreeNames:
    """A worktree's name is its own git folder, from the common one. Any other folder is named by its path."""

    def __init__(self, common: Path, home: Path) -> None:
        self._common = common
        self._home = home
        self._paths: dict[str, tuple[str, object]] = {}  # by name, with what showed it to be there

    def name_of(self, worktree: str) -> str:
        if f"{worktree}/.git" == str(self._common):
            return _MAIN
        folder = git_folder(Path(worktree))
        return str(folder.relative_to(self._common)) if folder and folder.is_relative_to(self._common) else worktree

    def path_of(self, name: str) -> str | None:
        """None once it is gone."""
        if os.path.isabs(name):
            return name if os.path.isdir(name) else None
        if name == _MAIN:
            return str(self._home)
        if (known := self._paths.get(name)) and known[1] == self._pointers(name, known[0]):
            return known[0]
        marker = _first_line(self._common / name / "gitdir")
        worktree = marker and os.path.dirname(os.path.realpath(self._common / name / marker))
        if not worktree or self.name_of(worktree) != name:
            return None
        self._paths[name] = worktree, self._pointers(name, worktree)
        return worktree

    def _pointers(self, name: str, worktree: str) -> tuple[str | None, str | None]:
        """A worktree and its git folder name each other."""
        return _first_line(f"{self._common}/{name}/gitdir"), _first_line(f"{worktree}/.git")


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
    pointer = _first_line(f"{worktree}/.git") or ".git"
    head = _first_line(os.path.join(worktree, pointer.removeprefix("gitdir: "), "HEAD"))
    branch = head.removeprefix("ref: refs/heads/") if head else None
    return None if branch in (head, ".invalid") else branch


def _first_line(file: Path | str) -> str | None:
    try:
        with open(file, "rb", buffering=0) as stream:
            return os.fsdecode(stream.read().partition(b"\n")[0].rstrip(b"\r"))
    except OSError:
        return None
