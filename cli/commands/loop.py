"""`loop`, and its live view."""

import contextlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...client.task_id import TaskId, as_task
from ...protocol.errors import NotFound, Refused
from ...protocol.text import one_line
from ..command import Call, Reply, argument, command
from ..screen import Screen, Styled

if TYPE_CHECKING:
    from rich.console import RenderableType

    from ...agents.loop.driver import Driver
    from ...agents.loop.journal import Task
    from ...agents.loop.run_state import RunState

_EXIT_CODES = {"met": 0, "no_proposals": NotFound.exit_code, "needs_person": NotFound.exit_code, "interrupted": 130}
_DOINGS = {"starting": "building", "built": "submitting", "submitted": "being checked"}


@command(
    "loop",
    argument("task_file", metavar="TASK_FILE", help="an objective and its key results, in TOML, YAML or JSON"),
    argument("--task-id", metavar="TEXT", help="your own name for the task (default: the hash of the task)"),
    examples=["loop task.toml"],
)
def loop(call: Call) -> Reply:
    """It starts a run of the task, or carries on the open one. Name the model in WORKLEDGER_MODEL, and the agents
    in workledger.toml:

      [agents.proposer]
      recipe = "claude"   # or "codex" or "aider"; or command = ["my-agent", "--json"]
      [agents.builder]
      recipe = "claude"
      count = 4

    It exits with 0 when every key result is met, 3 when a budget is spent, and 4 when it can do no more.
    """
    from ...agents.loop.opening import run_loop

    task, name = as_task(call.arguments.task_file), call.arguments.task_id
    task_id = TaskId.from_task(task) if name is None else TaskId.from_text(name)
    with contextlib.ExitStack() as stack:
        hooks = _live_view(stack) if call.err.is_terminal else _log(call.err)
        reply = run_loop(call.ledger, Path.cwd(), task, task_id, on_start=_stop_on_signals, **hooks)
    _print_summary(call.out, reply)
    call.exit_code = _EXIT_CODES.get(reply["stopped"], Refused.exit_code)
    return reply


def _stop_on_signals(driver: "Driver") -> None:
    from ...protocol.process import on_interruption

    on_interruption(lambda *_: driver.interrupt())


def _log(screen: Screen) -> dict[str, Any]:
    lock = threading.Lock()

    def say(text: str) -> None:
        with lock, contextlib.suppress(OSError):  # a closed log is no reason to fail an attempt
            screen.line(text)
            screen.flush()

    return {"say": say}


def _live_view(stack: contextlib.ExitStack) -> dict[str, Any]:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    def while_open(draw: Callable[[], object]) -> None:
        with contextlib.suppress(OSError):  # a closed terminal must not lose the summary
            draw()

    live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
    live.start()
    stack.callback(while_open, live.stop)
    return {
        "say": lambda text: while_open(lambda: live.console.print(Text(one_line(text)))),
        "watcher": lambda run_state, tasks: while_open(lambda: live.update(_picture(run_state, tasks), refresh=True)),
    }


def _picture(run_state: "RunState", tasks: "list[Task]") -> "RenderableType":
    from rich.console import Group
    from rich.table import Column, Table
    from rich.text import Text

    key_results = run_state.run["key_results"]
    met = f"{sum(key_result['met'] for key_result in key_results)} of {len(key_results)} key results met"
    heading = Text(one_line(f"{run_state.run['id']}  {met}  {run_state.run['objective']}"), "bold", no_wrap=True)
    columns = (Column(no_wrap=True), Column(no_wrap=True, max_width=48), Column(no_wrap=True, ratio=1))
    table = Table.grid(*columns, padding=(0, 2), expand=True)

    def row(style: str, id: str, state: str, title: str) -> None:
        table.add_row(Text(one_line(id), "bold"), Text(one_line(state), style), Text(one_line(title)))

    for it in key_results:
        row("green" if it["met"] else "dim", it["id"], "met" if it["met"] else "not met", it["description"])
    phases = {task.input.proposal: _DOINGS.get(task.phase, task.phase) for task in tasks if task.state == "running"}
    for id, proposal in run_state.ours.items():
        if proposal["builder"]:
            doing = f"{proposal['builder']}: milestone {proposal['milestone']} {phases.get(id, proposal['state'])}"
            row("cyan", id, doing, proposal["title"])
        elif waits := run_state.waits.get(id):
            needs = (
                it["on"] if it["kind"] == "after" else f"{it['on']} ({it['proposal'] or 'unclaimed'})" for it in waits
            )
            row("yellow", id, f"waits on {', '.join(needs)}", proposal["title"])
        else:
            row("red" if proposal["state"] == "stuck" else "", id, proposal["state"], proposal["title"])
    return Group(Text(), heading, table)


def _print_summary(out: Screen, reply: dict[str, Any]) -> None:
    out.line(Styled(f"{reply['run']}: {reply['message']}", "green" if reply["met"] else "yellow"))
    figures = reply["metrics"]
    out.fields(
        [
            ("key results", f"{figures['key_results_met']} of {figures['key_results_total']} met"),
            ("proposals", f"{figures['proposals']} admitted, {figures['refused']} refused, {figures['done']} done"),
            ("attempts", figures["attempts"]),
            ("wall time", f"{figures['wall_seconds']} s"),
        ]
    )
    if reply["left"]:
        out.heading("Left")
    for item in reply["left"]:
        out.line("  ", Styled(item["id"], "bold"), "" if item["title"] == item["id"] else f" {item['title']}")
        out.block(item["why"], indent="    ")
    out.commands("Next:", [step for item in reply["left"] for step in item["next"]])
