"""`status`."""

from __future__ import annotations

from ...protocol.text import few
from .. import briefing, views
from ..command import Call, Reply, command
from ..screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...client.replies import Status

_ATTENTION_SHOWN = 10


@command("status", examples=["status", "status --json"])
def status(call: Call) -> Reply:
    """It first finishes any submitted work that has landed, as sync does."""
    reply, out = call.ledger.status(), call.out
    views.landed(out, reply["landed"])
    counts = ", ".join(f"{number:,} {state}" for state, number in reply["counts"].items() if number)
    out.line("You are ", Styled(reply["agent"], "bold"), f". Proposals: {counts or 'none yet'}.")
    if out.verbose or not reply["settings"].startswith("/"):
        out.line(Styled(f"The settings are those of {reply['settings']}.", "dim"))
    if out.verbose:
        out.fields((name.replace("_", " "), reply[name]) for name in ("core", "ledger", "chain_id", "block"))
    for run in reply["runs"]:
        out.line()
        views.run(out, run)
    _active(out, reply)
    if reply["attempts"]:
        out.heading("Attempts")
        out.fields((attempt["proposal"], briefing.attempt_line(attempt)) for attempt in reply["attempts"])
    attention = reply["attention"]["items"]
    said = {item["id"] for item in attention if item["kind"] == "conflict"}
    views.coming(out, [conflict for conflict in reply["conflicts"] if conflict["between"][0] not in said])
    briefing.attention(out, attention if out.verbose else attention[:_ATTENTION_SHOWN], reply["attention"]["total"])
    if unguarded := reply.get("unguarded_worktrees"):
        out.line(Styled("No guard runs in: ", "yellow"), few(unguarded, 3), ". `workledger doctor` gives the fix.")
    if published := reply["published"]:
        out.line(Styled(published["message"], "yellow" if published["error"] else "dim"))
    asked = {item["why"] for item in attention}
    views.notices(out, {"notices": [notice for notice in reply["notices"] if notice not in asked]})
    if steps := _next_steps(reply):
        out.heading("Next")
        out.table([(Styled(f"workledger {step}", "cyan"), f"# {why}") for step, why in steps], indent="  ")
    return reply


def _active(out: Screen, status: Status) -> None:
    active = status["active"]
    if not active:
        return
    out.line()
    out.table([views.proposal_row(proposal) for proposal in active], views.PROPOSAL_HEADER)
    under_way = ("building", "submitted", "stuck")
    shown = sum(proposal["state"] in under_way for proposal in active)
    if more := max(0, sum(status["counts"].get(state, 0) for state in under_way) - shown):
        out.line(Styled(f"{more:,} more are under way: `workledger list --state live --limit 0` shows all.", "dim"))


def _next_steps(status: Status) -> list[tuple[str, str]]:
    counts = status["counts"]
    steps = []
    if landable := [item["id"] for item in status["attention"]["items"] if item["kind"] == "land"]:
        steps.append(("land", f"merge, check and accept {few(landable, 3)}"))
    if counts.get("ready"):
        steps.append(("take", f"{counts['ready']:,} ready to build"))
    if status["unclaimed"]:
        steps.append(("unclaimed", f"{status['unclaimed']:,} wanted and not yet proposed"))
    if not any(counts.values()):
        steps.append(("propose --help", "claim some work"))
    return steps
