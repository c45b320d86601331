"""Which requests need to know of the remote's branches, and of the trailers that fix gaps."""

from contextlib import suppress

from ...protocol.errors import WorkLedgerError
from ..index import gaps
from ..service.base.access import Writer
from ..service.base.lookups import is_proposal
from ..service.base.operation import Operation

_SHOW_BRANCHES = ("who", "conflicts")
_WAIT_FOR_A_LOOK = (*_SHOW_BRANCHES, "gap_list", "take", "sync")
_CLOSE_GAPS = ("take", "sync", "status")
_SHOW_GAPS = ("gap_list", "gap_show", "ready", "unclaimed", "prime", "start_conversation", "board_view", "board_item")


def before_request(writer: Writer, operation: Operation) -> list[str]:
    """Gives a notice for each gap that it closed, and for an old view of the branches."""
    if operation.name in _WAIT_FOR_A_LOOK:
        from ..service.reading.outside import look_outside

        with suppress(WorkLedgerError):  # a fault in git or the settings is for the use case to report
            if (doubt := look_outside(writer)) and operation.name in _SHOW_BRANCHES:
                return [doubt]
    shows_a_gap = operation.name == "show" and not is_proposal(str(writer.request.arguments.get("id")))
    if (shows_a_gap or operation.name in (*_SHOW_GAPS, *_CLOSE_GAPS)) and gaps.any_open(writer.index):
        from ..service.acceptance.fixes import follow_fixes

        return follow_fixes(writer, closes=operation.name in _CLOSE_GAPS)
    return []
