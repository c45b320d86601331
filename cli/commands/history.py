"""`anchor`, `audit`, `export`, `publish`, `restore` and `upgrade`."""

from __future__ import annotations

from ...protocol.errors import Failure
from ..command import Call, Reply, argument, command, repeated, switch
from ..screen import Styled
from ..views import count, notices

_FAULTS_SHOWN = 50


@command("anchor", switch("--trailer", "print it as a commit trailer"), examples=["anchor", "anchor --trailer"])
def anchor(call: Call) -> Reply:
    """Prints the latest block's number and hash. Keep that where the ledger's holder cannot change it, such as in a
    commit: `audit --anchor` then shows whether the history up to here was rolled back or rewritten."""
    reply = call.ledger.anchor()
    call.out.line(reply["trailer" if call.arguments.trailer else "anchor"])
    return reply


@command(
    "audit",
    repeated("--anchor", "anchors", "TEXT", "any text with anchors in it, all of which the history must hold"),
    examples=["audit", 'audit --anchor "$(git log)"'],
)
def audit(call: Call) -> Reply:
    """Executes the chain again, and checks its signatures, the contracts' code, every body and the index. It mends
    nothing, and work may go on meanwhile. Exit 1 if there is a fault."""
    _announce(call, "Checking the whole history. On a large ledger this takes minutes.")
    reply, out = call.ledger.audit(*call.arguments.anchors), call.out
    faults = reply["faults"]
    for fault in faults if out.verbose else faults[:_FAULTS_SHOWN]:
        out.line(Styled(f"fault ({fault['kind']}): ", "red"), fault["message"])
        out.fields([("where", fault["place"]), ("remedy", fault["remedy"])])
    if len(faults) > _FAULTS_SHOWN and not out.verbose:
        out.line(f"Add --verbose to see the other {len(faults) - _FAULTS_SHOWN:,}.")
    out.line(Styled(f"Found {count(len(faults), 'fault')}.", "red") if faults else Styled("No faults.", "green"))
    checked = ", ".join(f"{name.replace('_', ' ')} {number:,}" for name, number in reply["checked"].items() if number)
    out.fields([("checked", checked), ("not checked", reply["not_checked"]), ("note", reply["notices"])])
    call.exit_code = Failure.exit_code if faults else 0
    return reply


@command(
    "export",
    argument("file", metavar="FILE", help="the file to write"),
    argument("--format", choices=("ledger", "beads"), type=str.lower, default="ledger", help="default: ledger"),
    switch("--force", "replace the file if it exists"),
    examples=["export ../ledger.zip", "export issues.jsonl --format beads"],
)
def export(call: Call) -> Reply:
    """The ledger is a ZIP file of the signed transactions and the bodies, and no keys: back those up by themselves.
    With --format beads, it is the backlog and the live proposals, as JSON Lines for `bd import`."""
    if call.arguments.format == "beads":
        backlog = call.ledger.export_beads(call.arguments.file, force=call.arguments.force)
        call.out.line(f"Wrote {count(backlog['issues'], 'issue')} to {backlog['file']}.")
        for problem in backlog["problems"]:
            call.err.line(Styled("Left out: ", "yellow"), problem)
        return backlog
    reply, out = call.ledger.export(call.arguments.file, force=call.arguments.force), call.out
    out.line(f"Wrote {reply['file']}.")
    out.fields([("blocks", reply["blocks"] or "none: the network keeps them"), ("bodies", reply["bodies"])])
    out.line(f"It holds no keys. Keep a private copy of {reply['keys_dir']}.")
    _warn_of_missing(call, reply["missing"])
    return reply


@command("publish", examples=["publish"])
def publish(call: Call) -> Reply:
    """Pushes the new blocks and bodies to a ref of the git remote, never by force. Every clone can then read the
    ledger and run its guards. So can anyone who can read the repository. No key is sent."""
    reply = call.ledger.publish()
    place = f"{reply['ref']} on {reply['remote']}"
    if reply["blocks"]:
        call.out.line(f"Published {count(reply['blocks'], 'block')} to {place}.")
    else:
        call.out.line(f"Nothing is new: {place} is up to date.")
    notices(call.out, reply)
    _warn_of_missing(call, reply["missing"])
    return reply


@command(
    "restore",
    argument("file", metavar="FILE", help="a file that export wrote, or the ref that publish wrote"),
    switch("--separate", "restore it though workledger.toml names another ledger"),
    examples=["restore ../ledger.zip", "restore refs/workledger/ledger"],
)
def restore(call: Call) -> Reply:
    """Executes the export's transactions into a ledger with the same block hashes. It never overwrites a ledger."""
    _announce(call, "Reading the export. For a large ledger this takes minutes.")
    reply, out = call.ledger.restore(call.arguments.file, separate=call.arguments.separate), call.out
    out.line("Restored the ledger." if reply["blocks"] else "Restored the bodies. The network keeps the rest.")
    out.fields([("owner", reply["owner"]), ("kept in", reply["state_dir"]), ("anchor", reply["anchor"])])
    if not reply["has_keys"]:
        out.line(f"It can be read. To write to it, put your backup of the keys folder at {reply['keys_dir']}.")
    return reply


@command("upgrade", examples=["upgrade"])
def upgrade(call: Call) -> Reply:
    """Only the owner may. History and work in progress are kept. If it is interrupted, run it again."""
    reply = call.ledger.upgrade()
    for change in reply["changed"]:
        call.out.line(f"Upgraded {change['contract']} from release {change['from_version']} to {reply['version']}.")
    if not reply["upgraded"]:
        call.out.line(f"The contracts are those of release {reply['version']} already; nothing was changed.")
    return reply


def _warn_of_missing(call: Call, missing: list[str]) -> None:
    if missing:
        warning = f"It lacks {len(missing):,} of the bodies, which cannot be read: run `workledger audit`."
        call.err.line(Styled(warning, "yellow"))


def _announce(call: Call, words: str) -> None:
    call.err.line(Styled(words, "dim"))
    call.err.flush()
