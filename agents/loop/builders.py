"""The builders: who gets which ready work, and keeping their attempts in step with the ledger."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ...client.merging.repository import Held
from ...client.replies import Proposal
from ...protocol.durations import parse_duration
from ...protocol.errors import Refused
from . import attempts
from .context import AttemptEnded, LoopContext
from .journal import Assignment, Task
from .run_state import RunState
from .settings import Agent
from .verifying import needs_sandbox

# An attempt that is released does not count towards `max_attempts`, so the loop needs a bound of its own.
_MOST_UNCOUNTED_ENDINGS = 10
_AT_WORK = ("starting", "building")
UNSUBMITTED = (*_AT_WORK, "built")


@dataclass(frozen=True)
class _Job:
    future: "Future[AttemptEnded | Held | None]"
    signal: threading.Event
    task: Task  # as it was at the start


class Builders:
    def __init__(self, loop: LoopContext, start: Callable[..., "Future[Any]"]) -> None:
        self._loop = loop
        self._start = start
        self._jobs: dict[int, _Job] = {}
        self._lease_seconds = parse_duration(loop.setup.settings.lease)
        self._uncounted = Counter[str]()
        self._refusals: dict[str, dict[str, str]] = {}  # by proposal and kind of builder
        self._retried: set[int] = set()
        self.held: dict[int, str] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def resume(self, task: Task) -> None:
        agent = next(agent for agent in self._loop.setup.having("builder") if agent.kind == task.input.kind)
        self._loop.say(f"{task.input.proposal} by {task.input.builder}: resumed ({task.phase})")
        self._run(replace(agent, name=task.input.builder), task)

    def retry_held(self) -> bool:
        """Tries each held landing once more before the loop stops, as its cause may be gone. True if there was one."""
        again = self.held.keys() - self._retried
        for id in again:
            self._retried.add(id)
            del self.held[id]
            self.resume(self._loop.journal.task(id))
        return bool(again)

    def collect_finished(self) -> list[Task]:
        """Notes how each finished thread ended. Returns the tasks that still have a thread."""
        for id, job in list(self._jobs.items()):
            if not job.future.done():
                continue
            del self._jobs[id]
            result, assignment = job.future.result(), job.task.input
            if isinstance(result, Held):
                self.held[id] = str(result)
                self._loop.say(f"{assignment.proposal} is held: {result}")
            elif result:
                self._start(self._loop.scratch.remove, job.task.workspace)
                if result.outcome == "not_taken":
                    self._refusals.setdefault(assignment.proposal, {})[assignment.kind] = result.detail
                elif result.is_free:
                    self._uncounted[assignment.proposal] += 1
        return [self._loop.journal.task(id) for id in self._jobs]

    def follow_ledger(self, tasks: list[Task], run_state: RunState) -> None:
        """Renews leases, and stops the work of attempts that the ledger has ended. `tasks` were read before it."""
        for task in tasks:
            proposal = run_state.live.get(task.input.proposal)
            if task.state != "running" or task.cancelled:
                continue
            is_current = proposal is not None and proposal["attempt"] == task.attempt
            if proposal and is_current and self._is_in_hand(proposal):
                continue
            if not (is_current and self._renew(task)):
                self.cancel(task, f"the proposal is now {proposal['state'] if proposal else 'ended'}")

    def dispatch(self, tasks: list[Task], run_state: RunState) -> None:
        loop = self._loop
        busy = {task.input.builder for task in tasks if task.phase in _AT_WORK and task.state != "terminal"}
        free = [agent for agent in loop.setup.having("builder") if agent.name not in busy]
        in_hand = {task.input.proposal for task in tasks}
        ready = {id for id, it in run_state.ours.items() if it["state"] == "ready" and id not in in_hand}
        for id in (it["id"] for it in loop.ledger().ready(limit=0)["items"]) if ready and free else ():
            if id in ready and (agent := self._choose(id, free)):
                free.remove(agent)
                assignment = Assignment(run=loop.run, proposal=id, builder=agent.name, kind=agent.kind)
                self._run(agent, loop.journal.add(assignment, loop.scratch.name(id)))

    def obstacle(self, id: str) -> str | None:
        """Why this loop cannot build or land the proposal, if it cannot."""
        if self._uncounted[id] >= _MOST_UNCOUNTED_ENDINGS:
            return f"{_MOST_UNCOUNTED_ENDINGS} attempts at it were handed back, cut short or lost to a conflict"
        held = (why for task, why in self.held.items() if self._loop.journal.task(task).input.proposal == id)
        return next(held, None) or "; ".join(dict.fromkeys(self._refusals.get(id, {}).values())) or None

    def seconds_to_next_lease(self, run_state: RunState) -> float:
        """The time until a lease must be renewed, or lapses. No event says so."""
        ours = {job.task.input.proposal for job in self._jobs.values()}
        return min(
            (
                _seconds_left(proposal) - (self._lease_seconds / 2 if id in ours else 0)
                for id, proposal in run_state.ours.items()
                if proposal["state"] == "building"
            ),
            default=self._lease_seconds / 2,
        )

    def cancel(self, task: Task, why: str) -> None:
        attempts.cancel(self._loop, task.id, self._jobs[task.id].signal, why)

    def signal_all(self) -> None:
        for job in self._jobs.values():
            job.signal.set()

    def _run(self, agent: Agent, task: Task) -> None:
        signal = threading.Event()
        self._jobs[task.id] = _Job(self._start(attempts.carry_out, self._loop, agent, task.id, signal), signal, task)

    def _choose(self, id: str, free: list[Agent]) -> Agent | None:
        if not free or self._uncounted[id] >= _MOST_UNCOUNTED_ENDINGS:
            return None
        refusals = self._refusals.setdefault(id, {})
        if needs_sandbox(self._loop.ledger().show(id)):
            for agent in free:
                if not agent.sandbox:
                    refusals[agent.kind] = (
                        f"its Work Unit requires a sandbox: set `sandbox` under [agents.{agent.kind}]"
                    )
        return next((agent for agent in free if agent.kind not in refusals), None)

    def _is_in_hand(self, proposal: Proposal) -> bool:
        if proposal["state"] == "building":
            return _seconds_left(proposal) > self._lease_seconds / 2
        return proposal["state"] == "submitted"

    def _renew(self, task: Task) -> bool:
        """Whether the attempt is still the task's. A lapsed lease is renewed too, if nobody took the work."""
        ledger = self._loop.ledger(task.input.builder)
        try:
            ledger.renew(task.input.proposal, attempt=task.attempt)
        except Refused:
            now = ledger.show(task.input.proposal)
            return now["attempt"] == task.attempt and now["state"] == "submitted"
        return True


def _seconds_left(proposal: Proposal) -> float:
    return datetime.fromisoformat(proposal["lease_expires"] or "").timestamp() - time.time()
