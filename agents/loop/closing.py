"""Closing a loop's run, and the summary of what is left."""

import contextlib
import re
from typing import Any

from ...client import Ledger
from ...protocol.errors import Refused
from ...protocol.text import command, shorten
from .builders import Builders
from .context import LoopContext
from .driver import Stop
from .run_state import RunState, awaits_judgement, read_run_state

_MESSAGES: dict[Stop, str] = {
    "met": "Every key result is met.",
    "max_time": "The time is up (max_time under [loop]).",
    "max_rounds": "The proposers have had all their rounds (max_rounds under [loop]).",
    "max_proposals": "The run has had all its proposals (max_proposals under [loop]).",
    "no_proposals": "Work is missing, and the proposers have nothing to propose.",
    "needs_person": "What is left needs a person. The run stays open: start the loop again to carry on.",
    "ended": "Someone ended the run.",
    "interrupted": "Interrupted. The run stays open: start the loop again to carry on.",
}


def close_run(loop: LoopContext, starter: Ledger, builders: Builders, stop: Stop) -> dict[str, Any]:
    parked = _park_leftovers(loop) if stop == "met" else []
    if stop not in ("needs_person", "interrupted", "ended"):
        starter.end_run(loop.run)
    run_state = read_run_state(loop)
    return {
        "run": loop.run,
        "task_id": run_state.run["task_id"],
        "met": run_state.is_met,
        "stopped": stop,
        "message": _MESSAGES[stop],
        "rounds": loop.journal.rounds(loop.run),
        "key_results": run_state.run["key_results"],
        "left": [
            *parked,
            *_key_results_left(loop, run_state),
            *_work_left(loop, run_state, builders),
            *_proposer_errors(loop, run_state),
        ],
        "attempts": [
            {"proposal": task.input.proposal, "attempt": task.attempt, "builder": task.input.builder}
            | {"outcome": task.outcome, "detail": task.detail}
            for task in loop.journal.ended(loop.run)
        ],
        "metrics": starter.metrics(loop.run),
    }


def _park_leftovers(loop: LoopContext) -> list[dict[str, Any]]:
    """Parks the proposers' unfinished work once every key result is met, so that its claims block nobody."""
    proposers = {agent.name for agent in loop.setup.having("proposer")}
    parked = []
    for id, proposal in read_run_state(loop).ours.items():
        if proposal["author"] in proposers and proposal["state"] in ("ready", "waiting", "stuck"):
            with contextlib.suppress(Refused):
                gap = loop.ledger(proposal["author"]).park(id)["gap"]
                parked.append(_item(id, proposal["title"], f"no key result needed it, so it is kept as {gap}"))
    return parked


def _key_results_left(loop: LoopContext, run_state: RunState) -> list[dict[str, Any]]:
    left = []
    for key_result in run_state.run["key_results"]:
        id, title = key_result["id"], key_result["description"]
        if key_result in run_state.unserved and awaits_judgement(loop, key_result):
            step = command("run", "meet", id, "--run", loop.run)
            left.append(_item(id, title, "its work is done, and it has no check to tell whether it is met", step))
        elif not key_result["met"]:
            why = "no live proposal serves it" if key_result in run_state.unserved else "its work is not finished"
            left.append(_item(id, title, why))
    return left


def _work_left(loop: LoopContext, run_state: RunState, builders: Builders) -> list[dict[str, Any]]:
    left = []
    for id, proposal in run_state.ours.items():
        why = builders.obstacle(id) or "; ".join(wait["message"] for wait in run_state.waits.get(id, []))
        step = None
        if proposal["state"] == "stuck":
            last = "".join(setback["text"] for setback in loop.ledger().show(id)["rejections"][-1:])
            why, step = f"it is stuck after {proposal['failures']} attempts: {shorten(last, 500)}", command("retry", id)
        left.append(_item(id, proposal["title"], why or f"it is {proposal['state']}", step))
    unclaimed = run_state.wanted - {key_result["id"] for key_result in run_state.unserved}
    return left + [_item(key, key, "work waits for it, and nobody has claimed it") for key in sorted(unclaimed)]


def _proposer_errors(loop: LoopContext, run_state: RunState) -> list[dict[str, Any]]:
    """Why the proposers got nowhere, and the work outside the run that their refusals name."""
    errors = {name: why for name, why in loop.proposer_errors.items() if why and run_state.wanted}
    named = set(re.findall(r"\bP\d+\b", " ".join(errors.values())))
    return [_item(name, name, f"nothing was registered: {shorten(why, 1000)}") for name, why in errors.items()] + [
        _item(id, proposal["title"], "it is no part of this task, and holds what it needs", command("withdraw", id))
        for id, proposal in run_state.live.items()
        if id in named and id not in run_state.ours
    ]


def _item(id: str, title: str, why: str, step: str | None = None) -> dict[str, Any]:
    return {"id": id, "title": title, "why": why, "next": [step] if step else []}
