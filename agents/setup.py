"""Connects tools to the ledger, and disconnects them. It commits nothing, and keeps to the repository unless told."""

import os
import sys
import sysconfig
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from ..protocol.errors import BadInput, Refused
from ..protocol.git import GitError, git
from ..protocol.hooks import git_hooks_folder, guards_in
from ..protocol.location import SETTINGS_FILE, common_git_folder
from ..protocol.programs import HOOK_FILES, PROGRAM_SETTING
from .edits import Edits
from .git_hooks import change_git_hooks
from .grants import GRANTED
from .recipes import (
    change_claude_instructions,
    change_hooks,
    change_instructions,
    change_permissions,
    change_tool,
    user_file,
)

TOOLS = (*HOOK_FILES, "git")


class Outcome(TypedDict):
    tools: list[str]  # those that are connected now
    changed: list[str]
    commit: list[str]  # the files to commit
    granted: dict[str, dict[str, list[str]]]  # for each program, the `commands` and MCP `tools` that need no approval


def set_up(root: Path, tools: Collection[str], *, remove: bool = False) -> Outcome:
    common, hooks_folder = common_git_folder(str(root)), git_hooks_folder(str(root))
    edits = Edits(root, [root, *([Path(common)] if common else [])])
    if common and Path(common).name == ".git":
        edits.folders.append(Path(common).parent)  # the main worktree, where core.hooksPath may point
    for tool in tools:
        if tool != "git":
            change_tool(edits, tool, add=not remove)
        elif hooks_folder and edits.is_inside(root / hooks_folder):
            change_git_hooks(edits, root / hooks_folder, add=not remove)
        elif not remove:
            raise _no_place_for_hooks(root, hooks_folder)
    if "claude" in tools:
        change_claude_instructions(edits, add=not remove)
    is_in_use = not remove or bool(guards_in(str(root), hooks_folder) - set(tools))
    if not (remove and is_in_use):
        change_instructions(edits, add=is_in_use)
    changed = edits.apply()
    if common:
        _record_program(root, is_in_use)
    names = [str(file.relative_to(root) if file.is_relative_to(root) else file) for file in changed]
    return {
        "tools": sorted(guards_in(str(root), hooks_folder)),
        "changed": names,
        "commit": _uncommitted(root, names + [SETTINGS_FILE] * bool(names and not remove)) if common else [],
        "granted": _granted(tools, remove),
    }


def set_up_user(tools: Collection[str], *, remove: bool = False) -> Outcome:
    """Puts hooks and permissions in the person's own settings, which a program reads wherever it is started."""
    edits = Edits(Path.home(), [])
    for tool in tools:
        if tool == "git" or not (file := user_file(tool)):
            raise BadInput(f"--user is for claude and gemini, which miss a project's hooks in a subfolder; not {tool}")
        edits.folders.append(file.resolve().parent)
        change_hooks(edits, file, tool, add=not remove)
        change_permissions(edits, file, tool, add=not remove)
    changed = [str(file) for file in edits.apply()]
    return {
        "tools": [] if remove else sorted(tools),
        "changed": changed,
        "commit": [],
        "granted": _granted(tools, remove),
    }


def _granted(tools: Collection[str], remove: bool) -> dict[str, dict[str, list[str]]]:
    return {tool: GRANTED[tool] for tool in tools if tool in GRANTED and not remove}


def _no_place_for_hooks(root: Path, hooks_folder: str | None) -> Exception:
    if not hooks_folder:
        return BadInput(f"{root} is not a git repository, so it has no hooks")
    return Refused(
        f"core.hooksPath is {hooks_folder}, outside this repository, and other repositories may share it: "
        "call `workledger guard --hook pre-commit` from your hook there, or give this repository hooks of its own",
        code="not_allowed",
        next=["git config core.hooksPath .githooks && workledger setup git"],
    )


def _record_program(root: Path, is_in_use: bool) -> None:
    """In this clone's own git configuration, for hooks that run without the virtual environment on PATH."""
    started_as = Path(os.path.abspath(sys.argv[0]))
    program = started_as if started_as.name == "workledger" else Path(sysconfig.get_path("scripts"), "workledger")
    if not is_in_use:
        with suppress(GitError):  # there was none
            git(root, "config", "--local", "--remove-section", PROGRAM_SETTING.partition(".")[0])
    elif git(root, "config", "--local", "--default=", "--get", PROGRAM_SETTING) != str(program):
        git(root, "config", "--local", PROGRAM_SETTING, str(program))


def _uncommitted(root: Path, names: list[str]) -> list[str]:
    real = [(root / name).parent.resolve() / Path(name).name for name in names]
    real += [file.resolve() for file in real]
    inside = [str(file) for file in real if file.is_relative_to(root) and ".git" not in file.relative_to(root).parts]
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
    listed = git(root, "--literal-pathspecs", "status", *options, "--", *inside) if inside else ""
    return sorted(entry[3:] for entry in listed.split("\0") if entry)
