"""The ledger's events, in words."""

import re
from typing import Annotated

from pydantic import Field

from ....ledger.events import Event
from ....ledger.names import title_hash
from ....protocol import replies
from ....protocol.durations import parse_moment
from ....protocol.errors import Failure
from ....protocol.text import shorten
from ....schemas.records import GapChangeRecord, GapRecord, ProposalRecord, RefusalRecord, VerdictRecord
from ...index import claims, history, runs
from ...index.body_reader import BodyReader
from ...index.gaps import LATEST_DATE
from ...state.bodies import shown
from ..base.access import Reader, Records
from ..base.lookups import known_item, known_run
from ..base.operation import Json, operation
from ..base.request import Limit
from ..base.views import iso, page

_SUMMARY_CHARACTERS = 200
KINDS = {
    "Founded": "founded",
    "UpgradeAuthorized": "upgraded",
    "MemberSet": "member_added",
    "MemberRemoved": "member_removed",
    "Configured": "configured",
    "RunStarted": "run_started",
    "KeyResultSet": "key_result",
    "RunEnded": "run_ended",
    "Intervened": "intervened",
    "Proposed": "proposed",
    "Amended": "amended",
    "StanceSet": "stance",
    "Ordered": "ordered",
    "NeedAdded": "blocked",
    "Withdrawn": "withdrawn",
    "Reopened": "reopened",
    "AttemptBegan": "taken",
    "StartedOn": "started_on",
    "Renewed": "renewed",
    "Paused": "paused",
    "HandedOver": "handed_over",
    "AttemptEnded": "attempt_ended",
    "Retried": "retried",
    "Submitted": "submitted",
    "Approved": "approved",
    "Reworked": "rework",
    "Landed": "landed",
    "InterfacePublished": "published",
    "MilestoneAccepted": "accepted",
    "GapOpened": "gap_opened",
    "GapReported": "gap_reported",
    "GapClosed": "gap_closed",
    "GapAmended": "gap_amended",
    "GapReopened": "gap_reopened",
    "GapNoted": "noted",
    "Noted": "noted",
    "Marked": "marked",
    "Reasoned": "reasoned",
    "RefusalRecorded": "refused",
}
_STORED = ("document", "note", "evidence", "report", "text", "task")
_PLAIN = ("model", "code", "outcome", "reason", "origin", "met", "name", "milestone", "stance")


@operation("log")
def log(
    records: Records, subject: str | None = None, since: Limit | str | None = None, limit: Limit = 50
) -> replies.Page[replies.Event]:
    is_digest = bool(limit) and not subject and not isinstance(since, int)
    if isinstance(since, str):
        since = history.last_before(records.index, parse_moment(since, records.now, ago=True))
    about = _known_subject(records, subject) if subject else None
    events, total = history.log(records.index, about, since, limit, folded=is_digest)
    view = folded_view if is_digest else event_view
    return page([view(records, event) for event in events], total)


@operation("wait", is_activity=False)
def wait(reader: Reader, since: Limit, timeout_seconds: Annotated[float, Field(ge=0, le=3600)]) -> Json:
    return {"number": reader.scanner.wait(since, timeout_seconds)}


def event_view(records: Records, event: Event) -> replies.Event:
    fields = event.fields
    details = {name: fields["progress"][name] for name in ("attempt", "milestone")} if "progress" in fields else {}
    details |= {name: shown(fields[name]) for name in _STORED if int(fields.get(name, "0"), 16)}
    details |= {name: fields[name] for name in _PLAIN if name in fields}
    if "taskId" in fields:
        details["task_id"] = shown(fields["taskId"])
    try:
        summary = whole_summary(records, event)
    except Failure as failure:
        summary = f"({failure.message})"
    return {
        "number": event.number,
        "block": event.block,
        "time": iso(event.time),
        "event": KINDS[event.name],
        "agent": "Core" if event.actor == records.config.core else records.index.name_of(event.actor),
        "subject": event.subject,
        "summary": shorten(" ".join(summary.split()), _SUMMARY_CHARACTERS),
        "details": details | {"transaction": event.transaction},
    }


def folded_view(records: Records, event: Event) -> replies.Event:
    """In a digest, the first of an import's transaction speaks for all of it."""
    view = event_view(records, event)
    if event.fields.get("origin") != "imported":
        return view
    gaps = history.gaps_opened_with(records.index, event)
    return {**view, "summary": f"imported {len(gaps)} issues, {gaps[0]} to {gaps[-1]}"} if gaps[1:] else view


def _known_subject(records: Records, text: str) -> str:
    is_run = re.fullmatch(r"(?i)R[0-9]+", text.strip())
    return f"R{known_run(records, text)}" if is_run else known_item(records, text).name


def _change_summary(change: GapChangeRecord) -> str:
    spoken = {"body": "text", "parents": "parent", "defer_until": "deferral", "blockers": "dependencies"}
    if change.close_reason and not change.imported:
        return f"reason: {change.close_reason}"
    if change.defer_until or change.status == "deferred":
        return f"deferred until {iso(min(change.defer_until, LATEST_DATE)) if change.defer_until else 'it is reopened'}"
    names = dict.fromkeys([*change.replaced, *change.added, *change.dropped])
    changed = ", ".join(spoken.get(name, name.replace("_", " ")) for name in names)
    return f"imported again{changed and ': '}{changed}" if change.imported else changed


def whole_summary(records: Records, event: Event) -> str:
    fields, index, bodies = event.fields, records.index, records.bodies
    progress = fields.get("progress", {})
    match event.name:
        case "Proposed" | "Amended":
            document = fields["terms"]["document"]
            title = bodies.record(ProposalRecord, document).title
            return title if title_hash(title) == fields["terms"]["title"] else BodyReader.placeholder(document)
        case "StanceSet":
            beside = ", ".join(f"P{id}" for id in fields["beside"])
            return f"{fields['stance']}, beside {beside}" if beside else fields["stance"]
        case "Ordered":
            return f"put after P{fields['predecessor']}"
        case "NeedAdded" | "InterfacePublished":
            return claims.key_state(index, fields["key"]).label
        case "Withdrawn" | "Marked":
            return fields["reason"]
        case "AttemptBegan" | "Submitted":
            return f"milestone {progress['milestone']}, attempt {progress['attempt']}"
        case "StartedOn":
            return f"on the submission of P{fields['base']}"
        case "Paused":
            return f"attempt {progress['attempt']}"
        case "HandedOver":
            builder = f", and its builder {index.name_of(progress['builder'])}" if progress["attempt"] else ""
            return f"its author is {index.name_of(fields['author'])}{builder}"
        case "Reworked" | "Reopened":
            return bodies.record(VerdictRecord, fields["note"]).text if int(fields["note"], 16) else ""
        case "Renewed":
            return f"until {iso(progress['leaseEnd'])}"
        case "AttemptEnded":
            why = f": {bodies.record(VerdictRecord, fields['note']).text}" if int(fields["note"], 16) else ""
            return (
                f"attempt {progress['attempt']} {fields['outcome']}{' (stuck)' * (progress['phase'] == 'stuck')}{why}"
            )
        case "Approved" | "Landed":
            return bodies.record(VerdictRecord, fields["evidence"]).text
        case "MilestoneAccepted":
            return f"milestone {fields['milestone']}{', and it is done' * (progress['phase'] == 'done')}"
        case "GapOpened" | "GapReported":
            return bodies.record(GapRecord, fields["document"]).title
        case "GapClosed":
            if fields["fixedBy"]:
                return f"fixed by P{fields['fixedBy']}"
            is_history = index.history(f"G{fields['gap']}")[0].transaction == event.transaction
            return "it was closed before it was imported" if is_history else "closed without a fix"
        case "GapAmended":
            return _change_summary(bodies.record(GapChangeRecord, fields["document"]))
        case "Noted" | "GapNoted" | "Intervened":
            return bodies.text(fields["note"])
        case "Reasoned":
            return f"{fields['model']}: {bodies.text(fields['text'])}"
        case "RefusalRecorded":
            refusal = bodies.record(RefusalRecord, fields["document"])
            return f"{fields['code']}: {shorten(refusal.title)} ({refusal.message})"
        case "RunStarted" | "RunEnded":
            return run.objective if (run := runs.by_id(index, fields["run"])) else ""
        case "KeyResultSet":
            name = runs.key_results(index, fields["run"])[fields["index"]].name
            return f"{name} is {'met' if fields['met'] else 'no longer met'}"
        case "MemberSet" | "MemberRemoved":
            return index.name_of(fields["key"])
        case "Configured":
            return f"anyone may park work that is idle for {fields['parkAfterSeconds']} seconds"
    return ""
