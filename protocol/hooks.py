"""Where the guard's hooks live. `setup` writes them, and `status` looks for them."""

import os
from contextlib import suppress

from .git import GitError, git
from .location import common_git_folder
from .programs import HOOK_FILES

GUARD_CALL = "guard --hook"


def git_hooks_folder(root: str) -> str | None:
    """Absolute, or relative to the top of each worktree. None outside git."""
    if not (common := common_git_folder(root)):
        return None
    with suppress(GitError):
        return git(root, "config", "--type=path", "core.hooksPath")
    return os.path.join(common, "hooks")


def guards_in(root: str, hooks_folder: str | None) -> set[str]:
    """The tools that call the guard in this worktree."""
    found = {tool for tool, file in HOOK_FILES.items() if _calls_guard(os.path.join(root, file))}
    hook = os.path.join(root, hooks_folder or "", "pre-commit")
    return found | {"git"} if hooks_folder and os.access(hook, os.X_OK) and _calls_guard(hook) else found


def unguarded_worktrees(home: str) -> list[str]:
    """Those with no guard, or without one that the main worktree has."""
    roots = [home]
    if common := common_git_folder(home):
        linked = os.path.join(common, "worktrees")
        for name in sorted(os.listdir(linked)) if os.path.isdir(linked) else []:
            with suppress(OSError), open(os.path.join(linked, name, "gitdir"), "rb") as pointer:
                marker = os.path.join(linked, name, os.fsdecode(pointer.read().rstrip(b"\n")))
                roots.append(os.path.realpath(os.path.dirname(marker)))
    folder = git_hooks_folder(home)
    guards = {root: guards_in(root, folder) for root in roots if os.path.isdir(root)}
    return [root for root, found in guards.items() if not found or not found >= guards.get(home, set())]


def _calls_guard(file: str) -> bool:
    try:
        with open(file, "rb") as content:
            return GUARD_CALL.encode() in content.read()
    except OSError:
        return False
