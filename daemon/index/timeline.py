"""A run's events, and the same as a lane for each proposal with marks for what else happened."""

from collections.abc import Callable
from typing import Any

from ...ledger.events import Event
from ...protocol.text import shorten
from ...schemas.run_details import Lane, Mark, Span
from .index import Index

MOST_LANES = 100
MOST_MARKS = 200
_TITLE_CHARACTERS = 120
_MARK_KINDS = {"RefusalRecorded": "refused", "Intervened": "intervention", "Retried": "intervention"}


def work_events(index: Index, run: int | None) -> list[Event]:
    """Of one run, or with none of the whole ledger. Founding the ledger and enrolling its members are no work."""
    if not run:
        return index.events("WHERE subject IS NOT NULL OR name IN ('RefusalRecorded', 'Intervened') ORDER BY number")
    subjects = """SELECT 'R' || ?1 UNION SELECT 'P' || id FROM proposals WHERE run = ?1 AND run != 0
        UNION SELECT subject FROM events WHERE name = 'GapOpened' AND json_extract(fields, '$.run') = ?1"""
    return index.events(f"WHERE subject IN ({subjects}) ORDER BY number", run)


def timeline(index: Index, events: list[Event], wall_seconds: int, now: int) -> tuple[list[Lane], list[Mark], int]:
    """The first lanes and marks, and how many more there are. What follows the run's end is drawn at its end."""

    def second(time: int) -> int:
        return min(time - events[0].time, wall_seconds)

    histories: dict[int, list[Event]] = {}
    for event in events:
        if (event.subject or "").startswith("P") and "id" in event.fields:
            histories.setdefault(event.fields["id"], []).append(event)
    lanes = [_lane(index, id, history, now, second) for id, history in list(histories.items())[:MOST_LANES]]
    marks = [mark for event in _less_undone(events) if (mark := _mark(index, event, second(event.time)))]
    return lanes, marks[:MOST_MARKS], len(histories) - len(lanes) + len(marks[MOST_MARKS:])


def _lane(index: Index, id: int, history: list[Event], now: int, second: Callable[[int], int]) -> Lane:
    title, max_attempts = index.rows(
        "SELECT json_extract(record, '$.title'), max_attempts FROM proposals WHERE id = ?", id
    )[0]
    blockings = "SELECT number, time, blocked FROM blockings JOIN events ON number = event WHERE proposal = ?"
    changes = [(number, time, {"blocked": blocked}) for number, time, blocked in index.rows(blockings, id)]
    changes += [(event.number, event.time, _change(event)) for event in history]
    changes.sort(key=lambda change: change[0])

    steps: list[tuple[int, dict[str, Any] | None]] = []  # each state, from its first second
    failed: set[int] = set()  # positions in `steps`
    facts: dict[str, Any] = {"phase": "open", "blocked": False, "judged": None}

    def enter(time: int) -> None:
        if (state := _state(index, facts, time, max_attempts)) != (steps[-1][1] if steps else None):
            steps.append((second(time), state))

    def fail_last_attempt() -> None:
        failed.add(max(at for at, (_, state) in enumerate(steps) if state and state["kind"] == "building"))

    for (_, time, change), until in zip(changes, [*(time for _, time, _ in changes[1:]), now], strict=True):
        has_lapsed = facts["phase"] == "building" and 0 < facts["leaseEnd"] <= time
        if change.get("has_failed") or (has_lapsed and change.get("phase") == "withdrawn"):
            fail_last_attempt()
        facts |= change
        enter(time)
        if facts["phase"] == "building" and time < facts["leaseEnd"] <= until:  # a lapse is no event
            enter(facts["leaseEnd"])
    if facts["phase"] == "building" and 0 < facts["leaseEnd"] <= now:
        fail_last_attempt()

    ends = [*(start for start, _ in steps[1:]), second(now)]
    spans = [
        Span.model_validate(state | {"start": start, "end": end} | ({"kind": "failed"} if at in failed else {}))
        for at, ((start, state), end) in enumerate(zip(steps, ends, strict=True))
        if state and (state["kind"] != "queued" or start < end)
    ]
    outcome = facts["judged"] or facts["phase"] if facts["phase"] in ("done", "withdrawn") else "live"
    words = {"id": f"P{id}", "title": shorten(title, _TITLE_CHARACTERS), "outcome": outcome}
    return Lane.model_validate(words | {"spans": spans})


def _change(event: Event) -> dict[str, Any]:
    fields = event.fields
    change = {**fields.get("progress", {}), "has_failed": fields.get("outcome") in ("failed", "rejected", "lapsed")}
    if event.name in ("Withdrawn", "Marked"):
        is_judged = fields["reason"] in ("duplicate", "unneeded") and fields.get("judged", True)
        change["judged"] = fields["reason"] if is_judged else None
    return change | ({"phase": "withdrawn"} if event.name == "Withdrawn" else {})


def _state(index: Index, facts: dict[str, Any], time: int, max_attempts: int) -> dict[str, Any] | None:
    """As `proposals.STATE` at that time, in a span's fields. None once the work has ended."""
    phase = facts["phase"]
    if phase == "building" and facts["leaseEnd"] > time:
        return {"kind": "building", "agent": index.name_of(facts["builder"])}
    if phase == "building" and facts["leaseEnd"] and facts["failures"] + 1 >= max_attempts:
        return {"kind": "stuck"}
    if phase in ("open", "building"):
        return {"kind": "queued", "ready": not facts["blocked"]}
    return {"kind": phase} if phase in ("submitted", "stuck") else None


def _less_undone(events: list[Event]) -> list[Event]:
    """Of the verdicts on a key result, only the one since which it has been met."""
    since: dict[tuple[int, int], int] = {}
    for event in (it for it in events if it.name == "KeyResultSet"):
        since.setdefault(key := (event.fields["run"], event.fields["index"]), event.number)
        if not event.fields["met"]:
            del since[key]
    return [event for event in events if event.name != "KeyResultSet" or event.number in since.values()]


def _mark(index: Index, event: Event, second: int) -> Mark | None:
    fields, kind = event.fields, _MARK_KINDS.get(event.name)
    text = fields.get("code") or index.name_of(event.actor) if kind else ""
    if event.name == "KeyResultSet":
        statement = "SELECT name FROM key_results WHERE run = ? AND position = ?"
        kind, text = "key_result", shorten(index.value(statement, fields["run"], fields["index"]))
    elif event.name == "GapOpened" and fields["origin"] == "reported":
        kind, text = "gap", event.subject
    return Mark.model_validate({"kind": kind, "second": second, "text": text}) if kind else None
