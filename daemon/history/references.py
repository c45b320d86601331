"""Finds every body that events refer to, directly or through the records that they name."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from ...ledger.events import Event
from ...offchain.store import EMPTY
from ...protocol.errors import Failure
from ...schemas import records
from ..state.bodies import Bodies, bare

_Kind = type[records.Record] | None  # None for a body that refers to no other

_EVENT_FIELDS = ("document", "note", "evidence", "report", "text", "task")
_RECORD_OF_EVENT: dict[str, _Kind] = {
    "Proposed": records.ProposalRecord,
    "Amended": records.ProposalRecord,
    "RunStarted": records.RunRecord,
    "AttemptEnded": records.VerdictRecord,
    "Approved": records.VerdictRecord,
    "Landed": records.VerdictRecord,
    "Reworked": records.VerdictRecord,
    "Reopened": records.VerdictRecord,
    "Submitted": records.SubmissionRecord,
    "InterfacePublished": records.InterfaceRecord,
    "GapOpened": records.GapRecord,
    "GapReported": records.GapRecord,
    "GapAmended": records.GapChangeRecord,
    "RefusalRecorded": records.RefusalRecord,
}
_RECORD_OF_FIELD: dict[str, _Kind] = {"interfaces": records.InterfaceRecord, "imported": records.GapRecord}
# A hash in any other field of a record names a body, so a new field is covered without being listed.
_WORDS = {"title", "text", "message", "objective", "description", "name", "id", "command", "check", "checks"}
_CLAIMS = {"paths", "keys", "milestones", "source", "document_path"}
_OF_A_GAP = {"labels", "type", "parents", "blockers", "status", "assignee", "close_reason", "terms", "added", "dropped"}
_OF_GIT = {"commit", "change", "branch", "path", "old_path", "before", "after"}  # its ids may be SHA-256 too
_NOT_BODIES = _OF_A_GAP | _OF_GIT | _WORDS | _CLAIMS | {"original", "details", "request"}
_STORED_ANYWAY = ("body_malformed", "newer_format")
_HASH = re.compile("(?:sha256:)?[0-9a-f]{64}")


class References:
    """Reads each body once, which checks its hash."""

    def __init__(self, bodies: Bodies) -> None:
        self.events: dict[str, Event | None] = {}  # the first that led to each hash
        self.unreadable: dict[str, Failure] = {}
        self._bodies = bodies
        self._followed: set[tuple[str, _Kind]] = set()

    @property
    def lost(self) -> set[str]:
        """Those that the store cannot give. One that is merely no valid record is not lost."""
        return {hash for hash, failure in self.unreadable.items() if failure.code not in _STORED_ANYWAY}

    def follow(self, event: Event) -> None:
        fields = event.fields | event.fields.get("terms", {})
        for name in _EVENT_FIELDS:
            if name in fields:
                self._read(fields[name], _RECORD_OF_EVENT.get(event.name), event)

    def add(self, hash: str) -> None:
        if hash not in self.events:
            self._read(hash, None, None)

    def _read(self, hash: str, kind: _Kind, event: Event | None) -> None:
        if not int(hash, 16) or hash == bare(EMPTY) or (hash, kind) in self._followed:
            return
        self._followed.add((hash, kind))
        self.events.setdefault(hash, event)
        try:
            content = self._bodies.record(kind, hash) if kind else self._bodies.get(hash)
        except Failure as failure:
            if failure.code == "store_unreachable":  # or each body would wait for its own time-out
                raise
            self.unreadable[hash] = failure
            return
        for field, nested in _hashes_in(content, ""):
            self._read(nested, _RECORD_OF_FIELD.get(field), event)


def _hashes_in(value: Any, field: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, BaseModel):
        for name, part in value:
            yield from _hashes_in(part, name)
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _hashes_in(part, field)
    elif isinstance(value, str) and field not in _NOT_BODIES and _HASH.fullmatch(value):
        yield field, bare(value)
