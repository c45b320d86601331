"""status and unclaimed: the ledger at a glance."""

from datetime import timedelta

from ....ledger.names import GAP
from ....protocol import replies
from ....protocol.hooks import unguarded_worktrees
from ....protocol.location import SETTINGS_FILE
from ....protocol.text import shorten
from ...chain.anchors import LOST_FILE
from ...git.target import last_fetch_error
from ...index import claims, gaps, graph, proposals, runs
from ...index.proposals import Proposal
from ...state.clock import TOLERANCE_SECONDS
from ..acceptance.landing import look_for_landed
from ..acceptance.reopening import recently_reverted
from ..base.access import Reader, Records, Writer
from ..base.gap_views import source_view
from ..base.operation import operation
from ..base.remembering import remembered
from ..base.remote import publication_view, warn_of_readers
from ..base.request import Limit
from ..base.views import names, page, proposal_view, run_view
from ..reading.attempts import attempts_at
from ..reading.coming import with_target
from ..reading.moved_claims import flagged, moved_claims
from .attention import attention

_ACTIVE_SHOWN = 50
_INTERRUPTED_SHOWN = 10


@operation("status")
def status(writer: Writer) -> replies.Status:
    look = look_for_landed(writer)
    index, now = writer.index, writer.now
    active = proposals.active(index, now, _ACTIVE_SHOWN)
    moved = moved_claims(writer)
    unlisted = sorted(moved.keys() - {proposal.id for proposal in active})
    active += proposals.among(index, now, unlisted[: _ACTIVE_SHOWN - len(active)])
    views = remembered(writer, None, ("views", *active), lambda: [proposal_view(writer, it) for it in active])
    return {
        **deployment_view(writer),
        "block": writer.scanner.cursor,
        "agent": writer.agent,
        "counts": proposals.count_by_state(index, now),
        "runs": [run_view(writer, run) for run in runs.open_ids(index)],
        "active": [flagged(view, moved.get(proposal.id)) for proposal, view in zip(active, views, strict=True)],
        "attention": page(attention(writer), limit=_ACTIVE_SHOWN),
        "attempts": _latest_attempts(writer, [*active, *proposals.interrupted(index, now, _INTERRUPTED_SHOWN)]),
        "unclaimed": unclaimed(writer, 1)["total"],
        "cycles": [names(cycle) for cycle in graph.cycles(index)],
        "conflicts": with_target(writer, active, is_exact=False)[:_ACTIVE_SHOWN],
        "landed": look.finished,
        "reverted": recently_reverted(writer),
        "unguarded_worktrees": unguarded_worktrees(str(writer.home)),
        "published": publication_view(writer),
        "settings": writer.applied_settings.source,
        "notices": [
            *_circumstances(writer),
            *warn_of_readers(writer),
            *standing_notices(writer),
            *look.questions.values(),
        ],
    }


@operation("unclaimed")
def unclaimed(records: Records, limit: Limit = 50) -> replies.Page[replies.Unclaimed]:
    asked = [*_key_results(records), *_needs(records)]
    first, total = gaps.ready(records.index, records.now, limit), gaps.count_ready(records.index, records.now)
    return page(asked + [_gap(records, gap) for gap in first], len(asked) + total, limit)


def deployment_view(reader: Reader) -> replies.Addresses:
    return {
        "core": reader.contract_addresses["Core"],
        "ledger": reader.contract_addresses["WorkLedger"],
        "chain_id": reader.config.chain_id,
        "owner": reader.index.name_of(reader.index.meta("owner")),
    }


def standing_notices(reader: Reader) -> list[str]:
    """Reasons to doubt that this is the ledger that the team relies on."""
    named, notices = reader.settings.ledger, []
    if (reader.state / LOST_FILE).exists():
        notices.append("The chain was rolled back, and writes that this machine saw are gone: run `workledger audit`.")
    own = reader.config.chain_id, reader.config.core.lower()
    if named and (named.get("chain_id"), str(named.get("core")).lower()) != own:
        notices.append(
            f"{SETTINGS_FILE} names another ledger, whose users do not see this clone's claims. "
            f"To use that one, stop the daemon and move {reader.state} away; it holds your keys."
        )
    return notices


def _latest_attempts(reader: Reader, found: list[Proposal]) -> list[replies.Attempt]:
    distinct = {proposal.id: proposal for proposal in found}
    latest = (it for id in sorted(distinct) for it in attempts_at(reader, distinct[id], with_tips=False)[-1:])
    return [attempt for attempt in latest if attempt["outcome"] != "accepted"]


def _circumstances(reader: Reader) -> list[str]:
    notices = []
    if error := last_fetch_error(reader.worktree):
        notices.append(f"The target could not be fetched, so work may have landed unseen: {shorten(error, 200)}")
    if (lead_seconds := reader.clock_lead_seconds) > TOLERANCE_SECONDS:
        notices.append(
            f"The ledger's time is {timedelta(seconds=lead_seconds)} ahead of this machine's clock, and so is every "
            "time that it shows. Leases still last as long as they should. If the clock is wrong, set it."
        )
    return notices


def _key_results(records: Records) -> list[replies.Unclaimed]:
    items = []
    for run in runs.open_ids(records.index):
        served = {position for it in runs.serving(records.index, run) if it.is_live for position in it.positions}
        items += [
            {"kind": "key_result", "id": result.name, "title": result.description, "run": f"R{run}"}
            for result in runs.key_results(records.index, run)
            if not result.met and result.position not in served
        ]
    return items


def _needs(records: Records) -> list[replies.Unclaimed]:
    keys = graph.unclaimed_needs(records.index)
    items = []
    for key in keys:
        if not key.startswith(GAP):
            label, waiting = claims.key_state(records.index, key).label, graph.waiting_for_key(records.index, key)
            items.append({"kind": "need", "id": label, "title": label, "needed_by": names(waiting)})
    return sorted(items, key=lambda item: item["id"])


def _gap(records: Records, gap: gaps.Gap) -> replies.Unclaimed:
    record, waiting = gap.record, names(graph.waiting_for_key(records.index, gap.key))
    return {
        "kind": "gap",
        "id": f"G{gap.id}",
        "title": record.title,
        "paths": list(record.paths),
        "needed_by": waiting,
        **source_view(records, gap),
    }
