"""`doctor` agrees with what the real programs do. The model is scripted."""

import pytest
from support.agent_programs import claude, codex, gemini

pytestmark = pytest.mark.long


def is_refused(machine, program, **options):
    file = machine.repository / "src/a.py"
    result = machine.run(program, program.edit(file, "a = 1", "a = 2"), **options).results[-1]
    was_refused = file.read_text() == "a = 1\n"
    assert ("held by P1" in result) == was_refused
    file.write_text("a = 1\n")
    return was_refused


def faults(machine, tool, cwd=None):
    (item,) = machine.json(f"doctor {tool}", cwd, expect=1)["items"]
    return [finding for finding in item["findings"] if finding["severity"] != "note"]


def test_codex_runs_no_hook_until_it_is_trusted(machine):
    machine.set_up("codex")
    machine.shell("workledger propose Fees --path src/a.py --take --as ada")
    plain = ["--sandbox", "workspace-write"]
    assert not is_refused(machine, codex, flags=plain)
    assert "/hooks" in faults(machine, "codex")[0]["fix"]

    machine.trust_codex_hooks()
    assert machine.json("doctor codex")["ok"] and is_refused(machine, codex, flags=plain, cwd="src")
    machine.shell("git worktree add -q ../second && workledger doctor codex && git worktree remove ../second")

    machine.shell("git worktree add -q --detach ../early HEAD~1")
    (fault,) = machine.json("doctor codex", expect=1)["items"][1]["findings"]
    machine.shell(f"{fault['fix']} && workledger doctor codex")

    machine.shell("sed -i 's/is not checked/is unchecked/' .codex/hooks.json")
    assert not machine.json("doctor codex", expect=1)["items"][0]["runs"]


@pytest.mark.parametrize("program", [claude, gemini], ids=lambda it: it.name)
def test_a_program_started_in_a_subfolder_is_guarded_only_by_the_users_own_settings(machine, program):
    machine.set_up(program.name)
    machine.shell("workledger propose Fees --path src/a.py --take --as ada")
    assert not is_refused(machine, program, cwd="src")
    (fault,) = faults(machine, program.name, "src")
    machine.shell(fault["fix"])
    assert machine.json(f"doctor {program.name}", "src")["ok"] and is_refused(machine, program, cwd="src")


@pytest.mark.parametrize("name", ["CLAUDE.md", "CLAUDE.local.md"])
def test_a_file_of_claudes_own_hides_the_instructions_until_the_fix(machine, name):
    machine.set_up("claude")
    machine.write(name, "Be brief.\n")
    assert "Sharing this repository" not in machine.run(claude).heard
    (fault,) = faults(machine, "claude")
    machine.shell(f"{fault['fix']} && workledger doctor claude")
    assert "Sharing this repository" in machine.run(claude).heard
