"""Reads any command's arguments with argparse, which also words each complaint about them."""

import argparse
from typing import Any, NoReturn

from ..protocol.errors import BadInput
from ..protocol.text import shorten
from .command import COMMON, REST, Arguments, Command
from .words import split_at_dashes, suggestion

_LONGEST_COMPLAINT = 300


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(shorten(message, _LONGEST_COMPLAINT), code="usage", next=[f"{self.prog} --help"])

    def _get_values(self, action: argparse.Action, arg_strings: list[str]) -> Any:
        # Before Python 3.13, a value that is just `--` is dropped and a list takes its place.
        if arg_strings == ["--"] and action.nargs is None:
            value = self._get_value(action, "--")
            self._check_value(action, value)
            return value
        return super()._get_values(action, arg_strings)


def build_parser(command: Command) -> Parser:
    parser = Parser(prog=f"workledger {command.name}", add_help=False, allow_abbrev=False)
    # A group, unlike a parser, adds an argument without making a help formatter, which imports shutil.
    for title, arguments in (("Arguments", command.arguments), ("For every command", COMMON)):
        group = parser.add_argument_group(title)
        for argument in arguments:
            group.add_argument(argument.name, **argument.options)
    return parser


def parse_arguments(command: Command, words: list[str]) -> Arguments:
    parser = build_parser(command)
    last = next((argument for argument in reversed(command.arguments) if not argument.is_flag), None)
    count = last and last.options.get("nargs")
    rest: list[str] = []
    if count == REST:
        words, rest = split_at_dashes(words)
    _require_text(words, parser)
    flagged, _ = split_at_dashes(words)
    arguments, extra = (
        parser.parse_known_args(words, Arguments()) if count == REST else _parse_known(parser, command, words)
    )
    if "--" in extra and "--" in words:
        extra.remove("--")
    for word in extra:
        if count not in ("*", "+") or (word.startswith("-") and word in flagged):
            parser.error(f"{shorten(word)!r} is one argument too many: put quotes around a text of several words")
    if last and (extra or rest):
        setattr(arguments, last.name, [*getattr(arguments, last.name), *extra, *rest])
    return arguments


def _parse_known(parser: Parser, command: Command, words: list[str]) -> tuple[Arguments, list[str]]:
    """Names an unknown flag first: argparse would blame the argument that is then missing or left over."""
    flags = [argument.name for argument in (*command.arguments, *COMMON) if argument.is_flag]
    for word in split_at_dashes(words)[0]:
        flag = word.partition("=")[0]
        if word.startswith("-") and flag not in flags and word != "-" and " " not in word and not word[1].isdigit():
            advice = suggestion(flag, flags) or "; a text that begins with - goes after --, or in --flag=TEXT"
            parser.error(f"{shorten(flag)} is not a known flag{advice}")
    return parser.parse_known_args(words, Arguments())


def _require_text(words: list[str], parser: Parser) -> None:
    for word in words:
        try:
            word.encode()
        except UnicodeEncodeError:
            parser.error(f"the argument {shorten(word)!r} is not UTF-8 text")
