"""The time of an embedded chain, which goes on passing when the machine's clock is behind its last block."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...protocol.files import write_durably

CLOCK_FILE = "clock.json"
TOLERANCE_SECONDS = 60  # for a smaller step back, time just stands still


class ChainClock:
    """A block's time cannot go back. So after one write with a clock that was ahead, the chain stays that far ahead.

    The lead is dropped once the machine's clock passes the block that caused it: then it was only set back for a while.
    """

    def __init__(self, state: Path, clock: Callable[[], float], last_block_time: Callable[[], int]) -> None:
        self._file = state / CLOCK_FILE
        self._clock = clock
        self._last_block_time = last_block_time
        self._lead_seconds, self._until = 0.0, 0.0
        with suppress(OSError, ValueError, TypeError):  # then the lead is worked out again
            self._lead_seconds, self._until = map(float, json.loads(self._file.read_bytes()))

    def __call__(self) -> float:
        now, last = self._clock(), self._last_block_time()
        # A chain that was replaced by an earlier copy may never have had the lead.
        lead_seconds = self._lead_seconds if now < self._until <= last else 0
        if now + lead_seconds >= last - TOLERANCE_SECONDS:
            return now + lead_seconds
        self._lead_seconds, self._until = last - now, last
        with suppress(OSError):  # a full disk must not stop a read
            write_durably(self._file, json.dumps([self._lead_seconds, self._until]).encode())
        return last
