"""Claude Code's edit hook, called as `setup claude` installs it, for the scripts that measure sharing a file."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from measuring import PROGRAM, git, time_process


@dataclass(frozen=True)
class Answer:
    is_blocked: bool
    text: str


@dataclass(frozen=True)
class EditHook:
    command: str

    @classmethod
    def install(cls, folder: Path) -> "EditHook":
        time_process([PROGRAM, "setup", "claude"], folder)
        git(folder, "add", "--all")
        git(folder, "commit", "--no-verify", "--message=Set up")
        entries = json.loads((folder / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
        return cls(next(it for it in entries if "Edit" in it["matcher"])["hooks"][0]["command"])

    def ask(self, agent: str, worktree: Path, file: str, *, moment: str = "PreToolUse", **fields: str) -> Answer:
        """`fields` are those of an Edit, or the `content` of a Write. The file itself is left as it is."""
        event = {
            "hook_event_name": moment,
            "cwd": str(worktree),
            "tool_name": "Write" if "content" in fields else "Edit",
            "tool_input": {"file_path": str(worktree / file), **fields},
        }
        environment = os.environ | {"WORKLEDGER_AGENT": agent}
        finished = subprocess.run(
            self.command,
            shell=True,
            cwd=worktree,
            env=environment,
            input=json.dumps(event),
            capture_output=True,
            text=True,
        )
        text = finished.stdout + finished.stderr
        if finished.returncode not in (0, 2) or "is not checked" in text:
            raise SystemExit(f"the hook gave no verdict on {file}: {text}")
        decision = json.loads(finished.stdout or "{}").get("hookSpecificOutput", {}).get("permissionDecision")
        return Answer(finished.returncode == 2 or decision == "deny", text)


def add_worktree(folder: Path, name: str) -> Path:
    git(folder, "worktree", "add", "-b", name, str(worktree := folder.with_name(name)))
    return worktree
