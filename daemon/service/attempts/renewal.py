"""Any request shows that its agent is at work, and so keeps its leases."""

import logging
from contextlib import suppress

from ....ledger import calls
from ....ledger.contracts import Rejection
from ...index import proposals
from ..base.access import Writer


def renew_on_activity(writer: Writer) -> None:
    """Renews the caller's leases in this worktree that are past their half. It never fails the request."""
    try:
        now = writer.now
        for proposal in proposals.building(writer.index, now, writer.address):
            taken = writer.taken(proposal)
            if taken and taken.attempt == proposal.attempt and 0 < proposal.lease_end - now < taken.lease_seconds / 2:
                call = calls.renew(proposal.ref, taken.attempt, taken.lease_seconds)
                with suppress(Rejection):
                    writer.write(f"renew {proposal.name}", lambda call=call: call)
    except Exception:
        logging.getLogger(__name__).exception("a lease could not be renewed")
