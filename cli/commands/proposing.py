"""`propose`, `check` and `amend`: the commands that pass the gate."""

from __future__ import annotations

from ...protocol.errors import BadInput, Refused
from ...protocol.terms import AMENDMENT_TERMS, PROPOSAL_TERMS, Term
from ...protocol.text import command as command_line
from ...protocol.text import few, option, shorten
from .. import views
from ..body import body_terms
from ..command import ATTEMPT, BODY, MESSAGE, WORK, Argument, Call, Reply, argument, command, flag_of
from ..screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

_MOST_ECHOED = 8


def _flags(terms: Sequence[Term]) -> list[Argument]:
    return [*(BODY if term.flag == BODY.name else flag_of(term) for term in terms if term.flag), MESSAGE]


_REQUEST = (
    argument("title", nargs="?", metavar="TITLE", help="the work, in a line; after -- if it begins with -"),
    *_flags(PROPOSAL_TERMS),
    argument("--file", metavar="FILE", help="many proposals, in JSON, JSON Lines, YAML or TOML; flags are defaults"),
    argument("--unit", metavar="ID", help="with --file: only the Work Unit of this id, and flags replace what it says"),
)


@command(
    "propose",
    *_REQUEST,
    examples=[
        "propose 'Fee logic' --path src/fees.py --take",
        "propose 'Accounts' --path src/accounts --provides interface:Account --kr KR1",
        "propose 'Account page' --path web/account --needs interface:Account --body plan.md",
        "propose 'Round fees down' --path src/fees.py --queue",
        "propose --fixes G6",
        "propose --file plan.yaml",
    ],
)
def propose(call: Call) -> Reply:
    """A proposal declares at least one path or deliverable. If it repeats or overlaps
    other work, it is refused with exit code 3, and the refusal says how to go on."""
    given, terms = call.arguments, _request(call)
    if given.file is not None:
        return _from_file(call, terms, check_only=False)
    reply: Any = call.ledger.propose(given.title, **terms)
    verb = "Proposed" if reply["created"] else "Already proposed"
    if reply.get("trailer"):
        views.headline(call.out, f"{verb} and took", reply)
        _remarks(call.out, reply)
        from .. import briefing

        briefing.taken(call.out, reply, call.arguments.agent)
    else:
        views.headline(call.out, verb, reply)
        _admitted(call.out, reply)
    return reply


@command("check", *_REQUEST, examples=["check 'Fee logic' --path src/fees.py", "check --file plan.yaml"])
def check(call: Call) -> Reply:
    """It takes the arguments of propose, and has the same exit codes."""
    terms = _request(call)
    if call.arguments.file is not None:
        return _from_file(call, terms, check_only=True)
    try:
        reply = call.ledger.check(call.arguments.title, **terms)
    except Refused as refusal:
        if "body" in terms and refusal.next:  # a check stores no body, so its advice has no hash to quote
            verb = command_line("propose")
            flag, text = ("-m", terms["body"]) if call.arguments.body is None else ("--body", call.arguments.body)
            with_body = command_line("propose", *option(flag, text))
            refusal.details["next"] = [
                with_body + step.removeprefix(verb) if step.startswith(verb) else step for step in refusal.next
            ]
        raise
    verdict = f"Already proposed, as {reply['id']}" if reply["id"] else "Would be admitted"
    call.out.line(Styled(verdict, "green"), f": {shorten(reply['title'])}")
    _admitted(call.out, reply)
    return reply


@command(
    "amend",
    WORK,
    argument("--title", metavar="TITLE", help="a new title"),
    *_flags(AMENDMENT_TERMS),
    ATTEMPT,
    examples=[
        "amend P1 --path tests/test_fees.py",
        "amend P2 --drop-after P1 --drop-path src/db.py --priority 0",
        "amend G3 --label payments --parent G1 --after G2",
    ],
)
def amend(call: Call) -> Reply:
    """Lists are added to, and the other fields are replaced. For a proposal the gate applies again.
    A gap has a title, text, paths, priority, labels, type and parent, and waits for what --after names."""
    given = call.arguments
    reply: Any = call.ledger.amend(given.id, title=given.title, attempt=given.attempt, **_values(call, AMENDMENT_TERMS))
    views.headline(call.out, "Amended", reply)
    if reply["id"].startswith("G"):
        call.out.fields([*views.kinds(reply), ("depends on", views.advice(reply["depends_on"]))])
        views.notices(call.out, reply)
    else:
        _admitted(call.out, reply)
    return reply


def _request(call: Call) -> dict[str, Any]:
    given = call.arguments
    if given.title is None and given.file is None and not given.fixes:
        raise BadInput("give a TITLE, --fixes G or --file FILE", code="usage")
    if given.title is not None and given.file is not None:
        raise BadInput("give a TITLE or --file FILE, not both", code="usage")
    if given.unit is not None and given.file is None:
        raise BadInput("--unit goes with --file", code="usage")
    if (given.lease is not None or given.can) and not given.take:
        raise BadInput(f"{'--can' if given.can else '--lease'} goes with --take", code="usage")
    return _values(call, PROPOSAL_TERMS)


def _values(call: Call, terms: Sequence[Term]) -> dict[str, Any]:
    """The flags that were given, under the Python API's names."""
    values = {term.name: getattr(call.arguments, term.name) for term in terms if term.flag not in ("", BODY.name)}
    values |= body_terms(call.arguments)
    return {name: value for name, value in values.items() if value is not None and value is not False and value != []}


def _admitted(out: Screen, reply: Mapping[str, Any]) -> None:
    out.fields(
        (label, few(value, _MOST_ECHOED) if isinstance(value, list) and not out.verbose else value)
        for label, value in views.claims(reply)
    )
    _remarks(out, reply)


def _remarks(out: Screen, reply: Mapping[str, Any]) -> None:
    views.notices(out, reply)
    views.similar(out, [it for it in reply["similar"] if it["id"] not in reply.get("fixes", ())])


def _from_file(call: Call, defaults: dict[str, Any], *, check_only: bool) -> Reply:
    out = call.out
    reply: Any = call.ledger.propose_file(
        call.arguments.file, check_only=check_only, unit=call.arguments.unit, progress=call.err.progress, **defaults
    )
    admitted = [item for item in reply["items"] if "error" not in item]
    refused = [item for item in reply["items"] if "error" in item]
    out.table([_admitted_row(item) for item in admitted])
    for item in admitted:
        for notice in item["notices"]:
            out.line(Styled(f"Note on {item['id'] or shorten(item['title'])}: ", "yellow"), notice)
    for item in refused:
        out.heading(f"{item['place']}: {shorten(item['title'])}")
        views.error(out, item["error"], call.arguments.agent)
    out.line()
    out.line(f"{len(admitted):,} {'would be admitted' if check_only else 'admitted'}, {len(refused):,} refused.")
    if check_only and not reply["together"]:
        out.line("The ledger is not on this machine, so each was checked alone, not against the others in the file.")
    call.exit_code = Refused.exit_code if refused else 0
    return reply


def _admitted_row(item: Mapping[str, Any]) -> list[object]:
    repeats = item["id"] and not item.get("created")
    alike = item["similar"] and f"similar to {few([other['id'] for other in item['similar']])}"
    remark = "already proposed" if repeats else alike or ""
    id = item["id"] or (f"({item['would_be']})" if item["would_be"] else "")
    return [Styled(id, "bold"), views.state(item.get("state", "ok")), item["title"], remark]
