"""Keeps readers from waiting on a network that does not answer, and tells them how old their answer is."""

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path

from ...ledger.contracts import Contracts
from ...ledger.events import Event
from ...offchain.folder import FolderStore
from ...offchain.store import Store
from ...protocol.errors import Failure
from ..chain.anchors import remember_lost_block
from ..chain.scanner import Staleness
from ..index.index import Index
from ..state.config import SYNCED_FILE, Config
from .link import Link
from .scanner import NetworkScanner

_PATIENCE_SECONDS = 3  # without any progress
_PATIENCE_AFTER_FAILURE_SECONDS = 1
_LEAST_PATIENCE_SECONDS = 0.1
_POLL_SECONDS = 0.5
_FATAL_CODES = ("newer_format", "disk")


class Follower(NetworkScanner):
    def __init__(
        self, contracts: Contracts, index: Index, store: Store, folder: FolderStore, config: Config, state: Path
    ) -> None:
        super().__init__(contracts, index, store, folder, config.first_block)
        assert isinstance(contracts.rpc, Link)
        self._link = contracts.rpc
        self._state = state
        self._is_served = config.served
        self._mark = state / SYNCED_FILE  # its time of change says when the index last stood at the head
        self._progress_at = 0.0
        self._last_scan: tuple[float, object] = (0.0, None)  # when it began, and at which address
        self._failure: Failure | None = None

    def catch_up(self) -> None:
        """A scan that began while the caller queued does for the caller too."""
        asked_at, address = time.monotonic(), self._link.address()
        with self._scanning:
            if self._last_scan[0] < asked_at or self._last_scan[1] != address:
                began = self._progress_at = time.monotonic()
                try:
                    super().catch_up()
                    self._failure = None
                    with suppress(OSError):
                        self._mark.touch()
                except Failure as failure:
                    self._failure = failure
                self._last_scan = began, address
            if failure := self._failure:
                raise Failure(failure.message, code=failure.code)

    def catch_up_for_reading(self) -> Staleness | None:
        errors: list[Exception] = []
        asked_at, scan = time.monotonic(), self._scan_in_background(errors)
        while scan.is_alive():
            if self._has_fallen_silent(asked_at):
                return self._staleness("the network does not answer")
            scan.join(0.05)
        if not errors:
            return None
        if not isinstance(error := errors[0], Failure) or error.code in _FATAL_CODES or not self._can_answer():
            raise error
        return self._staleness(error.message)

    def catch_up_for_writing(self) -> None:
        if self._failure or not self._has_started:
            self.catch_up()

    def wait(self, since: int, timeout_seconds: float) -> int:
        """Nothing else tells of another machine's write, so it polls."""
        deadline, scan = time.monotonic() + timeout_seconds, None
        while True:
            number = super().wait(since, min(_POLL_SECONDS, deadline - time.monotonic()))
            if number != since or self._is_closing or time.monotonic() >= deadline:
                return number
            is_due = time.monotonic() - self._last_scan[0] >= _POLL_SECONDS
            if is_due and not (scan and scan.is_alive()):
                scan = self._scan_in_background([])

    def _scan_in_background(self, errors: list[Exception]) -> threading.Thread:
        def scan() -> None:
            try:
                self.catch_up()
            except Exception as error:
                errors.append(error)

        thread = threading.Thread(target=copy_context().run, args=(scan,), daemon=True)
        thread.start()
        return thread

    def _has_fallen_silent(self, asked_at: float) -> bool:
        with self._index.lock:  # applying events is progress, however long it takes
            now, has_failed = time.monotonic(), self._failure is not None
            patience_seconds = _PATIENCE_AFTER_FAILURE_SECONDS if has_failed else _PATIENCE_SECONDS
            is_silent = now - asked_at >= _LEAST_PATIENCE_SECONDS and now - self._progress_at >= patience_seconds
            return is_silent and self._can_answer()

    def _can_answer(self) -> bool:
        return self._index.last_event_number() > 0 and self._mark.exists()

    def _staleness(self, cause: str) -> Staleness:
        age_seconds = max(int(time.time() - self._mark.stat().st_mtime), 0)
        return Staleness.because(cause, age_seconds)

    def _apply(self, events: Sequence[Event], block: int, block_hash: str | None) -> None:
        super()._apply(events, block, block_hash)
        self._note_progress()

    def _note_loss(self) -> None:
        if self._is_served:  # an embedded chain has no reorgs, so its owner rolled it back
            remember_lost_block(self._state, self._index, self._contracts)

    def _note_progress(self) -> None:
        self._progress_at = time.monotonic()
