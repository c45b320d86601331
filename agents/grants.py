"""Lets agents use the ledger's everyday operations without asking, through each program's own settings."""

import json
from typing import Any

from ..protocol.programs import EVERYDAY_COMMANDS, EVERYDAY_TOOLS, claude_permissions
from .edits import change_lists

# A rule that allows a command also runs it outside Codex's sandbox, which refuses the daemon's socket.
CODEX_RULES_FILE = ".codex/rules/workledger.rules"
CODEX_RULES = f"""\
# workledger:begin
prefix_rule(
    pattern = ["workledger", {json.dumps(EVERYDAY_COMMANDS)}],
    decision = "allow",
)
# workledger:end
"""

_COMMANDS = [f"workledger {command}" for command in EVERYDAY_COMMANDS]
GRANTED = {
    "claude": {"commands": _COMMANDS, "tools": list(EVERYDAY_TOOLS)},
    "codex": {"commands": _COMMANDS, "tools": list(EVERYDAY_TOOLS)},
    # To allow one shell command in Gemini CLI's settings is to deny all the others.
    "gemini": {"commands": [], "tools": list(EVERYDAY_TOOLS)},
}


def change_grants(settings: dict[str, Any], tool: str, *, add: bool) -> None:
    """In the JSON file that also holds the program's hooks."""
    lists = {
        "claude": claude_permissions(),
        "gemini": {"tools": {"allowed": [f"mcp_workledger_{name}" for name in EVERYDAY_TOOLS]}},
    }
    change_lists(settings, lists.get(tool, {}), add=add)
