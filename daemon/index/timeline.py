"""A run's events, and the same as a lane for each proposal with marks for what else happened."""

from ...ledger.events import Event
from ...protocol.text import shorten
from ...schemas.run_details import Lane, Mark, Span
from .index import Index

MOST_LANES = 100
MOST_MARKS = 200
_TITLE_CHARACTERS = 120
_SPAN_KINDS = {"open": "queued", "building": "building", "submitted": "submitted", "stuck": "stuck"}
_MARK_KINDS = {"RefusalRecorded": "refused", "Intervened": "intervention", "Retried": "intervention"}


def work_events(index: Index, run: int | None) -> list[Event]:
    """Of one run, or with none of the whole ledger. Founding the ledger and enrolling its members are no work."""
    if not run:
        return index.events("WHERE subject IS NOT NULL OR name IN ('RefusalRecorded', 'Intervened') ORDER BY number")
    subjects = """SELECT 'R' || ?1 UNION SELECT 'P' || id FROM proposals WHERE run = ?1 AND run != 0
        UNION SELECT subject FROM events WHERE name = 'GapOpened' AND json_extract(fields, '$.run') = ?1"""
    return index.events(f"WHERE subject IN ({subjects}) ORDER BY number", run)


def timeline(index: Index, events: list[Event], wall_seconds: int) -> tuple[list[Lane], list[Mark], int]:
    """The first lanes and marks, and how many more there are. What follows the run's end is drawn at its end."""

    def second(event: Event) -> int:
        return min(event.time - events[0].time, wall_seconds)

    histories: dict[int, list[tuple[int, Event]]] = {}
    for event in events:
        if (event.subject or "").startswith("P") and "id" in event.fields:
            histories.setdefault(event.fields["id"], []).append((second(event), event))
    lanes = [_lane(index, id, history, wall_seconds) for id, history in list(histories.items())[:MOST_LANES]]
    marks = [mark for event in events if (mark := _mark(index, event, second(event)))]
    return lanes, marks[:MOST_MARKS], len(histories) - len(lanes) + len(marks[MOST_MARKS:])


def _lane(index: Index, id: int, history: list[tuple[int, Event]], wall_seconds: int) -> Lane:
    spans: list[dict[str, object]] = []
    outcome, phase = "live", None
    for second, event in history:
        fields = event.fields
        if event.name in ("Withdrawn", "Marked"):
            is_judged = fields["reason"] in ("duplicate", "unneeded") and fields.get("judged", True)
            outcome = fields["reason"] if is_judged else "withdrawn"
        if fields.get("outcome") in ("failed", "rejected", "lapsed"):
            next(span for span in reversed(spans) if span["kind"] == "building")["kind"] = "failed"
        entered = {"Proposed": "open", "Withdrawn": "withdrawn"}.get(event.name)
        entered = entered or fields.get("progress", {}).get("phase", phase)
        if entered == phase:
            continue
        if spans:
            spans[-1]["end"] = second
        phase, outcome = entered, {"done": "done", "withdrawn": outcome}.get(entered, "live")
        if kind := _SPAN_KINDS.get(entered):
            agent = index.name_of(fields["progress"]["builder"]) if kind == "building" else None
            spans.append({"kind": kind, "start": second, "end": wall_seconds, "agent": agent})
    title = index.value("SELECT json_extract(record, '$.title') FROM proposals WHERE id = ?", id)
    words = {"id": f"P{id}", "title": shorten(title, _TITLE_CHARACTERS), "outcome": outcome}
    return Lane.model_validate(words | {"spans": [Span.model_validate(span) for span in spans]})


def _mark(index: Index, event: Event, second: int) -> Mark | None:
    fields, kind = event.fields, _MARK_KINDS.get(event.name)
    text = fields.get("code") or index.name_of(event.actor) if kind else ""
    if event.name == "KeyResultSet" and fields["met"]:
        statement = "SELECT name FROM key_results WHERE run = ? AND position = ?"
        kind, text = "key_result", shorten(index.value(statement, fields["run"], fields["index"]))
    elif event.name == "GapOpened" and fields["origin"] == "reported":
        kind, text = "gap", event.subject
    return Mark.model_validate({"kind": kind, "second": second, "text": text}) if kind else None
