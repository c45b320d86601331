"""What an earlier release's `setup` wrote, run by real git and as the agents' programs run it, on format 1's ledger."""

import json
import os
import subprocess

import pytest
from support.mid_work import RELEASES, released
from support.project import PROGRAM
from workledger.protocol.version import VERSION

EARLIER = [file for file in sorted(RELEASES.parent.glob("setups/*.json")) if file.stem != VERSION]
EVE = {"WORKLEDGER_AGENT": "eve", "PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}


@pytest.fixture
def project(tmp_path):
    """With its own daemon. Bob has submitted P3, which holds fees.py."""
    ledger = released("format-1", tmp_path / "repository")
    ledger.host.close()
    yield ledger.project
    ledger.project.api().stop_daemon()


def run_hook(project, file, event, payload):
    entry = json.loads((project.path / file).read_text())["hooks"][event][0]
    return subprocess.run(
        entry.get("hooks", [entry])[0]["command"],
        shell=True,
        cwd=project.path,
        env=project.environment(**EVE),
        input=json.dumps({"cwd": str(project.path), "hook_event_name": event} | payload),
        capture_output=True,
        text=True,
    )


def edit_under_each_program(project, path):
    write = {"tool_name": "Write", "tool_input": {"file_path": str(project.path / path), "content": ""}}
    patch = {"tool_name": "apply_patch", "tool_input": {"command": f"*** Add File: {path}\n+\n"}}
    return [
        run_hook(project, ".claude/settings.json", "PreToolUse", write),
        run_hook(project, ".codex/hooks.json", "PreToolUse", patch),
        run_hook(project, ".cursor/hooks.json", "preToolUse", write),
    ]


def commit(project, path, *options):
    project.write({path: "eve's\n"})
    project.git("add", path)
    return project.run("commit", "--message=Change", *options, environment=EVE)


def assert_guarded(project, free):
    assert "workledger" in run_hook(project, ".claude/settings.json", "SessionStart", {}).stdout
    for stopped in edit_under_each_program(project, "fees.py"):
        assert stopped.returncode == 2 and "P3" in stopped.stdout + stopped.stderr
    assert [passed.returncode for passed in edit_under_each_program(project, free)] == [0, 0, 0]
    assert project.api().who(free)["total"] == 1
    assert commit(project, free).returncode == 0
    assert "WorkLedger" in project.git("log", "-1", "--format=%(trailers)")
    assert project.run("push", "origin", "HEAD", environment=EVE).returncode == 0

    assert "P3" in commit(project, "fees.py").stderr
    assert commit(project, "fees.py", "--no-verify").returncode == 0
    refused = project.run("push", "origin", "HEAD", environment=EVE)
    assert refused.returncode and "P3" in refused.stderr
    project.git("reset", "--hard", "HEAD^")


@pytest.mark.long
@pytest.mark.parametrize("recorded", EARLIER, ids=lambda file: file.stem)
def test_they_guard_before_and_after_an_upgrade_and_setup_replaces_them(recorded, project, tmp_path):
    files = json.loads(recorded.read_text())
    hooks = {name: files.pop(name) for name in list(files) if name.startswith(".git/")}
    project.commit(files, "Set up")
    project.add_remote(tmp_path / "remote.git")
    project.write(hooks)
    for name in hooks:
        (project.path / name).chmod(0o755)
    worktree = project.worktree("eve")

    assert_guarded(worktree, "before.py")
    assert project.json("upgrade")["upgraded"]
    assert_guarded(worktree, "after.py")

    project.json("setup", "claude", "codex", "cursor", "git")
    project.json("setup", "claude", "codex", "cursor", "git", "--remove")
    left = [project.path / name for name in [*files, *hooks]]
    assert [file for file in left if file.exists() and "workledger" in file.read_text()] == []
