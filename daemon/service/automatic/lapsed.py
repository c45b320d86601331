"""Before a request, looks at the automatic proposals whose agents have gone quiet."""

from weakref import WeakKeyDictionary

from ...index import proposals
from ...index.index import Index
from ..base.access import Writer
from ..base.patience import briefly

_LOOK_AGAIN_SECONDS = 60

_looked_at: WeakKeyDictionary[Index, dict[int, int]] = WeakKeyDictionary()


def release_quiet(writer: Writer) -> None:
    """Settles automatic proposals whose lease has lapsed, each at most once a minute."""
    now, looked = writer.now, _looked_at.get(writer.index, {})
    lapsed = proposals.lapsed_automatic(writer.index, now)
    due = [proposal for proposal in lapsed if looked.get(proposal.id, 0) + _LOOK_AGAIN_SECONDS <= now]
    _looked_at[writer.index] = {it.id: now if it in due else looked[it.id] for it in lapsed}
    if due:
        from .settling import settle

        briefly(lambda: settle(writer, due, writer.target(fetch=False)), None)
