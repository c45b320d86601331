"""Brings the index up to the embedded chain's head, a window of blocks at a time. Networks need more: see network/."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ...ledger.contracts import Contracts
from ...ledger.events import Event
from ...offchain.folder import FolderStore
from ...offchain.store import Store
from ...protocol.durations import spoken_age
from ..index import history
from ..index.index import Index
from ..state.bodies import Bodies
from .fetcher import Fetcher
from .formats import require_known_contracts

if TYPE_CHECKING:
    from ..index.projection import Projection

_WINDOW_BLOCKS = 100  # a window's events are all in memory at once, and an import puts dozens in each block
_CHECKPOINT_COMMITS = 25  # a write logs some 20 pages, and SQLite would checkpoint by itself at 1,000


class Staleness(NamedTuple):
    """How old an answer is, where the index may be behind the ledger."""

    words: str
    age_seconds: int
    is_usual: bool = False  # as a follower's view always is

    @classmethod
    def because(cls, cause: str, age_seconds: int) -> "Staleness":
        return cls(f"This answer may be out of date: it is {spoken_age(age_seconds)} old ({cause}).", age_seconds)

    def as_reply(self) -> dict[str, object]:
        return {"followed" if self.is_usual else "stale": self.words, "index_age_seconds": self.age_seconds}


class Scanner:
    def __init__(self, contracts: Contracts, index: Index, store: Store, folder: FolderStore, first_block: int) -> None:
        self.head_time = 0  # known only on a network, whose blocks come without events too
        self._contracts = contracts
        self._index = index
        self._bodies = Bodies(folder)
        self._fetcher = Fetcher(store, folder)
        self._first_block = first_block
        self._scanning = threading.RLock()
        self._advanced = threading.Condition()
        self._commits = 0
        self._has_started = False
        self._is_closing = False

    @cached_property
    def _projection(self) -> "Projection":
        from ..index.projection import Projection  # a new daemon's first read mostly finds nothing to apply

        return Projection(self._index, self._bodies)

    @property
    def cursor(self) -> int:
        """The last block whose events are in the index."""
        block = self._index.meta("block")
        return self._first_block - 1 if block is None else block

    def catch_up(self) -> None:
        with self._scanning:
            self._advance()
            if self._fetcher.has_recovered(lambda: history.unread_bodies(self._index)):
                self._replay(self.cursor, self._index.meta("block_hash"))
        with self._advanced:
            self._advanced.notify_all()

    def catch_up_at_once(self) -> None:
        """Readers see all that is new, or none of it."""
        with self._scanning:
            if (head := self._contracts.head()) > self.cursor:
                self._take(head)
        self.catch_up()

    def catch_up_for_reading(self) -> Staleness | None:
        """Does not wait for a scan in progress: the write that it follows is not yet acknowledged."""
        if self._scanning.acquire(blocking=False):
            try:
                self.catch_up()
            finally:
                self._scanning.release()
        return None

    def catch_up_for_writing(self) -> None:
        """Raises if the chain was last seen to be unfit to write to, and still is."""

    def rebuild(self) -> None:
        with self._scanning:
            self._contracts.head()  # an index is better than none while the chain is out of reach
            with self._index.lock:
                with self._index.transaction():
                    self._index.clear()
                self._advance()

    def wait(self, since: int, timeout_seconds: float) -> int:
        """The latest event's number, as soon as it is past `since` or the time is up."""
        with self._advanced:
            self._advanced.wait_for(
                lambda: self._is_closing or self._index.last_event_number() > since, timeout_seconds
            )
        return self._index.last_event_number()

    def release_waiters(self) -> None:
        with self._advanced:
            self._is_closing = True
            self._advanced.notify_all()

    def _advance(self) -> None:
        contracts = self._contracts
        if not self._has_started:
            # The chain cannot change under a running daemon, but its file may have been replaced before.
            if (known := self._index.meta("block_hash")) and known != contracts.block_hash(self.cursor):
                with self._index.transaction():
                    self._index.clear()
            self._start()
        head = contracts.head()
        while self.cursor < head:
            self._take(min(self.cursor + _WINDOW_BLOCKS, head))

    def _take(self, last: int) -> None:
        events = self._contracts.events(self.cursor + 1, last)
        self._refuse_newer_upgrade(events)
        self._commit(events, last, self._contracts.block_hash(last))

    def _start(self) -> None:
        """A later release may have upgraded the contracts and followed that in this very index."""
        self._refuse_newer_upgrade(history.first_named(self._index, "UpgradeAuthorized"))
        self._has_started = True

    def _refuse_newer_upgrade(self, events: Sequence[Event]) -> None:
        if any(event.name in ("Founded", "UpgradeAuthorized") for event in events):
            require_known_contracts(self._contracts)

    def _commit(self, events: Sequence[Event], block: int, block_hash: str | None) -> None:
        self._fetcher.fetch_for(events, self._note_progress)
        with self._index.transaction():
            self._apply(events, block, block_hash)
        self._commits += 1
        if self._commits % _CHECKPOINT_COMMITS == 0:
            self._index.checkpoint()

    def _replay(self, block: int, block_hash: str | None) -> None:
        """Builds the index again from its own copy of the events up to `block`."""
        with self._index.transaction():
            events = history.up_to(self._index, block)
            self._index.clear()
            self._apply(events, block, block_hash)

    def _apply(self, events: Sequence[Event], block: int, block_hash: str | None) -> None:
        self._projection.apply(events)
        self._index.set_meta("block", block)
        self._index.set_meta("block_hash", block_hash)

    def _note_progress(self) -> None:
        """For those who wait only while a scan is getting somewhere."""
