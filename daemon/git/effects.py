"""What a git command would do to work that is not its caller's to lose. Where its words leave doubt, the worst."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .command_line import UNKNOWN, GitCommand

EVERY_BRANCH = "*"
_UNTRACKED = "??"
_REWRITING_PULLS = ("true", "yes", "on", "1", "merges", "m", "interactive", "i")


class Stash(NamedTuple):
    name: str
    branch: str
    files: list[str]


@dataclass
class Effects:
    discarded: list[str] = field(default_factory=list)  # files whose uncommitted edits go, from the worktree's top
    moves_head: bool = False  # the worktree gets another branch, or its branch another history
    amended: list[str] = field(default_factory=list)  # the files of a commit that is replaced
    branches: list[str] = field(default_factory=list)  # that are deleted, renamed or rewritten
    folders: list[Path] = field(default_factory=list)  # that are removed or moved, with any worktree in them
    stashes: list[Stash] = field(default_factory=list)  # that are applied or dropped
    pushes_stash: bool = False


def may_harm(command: GitCommand) -> bool:
    return command.name in _EFFECTS or UNKNOWN in command.name


def effects_of(command: GitCommand, newer_stashes: int = 0) -> Effects:
    """`newer_stashes` counts those that earlier commands of the same line will have pushed."""
    if UNKNOWN in command.name:
        return Effects(list(changed_files(command)), moves_head=True)
    return _stash(command, newer_stashes) if command.name == "stash" else _EFFECTS[command.name](command)


def changed_files(command: GitCommand, pathspecs: Sequence[str] = ()) -> dict[str, str]:
    """Each uncommitted file that they match, with git's two letters for it. With none, or an unknown one, all."""
    if command.has("--pathspec-from-file") or any(UNKNOWN in it for it in pathspecs):
        pathspecs = ()
    listed = command.ask("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *pathspecs)
    return {entry[3:]: entry[:2] for entry in listed.split("\0")[:-1]}


def tracked(command: GitCommand, pathspecs: Sequence[str] = ()) -> list[str]:
    return [file for file, state in changed_files(command, pathspecs).items() if state != _UNTRACKED]


def staged(command: GitCommand, pathspecs: Sequence[str] = ()) -> list[str]:
    return [file for file, state in changed_files(command, pathspecs).items() if state[0] not in " ?"]


def current_branch(command: GitCommand) -> str:
    return command.ask("symbolic-ref", "--quiet", "--short", "HEAD")


def _commit_named(command: GitCommand, revision: str) -> str:
    return command.ask("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}")


def _checkout(command: GitCommand) -> Effects:
    operands = command.operands
    if command.paths or command.has("-p", "--patch", "--pathspec-from-file"):
        return Effects(tracked(command, command.paths or []))
    if any(UNKNOWN in operand for operand in operands):
        return Effects(tracked(command), moves_head=True)
    if operands and not command.has("-b", "-B", "--orphan"):
        is_path = not _commit_named(command, operands[0]) and command.ask("ls-files", "--", operands[0])
        if is_path or len(operands) > 1:
            return Effects(tracked(command, operands if is_path else operands[1:]))
    return _switch(command)


def _switch(command: GitCommand) -> Effects:
    makes_branch = command.has("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan", "-d", "--detach")
    leaves = any(operand not in ("HEAD", current_branch(command)) for operand in command.operands)
    discarded = tracked(command) if command.has("-f", "--force", "--discard-changes") else []
    return Effects(discarded, makes_branch or leaves, branches=command.values("-B", "-C", "--force-create"))


def _restore(command: GitCommand) -> Effects:
    only_unstages = command.has("-S", "--staged") and not command.has("-W", "--worktree")
    return Effects([] if only_unstages else tracked(command, command.every_operand))


def _reset(command: GitCommand) -> Effects:
    is_hard = command.has("--hard") or any(UNKNOWN in word for word, _ in command.options)
    moves_head = False
    if len(command.operands) == 1 and not command.paths:
        is_unknown = UNKNOWN in command.operands[0]
        is_hard = is_hard or (is_unknown and not command.options)
        moves_head = is_unknown or _commit_named(command, command.operands[0]) not in ("", _commit_named(command, "@"))
    return Effects(tracked(command) if is_hard else staged(command) if command.has("--merge") else [], moves_head)


def _clean(command: GitCommand) -> Effects:
    if command.has("-n", "--dry-run"):
        return Effects()
    pathspecs = command.every_operand or ["."]
    untracked = [file for file, state in changed_files(command, pathspecs).items() if state == _UNTRACKED]
    removes_repositories = len(command.values("-f", "--force")) > 1
    inner = [it for it in _worktrees(command) if it != command.worktree] if removes_repositories else []
    folders = [it for it in inner if any(it.is_relative_to(command.cwd / path) for path in pathspecs)]
    return Effects([] if command.has("-X") else untracked, folders=folders)


def _stash(command: GitCommand, newer: int = 0) -> Effects:
    verb, *operands = command.operands or ["push"]
    if verb in ("list", "show", "create", "store", "export", "import"):
        return Effects()
    if verb == "clear":
        return Effects(stashes=_stashes(command, None))
    if verb in ("pop", "apply", "drop", "branch"):
        named = "".join(operands[verb == "branch" :][:1]) or "0"
        number = re.fullmatch(r"(?:(?:refs/)?stash@\{)?(\d{1,9})\}?", named)
        position = int(number[1]) - newer if number else named
        return Effects(moves_head=verb == "branch", stashes=_stashes(command, None if UNKNOWN in named else position))
    pathspecs = [] if verb == "save" else [*operands, *(command.paths or [])]
    if command.has("-u", "--include-untracked", "-a", "--all"):
        files = list(changed_files(command, pathspecs))
    else:
        files = (staged if command.has("-S", "--staged") else tracked)(command, pathspecs)
    return Effects(files, pushes_stash=bool(files))


def _stashes(command: GitCommand, wanted: int | str | None) -> list[Stash]:
    """By position or by commit. With neither, all."""
    found, commit = [], _commit_named(command, wanted) if isinstance(wanted, str) else None
    for position, line in enumerate(command.ask("stash", "list", "--format=%H %gs").splitlines()):
        id, _, subject = line.partition(" ")
        if wanted in (None, position) or id == commit:
            files = command.ask("diff-tree", "-r", "-z", "--name-only", f"{id}^", id)
            files += command.ask("ls-tree", "-r", "-z", "--name-only", "--full-tree", f"{id}^3")
            branch = subject.partition(":")[0].removeprefix("WIP on ").removeprefix("On ")
            found.append(Stash(f"stash@{{{position}}}", branch, files.split("\0")[:-1]))
    return found


def _rebase(command: GitCommand) -> Effects:
    if command.has("--continue", "--quit", "--edit-todo", "--show-current-patch"):
        return Effects()
    return Effects(moves_head=True, branches=command.operands[1:2])


def _pull(command: GitCommand) -> Effects:
    if command.has("--no-rebase", "--ff-only"):
        return _merge(command)
    chosen = [value or "true" for value in command.values("-r", "--rebase")]
    choice = chosen[-1] if chosen else command.setting(f"branch.{current_branch(command)}.rebase")
    return (
        Effects(moves_head=True) if (choice or command.setting("pull.rebase")) in _REWRITING_PULLS else _merge(command)
    )


def _merge(command: GitCommand) -> Effects:
    """Git itself refuses a merge that would overwrite an edit, unless it is told to stash them."""
    is_set = not command.has("--no-autostash") and command.setting("merge.autoStash") == "true"
    return Effects(tracked(command)) if is_set or command.has("--autostash") else _abort(command)


def _abort(command: GitCommand) -> Effects:
    return Effects(staged(command) if command.has("--abort", "--skip") else [])


def _commit(command: GitCommand) -> Effects:
    if not command.has("--amend"):
        return Effects()
    files = command.ask("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--root", "HEAD")
    return Effects(amended=files.split("\0")[:-1])


def _branch(command: GitCommand) -> Effects:
    operands, is_forced = command.operands, command.has("-f", "--force")
    if command.has("-m", "-M", "--move"):
        return Effects(branches=operands if len(operands) > 1 else [current_branch(command), *operands])
    if command.has("-D") or (is_forced and command.has("-d", "--delete")):
        return Effects(branches=operands)
    return Effects(branches=operands[-1:] if command.has("-C") else operands[:1] if is_forced else [])


def _push(command: GitCommand) -> Effects:
    if command.has("-n", "--dry-run"):
        return Effects()
    is_forced = command.has("-f", "--force", "--force-with-lease", "-d", "--delete")
    if command.has("--mirror", "--prune") or (is_forced and command.has("--all", "--branches")):
        return Effects(branches=[EVERY_BRANCH])
    named = [it for it in command.operands[1:] or ["HEAD"] if is_forced or it.startswith(("+", ":"))]
    return Effects(branches=[_branch_named(command, it.removeprefix("+").rpartition(":")[2]) for it in named])


def _fetch(command: GitCommand) -> Effects:
    forced = [it for it in command.operands[1:] if ":" in it and (it[0] == "+" or command.has("-f", "--force"))]
    return Effects(branches=[_branch_named(command, it.rpartition(":")[2]) for it in forced])


def _update_ref(command: GitCommand) -> Effects:
    named = [_branch_named(command, it) for it in command.operands[:1]]
    return Effects(branches=[EVERY_BRANCH] if command.has("--stdin") else named)


def _branch_named(command: GitCommand, reference: str) -> str:
    return current_branch(command) if reference == "HEAD" else reference.removeprefix("refs/heads/")


def _worktree(command: GitCommand) -> Effects:
    if command.operands[:1] not in (["remove"], ["move"]) or len(command.operands) < 2:
        return Effects(branches=command.values("-B"))
    named = command.operands[1]  # a path, or the end of one
    exact, linked = UNKNOWN not in named and (command.cwd / named).resolve(), _worktrees(command)[1:]
    found = [it for it in linked if it == exact] or [it for it in linked if not exact or str(it).endswith(f"/{named}")]
    return Effects(folders=found)


def _worktrees(command: GitCommand) -> list[Path]:
    """The main one first."""
    return [Path(it) for it in re.findall(r"^worktree (.*)", command.ask("worktree", "list", "--porcelain"), re.M)]


def _filter(command: GitCommand) -> Effects:
    is_for_all = command.name == "filter-repo" or "--all" in command.every_operand
    return Effects(moves_head=True, branches=[EVERY_BRANCH] if is_for_all else command.every_operand)


def _overwriting(*flags: str) -> Callable[[GitCommand], Effects]:
    """For a sub-command that overwrites any file when it is given one of these."""
    return lambda command: Effects(tracked(command) if command.has(*flags) else [])


def _remove(command: GitCommand) -> Effects:
    is_forced = command.has("-f", "--force") and not command.has("--cached", "-n", "--dry-run")
    return Effects(tracked(command, command.every_operand) if is_forced else [])


_EFFECTS: dict[str, Callable[[GitCommand], Effects]] = {
    "am": _abort,
    "apply": _overwriting("-R", "--reverse"),
    "bisect": lambda command: Effects(moves_head=command.operands[:1] not in (["log"], ["terms"], ["view"], [])),
    "branch": _branch,
    "checkout": _checkout,
    "checkout-index": _overwriting("-f", "--force"),
    "cherry-pick": _abort,
    "clean": _clean,
    "commit": _commit,
    "fetch": _fetch,
    "filter-branch": _filter,
    "filter-repo": _filter,
    "merge": _merge,
    "mv": lambda command: Effects(list(changed_files(command, command.every_operand[:-1]))),
    "pull": _pull,
    "push": _push,
    "read-tree": _overwriting("-u"),
    "rebase": _rebase,
    "reset": _reset,
    "restore": _restore,
    "revert": _abort,
    "rm": _remove,
    "stash": _stash,
    "switch": _switch,
    "symbolic-ref": lambda command: Effects(moves_head=command.operands[:1] == ["HEAD"] and len(command.operands) > 1),
    "update-ref": _update_ref,
    "worktree": _worktree,
}
