"""Slow work, such as a fetch, that no request has to wait for."""

import logging
import threading
from collections.abc import Callable

from ...protocol.errors import WorkLedgerError

_REST_FACTOR = 20
_LONGEST_REST_SECONDS = 60


class Task:
    """It runs in a thread of its own, one run at a time."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.error: Exception | None = None  # of the last run that has ended
        self.has_answer = False  # set by the work once it waits for no other machine
        self._clock = clock
        self._starting = threading.Lock()
        self._thread: threading.Thread | None = None
        self._began_at = self._ended_at = float("-inf")

    @property
    def is_running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    @property
    def seconds_since_start(self) -> float:
        return abs(self._clock() - self._began_at)

    def start(self, work: Callable[[], object], rest_seconds: float | None = None) -> bool:
        """False if it is running or resting. By default the rest keeps it to a twentieth of the time."""
        with self._starting:
            if rest_seconds is None:
                took_seconds = self._ended_at - self._began_at if self._thread else 0
                rest_seconds = min(took_seconds * _REST_FACTOR, _LONGEST_REST_SECONDS)
            if self.is_running or abs(self._clock() - self._ended_at) < rest_seconds:
                return False
            self._began_at, self.has_answer = self._clock(), False
            self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
            self._thread.start()
            return True

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended."""
        with self._starting:
            thread = self._thread
        if thread:
            thread.join(seconds)
        return not (thread and thread.is_alive())

    def _run(self, work: Callable[[], object]) -> None:
        try:
            work()
            self.error = None
        except Exception as error:
            if not isinstance(error, WorkLedgerError):
                logging.getLogger(__name__).exception("work in the background failed")
            self.error = error
        self._ended_at = self._clock()
