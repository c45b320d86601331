"""`land`."""

from __future__ import annotations

from ...protocol.errors import Refused
from ...protocol.text import shorten
from .. import views
from ..command import Call, Reply, argument, command, switch
from ..screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...client.replies import LandResult, Queued

_HEADLINES = {
    "landed": "Landed",
    "rejected": "Rejected",
    "conflict": "Could not merge",
    "held": "Held",
    "waiting": "Passed over",
}


@command(
    "land",
    argument("ids", nargs="*", metavar="ID", help="submitted proposals (default: all that may land)"),
    switch("--dry-run", "list the queue, and merge nothing"),
    examples=["land", "land P1 P2", "land --dry-run"],
)
def land(call: Call) -> Reply:
    """It merges each submission onto the target, runs the checks on the result, pushes or
    fast-forwards to that commit, and accepts the work. The order is by priority, then by
    time of submission. Work that lacks a review is passed over. If it is stopped, run it
    again. The exit code is 3 if work that it tried, or that you named, did not land."""
    if call.arguments.dry_run:
        queue = call.ledger.merge_queue(*call.arguments.ids)
        _print_queue(call.out, queue["items"])
        return queue

    import signal

    from ...protocol.process import on_interruption

    def show_progress(text: str) -> None:
        call.err.line(text)
        call.err.flush()

    on_interruption(signal.default_int_handler)  # so that checks are stopped and their checkout is deleted
    reply = call.ledger.land(*call.arguments.ids, progress=(lambda _: None) if call.json else show_progress)
    for item in reply["items"]:
        _print_result(call.out, item)
    if not reply["items"]:
        call.out.line("Nothing is submitted.")
    if any(item["outcome"] not in ("landed", "waiting") for item in reply["items"]):
        call.exit_code = Refused.exit_code
    return reply


def _print_result(out: Screen, item: LandResult) -> None:
    views.headline(out, _HEADLINES[item["outcome"]], item)
    if item["kept_both"]:
        out.line("  The merge keeps what both sides added in ", ", ".join(item["kept_both"]), ".")
    if item["why"]:
        out.block(item["why"], indent="  ")
    out.commands("Next:", item["next"])


def _print_queue(out: Screen, items: list[Queued]) -> None:
    for item in items:
        out.line(Styled(item["id"], "bold"), f": {shorten(item['title'])}")
        if obstacle := item["obstacle"]:
            out.block(obstacle["message"], indent="  ")
    if not items:
        out.line("Nothing is submitted.")
