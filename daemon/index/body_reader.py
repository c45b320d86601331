"""Reads the stored words behind an event's hashes, for the index."""

from collections.abc import Iterable

from ...ledger.events import Event
from ...protocol.errors import Failure
from ...schemas.records import GapRecord, ProposalRecord
from ..state.bodies import Bodies, Kind, bare, shown
from . import search, similarity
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

    def text(self, hash: str) -> str:
        try:
            return self._bodies.text(hash)
        except Failure as failure:
            self._note_unread(hash, failure)
            return ""

    def said_in(self, event: Event) -> str:
        """The text of a note, or of a gap's report."""
        if "note" in event.fields:
            return self.text(event.fields["note"])
        report = self.read(GapRecord, event.fields["document"])
        return self.text(report.body) if report else ""

    def make_searchable(self, id: str, record: GapRecord | ProposalRecord, body: str, more: Iterable[str] = ()) -> None:
        """For `similar`, its title and body. For `search`, also its source, labels, paths, notes and `more`."""
        similarity.remember(self._index.connection, id, record.title, body)
        notes = map(self.said_in, self._index.history(id, ["Noted", "GapNoted", "GapReported"]))
        source = record.source if isinstance(record, GapRecord) else None
        texts = dict.fromkeys([body, *more, *notes, *record.labels, *record.paths])
        search.remember(self._index, id, f"{source or ''} {record.title}", "\n".join(texts))

    def _note_unread(self, hash: str, cause: Failure) -> None:
        if cause.code not in ("body_malformed", "newer_format"):  # those will never read better
            self._index.insert("unread", hash=bare(hash))
