"""Reads what an agent program tells its hook."""

from __future__ import annotations

import os

from ...client.identity import Conversation
from ...protocol import wire
from ...protocol.errors import Failure
from ...protocol.location import locate
from ...protocol.programs import PROGRAMS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LONGEST_INPUT_BYTES = 32 * 1024 * 1024

# Each program's name for an event, in lower case.
_MOMENTS = {
    **dict.fromkeys(("sessionstart", "subagentstart"), "start"),
    **dict.fromkeys(("userpromptsubmit", "beforeagent"), "prompt"),
    **dict.fromkeys(("pretooluse", "beforetool", ""), "before"),
    **dict.fromkeys(("posttooluse", "posttoolusefailure", "aftertool"), "after"),
    **dict.fromkeys(("stop", "afteragent"), "stop"),
    **dict.fromkeys(("sessionend", "subagentstop"), "end"),
}
_READERS = ("Read", "NotebookRead", "Grep", "Glob", "LS")
_OUR_TOOLS = ("mcp__workledger__", "mcp_workledger_", "workledger_")
_PATCH_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Event:
    """One call of a hook. A tool is an `edit` of `paths`, a `shell` with its `command`, one of `ours`, or None."""

    def __init__(self, program: str, payload: bytes) -> None:
        try:
            if len(payload) > LONGEST_INPUT_BYTES:
                raise ValueError(f"it is longer than {LONGEST_INPUT_BYTES:,} bytes")
            self._read(program, wire.decode(payload))
        except (ValueError, AttributeError, TypeError, RecursionError) as error:
            raise Failure(f"standard input is not the JSON of a tool call: {error}", code="bad_hook_input") from None

    def _read(self, program: str, fields: dict[str, Any]) -> None:
        self.program = PROGRAMS["cursor" if "cursor_version" in fields else program]  # it runs Claude Code's hooks too
        self.name: str = fields.get("hook_event_name") or ""
        self.moment = _MOMENTS.get(self.name.lower())
        id, subagent = fields.get("conversation_id") or fields.get("session_id"), fields.get("agent_id")
        self.conversation = Conversation(self.program, id and str(id), subagent and str(subagent))
        if self.name.lower() == "subagentstop" and not subagent:
            self.moment = None
        if self.moment == "end" and fields.get("reason") == "clear" and self.program.has_one_conversation:
            self.moment = None  # the agent goes on under a new id
        self.cwd = os.path.abspath(fields.get("cwd") or next(iter(fields.get("workspace_roots") or ["."])))
        self.call = str(fields.get("tool_use_id") or "")
        self.input: dict[str, Any] = fields.get("tool_input") or {}
        self.tool, self.paths, self.command = None, [], ""
        tool = fields.get("tool_name") or ""
        if tool.startswith(_OUR_TOOLS):
            self.tool = "ours"
        elif tool == self.program.shell_tool:
            self.tool, self.command = "shell", _command(self.input.get("command") or "")
            folder = self.input.get("workdir") or self.input.get("dir_path") or self.input.get("working_directory")
            self.cwd = os.path.join(self.cwd, folder) if folder else self.cwd
        elif tool not in _READERS and (named := _named_paths(self.input)):
            self.tool, self.paths = "edit", [os.path.join(self.cwd, path) for path in named]
        self.folder = self.cwd if os.path.isdir(self.cwd) else "."

    def by_worktree(self) -> dict[str, list[str]]:
        """An agent that started in one worktree may edit in another, and the claim belongs there."""
        home, groups = locate(self.folder), {}
        for path in self.paths:
            place = locate(os.path.dirname(path)) if "\0" not in path else home
            is_ours = place.state == home.state or (place.has_ledger and not home.has_ledger)
            moves = is_ours and place.root != home.root and not os.environ.get("WORKLEDGER_DIR")
            groups.setdefault(place.root if moves and place.root else self.folder, []).append(path)
        return groups


def _command(given: str | list[str]) -> str:
    if not isinstance(given, str):
        import shlex

        given = shlex.join(given)
    return given.encode(errors="replace").decode()  # half of a surrogate pair is no reason to go unchecked


def _named_paths(tool_input: Any) -> list[str]:
    if path := tool_input.get("file_path") or tool_input.get("notebook_path") or tool_input.get("path"):
        return [path]
    patch = tool_input.get("command") or ""
    lines = (patch if isinstance(patch, str) else "\n".join(patch)).split("\n")
    paths, is_in_update = [], False
    for line in lines:
        # Codex allows an indented header, except among an update's lines, where a leading space marks unchanged text.
        if (header := line if is_in_update else line.lstrip()).startswith(_PATCH_HEADERS):
            paths.append(header.partition(": ")[2].strip())
            is_in_update = header.startswith(("*** Update", "*** Move"))
    return paths
