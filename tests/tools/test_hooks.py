"""The hooks that setup wrote, run by real git and by scripts that stand in for the agents' programs."""

import json
import os
import subprocess
import sys

import pytest
from support.networks import clone_of
from support.project import PROGRAM
from support.tools import CHECKOUT
from workledger.agents.hooks.events import Event
from workledger.protocol.programs import HOOK_FILES

PERSON = {"WORKLEDGER_AGENT": "pat", "LOGNAME": "pat"}


def hook_command(project, tool, event="PreToolUse"):
    hooks = json.loads((project.path / HOOK_FILES[tool]).read_text())["hooks"]
    return hooks["preToolUse"][0]["command"] if tool == "cursor" else hooks[event][0]["hooks"][0]["command"]


def edit(project, path, key="file_path"):
    return json.dumps({"cwd": str(project.path), "tool_name": "Edit", "tool_input": {key: str(path)}})


def commit(project, agent, files, *options):
    project.write(files)
    environment = PERSON if agent == "pat" else {"WORKLEDGER_AGENT": agent}
    project.git("add", "--all")
    return project.run("commit", "--message=Change", *options, environment=environment)


def test_real_commits_in_two_worktrees_then_a_merge_and_a_push(guarded, tmp_path):
    guarded.add_remote(tmp_path / "remote.git")
    left, right = guarded.worktree("left"), guarded.worktree("right")
    taken = left.api("ada").propose("Auth", paths=["auth"], take=True)
    assert commit(left, "ada", {"auth/login.py": "ada's\n"}).returncode == 0
    assert left.git("log", "-1", "--format=%(trailers)") == taken["trailer"]

    before = right.head
    for agent in ("bob", "pat"):
        stopped = commit(right, agent, {"auth/login.py": "not ada's\n"})
        assert stopped.returncode == 1 and right.head == before
        assert all(word in stopped.stderr for word in ("auth/login.py", taken["id"], "ada", "--queue", "gap report"))
        assert "WORKLEDGER_AGENT" not in stopped.stderr  # it gave its name, and is not to borrow the holder's
    right.write({"free.py": ""})
    right.git("add", "free.py")
    right.git("commit", "--message=Only mine", "free.py", environment={"WORKLEDGER_AGENT": "bob"})

    right.git("commit", "--no-verify", "--message=Forced")
    assert taken["id"] in right.run("push", "origin", "right", environment=PERSON).stderr
    assert guarded.run("merge", "--no-ff", "--no-edit", "right", environment=PERSON).returncode == 1
    guarded.git("merge", "--abort")

    left.api("ada").submit(taken["id"])
    guarded.git("merge", "--no-ff", "--no-edit", "left", environment=PERSON)
    guarded.git("push", "origin", "main", environment=PERSON)
    assert [item["id"] for item in guarded.api().sync()["items"]] == [taken["id"]]
    guarded.git("remote", "remove", "origin")


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_catching_up_through_a_conflict_is_not_stopped_by_what_came_from_the_target(guarded, how):
    branch, builder = guarded.worktree(how), {"WORKLEDGER_AGENT": how, "GIT_EDITOR": "true"}
    assert commit(guarded, "pat", {f"{how}/mine.py": "main's\n", f"{how}/theirs.py": ""}).returncode == 0
    guarded.api("other").propose(f"Theirs in a {how}", paths=[f"{how}/theirs.py"], take=True)
    trailer = branch.api(how).propose(f"Mine in a {how}", paths=[f"{how}/mine.py"], take=True)["trailer"]
    commit(branch, how, {f"{how}/mine.py": "the branch's\n"})
    assert branch.run(how, "main", environment=builder).returncode == 1
    branch.write({f"{how}/mine.py": "both\n"})
    branch.git("add", "--all")
    branch.git(how, "--continue", environment=builder)
    assert branch.git("log", "-1", "--format=%(trailers)") == trailer
    assert guarded.api("ci").guard(range=f"main..{how}")["checked"] == 1


def test_rewording_a_commit_keeps_its_trailer_and_a_new_commit_does_not_inherit_it(guarded):
    branch = guarded.worktree("reworded")
    trailer = branch.api("rae").propose("Reword", paths=["reword.py"], take=True)["trailer"]
    commit(branch, "rae", {"reword.py": ""}, "--date=2020-01-01T12:00:00+02:00")
    assert commit(branch, "rae", {}, "--amend").returncode == 0
    assert trailer in branch.git("log", "-1")
    assert commit(branch, "rae", {}, "--allow-empty").returncode == 0
    assert trailer not in branch.git("log", "-1")
    branch.git("switch", "--orphan", "unborn")
    assert commit(branch, "pat", {"first.py": ""}).stderr == ""


def test_an_empty_message_still_calls_a_commit_off(guarded):
    branch = guarded.worktree("empty")
    branch.api("eve").propose("Empty", paths=["empty.py"], take=True)
    branch.write({"empty.py": ""})
    branch.git("add", "--all")
    finished = branch.run("commit", "--verbose", environment={"WORKLEDGER_AGENT": "eve", "GIT_EDITOR": "true"})
    assert "empty commit message" in finished.stderr


def test_an_untouched_template_still_calls_a_commit_off(guarded, tmp_path):
    branch = guarded.worktree("template")
    trailer = branch.api("tom").propose("Template", paths=["template.py"], take=True)["trailer"]
    branch.write({"template.py": ""})
    branch.git("add", "--all")
    (tmp_path / "template").write_text("Subject\n\n# Say why\n")
    agent = {"WORKLEDGER_AGENT": "tom", "GIT_EDITOR": "true"}
    branch.git("config", "commit.template", tmp_path / "template")
    untouched = branch.run("commit", environment=agent)
    branch.run("commit", "--message=Written", environment=agent)
    branch.git("config", "--unset", "commit.template")
    assert "did not edit" in untouched.stderr
    assert trailer in branch.git("log", "-1")


def test_a_refusal_that_nobody_reads_still_stops_the_commit(guarded):
    branch = guarded.worktree("unread")
    guarded.api("una").propose("Unread", paths=["unread.py"], take=True)
    branch.write({"unread.py": ""})
    branch.git("add", "--all")
    before, (reading, writing) = branch.head, os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed:
        environment = branch.environment(WORKLEDGER_AGENT="vic")
        subprocess.run(["git", "commit", "-m", "X"], cwd=branch.path, env=environment, stdout=closed, stderr=closed)
    assert branch.head == before


def test_an_indented_patch_header_counts_except_as_unchanged_text():
    patch = (
        "  *** Add File: a\n+1\n *** Update File: b\n@@\n *** Add File: quoted\n*** Delete File: c\n *** Delete File: d"
    )
    edited = Event("codex", json.dumps({"cwd": "/", "tool_input": {"command": patch}}).encode())
    assert edited.paths == ["/a", "/b", "/c", "/d"]


def test_faulty_settings_do_not_block_the_edit_that_mends_them(project):
    project.api("cy").propose("Held", paths=["a.py", "workledger.toml"], take=True)
    project.write({"workledger.toml": 'lease = "soon"\n[guard]\nunreachable = "block"\n'})
    hooked = (project.cli("guard", "--hook", "claude", input=edit(project, it)) for it in ("a.py", "workledger.toml"))
    assert [finished.returncode for finished in hooked] == [2, 0]


def test_each_tools_edit_hook_refuses_in_json_and_as_format_1_wrote_it_with_exit_2(guarded, shell):
    held = guarded.api("cy").propose("Held", paths=["held"], take=True)["id"]
    patch = "*** Begin Patch\n*** Update File: mine.py\n*** Move to: held/mine.py\n@@\n+*** Add File: no\n*** End Patch"
    payloads = [
        ("claude", edit(guarded, guarded.path / "held/a.py")),
        ("claude", edit(guarded, guarded.path / "held/a.ipynb", "notebook_path")),
        ("cursor", json.dumps({"workspace_roots": [str(guarded.path)], "tool_input": {"file_path": "held/a.py"}})),
        ("codex", json.dumps({"cwd": str(guarded.path), "tool_name": "apply_patch", "tool_input": {"command": patch}})),
    ]
    for tool, payload in payloads:
        blocked = shell(guarded, hook_command(guarded, tool), payload, WORKLEDGER_AGENT="dan")
        assert (blocked.returncode, blocked.stderr) == (0, "") and '"deny"' in blocked.stdout and held in blocked.stdout
        blocked = guarded.cli("guard", "--hook", tool, "--as", "dan", input=payload)
        assert blocked.returncode == 2 and held in blocked.stderr and bool(blocked.stdout) == (tool == "cursor")
    passed = shell(guarded, hook_command(guarded, "claude"), payloads[0][1], WORKLEDGER_AGENT="cy")
    assert (passed.returncode, passed.stdout, passed.stderr) == (0, "", "")
    start = json.dumps({"hook_event_name": "SessionStart"})
    assert held in shell(guarded, hook_command(guarded, "claude", "SessionStart"), start, WORKLEDGER_AGENT="cy").stdout


@pytest.mark.parametrize("payload", ["", "[]", '{"tool_input": {"file_path": 7}}'])
def test_a_payload_that_cannot_be_read_does_not_block(guarded, payload):
    finished = guarded.cli("guard", "--hook", "claude", input=payload)
    assert finished.returncode == 1 and "not the JSON of a tool call" in finished.stderr


def test_endless_input_is_not_read_to_its_end(guarded, shell):
    for command in (hook_command(guarded, "claude"), f"{PROGRAM} guard --hook claude"):
        finished = shell(guarded, f"yes | {command}")
        assert "longer than 33,554,432 bytes" in finished.stdout + finished.stderr


def test_an_edit_in_another_worktree_is_claimed_there(guarded):
    other = guarded.worktree("other")
    payload = edit(guarded, other.path / "new/there.py")
    assert guarded.json("guard", "--hook", "claude", "--as", "fay", input=payload)["claimed"] == ["new/there.py"]
    from_outside = json.dumps({"cwd": str(other.path.parent), "tool_input": {"file_path": "other/new/there.py"}})
    assert guarded.cli("guard", "--hook", "claude", "--as", "gil", input=from_outside).returncode == 2
    assert commit(other, "pat", {"new/there.py": ""}).returncode == 0


def test_the_edit_hook_imports_nothing_heavy(guarded, shell):
    script = "import sys; old = set(sys.modules); from workledger.cli.main import main; main()"
    script += "; print(*set(sys.modules) - old)"
    payload = edit(guarded, guarded.path / "light.py")
    finished = shell(guarded, [sys.executable, "-c", script, "guard", "--hook", "claude"], payload)
    modules = set(finished.stdout.split())
    assert "workledger.agents.hooks" in modules
    assert not modules & {"typing", "pathlib", "subprocess", "tomllib", "pydantic", "dataclasses"}


def test_an_idle_shell_hook_loads_neither_the_python_api_nor_any_slow_module(guarded):
    script = "import sys; from workledger.agents.hooks.running import main; main('claude'); print(*sys.modules)"
    script = f"import sys, types; sys.modules['workledger'] = it = types.ModuleType(''); it.__path__ = ['.']; {script}"
    call = {"session_id": "idle", "cwd": str(guarded.path), "tool_name": "Bash", "tool_input": {"command": "ls"}}
    # Without `site`, in which an editable install imports the slow modules by itself.
    finished = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=CHECKOUT, input=json.dumps(call), capture_output=True, text=True
    )
    modules = set(finished.stdout.split())
    assert "workledger.client.transport" in modules and "workledger.agents.hooks.unreachable" not in modules
    assert not modules & {"re", "enum", "json", "typing", "collections", "workledger.client.ledger"}


def test_three_unnamed_agents_in_one_checkout_are_kept_apart(guarded, shell, tmp_path):
    """Each script asks its name from a subshell and through an inner shell, then edits through its hook."""
    status = f"{PROGRAM} status --json"
    script = f'#!/bin/sh\n({status}; true)\nsh -c "{status}; true"\n{PROGRAM} guard --hook claude\nexit $?\n'
    names, exit_codes = [], []
    for program in ("claude", "claude", "codex"):
        (tmp_path / program).write_text(script)
        (tmp_path / program).chmod(0o755)
        payload = edit(guarded, guarded.path / "contested.py")
        finished = shell(guarded, [tmp_path / program, "-c"], payload, WORKLEDGER_AGENT="")
        (name,) = {json.loads(line)["agent"] for line in finished.stdout.splitlines()}
        assert name.startswith(f"{program}-")
        names.append(name)
        exit_codes.append(finished.returncode)
    assert len(set(names)) == 3 and exit_codes == [0, 2, 2]
    assert guarded.api().who("contested.py")["items"][0]["builder"] == names[0]


def test_exec_runs_a_program_as_a_new_agent(guarded):
    script = 'echo "$WORKLEDGER_AGENT" "$@"; exit 7'
    one, other = (guarded.cli("exec", "--", "sh", "-c", script, "-", "--json") for _ in range(2))
    assert one.returncode == 7 and one.stdout.startswith("sh-") and one.stdout.endswith(" --json\n")
    assert one.stdout != other.stdout
    assert guarded.cli("exec", "--as", "ada", "--", "sh", "-c", script).stdout == "ada\n"
    assert guarded.refused("exec", "--", "no-such-program", expect=4)["code"] == "cannot_run"


def test_hooks_warn_and_pass_for_a_teammate_without_the_program(bare_project, shell):
    bare_project.json("setup", "claude", "git")
    bare_project.git("config", "workledger.program", "/nowhere/workledger")
    edited = shell(bare_project, hook_command(bare_project, "claude"), edit(bare_project, "a.py"))
    for finished in (edited, commit(bare_project, "ada", {"a.py": ""})):
        assert finished.returncode == 0 and finished.stderr.count("not installed") == 1


def test_without_the_ledger_the_guard_says_so_and_follows_the_setting(bare_project):
    bare_project.json("setup", "git")
    bare_project.state.mkdir()
    (bare_project.state / "ledger.json").write_text("damaged")
    passed = commit(bare_project, "ada", {"a.py": ""})
    assert passed.returncode == 0 and "cannot be reached" in passed.stderr
    assert bare_project.refused("guard", "a.py", "--unreachable", "block", expect=1)["code"] == "unreachable"
    assert commit(bare_project, "ada", {"workledger.toml": '[guard]\nunreachable = "block"\n'}).returncode == 1
    assert bare_project.cli("guard", "--hook", "claude", input=edit(bare_project, "a.py")).returncode == 2


def test_a_clone_passes_until_it_joins_and_then_checks_a_pull_request(guarded):
    branch = guarded.worktree("request")
    guarded.api("gus").propose("Reviewed", paths=["reviewed.py"], take=True)
    commit(branch, "hal", {"reviewed.py": ""}, "--no-verify")
    clone, token = clone_of(guarded, "clone"), {"WORKLEDGER_TOKEN": "a-token-that-only-this-test-uses"}
    check = ("guard", "--range", "origin/main..origin/request", "--unreachable", "block")
    server = guarded.start("serve", "--listen", "127.0.0.1:0", "--json", env=token)
    try:
        unjoined = clone.cli("guard", "--hook", "claude", input=edit(clone, "reviewed.py"))
        assert unjoined.returncode == 0 and "cannot be reached" in json.loads(unjoined.stdout)["systemMessage"]
        clone.refused(*check, expect=1)
        clone.json("join", json.loads(server.stdout.readline())["url"], env=token)
        assert clone.refused(*check)["conflicts"][0]["agent"] == "gus"
        assert clone.json("guard", "not-admitted.py")["claimed"] == []

        server.terminate()
        server.wait()
        clone.api().stop_daemon()
        assert clone.json("guard", "free.py")["stale"]
        assert clone.refused("guard", "free.py", "--unreachable", "block", expect=1)["code"] == "unreachable"
    finally:
        server.terminate()
        server.communicate()
        clone.api().stop_daemon()
