"""A file's content, read from git only when it is needed, and many at a time."""

import hashlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ...protocol import limits
from .objects import object_id, read_blobs, read_objects
from .target import ask

_lately_held: deque[bytes] = deque(maxlen=16)  # what an edit is about to write is asked for by its id a moment later


@dataclass(eq=False)
class Blob:
    """One that is too large to merge, or that git does not have, reads as a short binary text of its own."""

    repository: Path
    id: str
    known: bytes | None = None

    @classmethod
    def holding(cls, repository: Path, content: bytes) -> "Blob":
        if len(content) <= limits.MERGED_BYTES:
            _lately_held.append(content)
        return cls(repository, "", _bounded(content))

    @property
    def content(self) -> bytes:
        if self.known is None:
            read_all([self])
        return self.known or b""


@lru_cache(maxsize=2048)
def blob_of(repository: Path, id: str) -> Blob:
    return Blob(repository, id)


@lru_cache(maxsize=1024)
def blob_at(repository: Path, commit: str, path: str) -> Blob | None:
    if "\n" in path or "\r" in path:  # a batch cannot name it
        id = ask(repository, "rev-parse", "--quiet", "--verify", f"{commit}:{path}")
        return blob_of(repository, id) if id else None
    [found] = read_objects(repository, [f"{commit}:{path}"])
    if not found:
        return None
    blob = blob_of(repository, found.id)
    if found.kind == "blob":
        blob.known = _bounded(found.content)
    return blob


def read_all(blobs: Iterable[Blob]) -> None:
    """They are all of one clone."""
    if unread := [blob for blob in blobs if blob.known is None]:
        contents = {object_id(b"blob", text, unread[0].id): text for text in list(_lately_held)}
        contents |= read_blobs(unread[0].repository, list({blob.id for blob in unread} - contents.keys()))
        for blob in unread:
            blob.known = _bounded(contents.get(blob.id, b"\0" + blob.id.encode()))


def _bounded(content: bytes) -> bytes:
    return content if len(content) <= limits.MERGED_BYTES else b"\0" + hashlib.sha256(content).digest()
