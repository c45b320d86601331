"""From the words of a command line to a command and its arguments."""

from __future__ import annotations

from ..protocol.errors import BadInput
from ..protocol.text import shorten
from .command import Arguments, Command
from .plain_parser import plain_arguments
from .registry import COMMANDS, load
from .words import split_at_dashes, suggestion


def parse(words: list[str]) -> tuple[Command, Arguments]:
    """The command that `words` ask for, with its arguments. `--help` and `--version` ask for `help`."""
    flagged, _ = split_at_dashes(words)
    name, others = _take_name(words)
    if name is None or "--help" in flagged or "-h" in flagged:
        return _as_help(name, others)
    choices = find(name)
    sub_command = ""
    if sub_command not in choices:
        sub_command, others = _take_name(others)
    command = choose(name, choices, sub_command)
    return command, _parse_arguments(command, others)


def find(name: str) -> dict[str, Command]:
    if name not in COMMANDS:
        complaint = f"{shorten(name)!r} is not a command{suggestion(name, COMMANDS)}"
        raise BadInput(complaint, code="usage", next=["workledger --help"])
    return load(name)


def choose(name: str, choices: dict[str, Command], sub_command: str | None) -> Command:
    if sub_command is not None and sub_command in choices:
        return choices[sub_command]
    complaint = f"{name} takes one of: {', '.join(choices)}"
    if sub_command is not None:
        complaint = f"{complaint}; not {shorten(sub_command)!r}{suggestion(sub_command, choices)}"
    raise BadInput(complaint, code="usage", next=[f"workledger {name} --help"])


def _take_name(words: list[str]) -> tuple[str | None, list[str]]:
    """The first word past the flags that every command has, and all the other words."""
    index = 0
    while index < len(words):
        word = words[index]
        if not word.startswith("-"):
            return word, words[:index] + words[index + 1 :]
        if word not in ("--json", "--verbose", "--as", "--help", "-h") and not word.startswith("--as="):
            break
        index += 2 if word == "--as" else 1
    return None, words


def _as_help(name: str | None, others: list[str]) -> tuple[Command, Arguments]:
    command = load("help")[""]
    if name is None:
        return command, _parse_arguments(command, [word for word in others if word != "-h"])
    sub_command, _ = _take_name(others)
    topic = [name] if sub_command is None else [name, sub_command]
    return command, _parse_arguments(command, [*topic, *({"--json"} & set(split_at_dashes(others)[0]))])


def _parse_arguments(command: Command, words: list[str]) -> Arguments:
    if arguments := plain_arguments(command, words):
        return arguments
    from .full_parser import parse_arguments

    return parse_arguments(command, words)
