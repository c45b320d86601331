"""show: one proposal or gap in full."""

from ....protocol import replies
from ...index.gaps import Gap
from ..base.access import Reader
from ..base.gap_views import gap_detail
from ..base.lookups import known_item
from ..base.operation import operation
from ..reading.briefing import briefing
from ..reading.coming import with_target
from ..reading.log import event_view
from .attention import attention

_HISTORY_EVENTS = 200


@operation("show")
def show(reader: Reader, id: str) -> replies.Detail | replies.GapDetail:
    proposal = known_item(reader, id)
    if isinstance(proposal, Gap):
        return gap_detail(reader, proposal)
    history = [event for event in reader.index.history(proposal.name) if event.name != "Renewed"]
    return {
        **briefing(reader, proposal),
        "attention": attention(reader, proposal),
        "conflicts": with_target(reader, [proposal]),
        "history": [event_view(reader, it) for it in history[-_HISTORY_EVENTS:]],
    }
