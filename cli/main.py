"""Runs one command, and turns whatever happens into output and an exit code."""

from __future__ import annotations

import os
import sys

from ..protocol import wire
from ..protocol.errors import Failure, WorkLedgerError
from . import views
from .command import Call, Reply
from .parsing import parse
from .screen import Screen, Styled
from .words import split_at_dashes

# What a shell reports for a program that these signals ended.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(words: list[str] | None = None) -> int:
    try:
        exit_code = _run(sys.argv[1:] if words is None else words)
        if sys.stdout:
            sys.stdout.flush()
        return exit_code
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        # Python flushes once more as it leaves, and would complain in its own words.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        views.error(Screen(sys.stderr), Failure(f"the output cannot be written: {error.strerror}").to_json())
        return Failure.exit_code


def _run(words: list[str]) -> int:
    as_json = "--json" in split_at_dashes(words)[0]
    reply: Reply
    agent = None
    try:
        command, arguments = parse(words)
        call, agent = Call(arguments), arguments.agent
        reply = command.run(call)
        as_json, exit_code = call.json, call.exit_code
        if reply and reply.get("stale"):
            call.err.line(Styled(reply["stale"], "yellow"))
        elif reply and reply.get("followed") and not as_json:
            call.err.line(Styled(reply["followed"], "dim"))
    except BrokenPipeError:
        raise
    except Exception as raised:
        error = raised if isinstance(raised, WorkLedgerError) else _unexpected(raised)
        reply, exit_code = {"error": error.to_json()}, error.exit_code
        if not as_json:
            views.error(Screen(sys.stderr), error.to_json(), agent)
    if as_json and reply is not None:
        # Written as ASCII, JSON holds no control character and suits every locale.
        print(wire.spaced(reply))
    return exit_code


def _unexpected(error: Exception) -> Failure:
    if isinstance(error, OSError):
        return Failure(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return Failure(f"a fault in WorkLedger itself, at {place}: {type(error).__name__}: {error}", code="internal")
