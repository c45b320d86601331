"""Follows a network: nothing enters the index until the contracts' counts vouch for it, and reorgs are undone."""

import logging
import time
from bisect import bisect_left
from collections.abc import Sequence

from ...ledger.contracts import Contracts, unknown_contract
from ...ledger.events import Event
from ...offchain.folder import FolderStore
from ...offchain.store import Store
from ...protocol.errors import Failure
from ..chain.scanner import Scanner
from ..index import history
from ..index.index import Index
from .windows import Counts, Head, Unsettled, Windows, errors_as_unsettled

# The pause before each further try, for as long as none of them moves the cursor.
_PAUSES_SECONDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
_TRIES_UNREACHABLE = 3
_TRIES_BEHIND = 5


class NetworkScanner(Scanner):
    def __init__(self, contracts: Contracts, index: Index, store: Store, folder: FolderStore, first_block: int) -> None:
        super().__init__(contracts, index, store, folder, first_block)
        self._windows = Windows(contracts)

    def _advance(self) -> None:
        tries = 0
        while True:
            before = self.cursor
            try:
                with errors_as_unsettled():
                    return self._follow(trusts_head=tries >= _TRIES_BEHIND)
            except Failure as failure:
                tries = 0 if self.cursor > before else tries
                most = _TRIES_UNREACHABLE if failure.code == "chain_unreachable" else 0
                if self._is_closing or tries >= (len(_PAUSES_SECONDS) if failure.code == "chain_error" else most):
                    raise
            time.sleep(_PAUSES_SECONDS[tries])
            tries += 1

    def _follow(self, trusts_head: bool) -> None:
        head, known = self._windows.head(), self._index.meta("block_hash")
        if not self._has_started and known:
            self._windows.counts(head.number)
            self._start()
        if head.hash != known:
            # Behind a balancer the head can move backwards. Only one that stays there was rolled back.
            if head.number < self.cursor and not trusts_head:
                raise Unsettled(f"the node is at block {head.number}, behind the index")
            if head.number < self._first_block:
                raise unknown_contract(self._contracts.addresses["Core"])
            totals = self._windows.counts(head.number)
            if known and (head.number < self.cursor or known != self._windows.block_hash(self.cursor)):
                self._undo(head)
            self._scan(head, totals)
        self._has_started, self.head_time = True, head.time

    def _scan(self, head: Head, totals: Counts) -> None:
        """Once every counted event is found, the remaining blocks need not be asked for."""
        counts: Counts = {contract: self._index.meta(f"{contract} events") or 0 for contract in totals}
        unconfirmed: list[Event] = []
        last = self.cursor
        while counts != totals:
            if last >= head.number or self._is_closing:
                raise _incomplete(last)
            events, last = self._windows.events(last + 1, head.number)
            self._refuse_newer_upgrade(events)  # first, as its new events would look like lost ones
            _count(events, counts, last)
            unconfirmed += events
            if counts != totals and (vouched := self._windows.past_counts(last)):
                if vouched != counts:
                    raise _incomplete(last)
                self._commit_on(head, unconfirmed, last, self._windows.block_hash(last))
                unconfirmed = []
            if last < head.number:
                self._note_progress()
        self._commit_on(head, unconfirmed, head.number, head.hash)

    def _commit_on(self, head: Head, events: Sequence[Event], block: int, block_hash: str) -> None:
        """Only if all that was read since `head` was seen belongs to that head's history."""
        expected = {event.block: event.block_hash for event in events[-1:]}.items() | {(head.number, head.hash)}
        if any(self._windows.block_hash(number) != known for number, known in expected):
            raise Unsettled("the chain keeps reorganising")
        self._commit(events, block, block_hash)

    def _undo(self, head: Head) -> None:
        """Goes back to the last block with an event that is still on the chain."""
        blocks = history.blocks(self._index)
        kept = bisect_left(
            blocks, True, key=lambda row: row[0] > head.number or self._windows.block_hash(row[0]) != row[1]
        )
        block, block_hash = blocks[kept - 1] if kept else (self._first_block - 1, None)
        if kept == len(blocks):
            self._commit([], block, block_hash)
        else:
            logging.getLogger(__name__).warning("the chain was reorganised: events after block %d are undone", block)
            self._note_loss()
            self._replay(block, block_hash)

    def _note_loss(self) -> None:
        """Called while the index still holds the events that the chain has lost."""


def _count(events: Sequence[Event], counts: Counts, last: int) -> None:
    for event in events:
        counts[event.contract] += 1
        if event.sequence != counts[event.contract]:
            raise _incomplete(last)


def _incomplete(last: int) -> Unsettled:
    return Unsettled(f"the node's logs up to block {last} do not match the contracts' count of events")
