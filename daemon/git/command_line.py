"""Reads the words of a git command: where it runs, which sub-command it is, and its options and operands."""

import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...protocol.git import GitError, git
from ...protocol.location import worktree_root

UNKNOWN = "\0"  # stands in a word for what only running the shell line would tell
_DEEPEST_ALIAS = 8
_GLOBAL_WITH_VALUE = {"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}
# The options whose value may be the next word, for the sub-commands whose operands matter here.
_WITH_VALUE = {
    "checkout": "-b -B --orphan --conflict --pathspec-from-file",
    "switch": "-c -C --create --force-create --orphan --conflict",
    "restore": "-s --source --conflict --pathspec-from-file",
    "stash": "-m --message --pathspec-from-file",
    "clean": "-e --exclude",
    "rebase": "--onto -s --strategy -X --strategy-option -x --exec",
    "push": "-o --push-option --repo",
    "worktree": "-b -B --reason",
    "update-ref": "-m",
    "symbolic-ref": "-m",
    "commit": "-m --message -F --file -C --reuse-message -c --reedit-message -t --template --author --date --fixup "
    "--squash --cleanup --trailer --pathspec-from-file",
}
# An alias cannot hide one of git's own sub-commands, so these need no look at the settings.
_BUILT_IN = {
    *_WITH_VALUE,
    *("add", "blame", "branch", "config", "diff", "fetch", "grep", "log", "ls-files", "merge", "merge-base", "mv"),
    *("pull", "remote", "reset", "rev-list", "rev-parse", "rm", "show", "status", "tag"),
}


@dataclass
class GitCommand:
    cwd: Path
    worktree: Path
    name: str
    settings: dict[str, str]  # given with -c
    options: list[tuple[str, str]] = field(default_factory=list)  # each with its value, or an empty one
    operands: list[str] = field(default_factory=list)  # before `--`
    paths: list[str] | None = None  # after it
    script: str | None = None  # for an alias that starts a shell

    @property
    def every_operand(self) -> list[str]:
        return [*self.operands, *(self.paths or [])]

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))

    def values(self, *names: str) -> list[str]:
        return [value for option, value in self.options if any(_spells(option, name) for name in names)]

    def ask(self, *arguments: str) -> str:
        """Git's answer in this command's folder. Empty if it has none."""
        with suppress(GitError):
            return "" if any(UNKNOWN in word for word in arguments) else git(self.cwd, *arguments)
        return ""

    def setting(self, name: str) -> str:
        return self.settings.get(name.lower()) or self.ask("config", "--get", name)


def read_git_command(words: Sequence[str], cwd: str, variables: Mapping[str, str]) -> GitCommand | None:
    """`words` are those after `git`. None outside a worktree, or with no sub-command."""
    rest, settings = list(words), {}
    places = {"--git-dir": variables.get("GIT_DIR"), "--work-tree": variables.get("GIT_WORK_TREE")}
    for _ in range(_DEEPEST_ALIAS):
        while rest and rest[0].startswith("-"):
            option, joined, value = rest.pop(0).partition("=")
            value = rest.pop(0) if option in _GLOBAL_WITH_VALUE and not joined and rest else value
            if option == "-C" and os.path.isdir(folder := os.path.join(cwd, value)):
                cwd = folder
            elif option == "-C" and UNKNOWN not in value:
                return None
            elif option == "-c":
                settings[value.partition("=")[0].lower()] = value.partition("=")[2] or "true"
            elif option in places:
                places[option] = value
        if not rest or not (place := _place(cwd, places)):
            return None
        command = GitCommand(*place, rest.pop(0), settings)
        if command.name in _BUILT_IN or not (alias := command.setting(f"alias.{command.name}")):
            _read_arguments(command, rest)
            return command
        if alias.startswith("!"):
            command.script = f"{alias[1:]} {shlex.join(rest)}"
            return command
        with suppress(ValueError):
            rest = [*shlex.split(alias), *rest]
    return None


def _place(cwd: str, places: Mapping[str, str | None]) -> tuple[Path, Path] | None:
    """The folder to ask git in, and its worktree."""
    known = {option: os.path.join(cwd, it) for option, it in places.items() if it and UNKNOWN not in it}
    folder = os.path.realpath(known.get("--work-tree") or known.get("--git-dir") or cwd)
    if not (root := worktree_root(folder)):
        return None
    return Path(cwd if Path(os.path.realpath(cwd)).is_relative_to(root) else root), Path(root)


def _read_arguments(command: GitCommand, words: list[str]) -> None:
    with_value = _WITH_VALUE.get(command.name, "").split()
    while words:
        word = words.pop(0)
        if word == "--":
            command.paths = words
            return
        if word.startswith("--"):
            option, joined, value = word.partition("=")
            takes_next = words and not joined and any(_spells(option, name) for name in with_value)
            command.options.append((option, words.pop(0) if takes_next else value))
        elif word.startswith("-") and word != "-":
            for at, letter in enumerate(word[1:], 2):
                if f"-{letter}" in with_value:
                    command.options.append((f"-{letter}", word[at:] or (words.pop(0) if words else "")))
                    break
                command.options.append((f"-{letter}", ""))
        else:
            command.operands.append(word)


def _spells(option: str, name: str) -> bool:
    """Git takes any clear start of a long option, such as `--har`. A whole word is not the start of a longer name."""
    return option == name or (option.startswith("--") and name.startswith(option) and name[len(option)] != "-")
