"""An anchor names a block by number and hash. A chain that lacks that block was rolled back or rewritten."""

import re
from pathlib import Path
from typing import NamedTuple

from ...ledger.contracts import Contracts
from ...protocol.errors import BadInput
from ...protocol.files import write_durably
from ...protocol.text import shorten
from ..index.index import Index

TRAILER = "WorkLedger-Anchor"
LOST_FILE = "lost-anchor"

_ANCHOR = re.compile(r"(?<![0-9a-z])([0-9]{1,18})[\s:@]+(?:0x)?([0-9a-f]{64})(?![0-9a-z])", re.IGNORECASE)
_CUT_ANCHOR = re.compile(r"(?<![0-9a-z])[0-9]{1,18}:0x(?![0-9a-f]{64}(?![0-9a-z]))[0-9a-z]{8,}", re.IGNORECASE)


class Anchor(NamedTuple):
    block: int
    hash: str

    def __str__(self) -> str:
        return f"{self.block}:{self.hash}"

    def contradiction(self, contracts: Contracts) -> str | None:
        """How the chain differs from this anchor, if it does."""
        if (head := contracts.head()) < self.block:
            return f"the chain ends at block {head}, before block {self.block}: it was rolled back"
        if (found := contracts.block_hash(self.block)) != self.hash:
            return f"block {self.block} now has the hash {found}: the history was rewritten"
        return None


def find_anchors(text: str) -> list[Anchor]:
    """Every anchor in a pasted text, such as a trailer, a whole commit message or the JSON of `anchor`."""
    if not (found := _ANCHOR.findall(text)):
        raise BadInput(f"{shorten(text)!r} holds no anchor, which is a block's number, a colon and its 64-digit hash")
    return [Anchor(int(block), f"0x{hash.lower()}") for block, hash in found]


def find_damaged_anchors(text: str) -> list[str]:
    """They are no bad input: one in an old commit's trailer can never be mended."""
    return [shorten(found) for found in _CUT_ANCHOR.findall(text)]


def cursor_of(index: Index) -> Anchor | None:
    """The last block that the index has seen."""
    with index.lock:
        return Anchor(int(index.meta("block")), hash) if (hash := index.meta("block_hash")) else None


def remember_lost_block(state: Path, index: Index, contracts: Contracts) -> None:
    """The index may be the only witness of a rollback, so this leaves word for `audit` before it is emptied."""
    if (seen := cursor_of(index)) and seen.contradiction(contracts):
        write_durably(state / LOST_FILE, f"{seen}\n".encode())
