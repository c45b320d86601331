"""anchor and audit."""

from contextlib import closing

from ....ledger.embedded.chain import EmbeddedChain
from ....protocol import replies
from ....protocol.errors import WorkLedgerError
from ...chain.anchors import TRAILER, cursor_of, find_anchors, find_damaged_anchors
from ...history import audit as checks
from ...history.findings import Findings
from ...state.config import CHAIN_FILE, read_config
from ...state.publication import read_publication
from ..base.access import Admin, Records
from ..base.operation import Json, operation
from .following import configured_ref, fetch_published, reach_ledger, update_view
from .publishing import bodies_if_ours

_COMPARE = "find out who pushed to the ref, or whether this state folder was rolled back: docs/git-remote.md says more"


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
    if read_publication(host.state).commit:
        _check_published(admin, findings)
    return findings.to_json()


def require_ledger(admin: Admin) -> None:
    """Joins or follows the one that the settings name, if need be, and opens nothing."""
    reach_ledger(admin)
    admin.host.require_ledger()


def _check_published(admin: Admin, findings: Findings) -> None:
    with findings.checking("published", read_publication(admin.state).place, _COMPARE):
        if any(fault.kind in ("state", "chain") for fault in findings.faults):
            return findings.not_checked.append("because of the faults: the published ref")
        try:
            findings.checked["published_blocks"] = _compare_with_published(admin) + 1
        except WorkLedgerError as error:
            if error.code not in ("git", "not_published"):
                raise
            findings.not_checked.append(f"the published ref: {error.message}")


def _compare_with_published(admin: Admin) -> int:
    """Gives the last block that is published, if the ref is this chain's history."""
    if admin.host.follows:
        update_view(admin)
        admin.host.following.wait()
        if error := admin.host.following.error:
            raise error
        return read_publication(admin.state).block
    published = fetch_published(configured_ref(admin))
    with closing(EmbeddedChain(admin.state / CHAIN_FILE)) as chain:
        bodies_if_ours(published, chain, read_config(admin.state).core)
    return published.head.last_block
