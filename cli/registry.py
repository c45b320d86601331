"""Every command's name, its module in `commands/` and its summary, in the order of `--help`."""

from __future__ import annotations

import sys

from .command import Command

GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "Every day": {
        "init": ("operating", "Create this repository's ledger"),
        "setup": ("integration", "Connect agent programs and git to the ledger"),
        "doctor": ("doctor", "Check that the guard really runs, for each program and worktree"),
        "status": ("status", "What is going on, and what needs attention"),
        "board": ("board", "See the ledger in a browser"),
        "ready": ("listing", "List the work that can be taken now"),
        "show": ("showing", "Show a proposal, gap or run"),
        "who": ("listing", "Say who holds these paths"),
        "propose": ("proposing", "Claim what a piece of work will touch and build"),
        "take": ("building", "Start on a proposal or gap"),
        "submit": ("building", "Report a commit as your result"),
        "land": ("landing", "Merge, check, push and accept submitted work"),
    },
    "Start": {
        "demo": ("demo", "Watch three scripted agents share a scratch repository"),
        "import": ("backlog", "Bring in a backlog from another tracker"),
        "help": ("help", "Explain a command"),
    },
    "Claim work": {
        "check": ("proposing", "Give the verdict that propose would, and write nothing"),
        "amend": ("proposing", "Change a proposal or gap"),
        "note": ("tending", "Leave a note on a proposal or gap"),
        "withdraw": ("tending", "Give up a proposal and free its claims"),
        "park": ("tending", "Withdraw a proposal and keep it as a gap"),
        "gap": ("gaps", "Keep the backlog: report, list, defer, close or reopen"),
    },
    "Look": {
        "list": ("listing", "List proposals"),
        "unclaimed": ("listing", "List the work that is wanted and not yet proposed"),
        "conflicts": ("listing", "List the merge conflicts that are coming"),
        "search": ("listing", "Find exact words in proposals and gaps"),
        "similar": ("listing", "Find the work that is nearest to a text"),
        "interface": ("showing", "Print a published interface"),
        "log": ("listing", "List the latest events"),
        "cat": ("showing", "Print a stored body by its hash"),
    },
    "Build": {
        "renew": ("building", "Extend your lease"),
        "release": ("building", "Hand work back"),
        "fail": ("building", "End your attempt as a failure"),
        "cancel": ("building", "End someone else's attempt"),
        "retry": ("building", "Give stuck work a fresh set of attempts"),
    },
    "Judge": {
        "sync": ("judging", "Finish submitted work that has been merged"),
        "verify": ("judging", "Run the repository's checks, then approve or reject"),
        "approve": ("judging", "Approve a submission before it is merged"),
        "accept": ("judging", "Accept a submission that has landed"),
        "reject": ("judging", "Send a submission back"),
        "reopen": ("judging", "Take finished work back, as after a revert"),
        "mark": ("judging", "Mark finished work as duplicate or unneeded"),
    },
    "Measure": {
        "run": ("runs", "Start, end or list runs, and mark key results met"),
        "intervene": ("runs", "Record that a person had to step in"),
        "reason": ("runs", "Record a model's reasons for a decision"),
        "metrics": ("metrics", "Report the figures of a run or of the whole ledger"),
        "compare": ("experiments", "Set runs of one task side by side"),
        "experiment": ("experiments", "Run an experiment from its manifest"),
        "validate": ("documents", "Check documents against their schemas"),
        "smoke": ("documents", "Try an experiment's manifest and write a result"),
        "migrate": ("documents", "Bring a document up to the current schema"),
    },
    "Agents": {
        "prime": ("integration", "Tell an agent how to work here"),
        "mcp": ("integration", "Serve the ledger's tools over MCP"),
        "exec": ("integration", "Run a program as a new agent"),
        "guard": ("guard", "Check that changes stay within their claims"),
        "loop": ("loop", "Propose, build and verify until a task's key results are met"),
        "uninstall": ("integration", "Remove what setup added"),
    },
    "More machines": {
        "publish": ("history", "Let every clone read this ledger, through the git remote"),
        "serve": ("network", "Let other machines reach this ledger"),
        "join": ("network", "Use a ledger that is elsewhere"),
        "member": ("network", "Add, remove or list members"),
    },
    "Look after the ledger": {
        "daemon": ("operating", "Start, stop or ask after the background process"),
        "reindex": ("operating", "Rebuild the index from the chain"),
        "anchor": ("history", "Print a mark of the history so far, to keep elsewhere"),
        "audit": ("history", "Check that the history and the bodies are intact"),
        "export": ("history", "Write the ledger, or the backlog, to a file"),
        "restore": ("history", "Bring a ledger back from an export or the remote"),
        "upgrade": ("history", "Move the contracts to this release's rules"),
        "completion": ("completion", "Print a script for shell completion"),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}


def load(name: str) -> dict[str, Command]:
    """Imports one command's module. Gives the command under "", or else its sub-commands by name."""
    module = f"{__package__}.commands.{COMMANDS[name][0]}"
    __import__(module)
    declared = [value for value in vars(sys.modules[module]).values() if isinstance(value, Command)]
    return {command.name.partition(" ")[2]: command for command in declared if command.name.split()[0] == name}
