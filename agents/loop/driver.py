"""The main loop. After each event and each finished thread, it reads the run's state and starts what can start."""

import contextlib
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Literal

from ...protocol.durations import parse_duration
from ...protocol.errors import WorkLedgerError
from ...protocol.waiting import Stopped
from .attempts import recover
from .builders import UNSUBMITTED, Builders
from .checking import check_key_results
from .context import LoopContext
from .journal import Task
from .proposing import Round, proposals_left, propose_round
from .reviewing import review
from .run_state import RunState, read_run_state

Stop = Literal["met", "max_time", "max_rounds", "max_proposals", "no_proposals", "needs_person", "ended", "interrupted"]
Watcher = Callable[[RunState, list[Task]], None]

_MOST_THREADS = 1024  # they start on demand, and none may queue behind one that waits for it
_MOST_FAILED_ROUNDS = 3  # that a failing proposer gets while nothing changes
_WAIT_SECONDS = 1.0
_SHORTEST_SLEEP_SECONDS = 0.2
_SYNC_SECONDS = 15.0


class Driver:
    def __init__(self, loop: LoopContext, watcher: Watcher) -> None:
        self._loop = loop
        self._watcher = watcher
        self._wake = threading.Event()
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "loop")
        self._deadline = time.monotonic() + parse_duration(loop.setup.limits.max_time)
        self._sleep_seconds = 0.0
        self._is_interrupted = False
        self._futures: list[Future[Any]] = []
        self._review: Future[None] | None = None
        self._checking: Future[bool] | None = None
        self._rounds: dict[str, tuple[Future[Round], object]] = {}  # each proposer's last, and what it was about
        self._failed_rounds = Counter[str]()
        self.builders = Builders(loop, self._start)

    def interrupt(self) -> None:
        """Safe in a signal handler: the loop sees it within a second."""
        self._is_interrupted = True

    def run(self) -> Stop:
        """Runs until there is a reason to stop. After an error, live tasks stay in the journal for the next loop."""
        try:
            for task in recover(self._loop):
                self.builders.resume(task)
            threading.Thread(target=self._listen, daemon=True).start()
            while not (stop := self._step()):
                self._sleep()
            for task in self.builders.collect_finished():
                if stop not in ("interrupted", "max_time") or task.phase in UNSUBMITTED:  # else the next loop checks it
                    self.builders.cancel(task, f"the loop stopped: {stop}")
        finally:
            self._loop.stopping.set()
            self.builders.signal_all()
            self._threads.shutdown()
            self._loop.scratch.sweep([task.workspace for task in self._loop.journal.live()])
        return stop

    def _sleep(self) -> None:
        wake_at = min(self._deadline, time.monotonic() + max(self._sleep_seconds, _SHORTEST_SLEEP_SECONDS))
        while not self._is_interrupted and (left := wake_at - time.monotonic()) > 0:
            if self._wake.wait(min(left, _WAIT_SECONDS)):
                break
        self._wake.clear()

    def _step(self) -> Stop | None:
        loop, builders = self._loop, self.builders
        # Threads first: whatever a finished one wrote is then in the state that is read.
        self._raise_failures()
        tasks = builders.collect_finished()
        is_proposing = not all(future.done() for future, _ in self._rounds.values())
        is_reviewing = bool(self._review and not self._review.done())
        is_checking = bool(self._checking and not self._checking.done())
        run_state = read_run_state(loop)
        self._watcher(run_state, tasks)
        if self._is_interrupted:
            return "interrupted"
        if run_state.run["state"] == "ended":
            return "ended"
        if time.monotonic() >= self._deadline:
            return "met" if run_state.is_met else "max_time"

        builders.follow_ledger(tasks, run_state)
        self._sleep_seconds = builders.seconds_to_next_lease(run_state)
        is_reviewing = is_reviewing or self._start_review(run_state)
        if run_state.is_met:
            for task in tasks:
                if task.phase in UNSUBMITTED:
                    builders.cancel(task, "every key result is met")
            return "met" if not builders.is_busy and not is_checking and self._is_target_checked() else None

        builders.dispatch(tasks, run_state)
        is_idle = not (builders.is_busy or is_proposing or is_reviewing or is_checking)
        if run_state.wanted and not is_proposing and self._start_rounds(run_state, is_idle=is_idle):
            return None
        if not is_idle or self._waits_for_others(run_state) or builders.retry_held() or not self._is_target_checked():
            return None
        if not run_state.wanted:
            return "needs_person"
        return self._spent_budget() or ("needs_person" if any(loop.proposer_errors.values()) else "no_proposals")

    def _start_rounds(self, run_state: RunState, *, is_idle: bool) -> bool:
        """Asks the proposers, and says if it asked any. One that added nothing is asked again when something changes,
        or, if it failed, when the loop is idle."""
        if self._spent_budget():
            return False
        situation = (run_state.wanted, frozenset(run_state.ours))
        has_started = False
        for agent in self._loop.setup.having("proposer"):
            last, about = self._rounds.get(agent.name, (None, None))
            result = last.result() if last and about == situation else None
            failures = self._failed_rounds[agent.name] if result == "failed" else 0
            if result != "declined" and (result != "failed" or (is_idle and failures < _MOST_FAILED_ROUNDS)):
                self._failed_rounds[agent.name] = failures + 1
                self._rounds[agent.name] = (self._start(propose_round, self._loop, agent), situation)
                has_started = True
        return has_started

    def _start_review(self, run_state: RunState) -> bool:
        if not (reviewer := self._loop.setup.only("reviewer")):
            return False
        reviewed = self._loop.journal.reviewed()
        known = [*run_state.ours, *(task.input.proposal for task in self._loop.journal.live())]
        if ids := [id for id in dict.fromkeys(known) if id not in reviewed]:
            self._review = self._start(review, self._loop, reviewer, ids)
        return bool(ids)

    def _is_target_checked(self) -> bool:
        """Whether the key results' checks have run on the target as it is now. If not, it starts them."""
        if self._loop.target()["commit"] == self._loop.checked.commit:
            return True
        self._checking = self._start(check_key_results, self._loop)
        return False

    def _waits_for_others(self, run_state: RunState) -> bool:
        """Whether work that the run needs is being built or is submitted. A merge by hand is no event, so it syncs."""
        builders = {agent.name for agent in self._loop.setup.having("builder")}
        states = {
            it["state"] for it in run_state.ours.values() if it["state"] == "building" or it["builder"] not in builders
        }
        if "submitted" in states:
            self._loop.ledger().sync()
            self._sleep_seconds = min(self._sleep_seconds, _SYNC_SECONDS)
        return bool(states & {"building", "submitted"})

    def _spent_budget(self) -> Stop | None:
        if self._loop.journal.rounds(self._loop.run) >= self._loop.setup.limits.max_rounds:
            return "max_rounds"
        return "max_proposals" if proposals_left(self._loop) <= 0 else None

    def _start(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future = self._threads.submit(function, *arguments)
        future.add_done_callback(lambda _: self._wake.set())
        self._futures.append(future)
        return future

    def _raise_failures(self) -> None:
        for future in [future for future in self._futures if future.done()]:
            self._futures.remove(future)
            with contextlib.suppress(Stopped):
                future.result()

    def _listen(self) -> None:
        ledger, number = self._loop.ledger(), 0
        while not self._loop.stopping.is_set():
            try:
                latest = ledger.wait(number, _WAIT_SECONDS)
            except WorkLedgerError:  # the next step meets the same fault, unless it has passed
                latest = number
                self._wake.set()
                self._loop.stopping.wait(_WAIT_SECONDS)
            if latest != number:
                number = latest
                self._wake.set()
