"""A gap or a proposal as an issue that Beads can import. An imported one is its original, with what changed here."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from ..records import GapRecord
from .issue import BLOCKING, PARENT, SECTIONS, STATUS_FLAGS, Fields, read_issue

_LOWEST_PRIORITY = 4


def issue_fields(
    id: str,
    gap: GapRecord,
    original: Fields,
    *,
    body: str | None,
    closed_at: int | None,
    notes: Sequence[Mapping[str, Any]],
    times: tuple[int, int | None],
) -> Fields:
    """`body` is None where it is still the original's. `times` are of its opening and of its latest change here."""
    created_at, updated_at = _moment(times[0]), _moment(times[1] or times[0])
    fields = original or {"id": id, "title": gap.title, "status": "open", "issue_type": "task"}
    issue = read_issue(fields)
    before = issue.as_gap(gap.body)
    changes: Fields = {} if original else {"created_at": created_at, "priority": min(gap.priority, _LOWEST_PRIORITY)}

    def change(ours: str, theirs: str, value: Any) -> None:
        if getattr(gap, ours) != getattr(before, ours):
            changes[theirs] = value

    for name in ("title", "labels", "assignee", "close_reason"):
        change(name, name, getattr(gap, name))
    change("type", "issue_type", gap.type or "task")
    change("priority", "priority", min(gap.priority, _LOWEST_PRIORITY))
    change("defer_until", "defer_until", gap.defer_until and _moment(gap.defer_until))
    if "parent" in fields:
        change("parents", "parent", next(iter(gap.parents), ""))
    if body is not None:
        changes |= dict.fromkeys(SECTIONS, "") | {"description": body}
    if (gap.status, closed_at is not None) != (before.status, issue.closed):
        changes["status"] = gap.status if closed_at is None else "closed"
        changes["closed_at"] = closed_at and _moment(closed_at)
        changes |= {flag: False for flag in STATUS_FLAGS if closed_at is None and gap.status == "open"}
    if (gap.parents, gap.blockers) != (before.parents, before.blockers):
        changes["dependencies"] = _links(id, gap, fields.get("dependencies") or [], updated_at)
    if notes:
        comments = [
            {"issue_id": id, "author": it["agent"], "text": it["text"], "created_at": it["time"]} for it in notes
        ]
        changes["comments"] = [*(fields["comments"] if issue.comments else []), *comments]
    if not changes:
        return fields
    changed = fields | changes | {"updated_at": updated_at}
    # Beads leaves out what is empty, except a priority of 0.
    return {name: value for name, value in changed.items() if value or name == "priority" or name not in changes}


def _links(id: str, gap: GapRecord, former: list[Fields], created_at: str) -> list[Fields]:
    """The former ones that still hold, as they were written, and the new ones."""
    wanted = dict.fromkeys([*((it, "blocks") for it in gap.blockers), *((it, PARENT) for it in gap.parents)])

    def meaning(link: Fields) -> tuple[str, str]:
        kind = link.get("type") or "blocks"
        return link["depends_on_id"].strip(), "blocks" if kind in BLOCKING else kind

    kept = [link for link in former if meaning(link) in wanted or meaning(link)[1] not in ("blocks", PARENT)]
    had = set(map(meaning, kept))
    return kept + [
        {"issue_id": id, "depends_on_id": other, "type": kind, "created_at": created_at}
        for other, kind in wanted
        if (other, kind) not in had
    ]


def _moment(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
