"""`help`, which also answers `--help` and `--version`."""

import argparse
import inspect

from ...protocol.version import VERSION
from ..command import Call, Command, Reply, argument, command, switch
from ..full_parser import build_parser
from ..parsing import choose, find
from ..registry import COMMANDS, GROUPS

_FIRST_STEPS = [
    "init",
    "setup claude git",
    "propose 'Fee logic' --path src/fees.py --take",
    "submit P1",
    "status",
    "help propose",
]
_CONVENTIONS = """\
Every command takes --json, --as NAME, --verbose and --help.
Exit codes: 0 done, 1 failure, 2 bad input, 3 refused by a rule, 4 not found or nothing ready."""


@command(
    "help",
    argument("topic", nargs="*", metavar="COMMAND", help="a command, and perhaps its sub-command"),
    switch("--version", "print the version"),
    examples=["help", "help gap report", "--version"],
)
def explain(call: Call) -> Reply:
    """`workledger COMMAND --help` gives the same."""
    if call.arguments.version:
        call.out.line(f"workledger {VERSION}")
        return {"version": VERSION}
    text = _of_topic(*call.arguments.topic[:2]) if call.arguments.topic else _overview()
    call.out.block(text)
    return {"help": text}


def _overview() -> str:
    groups = [
        _listing(title, {name: summary for name, (_, summary) in group.items()}) for title, group in GROUPS.items()
    ]
    purpose = "Many coding agents, one repository: no duplicate, overlapping or unasked-for work."
    return "\n\n".join(
        ["usage: workledger COMMAND [ARGUMENT ...]", purpose, *groups, _CONVENTIONS, _examples(_FIRST_STEPS)]
    )


def _of_topic(name: str, sub_command: str | None = None) -> str:
    choices = find(name)
    summary = f"{COMMANDS[name][1]}."
    if "" in choices:
        return _of_command(choices[""], f"{summary}\n\n{_description(choices[''])}")
    if sub_command is not None:
        chosen = choose(name, choices, sub_command)
        return _of_command(chosen, _description(chosen))
    summaries = {word: _description(choice).partition("\n")[0].rstrip(".") for word, choice in choices.items()}
    usage = f"usage: workledger {name} {'|'.join(choices)} [ARGUMENT ...]"
    examples = _examples([example for choice in choices.values() for example in choice.examples[:1]])
    return "\n\n".join([usage, summary, _listing("Commands", summaries), examples])


def _of_command(command: Command, description: str) -> str:
    parser = build_parser(command)
    parser.formatter_class = lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=28)
    parser.description = description.strip()
    vars(parser)["color"] = False  # Python 3.14 would add escape sequences of its own
    return f"{parser.format_help()}\n{_examples(list(command.examples))}"


def _description(command: Command) -> str:
    return inspect.getdoc(command.run) or ""


def _listing(title: str, summaries: dict[str, str]) -> str:
    return "\n".join([f"{title}:", *(f"  {name:<11} {summary}" for name, summary in summaries.items())])


def _examples(examples: list[str]) -> str:
    return "\n".join(["Examples:", *(f"  workledger {example}" for example in examples)])
