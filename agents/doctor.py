"""Finds out, for each program and worktree, whether the guard really runs. It changes no file."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypedDict

from ..protocol import hooks
from ..protocol.errors import WorkLedgerError
from ..protocol.location import SETTINGS_FILE
from ..protocol.programs import FIND_PROGRAM, GIT_HOOKS, HOOK_FILES, PROGRAMS
from .codex_hooks import hooks_by_folder
from .edits import Edits
from .recipes import change_hooks, file_hiding_instructions, user_file

# `off`: changes pass unchecked. `partial`: edits are checked, and something else is lost. `note` is no fault.
Severity = Literal["off", "partial", "unknown", "note"]


class Finding(TypedDict):
    severity: Severity
    message: str
    fix: str


class Examined(TypedDict):
    tool: str
    worktree: str
    runs: bool
    findings: list[Finding]


class Diagnosis(TypedDict):
    ok: bool
    items: list[Examined]
    not_set_up: list[str]  # programs on the PATH that no worktree has hooks for


def diagnose(root: Path, cwd: Path, tools: Collection[str] = ()) -> Diagnosis:
    """With no `tools`: git, and each program that has the guard in some worktree or in the person's settings."""
    doctor = _Doctor(root, cwd)
    connected = [tool for tool in HOOK_FILES if any(_files_with_guard(it, tool) for it in doctor.worktrees)]
    items = [
        doctor.examine(tool, worktree)
        for worktree in doctor.worktrees
        for tool in tools or [*connected, *(["git"] if doctor.hooks_folder or not connected else [])]
    ]
    others = [] if tools else [tool for tool in HOOK_FILES if tool not in connected]
    return {
        "ok": all(finding["severity"] in ("unknown", "note") for item in items for finding in item["findings"]),
        "items": items,
        "not_set_up": [tool for tool in others if shutil.which(PROGRAMS[tool].process)],
    }


class _Doctor:
    def __init__(self, root: Path, cwd: Path) -> None:
        self.root, self.cwd = root, cwd
        self.worktrees = [Path(it) for it in hooks.worktrees_of(str(root))]
        self.hooks_folder = hooks.git_hooks_folder(str(root))

    def examine(self, tool: str, worktree: Path) -> Examined:
        findings = list(self._git(worktree) if tool == "git" else self._program(tool, worktree))
        if not any(finding["severity"] == "off" for finding in findings):
            findings += self._faults_of_the_guard
        runs = not any(finding["severity"] == "off" for finding in findings)
        return {"tool": tool, "worktree": str(worktree), "runs": runs, "findings": findings}

    @cached_property
    def _faults_of_the_guard(self) -> list[Finding]:
        """Finds the program as a hook does, and has it give a verdict."""
        script = f'exec "{FIND_PROGRAM}" guard --json --no-claim --unreachable block {SETTINGS_FILE}'
        tried = subprocess.run(["sh", "-c", script], cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True)
        if tried.returncode in (0, 3):
            return []
        try:
            error = json.loads(tried.stdout)["error"]
        except (ValueError, LookupError):
            message = "hooks find no working `workledger`, on the PATH or in `git config workledger.program`"
            return [_finding("off", message, "workledger setup git")]
        return [_finding("off", error["message"], next(iter(error.get("next", [])), "workledger status"))]

    def _git(self, worktree: Path) -> Iterator[Finding]:
        if not (folder := self.hooks_folder):
            yield _finding("off", "this is no git repository, and no program is set up", "workledger setup claude")
            return
        fix = self._inside(worktree, "workledger setup git")
        files = {name: worktree / folder / name for name in GIT_HOOKS}
        managers = {name: hooks.manager_of(str(file)) for name, file in files.items()}
        if missing := [name for name in files if not hooks.git_runs_guard(str(worktree), folder, name)]:
            manager = managers[missing[0]]
            if manager == "husky" and not files[missing[0]].exists():
                yield _finding("off", "husky is not installed in this worktree", self._inside(worktree, "npx husky"))
            else:
                cause = f"{manager} has replaced them" if manager else "they are missing, or not executable"
                yield _finding("off", f"git's hooks do not call the guard ({', '.join(missing)}): {cause}", fix)
        elif doomed := [name for name, file in files.items() if managers[name] and hooks.holds(file, hooks.GUARD_CALL)]:
            yield _finding("partial", f"{managers[doomed[0]]} will erase the guard when it next installs", fix)

    def _program(self, tool: str, worktree: Path) -> Iterator[Finding]:
        # Codex takes the hooks from the main worktree, but only in one that has its folder too.
        source = self.worktrees[0] if tool == "codex" and _files_with_guard(worktree, tool) else worktree
        setup, personal = self._inside(source, f"workledger setup {tool}"), user_file(tool)
        if not (files := _files_with_guard(source, tool)):
            yield _finding("off", f"{source / HOOK_FILES[tool]} has no hook that calls the guard", setup)
            return
        try:
            for file in files:
                if _would_change(file, tool):
                    message = f"the hooks in {file} are an earlier release's, or were changed: they miss some events"
                    yield _finding("partial", message, f"workledger setup {tool} --user" if file == personal else setup)
        except WorkLedgerError as error:
            yield _finding("off", error.message, setup)
            return
        if personal and personal not in files:
            is_below = worktree == self.root and self.cwd != worktree
            message = f"started in {'this' if is_below else 'a'} subfolder, {tool} runs none of these hooks"
            yield _finding("off" if is_below else "note", message, f"workledger setup {tool} --user")
        particular = {"claude": self._claude, "codex": self._codex, "gemini": self._gemini}
        yield from particular[tool](worktree) if tool in particular else ()

    def _claude(self, worktree: Path) -> Iterator[Finding]:
        files = [worktree / ".claude/settings.local.json", worktree / HOOK_FILES["claude"], user_file("claude")]
        deciding = next((file for file in files if "disableAllHooks" in _settings(file)), None)
        if _settings(deciding).get("disableAllHooks"):
            yield _finding("off", "every hook is switched off", f"take disableAllHooks out of {deciding}")
        if hiding := file_hiding_instructions(worktree):
            is_committed = hiding.name == "CLAUDE.md" and hiding.is_relative_to(worktree)
            fix = "workledger setup claude" if is_committed else "printf '\\n@AGENTS.md\\n' >> CLAUDE.local.md"
            yield _finding("partial", f"{hiding} hides the instructions in AGENTS.md", self._inside(worktree, fix))

    def _gemini(self, worktree: Path) -> Iterator[Finding]:
        files = [worktree / HOOK_FILES["gemini"], user_file("gemini")]
        deciding = next((file for file in files if "enabled" in _settings(file).get("hooksConfig", {})), None)
        if _settings(deciding).get("hooksConfig", {}).get("enabled") is False:
            yield _finding("off", "every hook is switched off", f"take hooksConfig.enabled out of {deciding}")

    def _codex(self, worktree: Path) -> Iterator[Finding]:
        trust = f"start `codex` in {worktree}, trust the folder, then trust and enable the hooks (/hooks)"
        untrusted = _finding("off", "Codex has not been told to trust the hooks, and skips them in silence", trust)
        if isinstance(listing := self._codex_hooks, str):
            settings = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
            is_mentioned = hooks.holds(settings, str(self.worktrees[0] / HOOK_FILES["codex"]))
            unknown = _finding("unknown", f"whether Codex trusts the hooks cannot be told: {listing}", trust)
            yield untrusted if (settings.exists() or shutil.which("codex")) and not is_mentioned else unknown
        elif not (ours := [it for it in listing.get(str(worktree), []) if "workledger" in it.get("command", "")]):
            yield _finding("off", "Codex loads no hooks here: the folder is not trusted, or hooks are off", trust)
        elif not all(hook["enabled"] and hook["trustStatus"] in ("trusted", "managed") for hook in ours):
            yield untrusted

    @cached_property
    def _codex_hooks(self) -> dict[str, list[dict[str, Any]]] | str:
        """Or why Codex could not be asked."""
        try:
            return hooks_by_folder([str(it) for it in self.worktrees])
        except WorkLedgerError as error:
            return error.message

    def _inside(self, worktree: Path, command: str) -> str:
        return command if worktree == self.cwd else f"(cd {shlex.quote(str(worktree))} && {command})"


def _finding(severity: Severity, message: str, fix: str) -> Finding:
    return {"severity": severity, "message": message, "fix": fix}


def _files_with_guard(worktree: Path, tool: str) -> list[Path]:
    files = (worktree / HOOK_FILES[tool], user_file(tool))
    return [file for file in files if file and hooks.holds(file, hooks.GUARD_CALL)]


def _would_change(file: Path, tool: str) -> bool:
    """Whether `setup` would write other hooks there."""
    edits = Edits(file.parent, [file.resolve().parent])
    change_hooks(edits, file, tool, add=True)
    return bool(edits.contents)


def _settings(file: Path | None) -> dict[str, Any]:
    """Empty for a file that the program cannot read either."""
    try:
        return dict(json.loads(file.read_bytes())) if file else {}
    except (OSError, ValueError, TypeError):
        return {}
