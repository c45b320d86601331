"""Lets agents use the ledger's everyday operations without asking, through each program's own settings."""

import json
from typing import Any

from ..protocol.programs import EVERYDAY_COMMANDS, EVERYDAY_TOOLS, claude_permissions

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
CODEX_APPROVALS = "\n".join(f'tools.{tool}.approval_mode = "approve"' for tool in EVERYDAY_TOOLS)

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
    _change_lists(settings, lists.get(tool, {}), add)


def _change_lists(settings: dict[str, Any], ours: dict[str, Any], add: bool) -> None:
    for key, wanted in ours.items():
        if not add and not settings.get(key):
            continue
        present = settings.setdefault(key, type(wanted)())
        if isinstance(wanted, dict):
            _change_lists(present, wanted, add)
        elif add:
            present.extend([item for item in wanted if item not in present])
        else:
            present[:] = [item for item in present if item not in wanted]
        if not present:
            del settings[key]
