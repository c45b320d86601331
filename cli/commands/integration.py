"""`setup`, `uninstall`, `prime`, `mcp` and `exec`."""

from __future__ import annotations

import os
import sys

from ...protocol.errors import BadInput, Failure, NotFound
from ...protocol.location import locate
from ...protocol.programs import CONVERSATION_VARIABLES
from .. import views
from ..command import REST, Call, Reply, argument, command, switch
from ..screen import Screen, Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from ...agents.setup import Outcome

_OPEN_WORK_FILE = "OPEN-WORK.md"
_TRUSTING = {
    "claude": "Start `claude` here and trust the folder. Until then it asks before each operation.",
    "codex": "Start `codex` here, trust the folder, then trust the hooks. Until then it skips them in silence.",
    "gemini": "Start `gemini` here and trust the folder.",
}


@command(
    "setup",
    argument("tools", nargs="+", metavar="TOOL", help="claude, codex, gemini, opencode, cursor or git"),
    switch("--user", "in your own settings, so that claude or gemini is guarded when started in a subfolder"),
    switch("--remove", "take it out again"),
    examples=["setup claude git", "setup claude --user", "setup codex --remove"],
)
def setup(call: Call) -> Reply:
    """It registers the MCP server, installs the guard's hooks, lets agents use the everyday operations
    and adds a block to AGENTS.md. It keeps whatever else those files hold, and commits nothing."""
    from ...agents.setup import set_up, set_up_user

    given, out = call.arguments, call.out
    tools = named_tools(given.tools)
    outcome = (
        set_up_user(tools, remove=given.remove) if given.user else set_up(worktree_root(), tools, remove=given.remove)
    )
    _report(out, outcome, removes=given.remove)
    _report_grants(out, outcome)
    if not given.remove and not given.user:
        if "git" not in outcome["tools"]:
            out.commands("To check commits too, whoever makes them:", ["workledger setup git"])
        if steps := [_TRUSTING[tool] for tool in tools if tool in _TRUSTING]:
            out.line("Trusting is your own step:")
            out.block("\n".join(steps), indent="  ")
        if not locate(".").has_ledger:
            out.commands("There is no ledger here yet:", ["workledger init"])
        out.commands("To see whether the guard really runs:", ["workledger doctor"])
    return outcome


@command(
    "uninstall",
    argument("--output", metavar="FILE", help=f"where the open work goes (default {_OPEN_WORK_FILE})"),
    switch("--purge", "also delete the ledger and its keys, for good"),
    examples=["uninstall", "uninstall --purge --output TODO.md"],
)
def uninstall(call: Call) -> Reply:
    """It writes the open work out as Markdown, removes every integration and stops the daemon.
    The ledger is kept unless you say --purge."""
    from pathlib import Path

    from ...agents.setup import TOOLS, set_up
    from ...agents.uninstalling import delete_ledger, require_deletable, write_open_work

    given, ledger, root = call.arguments, call.ledger, worktree_root()
    state, has_ledger = Path(ledger.state_dir), locate(".").has_ledger
    file = Path(given.output).absolute() if given.output else root / _OPEN_WORK_FILE
    written, purges = None, given.purge and has_ledger
    if purges:
        require_deletable(state)
        if file.resolve().is_relative_to(state):
            raise BadInput(f"{file} would be deleted with the ledger: name another file with --output")
    try:
        written = write_open_work(ledger, file) if has_ledger else None
    except Failure as failure:  # a broken ledger must not keep its hooks in place
        call.err.line(Styled("The open work could not be written: ", "red"), failure.message)
        call.exit_code, purges = failure.exit_code, False
    outcome = set_up(root, TOOLS, remove=True)
    ledger.stop_daemon()
    if purges:
        delete_ledger(state)
    _report(call.out, outcome, removes=True)
    if written is not None:
        call.out.line(f"Wrote {views.count(written, 'open item')} to {file}.")
    if has_ledger:
        kept = f"The daemon is stopped, and the ledger is kept in {state}."
        call.out.line("The ledger is deleted. workledger.toml is left for you to remove." if purges else kept)
    return {**outcome, "open_work": None if written is None else str(file), "purged": purges, "state_dir": str(state)}


@command("prime", examples=["prime"])
def prime(call: Call) -> Reply:
    """Your work, and what is ready, unclaimed and held, in under 3 KB."""
    reply = call.ledger.prime()
    call.out.block(reply["text"])
    return reply


@command("mcp", examples=["mcp", "mcp --as ada"])
def mcp(call: Call) -> Reply:
    """An agent's tool starts this and speaks to it on standard input and output: see setup."""
    from ...agents.mcp_server import serve

    serve(call.ledger, call.arguments.agent)
    return None


@command(
    "exec",
    argument("command", nargs=REST, metavar="-- COMMAND", help="the program and its arguments"),
    examples=["exec -- my-agent --task fees", "exec --as ada -- claude"],
)
def execute(call: Call) -> Reply:
    """The program and all that it starts share one new name, or the one given with --as.
    Its output and exit code are its own."""
    import signal

    words = call.arguments.command
    if not words or not words[0]:
        raise BadInput("name the program to run: workledger exec -- COMMAND", code="usage")
    label = "".join(letter for letter in os.path.basename(words[0]) if letter.isascii() and letter.isalnum())
    name = call.arguments.agent or f"{label[:20] or 'agent'}-{os.urandom(4).hex()}"
    sys.stdout.flush()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the program would inherit that
        signal.signal(number, signal.SIG_DFL)
    environment = {variable: it for variable, it in os.environ.items() if variable not in CONVERSATION_VARIABLES}
    try:
        os.execvpe(words[0], _in_own_process(words), environment | {"WORKLEDGER_AGENT": name})
    except OSError as error:
        kind = NotFound if isinstance(error, FileNotFoundError) else Failure
        raise kind(f"cannot run {words[0]}: {error.strerror}", code="cannot_run") from None


def _in_own_process(words: list[str]) -> list[str]:
    """Codex's terminals share one server, whose hooks would all have the name of the terminal that started it."""
    import subprocess

    from ...client.ancestry import program_of

    if not (program := program_of(words[:1])) or not (flag := program.own_process_flag) or flag in words:
        return words
    help = subprocess.run([words[0], "--help"], stdin=subprocess.DEVNULL, capture_output=True).stdout
    return [words[0], flag, *words[1:]] if flag.encode() in help else words


def named_tools(typed: list[str]) -> list[str]:
    from ...agents.setup import TOOLS

    tools = list(dict.fromkeys(tool.lower() for tool in typed))
    if unknown := [tool for tool in tools if tool not in TOOLS]:
        raise BadInput(f"the tools are {', '.join(TOOLS)}; not {unknown[0][:80]!r}", code="usage")
    return tools


def worktree_root() -> Path:
    from pathlib import Path

    if not (root := locate(".").root):
        raise NotFound(
            "this folder is in no git repository and has no ledger", code="no_ledger", next=["workledger init"]
        )
    return Path(root)


def _report(out: Screen, outcome: Outcome, *, removes: bool) -> None:
    import shlex

    tools = ", ".join(outcome["tools"])
    if not removes:
        out.line("Connected: ", tools or "nothing", "." if outcome["changed"] else ". No file changed.")
    else:
        done = "Removed WorkLedger's hooks and entries." if outcome["changed"] else "There was nothing to remove."
        out.line(done, tools and f" Still connected: {tools}.")
    out.fields([("changed", outcome["changed"])])
    if outcome["commit"]:
        add = shlex.join(["git", "add", "--", *outcome["commit"]])
        out.commands("Commit these, so that other worktrees and clones follow:", [add])


def _report_grants(out: Screen, outcome: Outcome) -> None:
    from textwrap import wrap

    granted = outcome["granted"]
    for kind, title in (
        ("commands", "run these workledger commands, outside any sandbox"),
        ("tools", "use these MCP tools"),
    ):
        if programs := [program for program in granted if granted[program][kind]]:
            out.line(f"Granted to {', '.join(programs)}, to {title}:")
            names = ", ".join(name.removeprefix("workledger ") for name in granted[programs[0]][kind])
            out.block("\n".join(wrap(names, 100)), indent="  ")
