"""Typed reads and writes of the store. On chain a hash is bare hex; users see it after `sha256:`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TypeVar

from pydantic import ValidationError

from ...offchain.store import PREFIX, BodyUnavailable, Store, digest
from ...protocol.errors import BadInput
from ...schemas.records import RECORD_FORMAT, Record

Kind = TypeVar("Kind", bound=Record)


def shown(hash: str) -> str:
    return PREFIX + hash.removeprefix(PREFIX)


def bare(hash: str) -> str:
    return hash.removeprefix(PREFIX)


def hash_of(content: bytes | str | Record) -> str:
    return bare(digest(_encoded(content)))


class Bodies:
    def __init__(self, store: Store, around_put: Callable[[], AbstractContextManager[None]] = nullcontext) -> None:
        self.store = store
        self._around_put = around_put

    def put(self, content: bytes | str | Record) -> str:
        with self._around_put():
            return bare(self.store.put(_encoded(content)))

    def get(self, hash: str) -> bytes:
        """For a hash from the chain or a record. One that a user typed goes through `hex_of` first."""
        try:
            return self.store.get(shown(hash))
        except BadInput as error:
            raise BodyUnavailable(f"a record names no body: {error.message}", code="body_malformed") from None

    def text(self, hash: str) -> str:
        return self.get(hash).decode(errors="replace")

    def record(self, kind: type[Kind], hash: str) -> Kind:
        """Raises BodyUnavailable also for a body that is there and is no such record."""
        content = self.get(hash)
        try:
            if (found := Record.model_validate_json(content).format) > RECORD_FORMAT:
                message = f"the body {shown(hash)} has format {found}, newer than this WorkLedger: upgrade WorkLedger"
                raise BodyUnavailable(message, code="newer_format")
            return kind.model_validate_json(content)
        except ValidationError:
            raise BodyUnavailable(f"the body {shown(hash)} is not a {kind.__name__}", code="body_malformed") from None


def _encoded(content: bytes | str | Record) -> bytes:
    return content if isinstance(content, bytes) else content.encode()
