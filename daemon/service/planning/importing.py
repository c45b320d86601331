"""Issues of another tracker, as gaps. A later import is merged with what changed here, field by field."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any, TypedDict

from pydantic import Field

from ....ledger import calls
from ....ledger.contracts import Rejection
from ....ledger.names import clean_title
from ....protocol import limits
from ....protocol.errors import Failure
from ....schemas.backlog.issue import Fields, Issue, read_issue
from ....schemas.records import GapChangeRecord, GapRecord
from ...index import gaps
from ...index.gaps import Gap
from ...state.bodies import hash_of
from ..base.access import Records, Writer
from ..base.gap_views import original
from ..base.operation import operation
from .gap_changes import NewState, gap_change

_REPLACED = ("title", "body", "priority", "type", "parents", "status", "assignee", "defer_until", "close_reason")
_MERGED = ("labels", "blockers")
_SPOKEN = {"body": "text", "parents": "parent", "blockers": "dependencies", "defer_until": "deferral"}


class Outcome(TypedDict):
    gap: str | None
    outcomes: dict[str, list[str]]  # the fields of each kind of difference


class Answer(TypedDict):
    items: list[Outcome]
    ready: int


@dataclass
class _Update:
    """What a later import does to a gap."""

    gap: Gap
    fields: Fields
    outcomes: dict[str, list[str]] = field(default_factory=dict)
    changes: dict[str, Any] | None = None  # None where the issue is as it was imported
    state: NewState = "none"


@operation("import_gaps")
def import_gaps(
    writer: Writer, issues: Annotated[list[Fields], Field(max_length=limits.IMPORTED_GAPS)], partial: bool = False
) -> Answer:
    """One transaction for the new issues and one for the changed. With `partial`, an absent field is unchanged."""
    index, given = writer.index, {read_issue(fields).source: fields for fields in issues}
    with writer.turn():
        new = [fields for source, fields in given.items() if not gaps.named(index, source)]
        events = writer.written("import")
        if new and not events:
            events = writer.write("import", lambda: calls.import_gaps([_imported(writer, fields) for fields in new]))
        opened = {event.subject for event in events}
        names = {source: gaps.named(index, source) for source in given}
        # What has no gap by its source began here and came back through an export, or has lost its record.
        earlier = (gaps.by_source(index, source) for source, name in names.items() if name and name not in opened)
        updates = {
            gap.name: _update(writer, gap, given[source], partial)
            for gap in earlier
            if gap and (source := gap.record.source or "") in given
        }
        _apply(writer, list(updates.values()))
    outcomes = {name: update.outcomes for name, update in updates.items()} | {name: {"imported": []} for name in opened}
    items: list[Outcome] = [{"gap": name, "outcomes": outcomes.get(name, {})} for name in names.values()]
    return {"items": items, "ready": gaps.count_ready(index, writer.now)}


def _imported(records: Records, fields: Fields) -> calls.ImportedGap:
    issue = read_issue(fields)
    source = hashlib.sha256(issue.source.encode()).hexdigest()
    return {"source": source, "document": _store(records, fields), "closed": issue.closed}


def _store(records: Records, fields: Fields) -> str:
    issue = read_issue(fields)
    title, body = clean_title(issue.title), records.bodies.put(issue.body)
    record = GapRecord(title=title, body=body, priority=issue.priority, source=issue.source, original=fields)
    return records.bodies.put(record)


def _meaning(issue: Issue) -> GapRecord:
    return issue.as_gap(hash_of(issue.body)).model_copy(update={"title": clean_title(issue.title)})


def _update(records: Records, gap: Gap, fields: Fields, partial: bool) -> _Update:
    former = original(records, gap)
    update = _Update(gap, former | fields if partial else fields)
    before, now = read_issue(former), read_issue(update.fields)
    marks = ("created_at", "external_ref") if partial else ("created_at",)
    if before.title.strip() != now.title.strip() and any(
        former.get(mark) != update.fields.get(mark) and (mark in former or not partial) for mark in marks
    ):
        return _Update(gap, fields, {"other_issue": []})
    if update.fields != former:
        _merge(records, update, before, now)
    if now.closed != bool(gap.closed):
        kind = _state_outcome(records, gap)
        update.outcomes = ({} if kind == "closed" else update.outcomes) | {kind: []}
        update.state = "closed" if kind == "closed" else "open" if kind == "reopened" else "none"
    elif now.closed:  # once both are closed, a difference matters to nobody
        update.outcomes = {}
    return update


def _merge(records: Records, update: _Update, before: Issue, now: Issue) -> None:
    ours, base, theirs = update.gap.record, _meaning(before), _meaning(now)
    # Format 1 composed a body with more sections than this does.
    imported_body = records.bodies.record(GapRecord, update.gap.imported or "").body
    changes: dict[str, Any] = {"added": {}, "dropped": {}}
    taken, conflicts = ["comments"] if now.comments != before.comments else [], []
    for name in _REPLACED:
        own, former, latest = (getattr(record, name) for record in (ours, base, theirs))
        if own != latest and (own == former or (name == "body" and own == imported_body)):
            changes[name] = latest
            taken += [name] if latest != former else []
        elif own != latest != former:
            conflicts.append(name)
    for name in _MERGED:
        own, former, latest = (getattr(record, name) for record in (ours, base, theirs))
        if added := [item for item in latest if item not in former and item not in own]:
            changes["added"][name] = added
        if dropped := [item for item in former if item not in latest and item in own]:
            changes["dropped"][name] = dropped
        taken += [name] if added or dropped else []
    update.changes = changes
    for kind, names in (("updated", taken), ("conflict", conflicts)):
        if spoken := [_SPOKEN.get(name, name) for name in names if name != "close_reason"]:
            update.outcomes[kind] = spoken


def _state_outcome(records: Records, gap: Gap) -> str:
    """For a gap that is closed while its issue is open, or the reverse. What was decided here stands."""
    history = records.index.history(gap.name)
    last = next(event for event in reversed(history) if event.name in ("GapOpened", "GapClosed", "GapReopened"))
    is_by_import = False
    for event in (event for event in history if event.transaction == last.transaction):
        with suppress(Failure):
            is_by_import |= event.name == "GapOpened" or (
                event.name == "GapAmended"
                and bool(records.bodies.record(GapChangeRecord, event.fields["document"]).imported)
            )
    if gap.closed:
        return "reopened" if is_by_import else "closed_here"
    return "claimed" if gap.holder else "closed" if is_by_import else "reopened_here"


def _apply(writer: Writer, updates: list[_Update]) -> None:
    pending = [update for update in updates if update.changes is not None or update.state != "none"]
    if not writer.supports_format(2):
        for update in pending:
            _apply_to_format_1(writer, update)
        return
    try:
        _write(writer, "follow", pending)
    except Rejection as rejection:
        moved = [update for update in pending if update.state != "none"]
        if not moved or rejection.name in ("GapClosed", "GapOpen"):
            raise
        for update in moved:
            _refuse_state(update, "not_allowed")
        _write(writer, "follow fields", [update for update in pending if update.changes is not None])


def _write(writer: Writer, step: str, updates: list[_Update]) -> None:
    def change(update: _Update) -> calls.GapChange:
        record = GapChangeRecord(**update.changes or {}, imported=_store(writer, update.fields))
        return gap_change(writer, update.gap, record, update.state)

    if updates:
        writer.write(step, lambda: calls.change_gaps([change(update) for update in updates]))


def _apply_to_format_1(writer: Writer, update: _Update) -> None:
    """Its contract can only close a gap."""
    if edited := [*update.outcomes.pop("updated", []), *update.outcomes.pop("conflict", [])]:
        update.outcomes["edited"] = edited
    if update.state == "open":
        _refuse_state(update, "closed_here")
    elif update.state == "closed":
        try:
            writer.write(f"close {update.gap.name}", lambda: calls.close_gap(update.gap.key))
        except Rejection as rejection:
            if rejection.name != "GapClosed":
                _refuse_state(update, "not_allowed")


def _refuse_state(update: _Update, kind: str) -> None:
    kept = {other: names for other, names in update.outcomes.items() if other not in ("closed", "reopened")}
    update.state, update.outcomes = "none", kept | {kind: []}
