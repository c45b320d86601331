"""How a command is declared. Name it in `registry.py`, and write this in its module:

    @command("park", PROPOSAL, argument("--why", metavar="TEXT", help="..."), examples=["park P3"])
    def park(call: Call) -> Reply:
        '''What `--help` says. A sub-command, named as in "gap close", has its summary in the first line.'''
        reply = call.ledger.park(call.arguments.id)
        call.out.line("Parked ", reply["id"])  # says nothing under --json
        return reply  # printed under --json

Raise the errors of `protocol/errors.py`; set `call.exit_code` to fail and still give the reply. A command that owns
standard output, such as a server on it, returns None.
"""

from __future__ import annotations

import sys

from .screen import Screen

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeAlias

    from ..client import Ledger
    from ..protocol.terms import Term
else:
    from .everyday_ledger import EverydayLedger as Ledger

Reply: TypeAlias = "Mapping[str, Any] | None"

# argparse's REMAINDER. As a last argument's `nargs`, it gets every word after `--`, untouched.
REST = "..."


class Argument:
    """What `ArgumentParser.add_argument` takes, kept as data for help and completion."""

    def __init__(self, name: str, **options: Any) -> None:
        self.name = name
        self.options = options
        self.is_flag = name.startswith("-")


argument = Argument


class Arguments:
    """A command's arguments, each as an attribute."""

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Call:
    """One use of a command."""

    def __init__(self, arguments: Arguments) -> None:
        self.arguments = arguments
        self.json: bool = arguments.json
        self.out = Screen(None if self.json else sys.stdout, verbose=arguments.verbose)
        self.err = Screen(sys.stderr, verbose=arguments.verbose)
        self.exit_code = 0
        self._ledger: Ledger | None = None

    @property
    def ledger(self) -> Ledger:
        self._ledger = self._ledger or self.connect()
        return self._ledger

    def connect(self, timeout_seconds: float | None = None) -> Ledger:
        ledger = Ledger(agent=self.arguments.agent, timeout_seconds=timeout_seconds)
        if not ledger._location.has_ledger:
            from .progress import show_progress

            show_progress(ledger.state_dir)
        return ledger


class Command:
    def __init__(
        self, name: str, run: Callable[[Call], Reply], arguments: Sequence[Argument], examples: Sequence[str]
    ) -> None:
        self.name = name
        self.run = run
        self.arguments = arguments
        self.examples = examples


def command(name: str, *arguments: Argument, examples: Sequence[str]) -> Callable[[Callable[[Call], Reply]], Command]:
    """Declares a command. Each example is a command line without the leading `workledger`."""
    return lambda run: Command(name, run, arguments, examples)


def repeated(flag: str, dest: str, metavar: str, help: str) -> Argument:
    """A flag that may be given many times."""
    return argument(flag, dest=dest, metavar=metavar, action="append", default=[], help=f"{help} (repeatable)")


def switch(flag: str, help: str) -> Argument:
    return argument(flag, action="store_true", help=help)


def _complaint(message: str) -> Exception:
    from argparse import ArgumentTypeError

    return ArgumentTypeError(message)


def whole_number(text: str) -> int:
    if not text.strip().isdecimal() or len(text) > 18:
        raise _complaint(f"{text[:40]!r} is not a whole number of at most 18 digits")
    return int(text)


def flag_of(term: Term) -> Argument:
    """The flag that gives one of a proposal's terms."""
    if term.is_list:
        return repeated(term.flag, term.name, term.placeholder, term.help)
    if term.kind == "switch":
        return argument(term.flag, dest=term.name, action="store_true", help=term.help)
    kind = whole_number if term.kind in ("priority", "count") else str
    return argument(term.flag, dest=term.name, type=kind, metavar=term.placeholder, help=term.help)


def _agent_name(text: str) -> str:
    # An unset shell variable must not quietly become somebody else.
    if not text.strip():
        raise _complaint("the name is empty")
    return text


COMMON = (
    switch("--json", "print one JSON object, also on failure"),
    argument("--as", dest="agent", metavar="NAME", type=_agent_name, help="act as this agent"),
    switch("--verbose", "show hashes, addresses and long texts in full"),
    switch("--help", "show this help"),
)
PROPOSAL = argument("id", metavar="ID", help="a proposal, such as P1")
WORK = argument("id", metavar="ID", help="a proposal or a gap, such as P1 or G1, or an imported issue's own id")
LIMIT = argument("--limit", type=whole_number, default=50, metavar="N", help="most items (default 50; 0 for all)")
ATTEMPT = argument("--attempt", type=whole_number, metavar="N", help="your attempt (default: the one you took here)")
BODY = argument("--body", metavar="FILE", help="a longer description: a UTF-8 file, - for stdin, or a sha256:HASH")
MESSAGE = argument("-m", dest="message", metavar="TEXT", help="that description, inline")
LEASE = argument("--lease", metavar="DURATION", help="how long the work is yours without activity, such as 30m or 2h")
CAN = repeated("--can", "can", "CAPABILITY", "something that you can do, which a Work Unit may ask for")
RUN = argument("--run", metavar="R", help="the run (default: the only open one)")
FILTERS = (
    repeated("--label", "labels", "NAME", "only those with this label"),
    argument("--type", metavar="NAME", help="only those of this type"),
    argument("--parent", metavar="G", help="only the children of this gap"),
    argument("--priority", type=whole_number, metavar="N", help="only those of this priority"),
    argument("--agent", dest="of_agent", metavar="NAME", help="only those that this agent asked for or works on"),
)


def filters(call: Call) -> dict[str, Any]:
    """Those of FILTERS that were given, under the Python API's names."""
    given = vars(call.arguments)
    values = {name: given[name] for name in ("labels", "type", "parent", "priority")} | {"agent": given["of_agent"]}
    return {name: value for name, value in values.items() if value not in (None, [])}
