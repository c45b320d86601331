"""Gaps as replies."""

from contextlib import suppress

from ....protocol import replies
from ....protocol.errors import BadInput, Failure
from ....protocol.identifiers import GapId
from ....protocol.text import few
from ....schemas.backlog.issue import PARENT, Fields, original_of, read_issue
from ....schemas.records import GapRecord
from ...index import gaps, graph
from ...index.gaps import Gap
from ...index.readiness import not_work_kind
from ...state.bodies import shown
from .access import Records
from .views import brief, iso, names

_CHILDREN_SHOWN = 100


def gap_view(records: Records, gap: Gap) -> replies.Gap:
    index, record = records.index, gap.record
    reporters = (records.name_of(event.actor) for event in index.history(gap.name, ["GapOpened", "GapReported"]))
    fixer = gap.holder or gap.delivered_by
    finished = [is_finished for _, is_finished in gaps.children(index, gap.name)]
    return {
        "id": gap.name,
        "title": record.title,
        "state": gap.state,
        "standing": gap.standing_at(records.now),
        "reporters": list(dict.fromkeys(reporters)),
        "paths": record.paths,
        "body": shown(record.body),
        "priority": gap.priority,
        "labels": record.labels,
        "type": record.type or None,
        "parent": gaps.parent_of(index, record),
        "progress": {"done": sum(finished), "total": len(finished)} if finished else None,
        "proposal": f"P{fixer}" if fixer else None,
        "blocks": names(graph.waiting_for_key(index, gap.key)),
        "blocked_by": gaps.blockers(index, gap.name) if gap.blocked else [],
        "deferred_until": iso(gap.ready_at) if records.now < gap.ready_at <= gaps.LATEST_DATE else None,
        "assignee": record.assignee or None,
        "close_reason": (record.close_reason or None) if gap.closed else None,
        "created_at": iso(gap.created_at),
        "details": record.details,
        **source_view(records, gap),
    }


def current_gap(records: Records, id: GapId) -> Gap:
    gap = gaps.by_id(records.index, id)
    assert gap
    return gap


def source_view(records: Records, gap: Gap) -> replies.Origin:
    depends_on: list[replies.Advice] = [
        {
            "source": None if gaps.is_own_id(link.reference) and link.target else link.reference,
            "id": link.target,
            "state": brief(records, link.target)["state"] if link.target else "dangling",
            "type": PARENT if link.kind == "parent" else "blocks",
        }
        for link in gaps.links(records.index, gap.name)
    ]
    return {"source": gap.record.source, "depends_on": depends_on}


def gap_detail(records: Records, gap: Gap) -> replies.GapDetail:
    """A body that cannot be read is listed, and spoils nothing else."""
    problems: list[str] = []
    notes: list[replies.Note] = []
    body_text = None
    try:
        body_text = records.bodies.text(gap.record.body)
    except Failure as failure:
        problems.append(failure.message)
    try:
        with suppress(BadInput):
            comments = read_issue(original(records, gap)).comments if gap.imported else []
            notes = [{"agent": it["agent"], "time": it["time"], "text": it["text"]} for it in comments]
    except Failure as failure:
        problems.append(failure.message)
    notes += [note for note in own_notes(records, gap.name, problems) if note not in notes]
    children = sorted(gaps.children(records.index, gap.name), key=lambda child: child[1])[:_CHILDREN_SHOWN]
    return {
        **gap_view(records, gap),
        "why_not_ready": why_not_ready(records, gap),
        "body_text": body_text,
        "notes": notes,
        "children": [brief(records, name) for name, _ in children],
        "dependents": gaps.linked_to(records.index, gap.name, "blocker", only_live=True),
        "problems": problems,
    }


def original(records: Records, gap: Gap) -> Fields:
    """The issue as its latest import had it. Empty for a gap that began here."""
    if not gap.imported:
        return {}
    imported = records.bodies.record(GapRecord, gap.imported)
    return original_of(imported, "" if imported.original else records.bodies.text(imported.body))


def own_notes(records: Records, name: str, problems: list[str]) -> list[replies.Note]:
    """What was said of a gap or a proposal here: its notes, and the texts of a gap's later reports."""
    notes: list[replies.Note] = []
    events = records.index.history(name, ["GapOpened", "GapReported", "GapNoted", "Noted"])
    said = {event.fields["document"] for event in events if event.name == "GapOpened"}
    for event in events:
        try:
            if "note" in event.fields:
                text = records.bodies.text(event.fields["note"])
            elif (document := event.fields["document"]) not in said:
                said.add(document)
                text = records.bodies.text(records.bodies.record(GapRecord, document).body)
            else:
                continue
        except Failure as failure:
            problems.append(failure.message)
            continue
        if text.strip():
            notes.append({"agent": records.name_of(event.actor), "time": iso(event.time), "text": text})
    return notes


def why_not_ready(records: Records, gap: Gap) -> str | None:
    """Of an open gap that nobody has claimed."""
    record = gap.record
    match gap.standing_at(records.now):
        case "not_work":
            return f"it is marked {not_work_kind(record)}, which is not work"
        case "blocked" if gap.blocked:
            return f"it waits for {few(gaps.blockers(records.index, gap.name), 8)}"
        case "blocked":
            return "it was imported as blocked"
        case "deferred":
            whose = "it" if record.status == "deferred" or record.defer_until == gap.ready_at else "its parent"
            return f"{whose} is deferred" + (f" until {iso(gap.ready_at)}" if gap.ready_at <= gaps.LATEST_DATE else "")
        case "in_hand" if place := records.index.in_hand_outside.get(gap.id):
            return f"a commit says that it fixes it: {place}"
        case "in_hand":
            status = [record.status.replace("_", " ")] if record.status != "open" else []
            assigned = [f"assigned to {record.assignee}"] if record.assignee else []
            return f"it was imported as {' and '.join(status + assigned)}"
        case "parent":
            children = gaps.linked_to(records.index, gap.name, "parent", only_live=True)
            return f"it is the parent of open work: {few(children, 8)}"
    return None
