"""`demo`: scripted agents do the main job with the real commands and hook, in a repository that is then removed."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from ...client import Ledger
from ...protocol.errors import Failure, Refused
from ..command import Call, Reply, command
from ..screen import Styled

_OWNER = "you"
_AGENTS = ("ada", "bob", "cy")
_FILE = "shop.py"
_SOURCE = """\
def fee(cents):
    return 0


def receipt(cents):
    return f"Paid {cents}"
"""
_EDIT_REFUSED = 2  # what Claude Code takes for a refusal


class Stage:
    """A scratch repository and its worktrees, out of reach of the caller's ledger and git settings."""

    def __init__(self, call: Call, folder: Path) -> None:
        self.folder = folder
        self.root = folder / _OWNER
        self.steps: list[dict[str, Any]] = []
        self._call = call
        self._explanation = ""
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("WORKLEDGER_", "GIT_"))}
        self._environment = kept | {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONIOENCODING": "utf-8",
            # Git's hooks must find this installation, whichever other is on the PATH.
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
        }

    def explain(self, explanation: str) -> None:
        self._explanation = explanation
        self._call.out.heading(explanation)

    def play(self, agent: str, line: str, *, refused: bool = False, quiet: bool = False) -> None:
        """Runs one real command. The demo fails if the ledger does not do what the explanation says."""
        self._prompt(agent, f"workledger {line}")
        as_json = self._call.json
        done = self._workledger(agent, line + (" --json" if as_json else ""), Refused.exit_code if refused else 0)
        said = done.stdout.partition("\n")[0] if quiet else done.stdout
        self._record(agent, line, done.returncode, said, json.loads(done.stdout) if as_json else None)

    def edit(self, agent: str, old: str, new: str, *, refused: bool = False) -> None:
        """Asks the edit hook as Claude Code does, and makes the edit if it passes."""
        self._prompt(agent, f"# edits {_FILE}: {old}  ->  {new}")
        file = self.folder / agent / _FILE
        edit = {"file_path": str(file), "old_string": old, "new_string": new}
        event = {"hook_event_name": "PreToolUse", "cwd": str(file.parent), "tool_name": "Edit", "tool_input": edit}
        line = "guard --hook claude"
        done = self._workledger(agent, line, _EDIT_REFUSED if refused else 0, json.dumps(event))
        if not refused:
            file.write_text(file.read_text().replace(old, new))
        self._record(agent, line, done.returncode, done.stdout if refused else "The hook lets it through.", None)

    def git(self, agent: str, *lines: str) -> None:
        for line in lines:
            self._run(agent, ["git", *shlex.split(line)], 0, f"git {line}")

    def _prompt(self, agent: str, line: str) -> None:
        self._call.out.line(Styled(f"{agent}$ {line}", "cyan"))
        self._call.out.flush()

    def _record(self, agent: str, line: str, exit_code: int, said: str, reply: Any) -> None:
        self._call.out.block(said, "  ")
        step = {"explanation": self._explanation, "agent": agent, "command": f"workledger {line}"}
        self.steps.append(step | {"exit_code": exit_code, "reply": reply})

    def _workledger(self, agent: str, line: str, expected: int, given: str = "") -> subprocess.CompletedProcess[str]:
        words = [sys.executable, "-m", "workledger.cli", *shlex.split(line)]
        return self._run(agent, words, expected, f"workledger {line}", given)

    def _run(
        self, agent: str, words: list[str], expected: int, name: str, given: str = ""
    ) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            words,
            cwd=self.folder / agent,
            env=self._environment | {"WORKLEDGER_AGENT": agent},
            input=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if "--json" in words else subprocess.STDOUT,
            encoding="utf-8",
        )
        if done.returncode != expected:
            said = (done.stderr or done.stdout).strip()
            raise Failure(f"in the demo, `{name}` exited with {done.returncode}, not {expected}: {said}", code="demo")
        return done


@command("demo", examples=["demo", "demo --json"])
def demo(call: Call) -> Reply:
    """Scripted agents run the real commands. Your own repository and ledger are not
    touched, and nothing is left behind."""
    if not shutil.which("git"):
        raise Failure("the demo needs git, which is not on the PATH", code="demo")
    call.out.line("Three scripted agents (ada, bob and cy) work on one scratch repository, each in a worktree.")
    with tempfile.TemporaryDirectory(prefix="workledger-demo-") as folder:
        stage = Stage(call, Path(folder))
        try:
            _set_up(stage)
            _claim(stage)
            _share(stage)
            _land(stage)
        finally:
            Ledger(folder, state_dir=stage.root / ".git/workledger").stop_daemon()
    call.out.line()
    call.out.commands("The scratch repository is gone. To start in your own:", ["workledger init"])
    return {"steps": stage.steps}


def _set_up(stage: Stage) -> None:
    stage.root.mkdir()
    (stage.root / _FILE).write_text(_SOURCE)
    stage.git(_OWNER, "init -q -b main", "config user.name Demo", "config user.email demo@example.invalid")
    stage.explain("Set up once. It needs no server, account or network.")
    stage.play(_OWNER, "init", quiet=True)
    stage.play(_OWNER, "setup claude git", quiet=True)
    check = shlex.join([sys.executable, "-B", "-c", "import shop"])
    with (stage.root / "workledger.toml").open("a", encoding="utf-8") as settings:
        settings.write(f"\n[checks]\nimports = {json.dumps(check, ensure_ascii=False)}\n")
    stage.git(_OWNER, "add .", "commit -m 'Open the shop'", *(f"worktree add ../{agent}" for agent in _AGENTS))


def _claim(stage: Stage) -> None:
    stage.explain("An agent claims what it will touch and build. A duplicate is stopped before any code is written.")
    stage.play("ada", f"propose 'Charge a fee' --path {_FILE} --provides work:fees --take", quiet=True)
    stage.play("cy", "propose 'Add fees' --path billing.py --provides work:fees", refused=True)

    stage.explain("Different work in the same file is told of the holder, and goes beside it.")
    thanks = f"propose 'Thank the customer' --path {_FILE} --take"
    stage.play("bob", thanks, refused=True)
    stage.play("bob", f"{thanks} --beside P1", quiet=True)


def _share(stage: Stage) -> None:
    stage.explain("The two edit the file at once. The hook tries each merge, and refuses only a conflict.")
    stage.edit("ada", "return 0", "return cents // 50")
    stage.edit("bob", "Paid", "Thank you. Paid")
    stage.edit("bob", "return 0", "return 30", refused=True)


def _land(stage: Stage) -> None:
    stage.explain("Each commits and submits. Work is done only when it is on main, and checked there.")
    for agent, id, message in (("ada", "P1", "Charge a fee"), ("bob", "P2", "Thank the customer")):
        stage.git(agent, f"commit --all -m '{message}'")
        stage.play(agent, f"submit {id}", quiet=True)
    stage.play(_OWNER, "land")
