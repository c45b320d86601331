"""`note`, `withdraw` and `park`."""

from .. import views
from ..command import PROPOSAL, WORK, Call, Reply, argument, command


@command(
    "note",
    WORK,
    argument("text", metavar="TEXT", help="the note"),
    examples=["note P1 'The rounding rule is in docs/fees.md'", "note G2 'Seen again on Windows'"],
)
def note(call: Call) -> Reply:
    """Whoever takes or shows the proposal or gap sees its notes."""
    reply = call.ledger.note(call.arguments.id, call.arguments.text)
    views.headline(call.out, "Left a note on", reply)
    return reply


@command(
    "withdraw",
    PROPOSAL,
    argument(
        "--reason",
        choices=("duplicate", "unneeded", "abandoned"),
        type=str.lower,
        default="abandoned",
        help="why (default abandoned); the others count in the metrics",
    ),
    examples=["withdraw P1", "withdraw P2 --reason duplicate"],
)
def withdraw(call: Call) -> Reply:
    """Its author or the owner may; so may a verifier, as a duplicate or as unneeded."""
    reply = call.ledger.withdraw(call.arguments.id, call.arguments.reason)
    views.headline(call.out, "Withdrew", reply)
    return reply


@command("park", PROPOSAL, examples=["park P1"])
def park(call: Call) -> Reply:
    """Its author or the owner may at any time, and anyone once it has lain untouched
    for a day, so that abandoned work blocks nobody."""
    reply = call.ledger.park(call.arguments.id)
    views.headline(call.out, "Parked", reply)
    call.out.line(f"It is kept as gap {reply['gap']}, which `workledger take {reply['gap']}` takes up again.")
    return reply
