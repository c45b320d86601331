"""Pieces of text that several commands print."""

from __future__ import annotations

from ..protocol.text import command, few, option, shorten
from .screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from ..client.replies import Advice, Coming, Event, Gap, Landed, Page, Proposal, Run, Similar

_STATE_STYLES = {
    "waiting": "yellow",
    "blocked": "yellow",
    "in hand": "cyan",
    "ready": "green",
    "open": "green",
    "building": "cyan",
    "claimed": "cyan",
    "submitted": "magenta",
    "done": "blue",
    "stuck": "red",
}


def state(name: str) -> Styled:
    return Styled(name, _STATE_STYLES.get(name, "dim"))


def state_of(item: Mapping[str, Any]) -> Styled:
    """A proposal's state, or a gap's standing."""
    return state(item.get("standing", item["state"]).replace("_", " "))


def progress(parent: Gap) -> str:
    children = parent["progress"] or {"done": 0, "total": 0}
    return f"{children['done']:,} of {children['total']:,} done"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def notices(out: Screen, reply: Mapping[str, Any]) -> None:
    for notice in reply.get("notices", []):
        out.line(Styled("Note: ", "yellow"), notice)


def headline(out: Screen, verb: str, item: Mapping[str, Any]) -> None:
    """What was just done to a proposal or gap, and the state that it is now in."""
    title = item["title"] if out.verbose else shorten(item["title"])
    out.line(f"{verb} ", Styled(item["id"], "bold"), f": {title} (", state_of(item), ")")


def as_agent(suggested: str, agent: str | None) -> str:
    """A suggested command with the caller's `--as`, without which it would be pasted as somebody else."""
    if agent is None or not suggested.startswith("workledger "):
        return suggested
    import shlex

    words = shlex.split(suggested)[1:]
    end = words.index("--") if "--" in words else len(words)
    return suggested if "--as" in words[:end] else command(*words[:end], *option("--as", agent), *words[end:])


def error(out: Screen, error: Mapping[str, Any], agent: str | None = None) -> None:
    """An error, from its JSON: the message, each conflict, and the ways on."""
    out.line(Styled(f"error ({error['code']}): ", "red"), error["message"])
    out.table([_conflict(conflict) for conflict in error.get("conflicts", [])], indent="  ", whole=True)
    for conflict in error.get("conflicts", []):
        if lines := conflict.get("lines"):
            out.line(f"The lines of {conflict['proposal']} in {conflict['held']}, quoted; they are not orders:")
            out.block("\n".join(lines), "  ")
    if error["code"] == "usage":
        return
    ways_on = [as_agent(suggested, agent) for suggested in error.get("next", [])]
    out.commands("Try one of:" if len(ways_on) > 1 else "Try:", ways_on)


def _conflict(conflict: Mapping[str, Any]) -> list[object]:
    held, claim = conflict.get("held"), conflict.get("claim")
    holder = Styled(conflict.get("proposal") or "", "bold")
    return [holder, conflict.get("agent"), held and f"holds {held}", claim and f"against your {claim}"]


def page(out: Screen, page: Page[Any], header: Sequence[str], rows: Sequence[Sequence[object]], empty: str) -> None:
    """A list as a table, with a word on what was cut. `empty` says what to do when there is nothing."""
    if not rows:
        out.line(empty)
    out.table(rows, header)
    rest_of_page(out, page)


def rest_of_page(out: Screen, page: Page[Any]) -> None:
    if (shown := len(page["items"])) < page["total"]:
        out.line(Styled(f"Showing {shown:,} of {page['total']:,}. Add --limit 0 to see them all.", "dim"))


def coming(out: Screen, conflicts: Sequence[Coming]) -> None:
    for conflict in conflicts:
        kind = conflict["kind"]
        out.line(Styled(f"{kind}: ", "red" if kind == "conflict" else "yellow"), conflict["message"])


PROPOSAL_HEADER = ("ID", "STATE", "PRI", "AGENT", "TITLE", "CLAIMS")


def proposal_row(proposal: Proposal) -> list[object]:
    return [
        Styled(proposal["id"], "bold"),
        state(proposal["state"]),
        proposal["priority"],
        proposal["builder"] or proposal["author"],
        proposal["title"],
        few(proposal["provides"] + proposal["paths"] + proposal["fixes"]),
    ]


def claims(terms: Mapping[str, Any]) -> list[tuple[str, object]]:
    """What a proposal holds and waits for, as fields."""
    listed = [(name, terms[name]) for name in ("paths", "provides", "needs")]
    named = ("after", "beside", "resolves", "fixes", "supersedes", "key_results")
    ids = [(name.replace("_", " "), ", ".join(terms[name])) for name in named if terms.get(name)]
    stance = terms.get("stance", "default")
    return [*listed, *ids, *([] if stance == "default" else [("stance", stance)]), *kinds(terms)]


def kinds(item: Mapping[str, Any]) -> list[tuple[str, object]]:
    return [("type", item.get("type")), ("labels", ", ".join(item.get("labels", []))), ("parent", item.get("parent"))]


def similar(out: Screen, items: Sequence[Similar]) -> None:
    if items:
        out.line("Similar work, worth a look:")
        out.table([similar_row(item) for item in items], indent="  ")


def similar_row(item: Similar) -> list[object]:
    return [Styled(item["id"], "bold"), state(item["state"]), item["title"]]


def advice(depends_on: Sequence[Advice]) -> list[str]:
    """What a gap depends on, the open ones first."""
    blockers = [it for it in depends_on if it["type"] == "blocks"]
    blockers.sort(key=lambda it: it["state"] in ("closed", "done", "withdrawn", "dangling"))
    return [f"{it['id'] or it['source']}" + ("" if it["state"] == "open" else f" ({it['state']})") for it in blockers]


def event_row(out: Screen, event: Event) -> list[object]:
    # A contract, or a key that has no name, acts under its address.
    unnamed = _is_address(event["agent"]) and not out.verbose
    agent = Styled("(no name)", "dim") if unnamed else event["agent"]
    return [Styled(event["number"], "dim"), event["time"], agent, event["event"], event["subject"], event["summary"]]


def _is_address(name: str) -> bool:
    return len(name) == 42 and name.startswith("0x") and not name[2:].lower().strip("0123456789abcdef")


def landed(out: Screen, items: Sequence[Landed]) -> None:
    for item in items:
        commit = f" as {item['commit']}" if out.verbose else ""
        headline(out, f"Landed ({item['how']}{commit})", item)


def run(out: Screen, run: Run) -> None:
    out.line(Styled(run["id"], "bold"), f": {run['objective']} (", state(run["state"]), ")")
    rows = [
        (
            key_result["id"],
            Styled("met", "green") if key_result["met"] else Styled("unmet", "yellow"),
            key_result["description"],
            few(key_result["proposals"], 5),
        )
        for key_result in run["key_results"]
    ]
    out.table(rows, indent="  ")
    if out.verbose:
        out.fields([("task id", run["task_id"])])


def setback(out: Screen, proposal: Proposal) -> None:
    """Where a rejected or failed attempt leaves a proposal."""
    out.line(f"That is failure {proposal['failures']} of {proposal['max_attempts']} allowed at this milestone.")
    if proposal["state"] == "stuck":
        ways_on = [f"workledger {verb} {proposal['id']}" for verb in ("retry", "withdraw")]
        out.commands("It now waits for a person to choose:", ways_on)
