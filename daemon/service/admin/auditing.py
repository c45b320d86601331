"""anchor and audit."""

from ....protocol import replies
from ...chain.anchors import TRAILER, cursor_of, find_anchors, find_damaged_anchors
from ...history import audit as checks
from ...state.config import CHAIN_FILE
from ..base.access import Admin, Records
from ..base.operation import Json, operation
from .joining import join_as_named


@operation("anchor", is_activity=False)
def anchor(records: Records) -> replies.Anchor:
    latest = cursor_of(records.index)
    assert latest, "the scanner has run, so the index has seen a block"
    return {"anchor": str(latest), "block": latest.block, "hash": latest.hash, "trailer": f"{TRAILER}: {latest}"}


@operation("audit", needs_ledger=False)
def audit(admin: Admin, anchors: list[str]) -> Json:
    host = admin.host
    given = list(dict.fromkeys(found for text in anchors for found in find_anchors(text)))
    if not (host.state / CHAIN_FILE).exists():
        require_ledger(admin)
    findings = checks.audit(host.state, host.clock, given)
    findings.not_checked += [f"{it}: it is not a whole anchor" for it in find_damaged_anchors(" ".join(anchors))]
    return findings.to_json()


def require_ledger(admin: Admin) -> None:
    """Joins the one that the settings name, if need be, and opens nothing."""
    join_as_named(admin)
    admin.host.require_ledger()
