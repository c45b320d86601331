"""Executes a published ledger into a state folder: all of what is new, or nothing."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...ledger.abi import Call
from ...ledger.contracts import Contracts, Rejection
from ...ledger.embedded.chain import EmbeddedChain
from ...ledger.embedded.replay import BlockRecord, extended, record_of
from ...ledger.sender import Sender
from ...offchain.folder import FolderStore
from ...protocol.errors import Failure
from ...protocol.location import PROGRESS_FILE
from ..chain.formats import require_known_contracts
from ..state.config import BODIES_FOLDER, CHAIN_FILE
from .archive import Archive
from .published import Published

_PROGRESS_SECONDS = 0.25


def execute_all(published: Published, folder: Path, state: Path) -> None:
    """Into an empty `folder`. Meanwhile a file in `state` says how far it is, for the command that waits."""
    head, file, written_at = published.head, state / PROGRESS_FILE, 0.0

    def with_progress(blocks: Iterator[BlockRecord]) -> Iterator[BlockRecord]:
        nonlocal written_at
        for block in blocks:
            if time.monotonic() - written_at >= _PROGRESS_SECONDS:
                written_at = time.monotonic()
                with suppress(OSError):
                    file.write_text(f"Checking {published.ref}: block {block.number:,} of {head.last_block:,}\n")
            yield block

    EmbeddedChain.create(folder / CHAIN_FILE, head.chain_id).close()
    try:
        _execute(published, folder, with_progress(_blocks(published, folder, None)))
    finally:
        file.unlink(missing_ok=True)


def execute_new(published: Published, state: Path, chain: EmbeddedChain, owner: str, since: str | None) -> None:
    """Onto the `chain` in `state`, which holds the commit `since`. Blocks that it has are only compared."""
    published.require_signed_by(owner)
    height, last = chain.database.height(), published.head.last_block

    def new_blocks() -> Iterator[BlockRecord]:
        for block in _blocks(published, state, since):
            if block.number > height:
                yield block
            else:
                published.require_same([block], lambda number: record_of(chain, number))
        if last < height:
            raise published.truncated(f"it ends at block {last}, and this clone has seen block {height}")

    _execute(published, state, new_blocks())


def _blocks(published: Published, folder: Path, since: str | None) -> Iterator[BlockRecord]:
    store = FolderStore(folder / BODIES_FOLDER)

    def keep_bodies(part: Archive) -> None:
        part.require_room(folder)
        for content in part.bodies():
            store.put(content)

    return published.blocks(keep_bodies, since)


def _execute(published: Published, folder: Path, blocks: Iterator[BlockRecord]) -> None:
    head = published.head
    try:
        with extended(folder / CHAIN_FILE, blocks) as chain:
            contracts = Contracts(Sender(chain, head.chain_id), head.core)
            published.require_signed_by(contracts.call(Call("Core", "owner")))
            require_known_contracts(contracts)
    except Rejection:
        raise published.foreign(f"the contract at {head.core} is not Core") from None
    except Failure as failure:
        if failure.code == "unknown_contract":
            raise published.foreign(f"it has no ledger at {head.core}") from None
        if failure.code == "damaged":
            raise published.rewritten(failure.message) from None
        raise
