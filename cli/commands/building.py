"""A builder's attempt, from `take` to `submit`."""

from ...protocol.text import quoted
from .. import briefing, views
from ..command import ATTEMPT, CAN, LEASE, PROPOSAL, Call, Reply, argument, command, repeated, switch


@command(
    "take",
    argument("id", nargs="?", metavar="ID", help="a proposal or a gap (default: the best proposal that is ready)"),
    switch("--any", "if no proposal is ready, the best gap that is"),
    LEASE,
    CAN,
    argument("--worktree", action="store_true", help="make a branch and a worktree to build it in"),
    argument("--here", action="store_true", help="move your running attempt to this worktree"),
    argument("--on", metavar="OTHER", help="start on this submitted work, which it waits for or stands beside"),
    examples=[
        "take",
        "take --any",
        "take G6",
        "take P1 --worktree",
        "take P2 --on P1",
        "take P1 --lease 2h",
        "take --can python --can docker",
    ],
)
def take(call: Call) -> Reply:
    """It prints all that a builder needs. A gap is proposed and taken in one step.
    With nothing ready, the exit code is 4."""
    given = call.arguments
    reply = call.ledger.take(
        given.id, lease=given.lease, can=given.can, any=given.any, worktree=given.worktree, here=given.here, on=given.on
    )
    views.headline(call.out, "Took", reply)
    start = None
    if given.worktree:
        start = "Build it in its worktree:", [f"cd {quoted(reply['worktree'])}"]
    elif (on := reply["on"]) and on["commit"]:
        start = f"Start from the submission of {on['id']}:", [f"git merge {on['commit'][:12]}"]
    briefing.taken(call.out, reply, given.agent, start)
    views.notices(call.out, reply)
    return reply


@command("renew", PROPOSAL, LEASE, ATTEMPT, examples=["renew P1", "renew P1 --lease 2h"])
def renew(call: Call) -> Reply:
    """When a lease lapses, anyone may take the work over."""
    reply = call.ledger.renew(call.arguments.id, lease=call.arguments.lease, attempt=call.arguments.attempt)
    views.headline(call.out, "Renewed", reply)
    call.out.fields([("lease ends", reply["lease_expires"])])
    return reply


@command(
    "submit",
    PROPOSAL,
    argument("--commit", metavar="SHA", help="the commit that holds the work (default HEAD)"),
    repeated("--source", "sources", "FILE", "a file of the interface, where the search finds several or none"),
    argument("--result", metavar="FILE", help="a ResultManifest, whose artifacts are checked against their digests"),
    ATTEMPT,
    examples=["submit P1", "submit P1 --commit my-branch", "submit P2 --source api/accounts.proto"],
)
def submit(call: Call) -> Reply:
    """You may submit again until there is a verdict. Someone else accepts the work, or
    sync does once it is merged."""
    given, out = call.arguments, call.out
    reply = call.ledger.submit(
        given.id, commit=given.commit, sources=given.sources, attempt=given.attempt, result=given.result
    )
    views.headline(out, "Submitted", reply)
    out.fields([*briefing.submission(out, reply), ("problem", reply["problems"])])
    views.notices(out, reply)
    views.coming(out, reply["conflicts"])
    if any(it["kind"] == "conflict" for it in reply["conflicts"]):
        out.commands("Merge or rebase on the target, resolve that, then:", [f"workledger submit {reply['id']}"])
    elif reply["required_checks"]:
        out.commands("Once it is merged, its checks must pass:", [f"workledger verify {reply['id']}"])
    elif reply["milestone"] == 0:
        out.commands("Another agent publishes the interface with:", [f"workledger accept {reply['id']}"])
    elif (reply["submission"] or {}).get("doubts"):
        out.commands("Another agent finishes it with:", [f"workledger accept {reply['id']}"])
    else:
        out.commands("Once it is merged:", ["workledger sync"])
        out.commands("Or to check and merge it now:", [f"workledger land {reply['id']}"])
    return reply


@command("release", PROPOSAL, ATTEMPT, examples=["release P1"])
def release(call: Call) -> Reply:
    """The proposal keeps its claims, and the attempt does not count as a failure."""
    reply = call.ledger.release(call.arguments.id, attempt=call.arguments.attempt)
    views.headline(call.out, "Released", reply)
    return reply


@command(
    "fail",
    PROPOSAL,
    argument("--reason", required=True, metavar="TEXT", help="what went wrong, for the next builder"),
    ATTEMPT,
    examples=["fail P1 --reason 'The fee table has no entry for refunds'"],
)
def fail(call: Call) -> Reply:
    """After too many failures at one milestone, the proposal is stuck until a person retries it."""
    reply = call.ledger.fail(call.arguments.id, call.arguments.reason, attempt=call.arguments.attempt)
    views.headline(call.out, "Failed", reply)
    views.setback(call.out, reply)
    return reply


@command("cancel", PROPOSAL, examples=["cancel P1"])
def cancel(call: Call) -> Reply:
    """The proposal's author or the owner may. The attempt does not count as a failure."""
    reply = call.ledger.cancel(call.arguments.id)
    views.headline(call.out, "Cancelled the attempt at", reply)
    return reply


@command("retry", PROPOSAL, examples=["retry P1"])
def retry(call: Call) -> Reply:
    """It counts as a human intervention in the metrics."""
    reply = call.ledger.retry(call.arguments.id)
    views.headline(call.out, "Gave fresh attempts to", reply)
    return reply
