"""The backlog and the live proposals as issues that Beads can import."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import TypedDict

from ....ledger.names import gap_number
from ....protocol import limits
from ....protocol.errors import BadInput, Failure
from ....schemas.backlog.issue import Fields, read_issue
from ....schemas.backlog.writing import issue_fields
from ....schemas.records import GapRecord
from ...index import claims, gaps, proposals
from ...index.gaps import Gap
from ...index.proposals import Proposal
from ...state.bodies import hash_of
from ..base.access import Records
from ..base.gap_views import current_gap, original, own_notes
from ..base.operation import operation
from ..base.request import parse_id
from ..base.views import key_labels

_MOST_ISSUES = 1000


class Part(TypedDict):
    items: list[Fields]
    last: str  # to go on after
    problems: list[str]


@operation("export_issues", is_activity=False)
def export_issues(records: Records, after: str) -> Part:
    """Gaps by id and then live proposals, as many as suit one reply. `G0` starts."""
    part: Part = {"items": [], "last": after, "problems": []}
    size_bytes = 0
    for item in _items_after(records, after):
        if isinstance(item, Gap):
            issue = _of_gap(records, item, part["problems"])
        else:
            issue = _of_proposal(records, item, part["problems"])
        part["items"].append(issue)
        part["last"] = item.name
        size_bytes += len(json.dumps(issue))
        if len(part["items"]) == _MOST_ISSUES or size_bytes > limits.BODY_BYTES:
            break
    return part


def _items_after(records: Records, name: str) -> Iterator[Gap | Proposal]:
    if name.startswith("G"):
        yield from gaps.after(records.index, parse_id(name, "G"))
    last = 0 if name.startswith("G") else parse_id(name, "P")
    live, _ = proposals.listed(records.index, records.now, "live", None, 0)
    yield from (proposal for proposal in live if proposal.id > last)


def _of_gap(records: Records, gap: Gap, problems: list[str]) -> Fields:
    record, fields, comments, imported_bodies = gap.record, {}, [], []
    try:
        with suppress(BadInput):
            if found := original(records, gap):
                issue = read_issue(found)
                fields, comments = found, issue.comments
                imported_bodies = [hash_of(issue.body), records.bodies.record(GapRecord, gap.imported or "").body]
    except Failure as failure:
        problems.append(f"{gap.name}: {failure.message}")
    changes: dict[str, object] = {"blockers": _exported(records, record.blockers)}
    if gap.state == "claimed" and gap.holder:
        fix = records.proposal(gap.holder)
        changes |= {"status": "in_progress", "blockers": [*_exported(records, record.blockers), _id_of(fix)]}
    elif gap.delivered_by and not record.close_reason:
        changes["close_reason"] = f"Fixed by P{gap.delivered_by}"
    body = None if record.body in imported_bodies else _text(records, gap.name, record.body, problems)
    history = records.index.history(gap.name)
    issue = issue_fields(
        gap.portable_id,
        record.model_copy(update=changes),
        fields,
        body=body,
        closed_at=max(event.time for event in history if event.name == "GapClosed") if gap.closed else None,
        notes=[note for note in own_notes(records, gap.name, problems) if note not in comments],
        times=(gap.created_at, history[-1].time),
    )
    origin = {} if fields else {"created_by": records.name_of(history[0].actor), "external_ref": gap.name}
    return _with_claims(issue | origin, record.terms | {"paths": record.paths})


def _of_proposal(records: Records, proposal: Proposal, problems: list[str]) -> Fields:
    record, terms = proposal.record, proposal.claims
    earlier = [records.proposal(id) for id in terms["predecessors"]]
    blockers = [_id_of(other) for other in earlier if other.is_live]
    for key in terms["needs"]:
        if number := gap_number(key):
            blockers.append(current_gap(records, number).portable_id)
        elif (holder := claims.key_state(records.index, key).holder) and holder != proposal.id:
            blockers.append(_id_of(records.proposal(holder)))
    is_in_hand = proposal.state in ("building", "submitted")
    as_gap = GapRecord(
        **record.model_dump(include={"title", "body", "labels", "type", "parents"}),
        priority=proposal.priority,
        blockers=blockers,
        status="in_progress" if is_in_hand else "blocked" if proposal.state == "stuck" else "open",
        assignee=records.name_of(proposal.answerable) if is_in_hand else "",
    )
    issue = issue_fields(
        _id_of(proposal),
        as_gap,
        {},
        body=_text(records, proposal.name, record.body, problems),
        closed_at=None,
        notes=own_notes(records, proposal.name, problems),
        times=(proposal.created_at, proposal.updated_at),
    )
    keys = {name: key_labels(records, terms[name]) for name in ("provides", "needs")}
    held = {"state": proposal.state, "paths": record.paths, "milestones": record.milestones, **keys}
    return _with_claims(issue | {"created_by": records.name_of(proposal.author), "external_ref": proposal.name}, held)


def _with_claims(issue: Fields, held: Fields) -> Fields:
    """Beads has no field for these, and keeps whatever is under `metadata`."""
    metadata = issue.get("metadata") or {}
    if not (held := {name: value for name, value in held.items() if value}) or not isinstance(metadata, dict):
        return issue
    return issue | {"metadata": metadata | {"workledger": held}}


def _exported(records: Records, blockers: list[str]) -> list[str]:
    """A finished proposal is not in the export, and blocks nothing."""
    names = ((it, gaps.named(records.index, it) or "") for it in blockers)
    return [it for it, name in names if not name.startswith("P") or records.proposal(name).is_live]


def _id_of(proposal: Proposal) -> str:
    return gaps.own_id(proposal.name, proposal.hash)


def _text(records: Records, name: str, hash: str, problems: list[str]) -> str:
    try:
        return records.bodies.text(hash)
    except Failure as failure:
        problems.append(f"{name}: {failure.message}")
        return ""
