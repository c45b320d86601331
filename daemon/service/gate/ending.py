"""withdraw, park and mark."""

from typing import Literal

from ....ledger import calls
from ....ledger.abi import Call
from ....protocol import replies
from ....protocol.durations import parse_duration
from ....schemas.records import GapRecord
from ..base.access import Writer
from ..base.operation import operation
from ..base.views import current_view
from .gap_titles import announce_title


@operation("withdraw")
def withdraw(
    writer: Writer, id: str, reason: Literal["duplicate", "unneeded", "abandoned"] = "abandoned"
) -> replies.Proposal:
    def plan() -> Call:
        proposal = writer.proposal(id)
        return calls.withdraw(proposal.ref, reason, proposal.claims["paths"])

    return current_view(writer, writer.write("withdraw", plan)[0].fields["id"])


@operation("park")
def park(writer: Writer, id: str) -> replies.Parked:
    def plan() -> Call:
        proposal = writer.proposal(id)
        record = proposal.record
        kept = record.model_dump(include={"title", "body", "paths", "labels", "type", "parents"})
        gap = GapRecord(**kept, priority=proposal.priority)
        return calls.park(proposal.ref, writer.bodies.put(gap), proposal.claims["paths"])

    announce_title(writer, writer.proposal(id).record.title)
    apply_park_setting(writer)
    events = writer.write("park", plan)
    return {**current_view(writer, events[0].fields["id"]), "gap": f"G{events[-1].fields['gap']}"}


@operation("mark")
def mark(writer: Writer, id: str, judgement: Literal["duplicate", "unneeded"]) -> replies.Marked:
    proposal = writer.proposal(id)
    writer.write("mark", lambda: calls.mark(proposal.ref, judgement))
    return {**current_view(writer, proposal.id), "judgement": judgement}


def apply_park_setting(writer: Writer) -> None:
    """The contract holds `park_after`. On the owner's machine it follows the settings, whenever it matters."""
    keyring, seconds = writer.keyring, parse_duration(writer.settings.park_after)
    if seconds != writer.index.meta("park_after_seconds") and keyring.member_address == writer.index.meta("owner"):
        writer.write("park_after", lambda: calls.set_park_after(seconds), agent=keyring.member_name)
