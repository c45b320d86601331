"""Index rows as replies. The shapes are in protocol/replies.py."""

import json
import time
from collections.abc import Sequence
from typing import Any, TypeVar

from ....ledger.names import gap_number
from ....protocol import replies
from ....protocol.identifiers import GapId, ProposalId
from ...index import claims, gaps, runs, similarity, stances
from ...index.proposals import Proposal
from ...state.bodies import shown
from .access import Records

Item = TypeVar("Item")

_SIMILAR_HINTS = 3


def iso(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def page(items: Sequence[Item], total: int | None = None, limit: int = 0) -> replies.Page[Item]:
    return {"items": list(items[: limit or None]), "total": len(items) if total is None else total}


def names(ids: Sequence[ProposalId]) -> list[str]:
    return [f"P{id}" for id in ids]


def key_labels(records: Records, keys: Sequence[str]) -> list[str]:
    return [claims.key_state(records.index, key).label for key in keys]


def proposal_view(records: Records, proposal: Proposal) -> replies.Proposal:
    index, record, terms = records.index, proposal.record, proposal.claims
    has_builder = proposal.state in ("building", "submitted", "done") and proposal.builder
    positions = _listed(proposal.key_results)
    key_results = runs.key_results(index, proposal.run) if positions else []
    return {
        "id": proposal.name,
        "title": record.title,
        "state": proposal.state,
        "author": records.name_of(proposal.author),
        "paths": list(record.paths),
        "provides": key_labels(records, [key for key in terms["provides"] if not gap_number(key)]),
        "needs": key_labels(records, terms["needs"]),
        "after": names(terms["predecessors"]),
        "stance": proposal.stance,
        "beside": names(sorted(stances.beside(index, proposal.id))),
        "resolves": names(record.resolves),
        "fixes": [f"G{number}" for key in terms["provides"] if (number := gap_number(key))],
        "supersedes": names(terms["supersedes"]),
        "run": f"R{proposal.run}" if proposal.run else None,
        "key_results": [key_results[position].name for position in positions],
        "priority": proposal.priority,
        "labels": record.labels,
        "type": record.type or None,
        "parent": gaps.parent_of(index, record),
        "milestone": proposal.milestone,
        "milestones": record.milestones or [record.title] * proposal.last_milestone,
        "attempt": proposal.attempt,
        "builder": records.name_of(has_builder) if has_builder else None,
        "lease_expires": iso(proposal.lease_end) if proposal.state == "building" else None,
        "failures": proposal.failures,
        "max_attempts": proposal.max_attempts,
        "approvals": proposal.approvals,
        "verifiers": proposal.verifiers,
        "required_checks": record.checks,
        "flags": _listed(proposal.flags),
        "body": shown(record.body),
        "created_at": iso(proposal.created_at),
        "updated_at": iso(proposal.updated_at),
    }


def _listed(stored: str) -> list[Any]:
    return [] if stored == "[]" else json.loads(stored)


def current_view(records: Records, id: ProposalId) -> replies.Proposal:
    return proposal_view(records, records.proposal(id))


def conflict_view(records: Records, holder: Proposal, claim: str, held: str) -> replies.Conflict:
    """An item of a refusal's `conflicts`."""
    return {"proposal": holder.name, "agent": records.name_of(holder.answerable), "claim": claim, "held": held}


def run_view(records: Records, id: int) -> replies.Run:
    index = records.index
    run, serving = runs.by_id(index, id), runs.serving(index, id)
    assert run
    return {
        "id": f"R{id}",
        "task_id": shown(run.task_id),
        "objective": run.objective,
        "state": "ended" if run.ended_at else "open",
        "key_results": [
            {
                "id": result.name,
                "description": result.description,
                "check": result.command,
                "met": bool(result.met),
                "evidence": result.evidence and shown(result.evidence),
                "proposals": names([it.proposal for it in serving if result.position in it.positions]),
            }
            for result in runs.key_results(index, id)
        ],
        "started_at": iso(run.started_at),
        "ended_at": iso(run.ended_at) if run.ended_at else None,
    }


def similar_hints(records: Records, title: str, body: str, exclude: str | None) -> list[replies.Similar]:
    return nearest_work(records, title, body, limit=_SIMILAR_HINTS, exclude=exclude, only_close=True)


def nearest_work(
    records: Records, title: str, body: str, *, limit: int, exclude: str | None, only_close: bool
) -> list[replies.Similar]:
    with records.index.lock:
        found = similarity.nearest(
            records.index.connection, title, body, limit=limit, exclude=exclude, only_close=only_close
        )
        return [brief(records, id) for id, _ in found]


def brief(records: Records, id: str) -> replies.Similar:
    if id.startswith("G"):
        gap = gaps.by_id(records.index, GapId(int(id[1:])))
        assert gap
        return {"id": id, "title": gap.record.title, "state": gap.state}
    proposal = records.proposal(id)
    return {"id": id, "title": proposal.record.title, "state": proposal.state}
