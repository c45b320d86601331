"""All that a builder needs to know of a proposal. A body that cannot be read is listed, and spoils nothing else."""

from collections.abc import Callable
from typing import TypeVar

from ....ledger.names import GAP, INTERFACE, gap_number
from ....protocol import replies
from ....protocol.errors import Failure
from ....protocol.identifiers import ProposalId
from ....schemas.records import InterfaceRecord, SubmissionRecord, VerdictRecord
from ...git.graph import TRAILER
from ...index import claims, graph
from ...index.proposals import Proposal
from ...state.bodies import shown
from ..base.access import Reader, Records
from ..base.approvals import earlier_verdicts
from ..base.changes import trailer_value
from ..base.gap_views import current_gap, gap_detail
from ..base.saved_edits import saved_edits_view
from ..base.stacking import base_of
from ..base.units import unit_document
from ..base.views import iso, names, proposal_view
from .attempts import attempts_at
from .interfaces import interface_view
from .moved_claims import flagged, moved_claims

Read = TypeVar("Read")

_SETBACKS = {"Reworked": "rework", "Reopened": "reopened"}
_WITH_REASON = ("rejected", "returned", "failed", *_SETBACKS.values())


def briefing(reader: Reader, proposal: Proposal) -> replies.Briefing:
    problems: list[str] = []

    def tolerant(read: Callable[[], Read]) -> Read | None:
        try:
            return read()
        except Failure as failure:
            problems.append(failure.message)
            return None

    notes, rejections = [], []
    for event in reader.index.history(proposal.name, ["Noted", "AttemptEnded", *_SETBACKS]):
        entry = {"agent": reader.index.name_of(event.actor), "time": iso(event.time)}
        hash = event.fields["note"]
        if event.name == "Noted":
            notes.append(entry | {"text": tolerant(lambda hash=hash: reader.bodies.text(hash)) or ""})
        elif (outcome := _SETBACKS.get(event.name) or event.fields["outcome"]) in _WITH_REASON:
            verdict = tolerant(lambda hash=hash: reader.bodies.record(VerdictRecord, hash))
            place = {name: event.fields["progress"][name] for name in ("attempt", "milestone")}
            rejections.append(entry | place | {"outcome": outcome, "text": verdict.text if verdict else ""})

    keys = [
        key
        for key in dict.fromkeys(proposal.claims["needs"] + proposal.claims["provides"])
        if key.startswith(INTERFACE)
    ]
    published = [found for key in keys if (found := claims.publication(reader.index, key))]
    interfaces = [tolerant(lambda found=found: interface_view(reader, found)) for found in published]
    moved = (
        moved_claims(reader, proposal)
        if proposal.is_live and proposal.record.paths and not proposal.is_automatic
        else {}
    )
    base = tolerant(lambda: base_of(reader, proposal))
    fixed = filter(None, map(gap_number, proposal.claims["provides"]))
    is_in_hand = proposal.phase in ("building", "submitted")
    return {
        **flagged(proposal_view(reader, proposal), moved.get(proposal.id)),
        "body_text": tolerant(lambda: reader.bodies.text(proposal.record.body)),
        "unit": tolerant(lambda: unit_document(reader, proposal)),
        "waiting_on": waits(reader, proposal),
        "dependents": names(graph.directly_behind(reader.index, proposal.id)),
        "gaps": [gap_detail(reader, current_gap(reader, id)) for id in fixed],
        "notes": notes,
        "rejections": rejections,
        "attempts": attempts_at(reader, proposal),
        "saved_edits": saved_edits_view(reader, proposal),
        "interfaces": [interface for interface in interfaces if interface],
        "submission": tolerant(lambda: _submission(reader, proposal)),
        "on": {"id": base.name, "commit": base.commit} if base else None,
        "trailer": f"{TRAILER}: {trailer_value(proposal)}" if is_in_hand else None,
        "problems": problems,
    }


def waits(records: Records, proposal: Proposal) -> list[replies.Wait]:
    rows = graph.unmet(records.index, proposal.id)
    return sorted((_wait(records, *row) for row in rows), key=lambda wait: (wait["kind"], len(wait["on"]), wait["on"]))


def _wait(records: Records, target: str, blocker: ProposalId | None) -> replies.Wait:
    holder = records.proposal(blocker) if blocker else None
    if holder and target == holder.name:
        return {
            "kind": "after",
            "on": target,
            "proposal": target,
            "message": f"it comes after {target}, which is {holder.state}",
        }
    label = claims.key_state(records.index, target).label
    verb = "publish" if target.startswith(INTERFACE) else "fix" if target.startswith(GAP) else "deliver"
    whose = f"which {holder.name} ({holder.state}) has yet to {verb}" if holder else "which nobody has claimed"
    return {"kind": "need", "on": label, "proposal": holder and holder.name, "message": f"it needs {label}, {whose}"}


def _submission(records: Records, proposal: Proposal) -> replies.Submission | None:
    if proposal.phase not in ("submitted", "done") or not proposal.report or not proposal.submission:
        return None
    report = records.bodies.record(SubmissionRecord, proposal.report)
    verdicts = earlier_verdicts(records, proposal) if proposal.record.unit else []
    interfaces = {hash: records.bodies.record(InterfaceRecord, hash) for hash in report.interfaces}
    return {
        "hash": f"0x{proposal.submission}",
        "commit": report.commit,
        "doubts": report.doubts,
        "report": shown(proposal.report),
        "result": report.result and shown(report.result),
        "verifications": [shown(it.verification) for it in verdicts if it.verification],
        "interfaces": [
            {"name": record.name, "hash": shown(hash), "stub": record.stub, "sources": list(record.sources)}
            for hash, record in interfaces.items()
        ],
    }
