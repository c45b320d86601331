"""The files that a `git commit` would hold, worked out before its command line has run."""

import os
from collections.abc import Sequence
from pathlib import Path

from .command_line import UNKNOWN, GitCommand
from .effects import changed_files, staged, tracked
from .uncommitted import interruption, own_git_folder

_LEAVE_THE_INDEX = {"branch", "config", "diff", "fetch", "log", "push", "remote", "rev-parse", "show", "status", "tag"}


def coming_files(commit: GitCommand, earlier: Sequence[GitCommand], written: Sequence[str]) -> list[str] | None:
    """`earlier` are the line's git commands before it, and `written` the files that the line writes.

    None where it cannot be told, as for a merge.
    """
    root = commit.worktree
    if interruption(root) or (own_git_folder(root) / "SQUASH_MSG").exists():
        return None
    coming = [Path(os.path.realpath(it)) for it in written if UNKNOWN not in it]
    coming = [it for it in coming if it.is_relative_to(root) and not commit.ask("check-ignore", "--", str(it))]

    def matching(command: GitCommand, pathspecs: Sequence[str], *, with_new: bool) -> set[str]:
        places = [Path(os.path.realpath(command.cwd / it)) for it in pathspecs] or [root]
        writes = [it for it in coming if any(map(it.is_relative_to, places))]
        writes = [it for it in writes if with_new or command.ask("ls-files", "--", str(it))]
        changed = changed_files(command, pathspecs) if with_new else tracked(command, pathspecs)
        return {*changed, *(str(it.relative_to(root)) for it in writes)}

    files = set(staged(commit))
    for command in (it for it in (*earlier, commit) if it.worktree == root and it.name not in _LEAVE_THE_INDEX):
        pathspecs = command.every_operand
        if any(UNKNOWN in it for it in pathspecs) or command.has("-p", "--patch", "--pathspec-from-file"):
            return None
        if command.name == "add":
            files |= matching(command, pathspecs, with_new=not command.has("-u", "--update"))
        elif command.name == "rm":
            files.update(command.ask("ls-files", "-z", "--full-name", "--", *pathspecs).split("\0")[:-1])
        elif command.name == "commit" and pathspecs:
            named = matching(command, pathspecs, with_new=False) | (matching(command, pathspecs, with_new=True) & files)
            files = files | named if command.has("-i", "--include") or command is not commit else named
        elif command.name == "commit":
            files |= matching(command, [], with_new=False) if command.has("-a", "--all") else set()
        elif command.name != "switch" and not (command.name == "checkout" and command.has("-b")):
            return None
    return sorted(files)
