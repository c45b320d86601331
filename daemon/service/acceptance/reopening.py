"""reopen: taking a delivery back, and finding the deliveries that the target has reverted."""

from contextlib import suppress

from ....protocol import replies
from ....protocol.errors import Refused, WorkLedgerError
from ....protocol.text import command
from ....schemas.records import VerdictRecord
from ...index import proposals
from ...index.proposals import Proposal
from ..base.access import Reader, Writer
from ..base.operation import operation
from ..base.remembering import remembered
from ..base.request import required_text
from ..base.views import current_view
from .landing import reverted

_LATEST_DONE = 100  # that `status` looks at for a revert


@operation("reopen")
def reopen(writer: Writer, id: str, reason: str | None = None) -> replies.Proposal:
    from ..gate.reopening import reopen_at_gate  # a daemon's first `status` must not wait for the gate's imports

    proposal = writer.proposal(id)
    if not writer.written("reopen"):
        if proposal.phase != "done":
            message = f"{proposal.name} is {proposal.state}, and only finished work can be reopened"
            raise Refused(message, code="not_ready", state=proposal.state, next=[command("show", proposal.name)])
        text = _default_reason(writer, proposal) if reason is None else required_text(reason, "a reason")
        reopen_at_gate(writer, proposal, writer.bodies.put(VerdictRecord(by="verifier", text=text)))
    return current_view(writer, proposal.id)


def recently_reverted(reader: Reader, only: Proposal | None = None) -> list[replies.Reverted]:
    """It never fails the request."""
    with suppress(WorkLedgerError):
        latest = [only] if only else proposals.latest_done(reader.index, reader.now, _LATEST_DONE)
        if done := [proposal for proposal in latest if proposal.phase == "done"]:
            target = reader.target(fetch=False)
            found = remembered(reader, target, ("reverted", only and only.id), lambda: reverted(reader, done, target))
            return [{"id": it.name, "title": it.record.title, "commit": commit} for it, commit in found]
    return []


def _default_reason(reader: Reader, proposal: Proposal) -> str:
    found = reverted(reader, [proposal], reader.target(fetch=False))
    return f"The target reverted it in {found[0][1][:10]}." if found else "No reason was given."
