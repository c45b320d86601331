"""Issues of another tracker, as gaps."""

import hashlib
from typing import Annotated

from pydantic import BaseModel, Field

from ....ledger import calls
from ....ledger.contracts import Rejection
from ....ledger.names import clean_title
from ....protocol import limits
from ....protocol.identifiers import GapId
from ....schemas.fields import Priority
from ....schemas.records import GapRecord
from ...index import gaps
from ...state.bodies import hash_of
from ..base.access import Records, Writer
from ..base.operation import Json, operation


class SourceIssue(BaseModel):
    id: str
    title: str
    body: str
    closed: bool
    priority: Priority
    depends_on: list[str]
    details: dict[str, str]

    @property
    def record(self) -> GapRecord:
        return GapRecord(
            title=clean_title(self.title),
            body=hash_of(self.body),
            priority=self.priority,
            source=self.id,
            depends_on=self.depends_on,
            details=self.details,
        )


@operation("import_gaps")
def import_gaps(writer: Writer, issues: Annotated[list[Json], Field(max_length=limits.IMPORTED_GAPS)]) -> Json:
    """One transaction for the new issues. Gives each issue's `gap` and `outcome`, in order."""
    given = [SourceIssue.model_validate(issue) for issue in issues]
    with writer.turn():
        new = [issue for issue in given if not _gap_of(writer, issue)]
        events = writer.written("import")
        if new and not events:
            events = writer.write("import", lambda: calls.import_gaps([_stored(writer, issue) for issue in new]))
        opened = {event.fields["gap"] for event in events}
        return {"items": [_settle(writer, issue, opened) for issue in given]}


def _gap_of(records: Records, issue: SourceIssue) -> GapId | None:
    return found.id if (found := gaps.by_source(records.index, issue.id)) else None


def _stored(records: Records, issue: SourceIssue) -> calls.ImportedGap:
    records.bodies.put(issue.body)
    source = hashlib.sha256(issue.id.encode()).hexdigest()
    return {"source": source, "document": records.bodies.put(issue.record), "closed": issue.closed}


def _settle(writer: Writer, issue: SourceIssue, opened: set[int]) -> Json:
    if not (gap := _gap_of(writer, issue)):  # the contract knows the id, and the store has lost the gap's record
        return {"gap": None, "outcome": "unchanged"}
    return {"gap": f"G{gap}", "outcome": "imported" if gap in opened else _follow(writer, issue, gap)}


def _follow(writer: Writer, issue: SourceIssue, gap: GapId) -> str:
    """Brings a gap of an earlier import into line with its issue, as far as a gap can change."""
    found = gaps.by_id(writer.index, gap)
    assert found
    before, now = found.record, issue.record
    if before.title != now.title and before.details.get("created_at") != now.details.get("created_at"):
        return "other_issue"
    if issue.closed and not found.closed:
        return "claimed" if found.holder else _close(writer, found.key)
    if found.closed and not issue.closed:
        return "closed_here"
    # Closing an issue edits it, and once both are closed the difference matters to nobody.
    terms = {"title", "body", "priority", "depends_on"}
    return (
        "unchanged" if issue.closed or before.model_dump(include=terms) == now.model_dump(include=terms) else "edited"
    )


def _close(writer: Writer, key: str) -> str:
    try:
        writer.write(f"close {key}", lambda: calls.close_gap(key))
    except Rejection as rejection:
        return "unchanged" if rejection.name == "GapClosed" else "not_allowed"
    return "closed"
