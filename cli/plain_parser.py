"""Reads a correct and ordinary command line without argparse, whose import takes as long as Python takes to start."""

from __future__ import annotations

from .command import COMMON, REST, Argument, Arguments, Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def plain_arguments(command: Command, words: list[str]) -> Arguments | None:
    """What the full parser would give. None leaves it to that parser, for anything wrong or unusual."""
    try:
        " ".join(words).encode()
        return _read([*command.arguments, *COMMON], words)
    except Exception:
        return None


def _read(declared: list[Argument], words: list[str]) -> Arguments | None:
    flags = {argument.name: argument for argument in declared if argument.is_flag}
    if any(it.options.get("required") or it.options.get("nargs") == REST for it in declared):
        return None
    values: dict[str, Any] = {_field(argument): _default(argument) for argument in declared}
    others, remaining, runs, follows_flag = [], iter(words), 0, True
    for word in remaining:
        if not word.startswith("-"):
            runs += follows_flag
            others.append(word)
        elif (flag := flags[word]).options.get("action") == "store_true":
            values[_field(flag)] = True
        elif flag.options.get("action") == "append":
            values[_field(flag)] = [*values[_field(flag)], _value(flag, next(remaining))]
        else:
            values[_field(flag)] = _value(flag, next(remaining))
        follows_flag = word.startswith("-")
    for argument in (it for it in declared if not it.is_flag):
        count = argument.options.get("nargs")
        if not others and count in (None, "+"):
            return None
        if count in ("*", "+"):
            values[argument.name], others = [_value(argument, word) for word in others], []
        elif others:
            values[argument.name] = _value(argument, others.pop(0))
    return None if others or runs > 1 else Arguments(**values)


def _field(argument: Argument) -> str:
    return argument.options.get("dest") or argument.name.lstrip("-").replace("-", "_")


def _default(argument: Argument) -> object:
    return argument.options.get("default", False if argument.options.get("action") == "store_true" else None)


def _value(argument: Argument, word: str) -> object:
    value = argument.options.get("type", str)(word)
    if word.startswith("-") or value not in argument.options.get("choices", [value]):
        raise ValueError(word)
    return value
