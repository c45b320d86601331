"""Running an attempt from checkpoint to checkpoint, cancelling it, and recovering it after a kill."""

import contextlib
import threading

from ...client.merging.repository import Held
from ...protocol.errors import BadInput, NotFound, Refused
from ...protocol.git import GitError
from ...protocol.text import shorten
from ...protocol.waiting import Stopped
from . import building
from .context import AttemptEnded, LoopContext
from .journal import Building, Built, Landing, Outcome, Task
from .programs import stop_leftover_programs
from .scratch import check_out
from .settings import Agent
from .verifying import verify_and_land


def carry_out(loop: LoopContext, agent: Agent, id: int, signal: threading.Event) -> AttemptEnded | Held | None:
    """Runs a task as far as it goes. None if it was stopped without being cancelled, and so stays live."""
    try:
        ended = AttemptEnded("landed", _advance(loop, agent, id, signal))
    except Held as held:
        if not loop.journal.task(id).cancelled:
            return held
        ended = None
    except Stopped:
        ended = None
    except AttemptEnded as ending:
        ended = ending
    except (BadInput, NotFound, Refused, GitError) as error:
        if isinstance(loop.journal.task(id).checkpoint, Landing):  # it may have landed, so it must not fail
            return Held(error.message)
        ended = _failed(loop, loop.journal.task(id), f"{error.code}: {error.message}")
    task = loop.journal.task(id)
    if task.cancelled and (not ended or ended.outcome == "stale"):
        release_lease(loop, task)  # it may have been taken after the task was marked
        ended = AttemptEnded("cancelled", task.cancelled)
    if ended:
        _finish(loop, task, ended.outcome, ended.detail)
    return ended


def cancel(loop: LoopContext, id: int, signal: threading.Event, why: str) -> None:
    """Marks the task, releases its lease and signals its thread, which stops the program and sets the outcome."""
    if loop.journal.mark_cancelled(id, why):
        release_lease(loop, loop.journal.task(id))
        signal.set()


def release_lease(loop: LoopContext, task: Task) -> None:
    """Hands the lease back, after which the ledger refuses every write of the attempt."""
    # For a task that was killed as it took its lease, the daemon remembers the number by the worktree.
    folder = task.scratch if task.attempt is None and task.scratch and task.scratch.is_dir() else None
    if task.attempt or folder:
        with contextlib.suppress(Refused, NotFound):
            loop.ledger(task.input.builder, folder).release(task.input.proposal, attempt=task.attempt)


def recover(loop: LoopContext) -> list[Task]:
    """Ends the tasks of a killed loop that cannot go on, and stops its programs. Returns the tasks to resume."""
    kinds = {agent.kind for agent in loop.setup.having("builder")}
    endings: list[tuple[Task, Outcome, str]] = []
    for task in loop.journal.live():
        if task.cancelled:
            endings.append((task, "cancelled", task.cancelled))
        elif task.input.kind not in kinds:
            endings.append((task, "orphaned", f"[agents.{task.input.kind}] is no longer a builder in the settings"))
        elif task.state == "pending":
            endings.append((task, "not_taken", "the loop was stopped as it began"))
    if any(isinstance(task.checkpoint, Landing) for task, _, _ in endings):
        loop.ledger().sync()  # what has landed must not be built again
    for task, _, _ in endings:
        release_lease(loop, task)
    stop_leftover_programs(loop.journal)
    for task, outcome, detail in endings:
        _finish(loop, task, outcome, detail)
    live = loop.journal.live()
    loop.scratch.sweep([task.workspace for task in live])
    return live


def _advance(loop: LoopContext, agent: Agent, id: int, signal: threading.Event) -> str:
    task = loop.journal.task(id)
    resumed = task.checkpoint is not None
    if task.state == "pending":
        loop.journal.start(id, building.take(loop, agent, task))
    elif not (task.workspace / ".git").exists():  # a restart of the machine has emptied the temporary folder
        saved, resumed = task.checkpoint, False
        commit = saved.base if isinstance(saved, Building) else saved.commit if saved else loop.target()["commit"]
        loop.scratch.remove(task.workspace)
        loop.scratch.add(task.workspace, commit)
        check_out(task.workspace, commit)
    while True:
        task = loop.journal.task(id)
        match task.checkpoint:
            case None:
                reached = building.prepare(loop, task)
            case Building():
                reached = building.build(loop, agent, task, signal, resumed=resumed)
            case Built() as built:
                reached = building.submit(loop, agent, task, built)
            case submitted:
                return verify_and_land(loop, agent, task, submitted, signal)
        if not loop.journal.save(id, reached):
            raise Stopped


def _failed(loop: LoopContext, task: Task, reason: str) -> AttemptEnded:
    if task.attempt is None:
        return AttemptEnded("not_taken", reason)
    try:
        loop.ledger(task.input.builder).fail(task.input.proposal, reason, attempt=task.attempt)
    except Refused:
        if not reason.startswith("no_interface"):  # for which `submit` has failed the attempt itself
            return AttemptEnded("stale", reason)
    return AttemptEnded("failed", reason)


def _finish(loop: LoopContext, task: Task, outcome: Outcome, detail: str) -> None:
    loop.journal.finish(task.id, outcome, detail)
    summary = f"as {detail[:10]}" if outcome == "landed" else f"({shorten(' '.join(detail.split()), 300)})"
    loop.say(f"{task.input.proposal} by {task.input.builder}: {outcome.replace('_', ' ')} {summary}")
