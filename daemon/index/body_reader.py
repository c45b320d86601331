"""Reads the stored words behind an event's hashes, for the index."""

from ...protocol.errors import Failure
from ..state.bodies import Bodies, Kind, bare, shown
from . import similarity
from .index import Index


class BodyReader:
    def __init__(self, index: Index, bodies: Bodies) -> None:
        self._index = index
        self._bodies = bodies

    @staticmethod
    def placeholder(hash: str) -> str:
        return f"(unreadable: {shown(hash)})"

    def read(self, kind: type[Kind], hash: str) -> Kind | None:
        try:
            return self._bodies.record(kind, hash)
        except Failure as failure:
            self._note_unread(hash, failure)
            return None

    def make_searchable(self, id: str, title: str, body: str) -> None:
        try:
            text = self._bodies.text(body)
        except Failure as failure:
            self._note_unread(body, failure)
            text = ""
        similarity.remember(self._index.connection, id, title, text)

    def _note_unread(self, hash: str, cause: Failure) -> None:
        if cause.code not in ("body_malformed", "newer_format"):  # those will never read better
            self._index.insert("unread", hash=bare(hash))
