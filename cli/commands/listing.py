"""The questions that are answered with a list."""

from ...protocol.durations import spoken_age
from ...protocol.text import few
from .. import views
from ..command import FILTERS, LIMIT, Call, Reply, argument, command, filters, whole_number
from ..screen import Styled

_STATES = ("waiting", "ready", "building", "submitted", "done", "stuck", "withdrawn", "live")


@command(
    "list",
    argument("--state", choices=_STATES, type=str.lower, metavar="S", help=f"only one of: {', '.join(_STATES)}"),
    argument("--run", metavar="R", help="only those of this run"),
    *FILTERS,
    LIMIT,
    examples=["list", "list --state live --limit 0", "list --run R1 --json", "list --label payments --agent ada"],
)
def list_proposals(call: Call) -> Reply:
    """AGENT is the builder, or else the author. Live means neither done nor withdrawn."""
    given = call.arguments
    reply = call.ledger.list(given.state, run=given.run, limit=given.limit, **filters(call))
    empty = "No proposals yet. Make one with `workledger propose TITLE --path PATH`."
    if given.state or given.run or filters(call):
        empty = "No proposal matches. `workledger list` shows them all."
    views.page(call.out, reply, views.PROPOSAL_HEADER, [views.proposal_row(item) for item in reply["items"]], empty)
    return reply


@command("ready", LIMIT, examples=["ready", "ready --limit 1 --json"])
def ready(call: Call) -> Reply:
    """The best comes first: by priority, then by how much it unblocks, then by age."""
    reply = call.ledger.ready(limit=call.arguments.limit)
    empty = "Nothing is ready. `workledger status` shows what is under way, and `workledger unclaimed` what is wanted."
    if gaps := reply["ready_gaps"]:
        empty = f"No proposal is ready, but {views.count(gaps, 'gap')} {'is' if gaps == 1 else 'are'}. "
        empty += "`workledger take --any` takes the best, and `workledger gap list --ready` lists them."
    views.page(call.out, reply, views.PROPOSAL_HEADER, [views.proposal_row(item) for item in reply["items"]], empty)
    return reply


@command("unclaimed", LIMIT, examples=["unclaimed"])
def unclaimed(call: Call) -> Reply:
    """That is unmet key results, ready gaps and needed keys that no live proposal serves.
    A proposal claims one with --kr, --fixes or --provides."""
    reply = call.ledger.unclaimed(limit=call.arguments.limit)
    rows = [
        (
            item["kind"].replace("_", " "),
            Styled(item["id"], "bold"),
            None if item["title"] == item["id"] else item["title"],
            item.get("run") or few(item.get("needed_by", []), 5),
            item.get("source"),
        )
        for item in reply["items"]
    ]
    empty = "Nothing is unclaimed: no key result, ready gap or needed key lacks a proposal."
    views.page(call.out, reply, ("KIND", "ID", "TITLE", "FOR", "SOURCE"), rows, empty)
    return reply


@command(
    "who",
    argument("paths", nargs="+", metavar="PATH", help="a file, a folder or FILE::symbol"),
    LIMIT,
    examples=["who src/fees.py", "who src tests"],
)
def who(call: Call) -> Reply:
    """It lists each live claim on a path, on a folder above it or on anything inside it.
    Below that are the remote's branches that change the path and belong to no proposal."""
    reply = call.ledger.who(*call.arguments.paths, limit=call.arguments.limit)
    rows = [
        (
            holder["path"],
            holder["held"],
            Styled(holder["proposal"], "bold"),
            views.state(holder["state"]),
            holder["builder"] or holder["agent"],
            holder["title"],
        )
        for holder in reply["items"]
    ]
    empty = f"Nobody holds {few(call.arguments.paths, 3)}."
    views.page(call.out, reply, ("PATH", "HELD AS", "ID", "STATE", "AGENT", "TITLE"), rows, empty)
    if reply["outside"]:
        call.out.heading("Outside work")
        branches = [
            (it["branch"], it["author"], spoken_age(it["age_seconds"]), few(it["paths"], 2), it["title"])
            for it in reply["outside"]
        ]
        call.out.table(branches, ("BRANCH", "AUTHOR", "AGE", "CHANGES", "LAST COMMIT"))
    views.notices(call.out, reply)
    return reply


@command(
    "conflicts",
    argument("id", nargs="?", metavar="ID", help="only those of this proposal"),
    LIMIT,
    examples=["conflicts", "conflicts P1 --json"],
)
def conflicts(call: Call) -> Reply:
    """It tries to merge each change under way, uncommitted edits too, with the others, with
    the target and with outside work on the remote. The gravest comes first. It exits 0 whatever it finds."""
    reply = call.ledger.conflicts(call.arguments.id, limit=call.arguments.limit)
    views.coming(call.out, reply["items"])
    if not reply["items"]:
        call.out.line("No conflict is coming.")
    views.rest_of_page(call.out, reply)
    views.notices(call.out, reply)
    return reply


@command(
    "search",
    argument("text", nargs="+", metavar="TEXT", help='words that must all be there; "two words" for a phrase'),
    argument("--limit", type=whole_number, default=20, metavar="N", help="most items (default 20; 0 for all)"),
    examples=["search refund", "search bd-5ua", "search '\"connection pool\" leak'"],
)
def search(call: Call) -> Reply:
    """It looks through ids, titles, bodies and notes, of closed work too, and ignores case and accents.
    Matches in an id or title come first, and then the newest."""
    reply = call.ledger.search(" ".join(call.arguments.text), limit=call.arguments.limit)
    rows = [[*views.similar_row(item), item["source"], item["excerpt"]] for item in reply["items"]]
    empty = "Nothing has those words. `workledger similar` finds work that says it in others."
    counted = reply.copy()
    counted["total"] = reply["total"] if reply["is_counted"] else len(rows)
    views.page(call.out, counted, ("ID", "STATE", "TITLE", "SOURCE", "FOUND IN"), rows, empty)
    if not reply["is_counted"]:
        call.out.line(Styled(f"{reply['total']:,} or more match. Add a word, or --limit 0 to see them all.", "dim"))
    return reply


@command(
    "similar",
    argument("text", metavar="TEXT", help="a title or a few words"),
    argument("--limit", type=whole_number, default=10, metavar="N", help="most items (default 10; 0 for all)"),
    examples=["similar 'round fees'"],
)
def similar(call: Call) -> Reply:
    """It looks through proposals and gaps, the finished ones too. The nearest comes first."""
    reply = call.ledger.similar(call.arguments.text, limit=call.arguments.limit)
    rows = [views.similar_row(item) for item in reply["items"]]
    views.page(call.out, reply, ("ID", "STATE", "TITLE"), rows, "Nothing similar is on record.")
    return reply


@command(
    "log",
    argument("id", nargs="?", metavar="ID", help="only the events of this proposal, gap or run"),
    argument("--since", metavar="WHEN", help="the first ones after an event's number, a date (UTC), or such as 1d ago"),
    LIMIT,
    examples=["log", "log P1", "log --since 1d", "log --limit 0 --json"],
)
def log(call: Call) -> Reply:
    """The oldest of them comes first."""
    since = call.arguments.since
    since = int(since) if since and since.isdecimal() and len(since) < 10 else since
    reply = call.ledger.log(call.arguments.id, since=since, limit=call.arguments.limit)
    rows = [views.event_row(call.out, event) for event in reply["items"]]
    views.page(
        call.out,
        reply,
        ("#", "TIME", "AGENT", "EVENT", "ID", "ABOUT"),
        rows,
        f"Nothing has happened {'yet' if since is None else 'since'}.",
    )
    return reply
