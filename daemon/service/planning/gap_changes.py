"""Amending, closing, reopening and deferring gaps. Each change is an event whose text is off chain."""

from collections.abc import Callable, Sequence
from typing import Literal

from ....ledger import calls
from ....ledger.abi import ZERO, Call
from ....ledger.names import clean_title, fold_name, title_hash
from ....protocol import limits, replies
from ....protocol.durations import parse_moment
from ....protocol.errors import BadInput, Refused
from ....protocol.terms import AMENDMENT_TERMS
from ....protocol.text import command, shorten
from ....schemas.records import GapChangeRecord
from ...index import gaps
from ...index.gaps import Gap
from ..base.access import Records, Writer
from ..base.classifying import classified, portable_id, refuse_cycle
from ..base.gap_views import current_gap, gap_view
from ..base.lookups import body_text, known_gap
from ..base.operation import operation
from ..base.request import required_text
from ..base.views import iso, page
from ..gate.forms import AmendmentForm

NewState = Literal["none", "open", "closed"]

_OF_A_GAP = {"id", "title", "body", "body_hash", "priority", "type", "parent", "from_root"} | {
    name for listed in ("paths", "labels", "needs", "after") for name in (listed, f"drop_{listed}")
}


def gap_change(writer: Writer, gap: Gap, change: GapChangeRecord | None, state: NewState = "none") -> calls.GapChange:
    """Stores the change, and gives it as the contract takes it."""
    return {
        "key": gap.key,
        "document": writer.bodies.put(change) if change else ZERO,
        "title": title_hash(change.title) if change and change.title else ZERO,
        "state": state,
    }


def amend_gap(writer: Writer, form: AmendmentForm) -> replies.AmendedGap:
    def plan() -> Call:
        gap = known_gap(writer, form.id)
        return calls.change_gaps([gap_change(writer, gap, _amendment(writer, gap, form))])

    gap = current_gap(writer, writer.write("amend", plan)[0].fields["gap"])
    notices = [f"P{gap.holder} has claimed it, and keeps its own title and paths"] if gap.holder else []
    return {**gap_view(writer, gap), "notices": notices}


@operation("gap_close")
def close(writer: Writer, ids: list[str], reason: str | None = None) -> replies.Page[replies.Gap]:
    def changed(gap: Gap) -> tuple[GapChangeRecord | None, NewState]:
        if gap.closed:
            raise Refused(f"{gap.name} is already closed", code="not_ready")
        return None if reason is None else GapChangeRecord(close_reason=required_text(reason, "a reason")), "closed"

    return _change_each(writer, ids, changed)


@operation("gap_reopen")
def reopen(writer: Writer, ids: list[str]) -> replies.Page[replies.Gap]:
    def changed(gap: Gap) -> tuple[GapChangeRecord | None, NewState]:
        free = {"status": "open", "assignee": "", "defer_until": 0, "close_reason": ""}
        changes = {name: value for name, value in free.items() if getattr(gap.record, name) != value}
        if not changes and not gap.closed:
            raise Refused(f"{gap.name} is already open", code="not_ready", next=[command("show", gap.name)])
        return GapChangeRecord(**changes) if changes else None, "open" if gap.closed else "none"

    return _change_each(writer, ids, changed)


@operation("gap_defer")
def defer(writer: Writer, ids: list[str], until: str | None = None) -> replies.Page[replies.Gap]:
    date = 0 if until is None else parse_moment(until, writer.now, ago=False)
    if until is not None and date <= writer.now:
        raise BadInput(f"{iso(date)} is past: name a later date, or end a deferral with `gap reopen`")

    def changed(gap: Gap) -> tuple[GapChangeRecord | None, NewState]:
        if gap.state != "open":
            how = f"claimed by P{gap.holder}" if gap.state == "claimed" else "closed"
            raise Refused(f"{gap.name} is {how}, so it cannot be deferred", code="not_ready")
        status = "deferred" if not date else "open" if gap.record.status == "deferred" else None
        return GapChangeRecord(defer_until=date, status=status), "none"

    return _change_each(writer, ids, changed)


def _change_each(
    writer: Writer, ids: list[str], changed: Callable[[Gap], tuple[GapChangeRecord | None, NewState]]
) -> replies.Page[replies.Gap]:
    """All are checked before any is written."""
    if not ids:
        raise BadInput("name at least one gap")
    with writer.turn():
        named = list({gap.id: gap for gap in (known_gap(writer, id) for id in ids)}.values())
        size = limits.IMPORTED_GAPS
        steps = {f"change {start}": named[start : start + size] for start in range(0, len(named), size)}
        unwritten = {step: some for step, some in steps.items() if not writer.written(step)}
        plans = {step: [(gap, *changed(gap)) for gap in some] for step, some in unwritten.items()}
        for step, planned in plans.items():
            writer.write(step, lambda planned=planned: _call(writer, planned))
    return page([gap_view(writer, current_gap(writer, gap.id)) for gap in named])


def _call(writer: Writer, planned: Sequence[tuple[Gap, GapChangeRecord | None, NewState]]) -> Call:
    if [(change, state) for _, change, state in planned] == [(None, "closed")]:  # which format 1 can do too
        return calls.close_gap(planned[0][0].key)
    return calls.change_gaps([gap_change(writer, *one) for one in planned])


def _amendment(writer: Writer, gap: Gap, form: AmendmentForm) -> GapChangeRecord:
    given = form.model_dump(exclude_defaults=True).keys() - {"id", "remembered_attempt"}
    if not given:
        raise BadInput(f"nothing to change in {gap.name}: give --title, -m, --priority, --label or another option")
    if other := sorted(given - _OF_A_GAP):
        flag = next((term.flag for term in AMENDMENT_TERMS if term.name == other[0]), f"--{other[0]}")
        raise BadInput(f"{flag} is for a proposal, and {gap.name} is a gap")
    title = None if form.title is None else clean_title(form.title)
    is_retitled = title and title_hash(title) != title_hash(gap.record.title)
    if is_retitled and (same := gaps.open_with_title(writer.index, title_hash(title or ""))):
        raise Refused(f"{same.name} has that title", code="duplicate", next=[command("show", same.name)])
    has_body = form.body is not None or form.body_hash is not None
    record, kinds = gap.record, classified(writer, form.labels, form.type, form.parent)
    places = {
        name: writer.rules.distinct(found.path for found in writer.canonical(getattr(form, name)))
        for name in ("paths", "drop_paths")
    }
    known_labels = set(map(fold_name, record.labels))
    added = {
        "paths": places["paths"],
        "labels": [label for label in kinds.labels if fold_name(label) not in known_labels],
        "blockers": [portable_id(writer, id) for id in (*form.after, *form.needs)],
    }
    dropped = {
        "paths": _held(gap, "the path", places["drop_paths"], record.paths, writer.rules.hashed),
        "labels": _held(gap, "the label", form.drop_labels, record.labels, fold_name),
        "blockers": _held_blockers(writer, gap, [*form.drop_after, *form.drop_needs]),
    }
    change = GapChangeRecord.model_validate(
        {
            "title": title,
            "body": writer.bodies.put(body_text(writer, form.body, form.body_hash)) if has_body else None,
            "priority": form.priority,
            "type": kinds.type,
            "parents": kinds.parents,
            "added": {name: items for name, items in added.items() if items},
            "dropped": {name: items for name, items in dropped.items() if items},
        }
    )
    amended = change.applied_to(record)
    for name, limit in (("paths", limits.PATHS), ("labels", limits.LABELS), ("blockers", limits.AFTER)):
        if added[name]:
            limits.require_at_most(len(getattr(amended, name)), limit, name, "drop some, or split the gap")
    refuse_cycle(writer, gap.name, record, amended)
    return change


def _held(gap: Gap, what: str, typed: Sequence[str], held: list[str], fold: Callable[[str], object]) -> list[str]:
    """The gap's own spellings of what is to be dropped."""
    for item in typed:
        if fold(item) not in map(fold, held):
            raise BadInput(f"{gap.name} does not have {what} {shorten(item)}, so it cannot be dropped")
    return [item for item in held if fold(item) in map(fold, typed)]


def _held_blockers(records: Records, gap: Gap, typed: list[str]) -> list[str]:
    """One that dangles is known only by its source's id."""
    wanted = [id if id in gap.record.blockers else portable_id(records, id) for id in typed]
    for id, portable in zip(typed, wanted, strict=True):
        if portable not in gap.record.blockers:
            raise BadInput(f"{gap.name} does not wait for {shorten(id)}, so that cannot be dropped")
    return wanted
