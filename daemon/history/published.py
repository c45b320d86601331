"""A ledger as a git commit: archives that continue one another, and a head that the owner has signed.

docs/git-remote.md describes it. All of it is untrusted until its blocks have been executed.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Annotated

from pydantic import Field, ValidationError

from ...ledger.embedded.replay import BlockRecord
from ...ledger.rpc import from_hex, to_hex
from ...ledger.signing import Key, message_signer
from ...protocol.errors import BadInput, Failure
from ..chain.anchors import Anchor
from ..git.remote.ref import RemoteRef, entries_of, read_files
from ..state.config import require_known_format
from .archive import ARCHIVE_FORMAT, Archive, Extent, Manifest, Versioned, open_archive, write_archive

_HEAD_FILE = "ledger.json"
_HEAD_BYTES = 1 << 16
_PART_BYTES = 512 << 20
_PART = re.compile(r"parts((?:/[0-9]{2}){5})\.zip")


class Head(Extent):
    published_at: Annotated[int, Field(ge=0, lt=2**35)]
    signature: Annotated[str, Field(pattern="^(0x[0-9a-f]{130})?$")] = ""

    @property
    def statement(self) -> bytes:
        """What the owner signs. No transaction begins like this."""
        ledger = f"{self.core} from block {self.first_block} of chain {self.chain_id}"
        return f"WorkLedger: publish {self.anchor} of {ledger} at {self.published_at}".encode()


def head_file(extent: Extent, now: int, owner: Key) -> tuple[str, bytes]:
    head = Head(**extent.model_dump(), published_at=now)
    head.signature = to_hex(owner.sign_message(head.statement))
    return _HEAD_FILE, head.model_dump_json(indent=2).encode() + b"\n"


def part_file(extent: Extent, blocks: list[BlockRecord], bodies: list[bytes]) -> tuple[str, bytes]:
    """Named by its first block, in folders of at most a hundred, so that adding one rewrites little."""
    content = io.BytesIO()
    write_archive(content, Manifest(**extent.model_dump(), bodies=len(bodies)), blocks, bodies)
    return f"parts/{'/'.join(re.findall('..', f'{blocks[0].number:010}'))}.zip", content.getvalue()


class Published:
    def __init__(self, ref: RemoteRef, commit: str) -> None:
        self.ref, self.commit = ref, commit
        [text] = read_files(ref.worktree, [f"{commit}:{_HEAD_FILE}"], _HEAD_BYTES)
        if not text:
            raise self.foreign("it holds no ledger")
        try:
            require_known_format(Versioned.model_validate_json(text).format, ARCHIVE_FORMAT, str(ref))
            self.head = Head.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            raise self.damaged(": ".join(map(str, [_HEAD_FILE, *fault["loc"], fault["msg"]]))) from None

    def require_ledger(self, chain_id: int, core: str) -> None:
        if (self.head.chain_id, self.head.core) != (chain_id, core.lower()):
            raise self.foreign(f"it holds another ledger, of chain {self.head.chain_id} and not {chain_id}")

    def require_signed_by(self, owner: str) -> None:
        """Each block is signed too, but anyone could leave some out, reorder them or change their times."""
        try:
            signer = to_hex(message_signer(self.head.statement, from_hex(self.head.signature)))
        except (ValueError, IndexError):
            signer = None
        if signer != owner:
            raise self.foreign("the ledger's owner did not sign it")

    def blocks(self, on_part: Callable[[Archive], None], since: str | None = None) -> Iterator[BlockRecord]:
        """In order and without a gap, up to the head. `on_part` is called after each part's blocks.

        They begin at block 0, or after those of the commit `since` if all its parts are still here.
        """
        parts, known = self._parts(self.commit), self._parts(since) if since else {}
        number, last = 0, None
        if known and known.items() < parts.items():
            number, parts = None, {path: id for path, id in parts.items() if path not in known}
        for path, content in zip(parts, read_files(self.ref.worktree, [*parts.values()], _PART_BYTES), strict=True):
            if content is None:
                raise self.damaged(f"{path} is no file of at most {_PART_BYTES:,} bytes")
            with open_archive(f"{path} in {self.ref}", io.BytesIO(content)) as part:
                for block in part.blocks():
                    if number not in (None, block.number):
                        raise self.truncated(f"block {number} is missing")
                    number, last = block.number + 1, Anchor(block.number, to_hex(block.hash))
                    yield block
                on_part(part)
        if not last or last.block < self.head.last_block:
            raise self.truncated(f"its parts end before block {self.head.last_block}, which {_HEAD_FILE} names")
        if last != self.head.anchor:
            raise self.rewritten(f"its parts do not end with the block that {_HEAD_FILE} names")

    def require_same(self, theirs: Iterable[BlockRecord], ours: Callable[[int], BlockRecord]) -> None:
        for block in theirs:
            if block != ours(block.number):
                raise self.rewritten(f"its block {block.number} is not the one that this machine has")

    def foreign(self, cause: str) -> Failure:
        return Failure(f"{self.ref} is foreign: {cause}", code="foreign_history")

    def truncated(self, cause: str) -> Failure:
        return Failure(f"{self.ref} is truncated: {cause}", code="truncated_history")

    def rewritten(self, cause: str) -> Failure:
        return Failure(f"{self.ref} was rewritten: {cause}", code="rewritten_history")

    def damaged(self, cause: str) -> BadInput:
        return BadInput(f"{self.ref} is damaged: {cause}", code="bad_archive")

    def _parts(self, commit: str) -> dict[str, str]:
        return {path: id for path, id in sorted(entries_of(self.ref.worktree, commit).items()) if _PART.fullmatch(path)}
