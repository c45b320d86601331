"""Verdicts on submitted and finished work."""

from __future__ import annotations

from ...protocol.errors import BadInput, Refused
from .. import views
from ..body import read_body
from ..command import PROPOSAL, Call, Reply, argument, command, repeated, switch
from ..screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...client.replies import CheckOutcome, Verdict

_COMMIT = argument("--commit", metavar="SHA", help="the commit on the target branch as which the work landed")
_SUBMISSION = argument(
    "--submission", metavar="HASH", help="the submission that you reviewed, from show --verbose (default: the latest)"
)
_ATTESTATIONS = (
    repeated("--attest", "attest", "VALIDATOR", "a Work Unit's validator that no check runs, and that you saw pass"),
    repeated("--evidence", "evidence", "TYPE=FILE", "a text file, as evidence that a Work Unit asks for"),
)


@command(
    "accept",
    PROPOSAL,
    _COMMIT,
    _SUBMISSION,
    *_ATTESTATIONS,
    examples=[
        "accept P1 --as reviewer",
        "accept P1 --commit main",
        "accept P1 --attest review --evidence review=notes.md",
    ],
)
def accept(call: Call) -> Reply:
    """Whoever built a milestone cannot accept it."""
    given = call.arguments
    reply = call.ledger.accept(given.id, commit=given.commit, submission=given.submission, **_attestations(call))
    _approved(call.out, reply)
    return reply


@command("approve", PROPOSAL, _SUBMISSION, *_ATTESTATIONS, examples=["approve P1 --as reviewer"])
def approve(call: Call) -> Reply:
    """It follows the rules of accept, and need not wait for the merge. With enough approvals
    the work is finished when it lands. A new submission needs new approvals."""
    reply = call.ledger.approve(call.arguments.id, submission=call.arguments.submission, **_attestations(call))
    _approved(call.out, reply)
    return reply


@command(
    "reject",
    PROPOSAL,
    argument("--reason", required=True, metavar="TEXT", help="what is wrong, for whoever builds it next"),
    switch("--rework", "keep the work with its builder, and count no failure"),
    _SUBMISSION,
    examples=["reject P1 --reason 'Refunds are charged twice'", "reject P1 --rework --reason 'Add a test'"],
)
def reject(call: Call) -> Reply:
    """Without --rework the attempt counts as a failure, and anyone can take the work."""
    given, out = call.arguments, call.out
    reply = call.ledger.reject(given.id, given.reason, submission=given.submission, rework=given.rework)
    if given.rework:
        views.headline(out, "Sent back", reply)
        out.line(f"It stays with {reply['builder']}, who submits again. No failure is counted.")
        _evidence(out, reply)
    else:
        _rejected(out, reply)
    return reply


@command("verify", PROPOSAL, _COMMIT, _SUBMISSION, *_ATTESTATIONS, examples=["verify P1", "verify P1 --attest review"])
def verify(call: Call) -> Reply:
    """The checks are those that workledger.toml names on the target branch. They run on the
    change merged onto the target, in a clean worktree. The exit code is 3 after a rejection,
    and after the approval of work that has not landed yet."""
    given, out = call.arguments, call.out
    reply = call.ledger.verify(given.id, commit=given.commit, submission=given.submission, **_attestations(call))
    out.table([_check_row(check) for check in reply["checks"]])
    if all(check["passed"] for check in reply["checks"]):
        _approved(out, reply)
    else:
        _rejected(out, reply)
        failed = [check for check in reply["checks"] if not check["passed"]]
        out.commands(
            "To see what the failed checks printed:", [f"workledger cat {check['output']}" for check in failed]
        )
        call.exit_code = Refused.exit_code
    return reply


@command(
    "reopen",
    PROPOSAL,
    argument("--reason", metavar="TEXT", help="why, for its next builder (default: the commit that reverted it)"),
    examples=["reopen P1", "reopen P1 --reason 'It broke refunds'"],
)
def reopen(call: Call) -> Reply:
    """Its last milestone can be taken again, with its claims, and what depends on it waits."""
    reply = call.ledger.reopen(call.arguments.id, call.arguments.reason)
    views.headline(call.out, "Reopened", reply)
    return reply


@command("sync", examples=["sync"])
def sync(call: Call) -> Reply:
    """It finds work that was merged, squashed or rebased onto the target branch."""
    reply = call.ledger.sync()
    views.landed(call.out, reply["items"])
    views.notices(call.out, reply)
    if not reply["items"] and not reply.get("notices"):
        target = reply.get("target")
        call.out.line(f"No submitted work has landed on {target}." if target else "There is no branch to land on.")
    return reply


@command(
    "mark",
    PROPOSAL,
    argument("judgement", choices=("duplicate", "unneeded"), type=str.lower, help="what the work turned out to be"),
    examples=["mark P1 duplicate"],
)
def mark(call: Call) -> Reply:
    """The metrics count it as something that the gate missed."""
    reply = call.ledger.mark(call.arguments.id, call.arguments.judgement)
    views.headline(call.out, f"Marked as {call.arguments.judgement}", reply)
    return reply


def _attestations(call: Call) -> dict[str, Any]:
    evidence = {}
    for given in call.arguments.evidence:
        kind, _, file = given.partition("=")
        if not file or kind in evidence:
            raise BadInput("--evidence takes TYPE=FILE, as in review=notes.md, once for each type", code="usage")
        evidence[kind] = read_body(file, "--evidence")
    return {"attest": call.arguments.attest, "evidence": evidence}


def _check_row(check: CheckOutcome) -> tuple[object, ...]:
    outcome = Styled("passed", "green") if check["passed"] else Styled("failed", "red")
    return outcome, check["name"], f"attested by {by}" if (by := check["attested_by"]) else f"{check['seconds']:.1f}s"


def _approved(out: Screen, verdict: Verdict) -> None:
    views.headline(out, "Accepted" if verdict["accepted"] else "Approved", verdict)
    if not verdict["accepted"] and verdict["approvals"] >= verdict["verifiers"]:
        out.commands("It is finished when it lands. Merge it, or run:", [f"workledger land {verdict['id']}"])
    elif not verdict["accepted"]:
        out.line(f"{verdict['approvals']} of the {verdict['verifiers']} verifiers that it needs have agreed.")
    elif verdict["state"] != "done":
        out.line(f"Milestone {verdict['milestone']} is next.")
    views.notices(out, verdict)
    _evidence(out, verdict)


def _rejected(out: Screen, verdict: Verdict) -> None:
    views.headline(out, "Rejected", verdict)
    views.setback(out, verdict)
    _evidence(out, verdict)


def _evidence(out: Screen, verdict: Verdict) -> None:
    if out.verbose:
        out.fields([("evidence", verdict["evidence"])])
    if verdict["verification"]:
        out.commands("Its Verification Result:", [f"workledger cat {verdict['verification']}"])
