"""What each agent's tool must be told. The files are committed, so they name no path of one machine."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from ..protocol.errors import BadInput
from ..protocol.hooks import GUARD_CALL
from ..protocol.programs import (
    CODEX_WAIT_MILLISECONDS,
    CODEX_WAIT_SETTING,
    FIND_PROGRAM,
    HOOK_FILES,
    PROGRAM_SETTING,
    PROGRAMS,
    SERVER_ARGUMENTS,
    codex_server_settings,
)
from ..protocol.variables import VERDICT
from .edits import Edits, with_block, without_block
from .grants import CODEX_RULES, CODEX_RULES_FILE, change_grants

NOT_INSTALLED = "workledger is not installed here, so this change is not checked"

_SERVER_FILES = {name: program.server_file for name, program in PROGRAMS.items() if program.server_file}
_CODEX_SERVER = "\n".join(
    ["# workledger:begin", "[mcp_servers.workledger]", *codex_server_settings(), "# workledger:end\n"]
)
_CODEX_WAITS = f"# workledger:wait\n{CODEX_WAIT_SETTING} = {CODEX_WAIT_MILLISECONDS}\n# workledger:end\n"
_OPENCODE_SCHEMA = {"$schema": "https://opencode.ai/config.json"}  # OpenCode rewrites a file that lacks it
_GEMINI_CONTEXT = {"fileName": ["GEMINI.md", "AGENTS.md"]}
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
    """Adds or removes one tool's MCP server, hooks and permissions."""
    server_file, hooks_file = edits.root / _SERVER_FILES[tool], edits.root / HOOK_FILES[tool]
    if tool == "codex":
        _change_codex_server(edits, server_file, add)
        edits.change_block(edits.root / CODEX_RULES_FILE, CODEX_RULES, add=add)
    elif add or "workledger" in edits.read(server_file):
        edits.change_json(server_file, lambda document: _change_server(document, tool, add))
    change_hooks(edits, hooks_file, tool, add=add)
    change_permissions(edits, hooks_file, tool, add=add)


def change_hooks(edits: Edits, file: Path, tool: str, *, add: bool) -> None:
    if tool == "opencode":
        edits.write(file, _opencode_plugin() if add else "")
    elif add or "workledger" in edits.read(file):
        edits.change_json(file, lambda document: _change_hooks(document, tool, add))


def change_permissions(edits: Edits, file: Path, tool: str, *, add: bool) -> None:
    if file.suffix == ".json" and (add or "workledger" in edits.read(file)):
        edits.change_json(file, lambda document: change_grants(document, tool, add=add))


def user_file(tool: str) -> Path | None:
    """The person's own settings, for a program that `setup --user` knows."""
    if not (folder := PROGRAMS[tool].user_folder):
        return None
    variable, below = folder
    return Path(moved, below).absolute() if (moved := os.environ.get(variable)) else Path.home() / HOOK_FILES[tool]


def change_instructions(edits: Edits, *, add: bool) -> None:
    edits.change_block(edits.root / "AGENTS.md", _INSTRUCTIONS, add=add)


def change_claude_instructions(edits: Edits, *, add: bool) -> None:
    """Claude Code does not read AGENTS.md where it finds a file of its own."""
    files = [file for name in ("CLAUDE.md", ".claude/CLAUDE.md") if (file := edits.root / name).is_file()]
    if add and any(map(_leads_to_agents_file, files)):
        return
    for file in files[:1] if add else files:
        if file.resolve() != (edits.root / "AGENTS.md").resolve():
            edits.change_block(file, _INSTRUCTIONS, add=add)


def file_hiding_instructions(root: Path) -> Path | None:
    """One that Claude Code reads in place of AGENTS.md, unless it gets the instructions all the same."""
    names = [folder / name for folder in (root, *root.parents) for name in ("CLAUDE.md", "CLAUDE.local.md")]
    files = [file for file in (root / ".claude/CLAUDE.md", *names) if file.is_file()]
    is_told = any(_leads_to_agents_file(file) or b"workledger:begin" in file.read_bytes() for file in files)
    return None if is_told else next(iter(files), None)


def _leads_to_agents_file(file: Path) -> bool:
    imports_it = re.search(rb"(?<![\w`])@(\.\.?/)?AGENTS\.md", file.read_bytes())
    return bool(imports_it) or file.resolve() == (file.parent / "AGENTS.md").resolve()


def _change_server(document: dict[str, Any], tool: str, add: bool) -> None:
    key, server = "mcpServers", {"command": "sh", "args": SERVER_ARGUMENTS}
    if tool == "opencode":
        key, server = "mcp", {"type": "local", "command": ["sh", *SERVER_ARGUMENTS]}
        document.update(_OPENCODE_SCHEMA | document if add else {})
    servers = document.setdefault(key, {})
    if add:
        servers.setdefault("workledger", server)
    elif PROGRAM_SETTING in json.dumps(servers.get("workledger")):  # else it was registered by hand
        del servers["workledger"]
    if not servers:
        del document[key]
    if tool == "gemini" and add:
        document.setdefault("context", _GEMINI_CONTEXT)
    elif tool == "gemini" and document.get("context") == _GEMINI_CONTEXT:
        del document["context"]
    if document == _OPENCODE_SCHEMA:
        document.clear()


def _change_codex_server(edits: Edits, file: Path, add: bool) -> None:
    text = edits.read(file).removeprefix("\ufeff")
    theirs = without_block(without_block(text, _CODEX_SERVER, file), _CODEX_WAITS, file, is_appended=False)
    if not add:
        return edits.write(file, theirs) if theirs != text else None
    try:
        settings = tomllib.loads(theirs)
        if "workledger" in settings.get("mcp_servers", {}):
            return  # registered by hand
        text = with_block(text, _CODEX_SERVER, file)
        if CODEX_WAIT_SETTING not in settings:
            text = with_block(text, _CODEX_WAITS, file, at=0)
        tomllib.loads(text)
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
    program, entries = PROGRAMS[tool], {}
    for event, tools in program.hooks.items():
        hook: dict[str, Any] = {"command": _shell_command(tool)}
        if event == "SessionEnd" and program.ending_seconds:
            hook["timeout"] = program.ending_seconds
        entry = hook if tool == "cursor" else {"hooks": [{"type": "command", **hook}]}
        entries[event] = ({"matcher": "|".join(tools)} if tools else {}) | entry
    return entries


def _opencode_plugin() -> str:
    program = PROGRAMS["opencode"]
    tools = "|".join([*program.edit_tools, str(program.shell_tool)])
    plugin = Path(__file__).with_name("opencode_plugin.js").read_text("utf-8")
    plugin = plugin.replace("__TOOLS__", json.dumps(f"^({tools})$"))
    return plugin.replace("__HOOK__", json.dumps(_shell_command("opencode")))


def _shell_command(tool: str) -> str:
    """In single quotes, so that it means the same in whichever shell the tool starts.

    `workledger-hook` starts sooner. It is missing where only `workledger` was linked, or from an earlier release.
    """
    quick, usual = f'"$workledger-hook" {tool} 2>/dev/null', f'{VERDICT}=json exec "$workledger" {GUARD_CALL} {tool}'
    missing = f'echo "{NOT_INSTALLED}" >&2' + ("; echo {}" if tool == "cursor" else "")
    return f"sh -c 'workledger={FIND_PROGRAM}; if [ -x \"$workledger\" ]; then {quick} || {usual}; else {missing}; fi'"
