"""What a `WorkLedger-Fixes` trailer does to its gap: on outside work it is in hand, and on the target it is closed."""

import logging
from contextlib import suppress
from weakref import WeakKeyDictionary

from ....ledger import calls
from ....ledger.abi import ZERO, Call
from ....ledger.contracts import Rejection
from ....protocol.errors import Failure, WorkLedgerError
from ....protocol.identifiers import GapId
from ....protocol.text import one_line, shorten
from ....schemas.records import GapChangeRecord
from ...git.graph import Commit
from ...git.remote.fixes import landed_fixes, still_stands
from ...git.remote.heads import as_last_seen
from ...git.target import Target
from ...index.gaps import Gap
from ...index.index import Index
from ...state.keyring import SYNC_AGENT
from ..base.access import Reader, Records, Writer
from ..base.gap_views import current_gap
from ..base.lookups import named_gaps
from ..base.messages import tell
from ..reading.outside import fixes_under_way

_CLOCK_SKEW_SECONDS = 300

_log = logging.getLogger(__name__)
_unclosed: WeakKeyDictionary[Index, tuple[str, dict[GapId, Commit]]] = WeakKeyDictionary()  # as of a target's commit


def follow_fixes(writer: Writer, *, closes: bool) -> list[str]:
    """Gives a notice for each gap that it closed. One that is left open is at least not offered."""
    notices: list[str] = []
    try:
        if not (target := writer.target(fetch=False)):
            writer.index.in_hand_outside = {}
            return []
        landed = _landed(writer, target := as_last_seen(writer.home, target))
        for id in list(landed) if closes and not writer.staleness and writer.keyring.has_member else []:
            with suppress(Rejection):  # this machine is no verifier, or another was quicker
                notices.append(_close(writer, current_gap(writer, id), landed[id], target))
                landed.pop(id, None)
        waiting = {id: f"{commit.id[:10]}, which is on {target.name}" for id, commit in landed.items()}
        writer.index.in_hand_outside = fixes_under_way(writer) | waiting
    except WorkLedgerError as error:
        _log.warning("could not follow the trailers that fix gaps: %s", error.message)
    return notices


def _landed(reader: Reader, target: Target) -> dict[GapId, Commit]:
    """The open gaps whose fix is on the target."""
    commit, found = _unclosed.get(reader.index, ("", {}))
    if commit != target.commit:
        found = {
            gap.id: fix
            for fix, landed_at in landed_fixes(reader.home, target)
            for gap in named_gaps(reader, fix.fixes)
            if not gap.closed and _is_news(reader, gap, fix, landed_at) and still_stands(reader.home, fix, target)
        }
    found = {id: fix for id, fix in found.items() if not current_gap(reader, id).closed}
    _unclosed[reader.index] = target.commit, found
    return found


def _is_news(records: Records, gap: Gap, fix: Commit, landed_at: int) -> bool:
    """A trailer from before the gap meant another ledger's, and whoever reopened the gap had seen this fix."""
    events = records.index.history(gap.name, ["GapAmended", "GapReopened"])
    if landed_at < gap.created_at - _CLOCK_SKEW_SECONDS:
        return False
    if not (reopened := [event.time for event in events if event.name == "GapReopened"]):
        return True
    for event in (it for it in events if it.name == "GapAmended"):
        with suppress(Failure):
            if fix.id in (records.bodies.record(GapChangeRecord, event.fields["document"]).close_reason or ""):
                return False
    return landed_at > reopened[-1]


def _close(writer: Writer, gap: Gap, fix: Commit, target: Target) -> str:
    def plan() -> Call:
        if not writer.supports_format(2):
            return calls.close_gap(gap.key)
        reason = writer.bodies.put(GapChangeRecord(close_reason=f"Fixed by {fix.id} ({shorten(fix.author, 200)})"))
        return calls.change_gaps([{"key": gap.key, "document": reason, "title": ZERO, "state": "closed"}])

    writer.write(f"fixed {gap.name}", plan, agent=SYNC_AGENT)
    notice = f"{gap.name} is closed: {fix.id[:10]} on {one_line(target.name)} says that it fixes it."
    if gap.holder:
        holder = writer.proposal(gap.holder)
        tell(writer, holder, f"{notice} See whether your {holder.name} is still needed.", f"fixed {gap.name} {fix.id}")
    return notice
