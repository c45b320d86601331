"""`status`."""

from __future__ import annotations

from ...protocol.text import few, shorten
from .. import briefing, views
from ..command import Call, Reply, command
from ..screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...client.replies import Status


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
    views.coming(out, reply["conflicts"])
    for item in reply["reverted"]:
        what = f"{item['id']} is done, but was reverted in {item['commit'][:7]}: "
        out.line(Styled(what, "yellow"), shorten(item["title"]))
    for cycle in reply["cycles"]:
        out.line(Styled("These wait for each other, so amend or withdraw one: ", "red"), " -> ".join(cycle))
    if unguarded := reply.get("unguarded_worktrees"):
        out.line(Styled("No guard runs in: ", "yellow"), few(unguarded, 3), ". `workledger doctor` gives the fix.")
    views.notices(out, reply)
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
    for proposal in active:
        for flag in proposal["flags"]:
            out.line(Styled(f"{proposal['id']} is flagged: ", "yellow"), flag)


def _next_steps(status: Status) -> list[tuple[str, str]]:
    counts = status["counts"]
    steps = [(f"reopen {item['id']}", "if it is still wanted") for item in status["reverted"][:3]]
    if stuck := [proposal["id"] for proposal in status["active"] if proposal["state"] == "stuck"]:
        steps.append((f"show {stuck[0]}", "stuck until a person retries or withdraws it"))
    if counts.get("ready"):
        steps.append(("take", f"{counts['ready']:,} ready to build"))
    if status["unclaimed"]:
        steps.append(("unclaimed", f"{status['unclaimed']:,} wanted and not yet proposed"))
    if not any(counts.values()):
        steps.append(("propose --help", "claim some work"))
    return steps
