"""setup and uninstall leave a repository as they found it."""

import json
import sys
import tomllib

import pytest
import yaml
from workledger.agents.mcp_tools import TOOLS as MCP_TOOLS
from workledger.agents.setup import TOOLS, set_up, set_up_user
from workledger.cli.registry import COMMANDS
from workledger.client import BadInput, Refused
from workledger.protocol.programs import EVERYDAY_COMMANDS, EVERYDAY_TOOLS

THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
THEIRS = {
    "AGENTS.md": "# Rules\r\n\r\nBe kind, café.",
    ".mcp.json": json.dumps({"mcpServers": {"other": {"command": "é"}}}, indent=4, ensure_ascii=False) + "\n",
    ".claude/settings.json": json.dumps({"model": "m", "hooks": {"PreToolUse": [THEIR_HOOK]}}, indent="\t") + "\n",
    "CLAUDE.md": "Mine\n",
    ".gemini/settings.json": json.dumps({"tools": {"allowed": ["glob"]}, "context": {"fileName": "X"}}, indent=2)
    + "\n",
    ".codex/config.toml": '# Mine\nmodel = "m"\n[mcp_servers.other]\ncommand = "other"\n',
}


def files_of(project):
    found = [*project.path.rglob("*")]
    kept = [file for file in found if file.is_file() and (".git" not in file.parts or file.parent.name == "hooks")]
    return {file: (file.read_bytes(), file.lstat().st_mode) for file in [*kept, project.path / ".git/config"]}


def write_hook(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


@pytest.mark.parametrize("theirs", [{}, THEIRS], ids=["empty", "in use"])
def test_setup_keeps_what_is_there_changes_nothing_twice_and_comes_out_whole(bare_project, theirs):
    root = bare_project.path
    head = bare_project.commit(theirs)
    before = files_of(bare_project)
    outcome = set_up(root, TOOLS)
    assert outcome["tools"] == sorted(TOOLS) and bare_project.head == head
    assert outcome["commit"] == sorted(name for name in outcome["changed"] if not name.startswith(".git/"))
    assert not any(
        str(place) in (root / name).read_text() for name in outcome["changed"] for place in (root, sys.prefix)
    )
    assert "workledger" in tomllib.loads((root / ".codex/config.toml").read_text())["mcp_servers"]
    if theirs:
        assert THEIR_HOOK in json.loads((root / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]

    after = files_of(bare_project)
    assert set_up(root, TOOLS)["changed"] == [] and files_of(bare_project) == after
    assert "AGENTS.md" not in set_up(root, ["claude", "git"], remove=True)["changed"]
    set_up(root, ["codex", "gemini", "opencode", "cursor"], remove=True)
    assert files_of(bare_project) == before


def test_existing_hooks_under_hooks_path_still_run_with_their_input(bare_project, tmp_path):
    root, log = bare_project.path, tmp_path / "log"
    bare_project.add_remote(tmp_path / "remote.git")
    bare_project.git("config", "core.hooksPath", ".githooks")
    write_hook(root / ".githooks/pre-commit", f"#!{sys.executable}\nopen({str(log)!r}, 'a').write('python\\n')\n")
    write_hook(root / ".githooks/pre-push", f"#!/bin/sh -e\nexec cat >> {log}\n")
    before = files_of(bare_project)
    assert ".githooks/pre-commit" in bare_project.json("setup", "git")["commit"]
    assert set_up(root, ["git"])["changed"] == []
    head = bare_project.commit()
    bare_project.git("push")
    assert log.read_text().startswith(f"python\nrefs/heads/main {head} ")
    set_up(root, ["git"], remove=True)
    assert files_of(bare_project) == before


def test_a_hook_that_acts_on_its_own_name_is_never_renamed(bare_project):
    root, dispatch = bare_project.path, '#!/bin/sh\nexec "checks/$(basename "$0")"\n'
    write_hook(root / "dispatch", dispatch)
    (root / ".git/hooks/pre-commit").symlink_to(root / "dispatch")
    before = files_of(bare_project)
    with pytest.raises(Refused, match="acts on its own name"):
        set_up(root, ["git"])
    assert files_of(bare_project) == before
    write_hook(root / "dispatch", dispatch.replace("exec", 'workledger guard --hook "$(basename "$0")"; exec'))
    assert ".git/hooks/pre-commit" not in set_up(root, ["git"])["changed"]


def test_a_server_that_was_registered_by_hand_is_not_removed(bare_project):
    bare_project.commit({".mcp.json": json.dumps({"mcpServers": {"workledger": {"command": "mine"}}})})
    set_up(bare_project.path, ["claude"])
    set_up(bare_project.path, ["claude"], remove=True)
    assert json.loads((bare_project.path / ".mcp.json").read_text())["mcpServers"]["workledger"] == {"command": "mine"}


def test_nothing_outside_the_repository_is_touched(bare_project, tmp_path):
    root, outside = bare_project.path, tmp_path / "outside"
    outside.mkdir()
    bare_project.git("config", "core.hooksPath", outside)
    (root / ".claude").symlink_to(outside)
    for tool in ("git", "claude"):
        with pytest.raises(Refused, match="outside"):
            set_up(root, [tool])
    assert not any(outside.iterdir()) and not (root / ".mcp.json").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".claude/settings.json", "{ // a comment\n}"),
        (".claude/settings.json", '{"hooks": []}'),
        (".codex/config.toml", "mcp_servers = {}"),
        ("AGENTS.md", "<!-- workledger:begin -->\nMine\n"),
    ],
)
def test_a_file_that_cannot_be_changed_safely_is_named_and_nothing_is_written(bare_project, name, text):
    bare_project.write({name: text})
    before = files_of(bare_project)
    with pytest.raises(BadInput, match=name):
        set_up(bare_project.path, TOOLS)
    assert files_of(bare_project) == before


def test_status_lists_unguarded_worktrees(in_process):
    project = in_process.project

    def unguarded():
        return in_process.api().status()["unguarded_worktrees"]

    assert unguarded() == [str(project.path)]
    set_up(project.path, ["claude"])
    early = project.worktree("early")
    project.commit()
    project.worktree("late")
    assert unguarded() == [str(early.path)]
    early.git("merge", "main")
    assert unguarded() == []


def test_uninstall_writes_open_work_and_keeps_the_ledger_unless_told(project):
    ada = project.api("ada")
    ada.propose("Fee <b>logic</b>", paths=["fee_table.py"], body="Round down.")
    ada.report_gap("Refunds", body="None yet.")
    project.json("setup", "claude", "git")
    assert project.refused("uninstall", "--output", "README.md", expect=2)["code"] == "bad_input"
    doomed = str(project.state / "open.md")
    assert "deleted with" in project.refused("uninstall", "--purge", "--output", doomed, expect=2)["message"]
    assert project.json("uninstall")["tools"] == []
    assert project.git("status", "--short") == "?? OPEN-WORK.md" and not ada.daemon_status()["running"]
    text = (project.path / "OPEN-WORK.md").read_text()
    assert all(part in text for part in ("P1: Fee \\<b>", "fee_table.py", "Round down.", "G1: Refunds", "None yet."))
    assert project.json("uninstall", "--purge")["purged"] and not project.state.exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lefthook.yml", "# Nothing yet\n"),
        ("lefthook.yml", "\ufeffcolors: false\r\nextends:\r\n    # Ours\r\n    - a.yml\r\n"),
        ("lefthook.yml", "\ufeffcolors: false"),
        (".lefthook.yaml", "---\ncolors: false\n"),
        ("lefthook.yml", "extends: [a.yml]\n"),
        ("lefthook.toml", '[pre-commit.commands.a]  # Ours\nrun = "a"\n'),
        ("lefthook.json", '{\n  "extends": [\n    "a.yml"\n  ]\n}\n'),
        (".pre-commit-config.yaml", "repos:\n-   repo: meta\n    hooks: []\nfail_fast: true\n"),
        (".pre-commit-config.yaml", "repos: []"),
    ],
)
def test_a_hook_managers_settings_gain_the_guard_however_they_are_written(bare_project, name, text):
    file, parse = bare_project.path / name, tomllib.loads if name.endswith("toml") else yaml.safe_load
    file.write_bytes(text.encode())
    set_up(bare_project.path, ["git"])
    assert "workledger" in str(parse(file.read_text())["repos" if "pre-commit" in name else "extends"])
    assert set_up(bare_project.path, ["git"])["changed"] == []
    set_up(bare_project.path, ["git"], remove=True)
    assert file.read_bytes().decode() == text


def test_the_users_own_settings_take_hooks_and_give_them_back(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    file, theirs = tmp_path / "settings.json", {"permissions": {"allow": ["Bash(ls)"], "deny": []}}
    file.write_text(json.dumps(theirs))
    with pytest.raises(BadInput, match="not codex"):
        set_up_user(["claude", "codex"])
    assert set_up_user(["claude"])["changed"] == [str(file)] and "guard --hook claude" in file.read_text()
    set_up_user(["claude"], remove=True)
    assert json.loads(file.read_text()) == theirs


def test_only_real_operations_are_granted_and_none_that_runs_code_or_sends_data():
    assert set(EVERYDAY_COMMANDS) < set(COMMANDS) and set(EVERYDAY_TOOLS) < set(MCP_TOOLS)
    far_reaching = {"exec", "loop", "verify", "land", "serve", "publish", "experiment", "smoke", "export", "review"}
    assert not far_reaching & {*EVERYDAY_COMMANDS, *EVERYDAY_TOOLS}


def test_setup_prints_what_it_grants_and_whose_step_trusting_is(bare_project):
    granted, _, trusting = bare_project.cli("setup", "codex").stdout.partition("Granted")[2].partition("Trusting")
    assert {*EVERYDAY_COMMANDS, *EVERYDAY_TOOLS} <= set(granted.replace(",", " ").split())
    assert "trust the hooks" in trusting
