"""The loop's recipes start the real programs, and their builders reach the ledger. The model is scripted."""

import json

import pytest
from support.agent_programs import claude, codex

pytestmark = pytest.mark.long

PLAN = {"proposals": [{"title": "Write fees", "paths": ["fees.py"], "key_results": ["fees"]}]}
TASK = {"objective": "Fees", "key_results": [{"id": "fees", "description": "It exists", "check": "test -f fees.py"}]}


@pytest.mark.parametrize("is_set_up", [False, True], ids=["without setup", "after setup"])
@pytest.mark.parametrize(("program", "model"), [(claude, "sonnet"), (codex, "gpt-5.5")], ids=["claude", "codex"])
def test_a_builder_reaches_the_ledger_from_its_sandbox_and_its_work_lands(machine, program, model, is_set_up):
    machine.write(machine.home / ".claude/settings.json", json.dumps({"sandbox": {"enabled": True}}))
    machine.write("../task.json", json.dumps(TASK))
    agents = "".join(f'\n[agents.{role}]\nrecipe = "{program.name}"\n' for role in ("proposer", "builder"))
    machine.write("workledger.toml", machine.read("workledger.toml") + agents)
    machine.shell("git add -A && git commit -qm Agents")
    if is_set_up:
        machine.set_up(program.name, "git")
    asks = claude.shell("workledger who fees.py") if program is claude else codex.tool("who", paths=["fees.py"])
    # Claude Code's stream tells of a slow command's end as `"status":"failed"`, which is not the builder's answer.
    red_test = program.shell("ls && sleep 4 && false")
    steps = [asks, *[red_test] * (program is claude), program.shell("echo 'fee = 1' > fees.py")]
    builder = machine.model.script(*steps, '{"status": "done"}')
    machine.model.untagged = lambda said: (
        builder if '"role": "builder"' in said else machine.model.script(json.dumps(PLAN))
    )

    machine.shell(f"WORKLEDGER_MODEL={model} workledger loop ../task.json")
    assert "P1" in asks.result and "Write fees" in asks.result
    assert machine.shell("git show main:fees.py") == "fee = 1\n"
