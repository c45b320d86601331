"""`init`, `reindex` and `daemon`."""

from __future__ import annotations

from .. import views
from ..command import Call, Reply, argument, command, switch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...client.replies import DaemonStatus, Deployment

_NEXT_STEPS = [
    ("git add workledger.toml && git commit -m 'Add WorkLedger'", "share the settings"),
    ("workledger setup claude|codex|gemini|opencode|cursor|git", "connect your tools: name one"),
    ("workledger propose 'Fee logic' --path src/fees.py", "claim some work"),
]


@command(
    "init",
    argument("--rpc", metavar="URL", help="deploy on this EVM network, not on the embedded chain"),
    argument("--ipfs", metavar="URL", help="keep bodies on this IPFS node"),
    switch("--case-sensitive", "treat paths that differ only in case as different"),
    switch("--separate", "start a ledger of this clone's own, though workledger.toml names another"),
    examples=["init", "init --rpc http://127.0.0.1:8545"],
)
def init(call: Call) -> Reply:
    """All worktrees of the repository share the ledger. Run again, it changes nothing.

    On a network it pays with the key in WORKLEDGER_PRIVATE_KEY, WORKLEDGER_KEY_FILE, or WORKLEDGER_KEYSTORE with
    WORKLEDGER_KEYSTORE_PASSWORD; with none, it makes one for you to fund. Keep a URL that holds a secret in
    WORKLEDGER_RPC_URL or WORKLEDGER_IPFS_URL, and give that variable's name after a $."""
    given, out = call.arguments, call.out
    reply = call.ledger.init(
        rpc=given.rpc, ipfs=given.ipfs, case_sensitive=given.case_sensitive, separate=given.separate
    )
    out.line("Created the ledger." if reply.get("created") else "There is a ledger here already; nothing was changed.")
    show_placement(call, reply)
    if reply.get("created"):
        out.heading("Next")
        out.table([(step, f"# {why}") for step, why in _NEXT_STEPS], indent="  ")
    return reply


def show_placement(call: Call, reply: Deployment) -> None:
    out = call.out
    addresses = [("core", reply["core"]), ("ledger", reply["ledger"]), ("chain id", reply["chain_id"])]
    places = [("network", reply["rpc"]), ("IPFS", reply["ipfs"]), ("kept in", reply["state_dir"])]
    out.fields([("owner", reply["owner"]), *places, *(addresses if out.verbose or reply["rpc"] else [])])
    for notice in reply["notices"]:
        out.line(notice)
    if step := reply["owner_must_run"]:
        out.commands("This machine can read. To let it write, the owner runs:", [step])


@command("reindex", examples=["reindex"])
def reindex(call: Call) -> Reply:
    """The index is only a cache, so this loses nothing."""
    reply = call.ledger.reindex()
    events, blocks = views.count(reply["events"], "event"), views.count(reply["blocks"], "block")
    call.out.line(f"Rebuilt the index from {events} in {blocks}.")
    return reply


@command("daemon start", examples=["daemon start"])
def start(call: Call) -> Reply:
    """Start the daemon now, and not with the next command."""
    return _report(call, call.ledger.start_daemon())


@command("daemon stop", examples=["daemon stop"])
def stop(call: Call) -> Reply:
    """Let the daemon finish its requests and leave."""
    was_running, status = call.ledger.daemon_status()["running"], call.ledger.stop_daemon()
    if status["running"] or not was_running:
        return _report(call, status)
    call.out.line(f"Stopped the daemon for {status['state_dir']}. It starts again when a command needs it.")
    return status


@command("daemon status", examples=["daemon status --json"])
def status(call: Call) -> Reply:
    """Say whether the daemon is running, without starting it."""
    return _report(call, call.ledger.daemon_status())


def _report(call: Call, status: DaemonStatus) -> Reply:
    if status["running"]:
        call.out.line(f"The daemon for {status['state_dir']} is running, as process {status['pid']}.")
    else:
        call.out.line(f"The daemon for {status['state_dir']} is not running. It starts when a command needs it.")
    return status
