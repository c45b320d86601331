"""`import`: a backlog from another tracker."""

from __future__ import annotations

from ...protocol.errors import BadInput
from .. import views
from ..command import Call, Reply, argument, command
from ..screen import Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ...client.replies import Imported

_MOST_ROWS = 10
_TAKEN_UP = ("closed", "reopened", "updated")


@command(
    "import beads",
    argument("file", metavar="FILE", help="what `bd export` writes, such as .beads/issues.jsonl"),
    examples=["import beads .beads/issues.jsonl"],
)
def import_beads(call: Call) -> Reply:
    """Import a Beads export.

    Open issues become gaps, and closed ones history that `search` finds. Run it again to resume
    or to catch up: nothing is doubled, and what changed in Beads is taken up, unless it was changed
    here too. A malformed line is named, the others are imported, and the exit code is 2."""
    return _report(call, call.ledger.import_beads(call.arguments.file, progress=call.err.progress), "line")


@command(
    "import github",
    argument("file", metavar="FILE", help="what `gh issue list --json` writes"),
    examples=["import github issues.json"],
)
def import_github(call: Call) -> Reply:
    """Import GitHub issues.

    It works as `import beads` does, and issue 12 is known here as gh-12. Write the file with:

      gh issue list --state all --limit 5000 > issues.json \\
        --json number,title,body,state,labels,assignees,comments,createdAt,url"""
    return _report(call, call.ledger.import_github(call.arguments.file, progress=call.err.progress), "item")


def _report(call: Call, reply: Imported, unit: str) -> Reply:
    file, out = call.arguments.file, call.out
    imported = f"Imported {views.count(reply['imported'], 'issue')}"
    kinds = f": {reply['open']:,} open, as gaps, and {reply['closed']:,} closed, as searchable history"
    out.line(imported, kinds if reply["imported"] else "", ".")
    if reply["already_imported"]:
        out.line(f"Already imported: {reply['already_imported']:,}.")
    for title, is_taken_up in (("Taken up", True), ("Not taken up", False)):
        differences = [it for it in reply["differences"] if (it["kind"] in _TAKEN_UP) == is_taken_up]
        rows = [(Styled(it["id"], "bold"), it["source"], it["message"]) for it in differences]
        # A conflict is listed only once, so none may be cut.
        _some(call, title, rows, _MOST_ROWS if is_taken_up else len(rows))
    dangling = [(link["source"], f"-> {link['depends_on']}") for link in reply["dangling"]]
    _some(call, "Links to issues that are not in the file, which block nothing until those are imported", dangling)
    _some(call, "Left out", [(f"{unit} {it['line']}", it["reason"]) for it in reply["skipped"] if not it["fault"]])
    for skipped in reply["skipped"]:
        if skipped["fault"]:
            place = f"{file}:{skipped['line']}" if unit == "line" else f"{file}: {unit} {skipped['line']}"
            call.err.line(Styled("not imported: ", "red"), f"{place}: {skipped['reason']}")
            call.exit_code = BadInput.exit_code
    if reply["open"]:
        steps = ["workledger gap list --ready", "workledger take --any"] if reply["ready"] else ["workledger gap list"]
        out.commands(f"Ready to take: {views.count(reply['ready'], 'gap')}.", steps)
    return reply


def _some(call: Call, title: str, rows: Sequence[Sequence[object]], most: int = _MOST_ROWS) -> None:
    if not rows:
        return
    shown = rows if call.out.verbose else rows[:most]
    call.out.line(f"{title} ({len(rows):,}):")
    call.out.table(shown, indent="  ", whole=True)
    if len(shown) < len(rows):
        call.out.line(Styled(f"  and {len(rows) - len(shown):,} more: --verbose lists them all", "dim"))
