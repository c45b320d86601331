"""Questions about proposals, paths and bodies."""

import base64
from typing import Literal

from ....offchain.store import BodyMissing, hex_of
from ....protocol import limits, replies
from ....protocol.errors import BadInput, NotFound
from ...index import claims, gaps, proposals
from ...index.history import mentions
from ...state.bodies import shown
from ...workspace.symbol_claims import resolve_symbol
from ..base.access import Reader, Records
from ..base.classifying import filter_of
from ..base.lookups import known_run
from ..base.operation import Json, operation
from ..base.request import Limit, required_text
from ..base.views import nearest_work, page, proposal_view

State = Literal["waiting", "ready", "building", "submitted", "done", "stuck", "withdrawn", "live"]

_MOST_SIMILAR = 1000


@operation("list")
def list_proposals(
    records: Records, state: State | None = None, run: str | None = None, limit: Limit = 50, only: Json | None = None
) -> replies.Page[replies.Proposal]:
    run_id = known_run(records, run) if run else None
    found, total = proposals.listed(records.index, records.now, state, run_id, limit, filter_of(records, only))
    return page([proposal_view(records, proposal) for proposal in found], total)


@operation("ready")
def ready(records: Records, limit: Limit = 50) -> replies.ReadyWork:
    with records.index.lock:
        now = records.now
        found, total = proposals.ready(records.index, now, limit), proposals.count_ready(records.index, now)
    items: list[replies.Ready] = [{**proposal_view(records, it), "unblocks": it.unblocks} for it in found]
    return {"items": items, "total": total, "ready_gaps": gaps.count_ready(records.index, now)}


@operation("who")
def who(reader: Reader, paths: list[str], limit: Limit = 50) -> replies.Holders:
    from .outside import outside_views  # a new daemon's other reads need not wait for it

    if not paths:
        raise BadInput("name at least one path")
    limits.require_at_most(len(paths), limits.PATHS, "paths", "ask about their folders")
    asked = reader.rules.distinct(resolve_symbol(reader.worktree, found).path for found in reader.canonical(paths))
    held = [
        (path, claim)
        for path in asked
        if not reader.rules.is_shared(path)
        for claim in claims.overlapping(reader.index, reader.rules.hashed(path))
    ]
    return {
        "items": [_holder_view(reader, *pair) for pair in held[: limit or None]],
        "total": len(held),
        "outside": outside_views(reader, limit, asked)["items"],
        "notices": [],
    }


@operation("cat")
def cat(records: Records, hash: str) -> Json:
    digest = shown(hex_of(shown(hash.strip().lower())))
    try:
        return {"base64": base64.b64encode(records.bodies.get(digest)).decode()}
    except BodyMissing:
        if _is_mentioned(records, hex_of(digest)):
            raise
        raise NotFound(f"this ledger has no body {digest}") from None


@operation("similar")
def similar(records: Records, text: str, limit: Limit = 10) -> replies.Page[replies.Similar]:
    title, _, body = required_text(text, "the text to look for").strip().partition("\n")
    return page(nearest_work(records, title, body, limit=limit or _MOST_SIMILAR, exclude=None, only_close=False))


def _holder_view(records: Records, path: str, held: claims.Held) -> replies.Holder:
    view = proposal_view(records, records.proposal(held.proposal))
    return {
        "path": path,
        "held": held.path,
        "proposal": view["id"],
        "id": view["id"],
        "agent": view["author"],
        "title": view["title"],
        "state": view["state"],
        "builder": view["builder"],
    }


def _is_mentioned(records: Records, hash: str) -> bool:
    """A body that the ledger names and the store lacks is a failure; any other hash is merely unknown."""
    return bool(int(hash, 16)) and mentions(records.index, hash)
