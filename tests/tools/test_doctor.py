"""`doctor` finds each silent way of having no guard, and its fix mends it. tests/programs has the real programs."""

import json
import subprocess

import pytest
from support.project import PROGRAM

FORMAT_1_HOOK = (
    "sh -c 'workledger=$(command -v workledger || git config workledger.program); "
    '[ -x "$workledger" ] && exec "$workledger" guard --hook claude; echo "workledger is not installed here" >&2\''
)


@pytest.fixture
def person(project, tmp_path):
    """The variables of someone with an empty HOME, and no agent program on the PATH."""
    (tmp_path / "home").mkdir()
    unset = dict.fromkeys(("CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "CODEX_HOME"), "")
    return {"HOME": str(tmp_path / "home"), "PATH": f"{PROGRAM.parent}:/usr/bin:/bin", **unset}


def test_each_fault_is_named_and_its_fix_mends_it(project, person):
    def mend(tool, words, *, runs, cwd=project.path):
        (item,) = [
            item | {"findings": faults}
            for item in project.json("doctor", expect=1, env=person, cwd=cwd)["items"]
            if (faults := [finding for finding in item["findings"] if finding["severity"] != "note"])
        ]
        (fault,) = item["findings"]
        assert (item["tool"], item["runs"]) == (tool, runs) and words in fault["message"]
        subprocess.run(fault["fix"], shell=True, cwd=cwd, env=project.environment(**person), check=True)

    mend("git", "pre-commit, commit-msg, pre-push", runs=False)
    entry = {"matcher": "Edit|Write", "hooks": [{"type": "command", "command": FORMAT_1_HOOK}]}
    project.write({".claude/settings.json": json.dumps({"hooks": {"PreToolUse": [entry]}})})
    mend("claude", "earlier release", runs=True)
    project.write({"CLAUDE.local.md": "Mine"})
    mend("claude", "hides the instructions", runs=True)
    (project.path / "CLAUDE.local.md").rename(project.path / "CLAUDE.md")
    project.write({"CLAUDE.md": "Ours"})
    mend("claude", "hides the instructions", runs=True)
    project.worktree("early")
    mend("claude", "has no hook", runs=False)
    project.write({"src/a.py": ""})
    mend("claude", "this subfolder", runs=False, cwd=project.path / "src")
    assert project.json("doctor", env=person, cwd=project.path / "src")["ok"]


def test_hooks_that_are_in_place_and_cannot_work_are_not_called_guarded(project, person):
    def fault(tool, **changes):
        (item,) = project.json("doctor", tool, expect=1, env=person | changes)["items"]
        assert not item["runs"]
        return next(finding["message"] for finding in item["findings"] if finding["severity"] == "off")

    project.json("setup", "claude", "git", env=person)
    project.write({".claude/settings.local.json": '{"disableAllHooks": true}'})
    assert "switched off" in fault("claude")
    project.write({".claude/settings.json": (project.path / ".claude/settings.json").read_text() + ","})
    assert "not valid JSON" in fault("claude")
    assert "cannot be reached" in fault("git", WORKLEDGER_DIR=person["HOME"])
    project.git("config", "workledger.program", "/gone/workledger")
    assert "no working `workledger`" in fault("git", PATH="/usr/bin:/bin")


def test_codex_is_not_called_guarded_when_it_cannot_be_asked(project, person):
    project.json("setup", "codex", env=person)
    finished = project.cli("doctor", "codex", env=person)
    assert (finished.returncode, finished.stdout.splitlines()[1].split()) == (0, ["codex", "cannot", "tell"])
