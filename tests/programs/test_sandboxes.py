"""After `setup`, an agent in its sandbox can use the ledger, with nobody there to approve. The model is scripted."""

import json

import pytest
from support.agent_programs import claude, codex, gemini

pytestmark = pytest.mark.long

SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}


@pytest.mark.parametrize("program", [claude, codex], ids=lambda it: it.name)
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


def test_gemini_has_the_tools_and_keeps_its_shell(machine):
    machine.set_up("gemini")
    assert '"id":"P1"' in machine.run(gemini, gemini.tool("propose", title="Fees", paths=["a"])).results[0]
    machine.run(gemini, gemini.shell("touch made"), flags=["--yolo"])
    assert (machine.repository / "made").exists()


def test_codex_starts_for_a_teammate_who_has_no_workledger(machine):
    machine.set_up("codex")
    machine.shell("git config --unset workledger.program && rm ../bin/workledger*")
    machine.run(codex, codex.edit(machine.repository / "src/a.py", "a = 1", "a = 2"))
    assert machine.read("src/a.py") == "a = 2\n"
