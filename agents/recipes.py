"""What each agent's tool must be told. The files are committed, so they name no path of one machine."""

import json
import tomllib
from typing import Any

from ..protocol.errors import BadInput
from ..protocol.hooks import GUARD_CALL
from ..protocol.programs import HOOK_FILES, PROGRAMS
from ..protocol.variables import SECRET_VARIABLES
from .edits import Edits, with_block, without_block

PROGRAM_SETTING = "workledger.program"
FIND_PROGRAM = f"$(command -v workledger || git config {PROGRAM_SETTING})"
NOT_INSTALLED = "workledger is not installed here, so this change is not checked"

_SERVER_ARGUMENTS = ["-c", f'exec "{FIND_PROGRAM}" "$@"', "workledger", "mcp"]
_SERVER_FILES = {name: program.server_file for name, program in PROGRAMS.items() if program.server_file}
_CODEX_SERVER = f"""\
# workledger:begin
[mcp_servers.workledger]
command = "sh"
args = {json.dumps(_SERVER_ARGUMENTS)}
env_vars = {json.dumps(["WORKLEDGER_AGENT", "WORKLEDGER_DIR", *SECRET_VARIABLES])}
# workledger:end
"""
_INSTRUCTIONS = """\
<!-- workledger:begin -->
## Sharing this repository

Several agents work here, and WorkLedger records who holds what. If `workledger` is installed:

- Start with `workledger prime` (or the `status` tool): it lists your work, and what is ready and held.
- Claim a task before you build it: `workledger propose TITLE --path PATH --take`, or `workledger take`.
- When it is committed, `workledger submit ID`. Report other work that you find with `workledger gap report`.
- If an edit or a commit is refused, do what the refusal says. Do not bypass the hooks.
<!-- workledger:end -->
"""


def change_tool(edits: Edits, tool: str, *, add: bool) -> None:
    """Adds or removes one tool's MCP server and hooks."""
    if tool == "codex":
        _change_codex_server(edits, add)
    elif add or "workledger" in edits.read(edits.root / _SERVER_FILES[tool]):
        edits.change_json(edits.root / _SERVER_FILES[tool], lambda document: _change_server(document, add))
    if add or "workledger" in edits.read(edits.root / HOOK_FILES[tool]):
        edits.change_json(edits.root / HOOK_FILES[tool], lambda document: _change_hooks(document, tool, add))


def change_instructions(edits: Edits, *, add: bool) -> None:
    file = edits.root / "AGENTS.md"
    edits.write(file, (with_block if add else without_block)(edits.read(file), _INSTRUCTIONS, file))


def _change_server(document: dict[str, Any], add: bool) -> None:
    servers = document.setdefault("mcpServers", {})
    if add:
        servers.setdefault("workledger", {"command": "sh", "args": _SERVER_ARGUMENTS})
    elif PROGRAM_SETTING in json.dumps(servers.get("workledger")):  # else it was registered by hand
        del servers["workledger"]
    if not servers:
        del document["mcpServers"]


def _change_codex_server(edits: Edits, add: bool) -> None:
    file = edits.root / _SERVER_FILES["codex"]
    text = without_block(edits.read(file), _CODEX_SERVER, file)
    try:
        if add and "workledger" not in tomllib.loads(text.removeprefix("\ufeff")).get("mcp_servers", {}):
            text = with_block(edits.read(file), _CODEX_SERVER, file)
            tomllib.loads(text.removeprefix("\ufeff"))
        elif add:
            return  # registered by hand
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{file} cannot take a [mcp_servers.workledger] table ({error}): mend it first") from None
    edits.write(file, text)


def _change_hooks(document: dict[str, Any], tool: str, add: bool) -> None:
    events = document.setdefault("hooks", {})
    for event, wanted in _hooks(tool).items():
        entries = events.get(event, [])
        if add and wanted in entries:
            continue
        kept = [rest for entry in entries if (rest := _without_ours(entry)) is not None]
        events[event] = [*kept, wanted] if add else kept
        if not events[event]:
            del events[event]
    if not events:
        del document["hooks"]
    if tool == "cursor" and add:
        document.setdefault("version", 1)
    elif tool == "cursor" and document.keys() == {"version"}:
        document.clear()


def _without_ours(entry: dict[str, Any]) -> dict[str, Any] | None:
    """A person may have put a hook of their own in our entry."""
    if not entry.get("hooks"):
        return None if PROGRAM_SETTING in entry.get("command", "") else entry
    theirs = [hook for hook in entry["hooks"] if _without_ours(hook) is not None]
    return entry | {"hooks": theirs} if theirs else None


def _hooks(tool: str) -> dict[str, dict[str, Any]]:
    entries = {}
    for event, tools in PROGRAMS[tool].hooks.items():
        command = _shell_command("prime" if event == "SessionStart" else f"{GUARD_CALL} {tool}")
        hook = {"command": command} if tool == "cursor" else {"hooks": [{"type": "command", "command": command}]}
        entries[event] = ({"matcher": "|".join(tools)} if tools else {}) | hook
    return entries


def _shell_command(arguments: str) -> str:
    """In single quotes, so that it means the same in whichever shell the tool starts."""
    run = f'workledger={FIND_PROGRAM}; [ -x "$workledger" ] && exec "$workledger" {arguments}'
    return f"sh -c '{run}; echo \"{NOT_INSTALLED}\" >&2'"
