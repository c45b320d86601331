"""A file's content, read from git only when it is needed, and many at a time."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ...protocol import limits
from .objects import read_blobs, read_objects
from .target import ask


@dataclass(eq=False)
class Blob:
    """One that is too large to merge, or that git does not have, reads as a short binary text of its own."""

    repository: Path
    id: str
    known: bytes | None = None

    @classmethod
    def holding(cls, repository: Path, content: bytes) -> "Blob":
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
        contents = read_blobs(unread[0].repository, list({blob.id for blob in unread}))
        for blob in unread:
            blob.known = _bounded(contents.get(blob.id, b"\0" + blob.id.encode()))


def _bounded(content: bytes) -> bytes:
    return content if len(content) <= limits.MERGED_BYTES else b"\0" + hashlib.sha256(content).digest()
