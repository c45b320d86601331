"""One thing in full: `show`, `interface` and `cat`."""

from __future__ import annotations

from ...protocol.errors import Failure, NotFound
from .. import briefing, gap_details, views
from ..command import Call, Reply, argument, command
from ..screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...client.replies import Detail

_LATEST_EVENTS = 10


@command(
    "show",
    argument("id", metavar="ID", help="a proposal, gap or run, such as P1, G1 or R1, or an imported issue's own id"),
    examples=["show P1", "show G2", "show bd-5ua", "show R1 --verbose"],
)
def show(call: Call) -> Reply:
    """For a proposal or gap that waits, it says why."""
    id = call.arguments.id.strip()
    if id[:1] in "Rr" and id[1:].isdecimal():
        return _run(call, id)
    reply: Any = call.ledger.show(id)
    if reply["id"].startswith("G"):
        gap_details.shown(call.out, reply)
    else:
        _proposal(call.out, reply)
    return reply


@command(
    "interface",
    argument("name", metavar="NAME", help="an interface's name, or the hash of one version"),
    examples=["interface Account", "interface Account --json"],
)
def interface(call: Call) -> Reply:
    """That is its INTERFACE.md and its source, as they were accepted."""
    reply = call.ledger.interface(call.arguments.name)
    briefing.interface(call.out, reply)
    return reply


@command(
    "cat",
    argument("hash", metavar="HASH", help="sha256: and 64 hex digits, as --verbose and --json give it"),
    examples=["cat sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"],
)
def cat(call: Call) -> Reply:
    """A pipe or file gets the exact bytes. On a terminal, control characters are spelled out."""
    content = call.ledger.cat(call.arguments.hash)
    if not call.json:
        call.out.data(content)
        return None
    import binascii
    import hashlib

    reply = {"hash": f"sha256:{hashlib.sha256(content).hexdigest()}", "size": len(content)}
    try:
        return reply | {"text": content.decode()}
    except UnicodeDecodeError:
        return reply | {"base64": binascii.b2a_base64(content, newline=False).decode()}


def _proposal(out: Screen, reply: Detail) -> None:
    out.line(Styled(reply["id"], "bold"), f": {reply['title']} (", views.state(reply["state"]), ")")
    briefing.details(out, reply)
    views.coming(out, reply["conflicts"])
    briefing.attention(out, reply["attention"])
    history = reply["history"] if out.verbose else reply["history"][-_LATEST_EVENTS:]
    out.heading("History")
    out.table([views.event_row(out, event) for event in history], indent="  ")
    if len(history) < len(reply["history"]):
        out.commands("For the earlier events:", [f"workledger log {reply['id']} --limit 0"])


def _run(call: Call, id: str) -> Reply:
    reply, out = call.ledger.run(id), call.out
    views.run(out, reply)
    out.line()
    checks = [(f"{key_result['id']} check", key_result["check"]) for key_result in reply["key_results"]]
    out.fields([("started", reply["started_at"]), ("ended", reply["ended_at"]), *checks])
    for key_result in reply["key_results"]:
        _stored(call, f"Evidence for {key_result['id']}", key_result["evidence"])
    return reply


def _stored(call: Call, heading: str, hash: str | None) -> None:
    """A text that the reply gives only by its hash. If the store has lost it, the rest is still worth showing."""
    if call.json or not hash:
        return
    try:
        content = call.ledger.cat(hash).decode(errors="backslashreplace")
    except (Failure, NotFound) as error:
        call.err.line(Styled(f"{heading} cannot be shown: ", "yellow"), error.message)
        return
    if content:
        call.out.heading(heading)
        call.out.block(content, "  ")
