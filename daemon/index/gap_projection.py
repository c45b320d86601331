"""Applies the events of a gap's life to the index, and what a proposal's events mean for gaps."""

from collections.abc import Callable
from contextlib import suppress

from ...ledger.events import Event
from ...ledger.names import gap_number, title_hash
from ...offchain.store import EMPTY
from ...protocol.errors import BadInput
from ...schemas.backlog.issue import original_of, read_issue
from ...schemas.records import GapChangeRecord, GapRecord
from . import gaps, proposals, search
from .body_reader import BodyReader
from .dependencies import Dependencies
from .gaps import Gap
from .index import Index
from .readiness import Readiness, own_standing

_MOVING_A_PROPOSAL = ("Proposed", "Amended", "Withdrawn", "MilestoneAccepted", "Reopened")


class GapProjection:
    def __init__(self, index: Index, reader: BodyReader, dependencies: Dependencies) -> None:
        self._index = index
        self._reader = reader
        self._dependencies = dependencies
        self._readiness = Readiness(index)
        self.handlers: dict[str, Callable[[Event], None]] = {
            "GapOpened": self._opened,
            "GapReported": self._noted,
            "GapAmended": self._amended,
            "GapClosed": self._closed_or_reopened,
            "GapReopened": self._closed_or_reopened,
            "GapNoted": self._noted,
            "Noted": self._noted,
        }

    def follow(self, event: Event) -> None:
        """After an event's own handler. A proposal may have claimed or freed a gap, or be a child or a blocker."""
        if event.name in _MOVING_A_PROPOSAL and (proposal := proposals.by_id(self._index, 0, event.fields["id"])):
            self._readiness.changed(proposal.name, proposal.record)
            self._readiness.settle([f"G{id}" for key in proposal.claims["provides"] if (id := gap_number(key))])

    def _opened(self, event: Event) -> None:
        index, (id, key, document) = self._index, (event.fields[field] for field in ("gap", "key", "document"))
        stored = self._reader.read(GapRecord, document) or GapRecord(title=BodyReader.placeholder(document), body=EMPTY)
        body = self._reader.text(stored.body)
        record, comments = _meaning(stored, body)
        imported = document if stored.source else None
        columns = {"origin": event.fields["origin"], "source": stored.source, "created_at": event.time}
        index.insert("gaps", id=id, key=key, imported=imported, **columns, **_columns(record))
        index.insert("keys", key=key, label=f"gap:G{id}")
        if stored.source:
            self._readiness.arrived(f"G{id}", stored.source)
        self._readiness.changed(f"G{id}", record)
        self._reader.make_searchable(f"G{id}", record, body, [*comments, record.close_reason])

    def _amended(self, event: Event) -> None:
        gap = self._gap(event)
        if not (change := self._reader.read(GapChangeRecord, event.fields["document"])):
            return
        record, imported, comments = change.applied_to(gap.record), change.imported or gap.imported, []
        if imported and (stored := self._reader.read(GapRecord, imported)):
            latest, comments = _meaning(stored, self._reader.text(stored.body))
            record = record.model_copy(update={"details": latest.details})
        self._index.update("gaps", gap.id, imported=imported, **_columns(record))
        self._readiness.changed(gap.name, record)
        self._reader.make_searchable(gap.name, record, self._reader.text(record.body), [*comments, record.close_reason])

    def _closed_or_reopened(self, event: Event) -> None:
        gap = self._gap(event)
        self._index.update("gaps", gap.id, closed=event.name == "GapClosed")
        if event.name == "GapReopened":
            self._index.run("UPDATE keys SET delivered_by = NULL WHERE key = ?", gap.key)
        self._dependencies.reconsider(gap.key)
        self._readiness.changed(gap.name, gap.record)

    def _noted(self, event: Event) -> None:
        search.add(self._index, event.subject or "", self._reader.said_in(event))

    def _gap(self, event: Event) -> Gap:
        gap = gaps.by_id(self._index, event.fields["gap"])
        assert gap, "the contract names only gaps that it opened"
        return gap


def _meaning(stored: GapRecord, body: str) -> tuple[GapRecord, list[str]]:
    """An imported gap's fields and comments. They are worked out here, so that earlier imports get them too."""
    if stored.source:
        with suppress(BadInput):
            issue = read_issue(original_of(stored, body))
            kept = {"title": stored.title, "source": stored.source}
            return issue.as_gap(stored.body).model_copy(update=kept), [comment["text"] for comment in issue.comments]
    return stored, []


def _columns(record: GapRecord) -> dict[str, object]:
    """Another client's record may hold any number."""
    return {
        "title_hash": title_hash(record.title),
        "priority": min(max(record.priority, 0), 255),
        "own_standing": own_standing(record),
        "defer_until": min(max(record.defer_until, 0), gaps.LATEST_DATE),
        "record": record.encode().decode(),
    }
