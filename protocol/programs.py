"""What WorkLedger knows of each agent program: how to recognise it, where its hooks go, and how the loop starts it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PROGRAM_SETTING = "workledger.program"
FIND_PROGRAM = f"$(command -v workledger || git config {PROGRAM_SETTING})"
SERVER_ARGUMENTS = ["-c", f'exec "{FIND_PROGRAM}" "$@"', "workledger", "mcp"]  # for `sh`
# Else Codex's first turn may have no tools. `required = true` would stop it for a teammate who has no workledger.
CODEX_WAIT_SETTING, CODEX_WAIT_MILLISECONDS = "mcp_optional_startup_grace_ms", 60_000

# What `setup` and the loop let an agent do without asking. Nothing here may run other code or send data away, so the
# MCP tool `review`, which can run checks, is left out.
EVERYDAY_COMMANDS = (
    *("prime", "status", "list", "show", "ready", "unclaimed", "who", "conflicts"),
    *("search", "similar", "interface", "log", "cat", "help"),
    *("propose", "check", "amend", "note", "withdraw", "park", "gap"),
    *("take", "renew", "submit", "release", "fail", "sync", "approve", "accept", "reject", "reopen"),
)
EVERYDAY_TOOLS = ("status", "show", "who", "propose", "amend", "take", "submit", "release", "gap")
GIT_HOOKS = ("pre-commit", "commit-msg", "pre-push")
SPEAKER_ARGUMENT = "_agent"  # what a hook adds to a sub-agent's MCP call, where the program does not tell the server


class Program:
    """A plain class, since every hook loads this module and `dataclasses` is slow to import."""

    def __init__(
        self,
        name: str,
        title: str,
        *,
        process: str | None = None,
        installed_as: tuple[str, ...] = (),
        conversation_variable: str | None = None,
        subagent_variable: str | None = None,
        has_one_conversation: bool = False,
        own_process_flag: str | None = None,
        hooks_file: str | None = None,
        server_file: str | None = None,
        user_folder: tuple[str, str] | None = None,
        hooks: dict[str, tuple[str, ...]] | None = None,
        ending_seconds: int | None = None,
        edit_tools: tuple[str, ...] = (),
        shell_tool: str | None = None,
        recipe: Recipe | None = None,
    ) -> None:
        self.name = name  # as `setup`, `guard --hook` and `recipe` take it
        self.title = title
        self.process = process or name  # its executable, and the start of its agents' names
        self.installed_as = installed_as  # parts of the executable's path, where that has another name
        self.conversation_variable = conversation_variable  # holds the conversation's id in its shell
        self.subagent_variable = subagent_variable  # likewise for a sub-agent's
        self.has_one_conversation = has_one_conversation  # in each process, at a time
        self.own_process_flag = own_process_flag  # without it, every terminal's hooks run in one shared process
        self.hooks_file = hooks_file  # from the top of a worktree; None if `setup` does not know the program
        self.server_file = server_file  # where its MCP servers are named
        # For a program that misses the project's hooks in a subfolder: the variable that moves the person's own
        # settings, and the hooks file's path below it.
        self.user_folder = user_folder
        self.hooks = hooks or {}  # each event that `setup` hooks, with the tools that it is for, or none for all
        self.ending_seconds = ending_seconds  # for its SessionEnd hook, which it otherwise kills after about one
        self.edit_tools = edit_tools
        self.shell_tool = shell_tool
        self.recipe = recipe


class Recipe:
    """The loop's command line. The program must print as it works, so that silence means trouble."""

    def __init__(
        self,
        command: str,
        *,
        editing: tuple[str, ...] = (),
        reading: tuple[str, ...] = (),
        ledger_access: Callable[[], list[str]] = list,
        litter: tuple[str, ...] = (),
    ) -> None:
        self._command, self._editing, self._reading = command, editing, reading
        self._ledger_access = ledger_access  # the flags that grant a builder what `setup` would
        self.litter = litter  # what it leaves in a worktree, which is no part of the work

    def command(self, *, may_edit: bool) -> list[str]:
        return [*self._command.split(), *((*self._editing, *self._ledger_access()) if may_edit else self._reading)]


def claude_permissions() -> dict[str, Any]:
    """Claude Code's settings for the everyday operations. Its sandbox refuses the daemon's socket."""
    commands = [f"workledger {command} *" for command in EVERYDAY_COMMANDS]
    allowed = [*(f"Bash({command})" for command in commands), *(f"mcp__workledger__{tool}" for tool in EVERYDAY_TOOLS)]
    return {
        "permissions": {"allow": allowed},
        "sandbox": {"excludedCommands": commands},
        "enabledMcpjsonServers": ["workledger"],
    }


def codex_server_settings() -> list[str]:
    """The lines of Codex's table for the MCP server."""
    import json

    from .variables import SECRET_VARIABLES

    variables = ["WORKLEDGER_AGENT", "WORKLEDGER_DIR", *SECRET_VARIABLES]
    settings = {"command": "sh", "args": SERVER_ARGUMENTS, "env_vars": variables}
    settings |= {"startup_timeout_sec": CODEX_WAIT_MILLISECONDS // 1000}  # many may start at once
    settings |= {f"tools.{tool}.approval_mode": "approve" for tool in EVERYDAY_TOOLS}
    return [f"{key} = {json.dumps(value)}" for key, value in settings.items()]


def _claude_access() -> list[str]:
    import json

    settings = claude_permissions()
    allowed = settings.pop("permissions")["allow"]  # as a flag, which adds up with a person's own
    return ["--settings", json.dumps(settings), "--allowedTools", ",".join(allowed)]


def _codex_access() -> list[str]:
    server = f"mcp_servers.workledger={{{', '.join(codex_server_settings())}}}"
    return ["--config", server, "--config", f"{CODEX_WAIT_SETTING}={CODEX_WAIT_MILLISECONDS}"]


_CONVERSATION_HOOKS: dict[str, tuple[str, ...]] = dict.fromkeys(
    ("SessionStart", "UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop", "SessionEnd"), ()
)
_CLAUDE_EDITS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_CLAUDE = Program(
    "claude",
    "Claude Code",
    installed_as=("/claude-code/cli", "/claude/versions/"),
    conversation_variable="CLAUDE_CODE_SESSION_ID",
    has_one_conversation=True,
    hooks_file=".claude/settings.json",
    server_file=".mcp.json",
    user_folder=("CLAUDE_CONFIG_DIR", "settings.json"),
    hooks={
        "PreToolUse": (*_CLAUDE_EDITS, "Bash", "mcp__workledger__.*"),
        "PostToolUse": (*_CLAUDE_EDITS, "Bash"),
        "PostToolUseFailure": ("Bash",),
        **_CONVERSATION_HOOKS,
    },
    ending_seconds=30,
    edit_tools=_CLAUDE_EDITS,
    shell_tool="Bash",
    recipe=Recipe(
        "claude --print --model {model} --output-format stream-json --verbose",
        editing=("--permission-mode", "acceptEdits"),
        ledger_access=_claude_access,
    ),
)
_CODEX = Program(
    "codex",
    "Codex",
    installed_as=("/codex-x86_64-", "/codex-aarch64-"),
    conversation_variable="CODEX_SESSION_ID",
    subagent_variable="CODEX_THREAD_ID",
    own_process_flag="--no-daemon",
    hooks_file=".codex/hooks.json",
    server_file=".codex/config.toml",
    hooks={"PreToolUse": ("apply_patch", "Bash"), "PostToolUse": ("apply_patch", "Bash"), **_CONVERSATION_HOOKS},
    ending_seconds=3,  # the most that it allows
    edit_tools=("apply_patch",),
    shell_tool="Bash",
    recipe=Recipe(
        "codex exec --model {model} --sandbox",
        editing=("workspace-write",),
        reading=("read-only",),
        ledger_access=_codex_access,
    ),
)
_GEMINI = Program(
    "gemini",
    "Gemini CLI",
    has_one_conversation=True,
    hooks_file=".gemini/settings.json",
    server_file=".gemini/settings.json",
    user_folder=("GEMINI_CLI_HOME", ".gemini/settings.json"),
    hooks={
        **dict.fromkeys(("BeforeTool", "AfterTool"), ("write_file", "replace", "run_shell_command")),
        **dict.fromkeys(("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"), ()),
    },
    edit_tools=("write_file", "replace"),
    shell_tool="run_shell_command",
)
_OPENCODE = Program(
    "opencode",
    "OpenCode",
    conversation_variable="OPENCODE_SESSION_ID",  # our plugin sets both
    subagent_variable="OPENCODE_SUBAGENT_ID",
    hooks_file=".opencode/plugins/workledger.js",
    server_file="opencode.json",
    edit_tools=("edit", "write", "apply_patch"),
    shell_tool="bash",
)
_CURSOR = Program(
    "cursor",
    "Cursor",
    process="cursor-agent",
    installed_as=("/cursor-agent/versions/",),
    conversation_variable="CURSOR_CONVERSATION_ID",
    hooks_file=".cursor/hooks.json",
    server_file=".cursor/mcp.json",
    hooks={
        **dict.fromkeys(("preToolUse", "postToolUse"), ("Write", "Delete", "Shell")),
        **dict.fromkeys(("sessionStart", "stop", "sessionEnd"), ()),
    },
    edit_tools=("Write", "Delete"),
    shell_tool="Shell",
)
_AIDER = Program(
    "aider",
    "aider",
    recipe=Recipe(
        "aider --model {model} --message-file {request} "
        "--yes-always --no-auto-commits --no-gitignore --no-pretty --no-check-update",
        reading=("--chat-mode", "ask"),
        litter=(".aider*",),
    ),
)
_ONLY_RECOGNISED = (Program("goose", "Goose"), Program("amp", "Amp"), Program("copilot", "Copilot CLI"))

PROGRAMS = {it.name: it for it in (_CLAUDE, _CODEX, _GEMINI, _OPENCODE, _CURSOR, _AIDER, *_ONLY_RECOGNISED)}
CONVERSATION_VARIABLES = frozenset(
    name for it in PROGRAMS.values() for name in (it.conversation_variable, it.subagent_variable) if name
)
HOOK_FILES = {name: program.hooks_file for name, program in PROGRAMS.items() if program.hooks_file}
RECIPES = {name: program.recipe for name, program in PROGRAMS.items() if program.recipe}
