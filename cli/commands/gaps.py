"""`gap`: the backlog, which is work that is wanted and that locks nothing."""

from __future__ import annotations

from ...protocol.errors import BadInput
from ...protocol.terms import PROPOSAL_TERMS
from ...protocol.text import few
from .. import views
from ..body import body_terms
from ..command import (
    ATTEMPT,
    BODY,
    FILTERS,
    LIMIT,
    MESSAGE,
    Call,
    Reply,
    argument,
    command,
    filters,
    flag_of,
    repeated,
    switch,
)
from ..screen import Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...client.replies import Gap, Page

_FIELDS = [term for term in PROPOSAL_TERMS if term.name in ("priority", "labels", "type", "parent")]
_GAPS = argument("ids", nargs="+", metavar="ID", help="a gap, such as G1, or its id where it was imported from")
_HEADER = ("ID", "STATE", "PRI", "TYPE", "TITLE", "LABELS", "AGENT", "SOURCE", "WAITS FOR")


@command(
    "gap report",
    argument("title", nargs="?", metavar="TITLE", help="the work, in a line; after -- if it begins with -"),
    repeated("--path", "paths", "P", "where it is; this claims nothing until the gap is taken"),
    BODY,
    MESSAGE,
    *map(flag_of, _FIELDS),
    repeated("--after", "after", "ID", "a gap or proposal that it waits for"),
    argument("--from", dest="found_in", metavar="ID", help="the proposal that you were building"),
    switch("--blocks", "that proposal must wait until the gap is closed"),
    ATTEMPT,
    argument("--file", metavar="FILE", help="a plan: a file of proposals, each filed as a gap; flags are defaults"),
    examples=[
        "gap report 'Refunds have no tests' --path tests --label payments -m 'Start with partial refunds.'",
        "gap report 'The pool leaks connections' --path src/db.py --from P1 --blocks",
        "gap report --file plan.yaml --parent G1",
    ],
)
def report(call: Call) -> Reply:
    """Add work to the backlog, in place of doing it.

    A report with an open gap's title is added to that gap."""
    given, out = call.arguments, call.out
    if (given.title is None) == (given.file is None):
        raise BadInput("give either a TITLE or --file FILE", code="usage")
    names = ("paths", "after", "found_in", *(term.name for term in _FIELDS))
    fields = {name: getattr(given, name) for name in names}
    fields.update(body_terms(given))
    if given.file is not None:
        if given.blocks:
            raise BadInput("--blocks goes with a TITLE, and not with --file", code="usage")
        filed = call.ledger.report_gaps(given.file, progress=call.err.progress, **fields)
        out.table([_row(gap) for gap in filed["items"]], _HEADER)
        created = sum(bool(gap.get("created")) for gap in filed["items"])
        known = f" {filed['total'] - created:,} had the title of an open gap, and joined it."
        out.line(f"Filed {views.count(created, 'gap')}.", known if created < filed["total"] else "")
        return filed
    reply = call.ledger.report_gap(given.title, blocks=given.blocks, attempt=given.attempt, **fields)
    views.headline(out, "Reported" if reply["created"] else "Added your report to", reply)
    out.fields([("blocks", ", ".join(reply["blocks"])), ("claimed by", reply["proposal"])])
    views.notices(out, reply)
    views.similar(out, reply["similar"])
    return reply


@command(
    "gap list",
    switch("--ready", "only those that can be taken now, the most urgent first"),
    argument("--state", choices=("open", "claimed", "closed"), type=str.lower, help="only those in this state"),
    *FILTERS,
    LIMIT,
    examples=["gap list --ready", "gap list --label payments --type bug", "gap list --parent G1 --state closed"],
)
def list_gaps(call: Call) -> Reply:
    """List gaps.

    --ready leaves out what is blocked, deferred, in someone's hands, a parent of open work, or not
    work. Closed issues of an imported backlog are listed only with --state closed."""
    given, only = call.arguments, filters(call)
    reply = call.ledger.gaps(given.state, ready=given.ready, limit=given.limit, **only)
    empty = "No gaps. Report one with `workledger gap report TITLE`."
    if given.state or given.ready or only:
        what = "matches" if only else f"is {given.state or 'ready'}"
        empty = f"No gap {what}. `workledger gap list` shows the backlog."
    views.page(call.out, reply, _HEADER, [_row(gap) for gap in reply["items"]], empty)
    return reply


@command(
    "gap close",
    _GAPS,
    argument("--reason", metavar="TEXT", help="why, for whoever finds it later"),
    examples=["gap close G1", "gap close G2 G3 --reason 'The old parser is gone'"],
)
def close(call: Call) -> Reply:
    """Close gaps that need no fix.

    Whatever they blocked can go on."""
    return _changed(call, "Closed", call.ledger.close_gaps(call.arguments.ids, reason=call.arguments.reason))


@command(
    "gap defer",
    _GAPS,
    argument("--until", metavar="DATE", help="such as 2027-03-01 (UTC) or 14d; default: until it is reopened"),
    examples=["gap defer G1 --until 14d", "gap defer G2 G3"],
)
def defer(call: Call) -> Reply:
    """Keep gaps, and their children, from being offered for now."""
    return _changed(call, "Deferred", call.ledger.defer_gaps(call.arguments.ids, call.arguments.until))


@command("gap reopen", _GAPS, examples=["gap reopen G1", "gap reopen bd-5ua"])
def reopen(call: Call) -> Reply:
    """Offer gaps again.

    It opens a closed gap, ends a deferral, and drops the status and assignee that an import brought."""
    return _changed(call, "Reopened", call.ledger.reopen_gaps(call.arguments.ids))


def _changed(call: Call, verb: str, reply: Page[Gap]) -> Reply:
    for gap in reply["items"]:
        views.headline(call.out, verb, gap)
        call.out.fields([("until", gap["deferred_until"] if gap["standing"] == "deferred" else None)])
    return reply if len(call.arguments.ids) > 1 else reply["items"][0]


def _row(gap: Gap) -> list[object]:
    waits = gap["blocked_by"] or ([views.progress(gap)] if gap["standing"] == "parent" else [])
    return [
        Styled(gap["id"], "bold"),
        views.state_of(gap),
        gap["priority"],
        gap["type"],
        gap["title"],
        few(gap["labels"]),
        gap["assignee"] or (None if gap["source"] else few(gap["reporters"])),
        gap["source"],
        gap["proposal"] if gap["state"] == "claimed" else few(waits),
    ]
