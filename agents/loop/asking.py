"""Sending a request to an agent, whether it is a command or a model."""

import json
import os
import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...protocol.errors import BadInput, Failure
from ...protocol.text import shorten
from ...protocol.waiting import Stopped
from .context import LoopContext
from .instructions import INSTRUCTIONS
from .models import ask_model
from .programs import run_program
from .replies import Kind, read_reply
from .scratch import request_file
from .settings import Agent

PROTOCOL = 1
_OUTPUT_BYTES = 1024 * 1024
_QUOTED_CHARACTERS = 1000
_REASONING_CHARACTERS = 20_000


def ask(
    loop: LoopContext, agent: Agent, kind: type[Kind], request: dict[str, Any], folder: Path, cancel: threading.Event
) -> Kind:
    """Raises BadInput if the agent fails or its answer cannot be read; `output` then has what it said."""
    instructions = INSTRUCTIONS[agent.role]
    if agent.command:
        heading = {"instructions": instructions, "protocol": PROTOCOL, "role": agent.role, "agent": agent.name}
        text = json.dumps(heading | {"model": agent.model, "workspace": str(folder)} | request, indent=1)
        output = _run_command(loop, agent, text, folder, cancel)
    else:
        output = ask_model(agent, instructions, json.dumps(request, ensure_ascii=False), cancel)
    if cancel.is_set():
        raise Stopped
    try:
        return read_reply(kind, output)
    except BadInput as error:
        raise BadInput(error.message, code="unreadable", output=shorten(output, _QUOTED_CHARACTERS)) from None


def ask_twice(
    loop: LoopContext, agent: Agent, kind: type[Kind], request: dict[str, Any], folder: Path, cancel: threading.Event
) -> Kind:
    try:
        return ask(loop, agent, kind, request, folder, cancel)
    except BadInput as error:
        return ask(loop, agent, kind, request | {"retry": [{"error": error.to_json()}]}, folder, cancel)


def record_reasoning(loop: LoopContext, agent: Agent, subject: str, text: str) -> None:
    text = shorten(text.strip() or f"{agent.name} gave no reasons.", _REASONING_CHARACTERS)
    loop.ledger(agent.name).reason(subject, text, model=agent.model)


def fill_in(loop: LoopContext, agent: Agent, words: Sequence[str], folder: Path) -> list[str]:
    """A command with its placeholders replaced. A script that is not committed is found in the user's checkout."""
    values = {"model": agent.model, "root": loop.repository.root, "workspace": folder, "request": request_file(folder)}
    words = [re.sub(r"\{(model|root|workspace|request)\}", lambda match: str(values[match[1]]), it) for it in words]
    return [
        str(loop.repository.root / word)
        if os.path.isfile(loop.repository.root / word) and not os.path.exists(folder / word)
        else word
        for word in words
    ]


def _run_command(loop: LoopContext, agent: Agent, request: str, folder: Path, cancel: threading.Event) -> str:
    request_file(folder).write_text(request)
    identity = {"WORKLEDGER_AGENT": agent.name, "WORKLEDGER_MODEL": agent.model}
    if os.environ.get("WORKLEDGER_DIR"):
        identity["WORKLEDGER_DIR"] = loop.state
    command = fill_in(loop, agent, [*agent.sandbox, *agent.command], folder)
    options = {"input": request.encode(), "silence_seconds": agent.silence_seconds, "keep_bytes": _OUTPUT_BYTES}
    try:
        finished = run_program(loop.journal, command, folder, identity, cancel, **options)
    except Failure as failure:
        raise BadInput(failure.message, code="no_answer") from None
    output = finished.stdout.decode(errors="replace")
    if cancel.is_set() or (finished.ending == "exited" and finished.exit_code == 0):
        return output
    if finished.ending == "silent":
        what = f"printed nothing for {agent.silence_seconds} s, and was stopped"
    elif finished.exit_code < 0:
        what = f"was killed by signal {-finished.exit_code}"
    else:
        what = f"exited with {finished.exit_code}"
    complaint = (finished.stderr.decode(errors="replace").strip() or output.strip())[-_QUOTED_CHARACTERS:]
    raise BadInput(f"{agent.name} {what}{': ' if complaint else ''}{complaint}", code="no_answer")
