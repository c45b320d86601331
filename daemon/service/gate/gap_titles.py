"""Lets a report, or parked work, join an open gap whose title the contract has not been told."""

from ....ledger import calls
from ....ledger.abi import ZERO
from ....ledger.names import title_hash
from ...index import gaps
from ..base.access import Writer


def announce_title(writer: Writer, title: str) -> None:
    """The contract knows a gap by the title that it was reported under. An import or a later change gives it none."""
    gap = gaps.open_with_title(writer.index, title_hash(title))
    if not gap or not writer.supports_format(2):
        return
    if gap.imported or writer.index.history(gap.name, ["GapAmended", "GapReopened"]):
        change: calls.GapChange = {"key": gap.key, "document": ZERO, "title": title_hash(title), "state": "none"}
        writer.write("title", lambda: calls.change_gaps([change]))
