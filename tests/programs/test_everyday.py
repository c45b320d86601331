"""What `setup` must give under every real program. The model is scripted.

A program takes seconds to start, so each test is a whole conversation.
"""

import json

import pytest
from support.agent_programs import ALL, claude, codex, each, opencode
from workledger.protocol.programs import HOOK_FILES

pytestmark = pytest.mark.long


@each(*ALL)
def test_an_agent_is_briefed_its_edit_claims_the_file_and_a_second_copy_cannot_take_it(machine, program):
    machine.set_up(program.name, "git")
    machine.shell("workledger propose 'Round the fees' --path src/fees.py")
    file, flags = machine.repository / "src/a.py", program.free_shell_flags
    edit, reset = program.edit(file, "a = 2", "a = 3"), program.shell("cd src && git reset --hard")
    of_free, of_held = program.shell("sed -i s/1/2/ src/b.py"), program.shell("echo '#' >> src/a.py")
    rivals = []

    def start_a_rival():
        rivals.append(machine.run(program, edit, reset, of_free, of_held, flags=flags))

    first = machine.run(program, program.edit(file, "a = 1", "a = 2"), start_a_rival, program.shell("ls"), flags=flags)
    assert "Round the fees" in first.heard
    assert f"src/a.py is held by P2 ({program.name}-" in edit[-1].result
    assert "(P2) to src/a.py" in reset.result and "is not installed" not in rivals[0].heard
    assert file.read_text() == "a = 2\n#\n" and machine.json("show P3")["paths"] == ["src/b.py"]
    assert "Your shell command changed src/a.py" in rivals[0].news
    assert "changed src/a.py, which P2 holds" in first.news


@each(*ALL)
def test_an_agent_in_a_worktree_shares_a_file_by_its_lines_stays_in_the_worktree_and_hears_the_ledger(machine, program):
    machine.write("src/long.py", "".join(f"{name} = 1\n" for name in "uvwxyz"))
    machine.set_up(program.name, "git")
    machine.shell(
        "git worktree add -q ../second && workledger propose Sweep --path src/long.py --share --take --as ada"
        " && sed -i 's/u = 1/u = 2/' src/long.py"
    )
    long = machine.folder / "second/src/long.py"
    of_same_line, late = program.edit(long, "u = 1", "u = 3"), program.edit(long, "z = 2", "z = 3")
    stray = program.edit(machine.repository / "src/b.py", "b = 1", "b = 2")
    agent = machine.run(
        program,
        program.tool("propose", title="Fees", paths=["src/long.py"], take=True),
        program.edit(long, "z = 1", "z = 2"),
        machine.meanwhile("workledger note P2 'Round down'"),
        of_same_line,
        stray,
        program.shell("git commit -qam Fees"),
        *([] if program is opencode else ["That is all."]),  # a plugin cannot keep OpenCode from stopping
        machine.meanwhile("workledger cancel P2"),
        late,
        flags=[*program.free_shell_flags, *program.flags_to_open(machine.repository)],
        cwd="../second",
    )
    assert long.read_text().split("\n")[::5] == ["u = 1", "z = 2"] and "  > u = 2" in of_same_line[-1].result
    assert "in another worktree than yours" in stray[-1].result and machine.read("src/b.py") == "b = 1\n"
    assert agent.heard.count("Round down") == 1
    assert "P2 has commits and is not submitted" in agent.heard or program is opencode
    assert "workledger take P2" in late[-1].result


@each(claude, codex)
def test_the_hooks_that_the_first_release_wrote_still_brief_and_refuse(machine, program):
    def hook(arguments):
        find = "workledger=$(command -v workledger || git config workledger.program)"
        absent = 'echo "workledger is not installed here, so this change is not checked" >&2'
        command = f"""sh -c '{find}; [ -x "$workledger" ] && exec "$workledger" {arguments}; {absent}'"""
        return {"hooks": [{"type": "command", "command": command}]}

    edits = {"claude": "Edit|Write|MultiEdit|NotebookEdit", "codex": "apply_patch"}[program.name]
    events = {
        "PreToolUse": [{"matcher": edits, **hook(f"guard --hook {program.name}")}],
        "SessionStart": [hook("prime")],
    }
    machine.write(HOOK_FILES[program.name], json.dumps({"hooks": events}))
    machine.shell("workledger propose 'Round the fees' --path src/a.py --take --as ada")
    held, free = (machine.repository / f"src/{name}.py" for name in "ab")

    edit_of_held = program.edit(held, "a = 1", "a = 2")
    agent = machine.run(program, edit_of_held, program.edit(free, "b = 1", "b = 2"))
    assert "Round the fees" in agent.heard
    assert "src/a.py is held by P1 (ada" in edit_of_held[-1].result
    assert (held.read_text(), free.read_text()) == ("a = 1\n", "b = 2\n")
    assert machine.json("who src/b.py")["total"] == 1
    assert "earlier release" in machine.shell(f"workledger doctor {program.name}", expect=1)
