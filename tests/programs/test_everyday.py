"""What `setup` must give under every real program. The model is scripted."""

import pytest
from support.agent_programs import claude, codex

pytestmark = pytest.mark.long


@pytest.mark.parametrize("program", [claude, codex], ids=lambda it: it.name)
def test_an_agent_is_briefed_its_edit_claims_the_file_and_a_second_copy_is_refused(machine, program):
    machine.set_up(program.name, "git")
    machine.shell("workledger propose 'Round the fees' --path src/fees.py")
    file, rivals = machine.repository / "src/a.py", []

    def start_a_second_copy():
        rivals.append(machine.run(program, program.edit(file, "a = 2", "a = 3")))

    first = machine.run(program, program.edit(file, "a = 1", "a = 2"), start_a_second_copy)
    assert "Round the fees" in first.heard
    assert f"src/a.py is held by P2 ({program.name}-" in rivals[0].results[-1]
    assert file.read_text() == "a = 2\n"
