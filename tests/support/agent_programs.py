"""How to start each real agent program on the scripted model, and the calls of its tools.

`flags` are a person's usual ones. Under `free_shell_flags` no sandbox or question stops a command, only the guard.
"""

import json

import pytest

from support.scripted_model import ToolCall

MODEL_PORT = 8400  # inside the network namespace, where every port is free
_URL = f"http://127.0.0.1:{MODEL_PORT}"
_KEY = "a-dummy-key-for-the-scripted-model"


class Claude:
    name = "claude"
    command = ("claude", "--model", "sonnet", "--print")
    flags = ("--permission-mode", "acceptEdits")
    free_shell_flags = (*flags, "--allowedTools", "Bash")
    variables = (
        ("ANTHROPIC_BASE_URL", _URL),
        ("ANTHROPIC_API_KEY", _KEY),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("DISABLE_TELEMETRY", "1"),
        ("DISABLE_AUTOUPDATER", "1"),
    )

    def home_files(self, repository):
        """As after its person has trusted the folder."""
        return {".claude.json": json.dumps({"projects": {str(repository): {"hasTrustDialogAccepted": True}}})}

    def flags_to_open(self, folder):
        return ["--add-dir", str(folder)]

    def shell(self, command):
        return ToolCall("Bash", {"command": command, "description": "Run it"})

    def edit(self, file, old, new):
        target = {"file_path": str(file)}
        return [ToolCall("Read", target), ToolCall("Edit", {**target, "old_string": old, "new_string": new})]

    def tool(self, name, **arguments):
        return ToolCall(f"mcp__workledger__{name}", arguments)


class Codex:
    name = "codex"
    command = ("codex", "exec")
    flags = ("--sandbox", "workspace-write", "--dangerously-bypass-hook-trust")
    free_shell_flags = ("--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust")
    variables = (("SCRIPTED_KEY", _KEY),)

    def home_files(self, repository):
        """Codex lets commands write all of /tmp, where this repository is and a real one is not."""
        return {
            ".codex/config.toml": f"""\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.daemon_updates = false
features.plugins = false
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{_URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."{repository}"]
trust_level = "trusted"
"""
        }

    def flags_to_open(self, folder):
        return ["--add-dir", str(folder)]

    def shell(self, command):
        return ToolCall("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def edit(self, file, old, new):
        """`old` is a whole line."""
        return [
            ToolCall("apply_patch", f"*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch\n")
        ]

    def tool(self, name, **arguments):
        return ToolCall(name, arguments, namespace="mcp__workledger")


class Gemini:
    name = "gemini"
    command = ("gemini", "--model", "gemini-2.5-pro", "--prompt")
    flags = ("--approval-mode", "auto_edit")
    free_shell_flags = ("--yolo",)
    variables = (("GOOGLE_GEMINI_BASE_URL", _URL), ("GEMINI_API_KEY", _KEY), ("GEMINI_CLI_NO_RELAUNCH", "true"))

    def home_files(self, repository):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
        }
        return {
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/trustedFolders.json": json.dumps({str(repository): "TRUST_PARENT"}),
        }

    def flags_to_open(self, folder):
        return ["--include-directories", str(folder)]

    def shell(self, command):
        return ToolCall("run_shell_command", {"command": command})

    def edit(self, file, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Change it"}
        return [ToolCall("replace", {"file_path": str(file), **change})]

    def tool(self, name, **arguments):
        return ToolCall(f"mcp_workledger_{name}", arguments)


class OpenCode:
    name = "opencode"
    command = ("opencode", "run")
    flags = free_shell_flags = ()
    variables = (
        *((f"OPENCODE_DISABLE_{it}", "1") for it in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")),
        ("npm_config_offline", "true"),  # else it tries for a minute to install a library that our plugin does not use
    )

    def home_files(self, repository):
        provider = {"anthropic": {"options": {"baseURL": f"{_URL}/v1", "apiKey": _KEY}}}
        settings = {"model": "anthropic/claude-sonnet-4-5", "autoupdate": False, "share": "disabled"}
        settings["permission"] = {"external_directory": "allow"}
        return {".config/opencode/opencode.json": json.dumps({**settings, "provider": provider})}

    def flags_to_open(self, folder):
        return []

    def shell(self, command):
        return ToolCall("bash", {"command": command, "description": "Run it"})

    def edit(self, file, old, new):
        target = {"filePath": str(file)}
        return [ToolCall("read", target), ToolCall("edit", {**target, "oldString": old, "newString": new})]

    def tool(self, name, **arguments):
        return ToolCall(f"workledger_{name}", arguments)


ALL = claude, codex, gemini, opencode = Claude(), Codex(), Gemini(), OpenCode()


def each(*programs):
    return pytest.mark.parametrize("program", programs, ids=lambda it: it.name)
