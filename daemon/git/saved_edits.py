"""Keeps uncommitted edits as a commit under a private ref. The ref's log holds the earlier versions."""

from collections.abc import Callable
from pathlib import Path

from ...protocol.git import git
from ...protocol.worktrees import UNHOOKED
from .objects import Edit
from .uncommitted import Status, uncommitted_edits

_LARGEST_FILE_BYTES = 20 * 1024 * 1024


def edits_to_save(status: Status, is_claimed: Callable[[str], bool], earlier: dict[str, Edit]) -> dict[str, Edit]:
    """The uncommitted edits to claimed files, with those `earlier` ones that have vanished without a commit."""

    def is_small(file: Path) -> bool:
        return not file.is_file() or file.stat().st_size <= _LARGEST_FILE_BYTES

    files = {name: it for name, it in status.files.items() if is_claimed(name) and is_small(status.worktree / name)}
    edits = uncommitted_edits(status._replace(files=files)) if files else {}
    gone = [name for name in earlier if name not in edits]
    listed = git(status.worktree, "--literal-pathspecs", "ls-tree", "-z", "HEAD", "--", *gone) if gone else ""
    committed = {entry.partition("\t")[2]: entry.split()[2] for entry in listed.split("\0")[:-1]}
    return {name: earlier[name] for name in gone if committed.get(name) == earlier[name].before} | edits


def delete(repository: Path, ref: str) -> None:
    git(repository, *UNHOOKED, "update-ref", "-d", ref)
