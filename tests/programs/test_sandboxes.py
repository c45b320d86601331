"""After `setup`, an agent in its sandbox can use the ledger, with nobody there to approve. The model is scripted."""

import json

import pytest
from support.agent_programs import claude, codex, each, gemini

pytestmark = pytest.mark.long

SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}


@each(claude, codex)
def test_the_everyday_operations_work_and_nothing_else_leaves_the_sandbox(machine, program):
    machine.write(machine.home / ".claude/settings.json", json.dumps({"sandbox": SANDBOX}))
    machine.set_up(program.name, "git")
    proposed, taken, verified, piped, _ = machine.run(
        program,
        program.tool("propose", title="Fees", paths=["src/a.py"]),
        program.shell("workledger take P1"),
        program.tool("review", verdict="verify", id="P1"),
        program.shell("workledger status | cat"),
        program.shell(f"workledger exec -- touch {machine.home}/outside"),
    ).results[-5:]
    assert '"id":"P1"' in proposed and "P1" in taken
    proposal = machine.json("show P1")
    assert proposal["attempt"] == 1 and proposal["author"].startswith(program.name)
    assert "haven't granted" in verified or "approval is unavailable" in verified
    assert "A sandbox refuses its socket" in piped
    assert not (machine.home / "outside").exists()


@each(claude, codex)
def test_inside_a_sandbox_that_allows_the_socket_an_agent_keeps_its_name(machine, program):
    sandbox = SANDBOX | {"network": {"allowAllUnixSockets": True}}
    machine.write(machine.home / ".claude/settings.json", json.dumps({"sandbox": sandbox}))
    machine.set_up(program.name)
    machine.run(
        program,
        program.edit(machine.repository / "src/a.py", "a = 1", "a = 2"),
        program.shell("workledger propose Inside --path src/b.py | cat"),
        more=["--config", "sandbox_workspace_write.network_access=true"] if program is codex else [],
    )
    by_hook, from_inside = (proposal["author"] for proposal in machine.json("list")["items"])
    assert by_hook == from_inside and by_hook.startswith(program.name)


def test_in_claudes_sandbox_a_commit_is_judged_first_and_an_allowed_one_gets_its_trailer(machine):
    machine.write(machine.home / ".claude/settings.json", json.dumps({"sandbox": SANDBOX}))
    machine.write("workledger.toml", machine.read("workledger.toml") + '\n[guard]\nunreachable = "block"\n')
    machine.set_up("claude", "git")
    machine.shell("git switch -qc work && workledger propose Held --path src/b.py --take --as lee && echo >> src/b.py")
    *_, swept, hidden, own = machine.run(
        claude,
        claude.edit(machine.repository / "src/a.py", "a = 1", "a = 2"),
        claude.shell("git commit -qam Both"),
        claude.shell("""python3 -c 'import os; os.system("git commit -qam Hidden")'"""),
        claude.shell("git add src/a.py && git commit -qm Own"),
        flags=claude.free_shell_flags,
    ).results
    assert "src/b.py is held by P1" in swept and 'guard.unreachable is "block"' in hidden
    log = machine.shell("git log --format=%B --name-only main..")
    assert log.split() == ["Own", "WorkLedger-Attempt:", machine.json("show P2")["trailer"].split()[1], "src/a.py"], own


def test_gemini_has_the_tools_without_asking(machine):
    machine.set_up("gemini")
    assert '"id":"P1"' in machine.run(gemini, gemini.tool("propose", title="Fees", paths=["a"])).results[0]


def test_codex_starts_for_a_teammate_who_has_no_workledger(machine):
    machine.set_up("codex")
    machine.shell("git config --unset workledger.program && rm ../bin/workledger*")
    machine.run(codex, codex.edit(machine.repository / "src/a.py", "a = 1", "a = 2"))
    assert machine.read("src/a.py") == "a = 2\n"
