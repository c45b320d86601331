"""Who is who under the real programs. The model is scripted."""

import json
import threading

import pytest
from support.agent_programs import claude, codex, each, opencode
from support.scripted_model import ToolCall

pytestmark = pytest.mark.long


@each(claude, codex)
def test_a_resumed_conversation_carries_on_in_its_tools_its_shell_and_its_edits(machine, program):
    machine.set_up(program.name, "git")
    file = machine.repository / "src/a.py"
    machine.run(
        program,
        program.tool("propose", title="Fees", paths=["src/a.py"], take=True),
        program.edit(file, "a = 1", "a = 2"),
    )
    for _ in range(100):  # Codex waits only three seconds for the hook, and the daemon finishes without it
        if (paused := machine.json("show P1"))["state"] != "building":
            break
    assert (paused["state"], paused["failures"]) == ("ready", 0)

    states = []
    script = machine.model.script(
        lambda: states.append(machine.json("show P1")["state"]),
        program.edit(file, "a = 2", "a = 3"),
        program.tool("propose", title="By tool", paths=["src/b.py"]),
        program.shell("workledger propose 'By shell' --path src/c.py"),
    )
    again = ["--continue"] if program is claude else ["resume", "--last"]
    machine.start([*program.command, *program.flags, *again, f"Follow {script.tag}"])
    assert states == ["building"] and file.read_text() == "a = 3\n"
    assert {it["author"] for it in machine.json("list")["items"]} == {paused["author"]}
    assert [machine.json(f"show {id}")["attempt"] for id in ("P1", "P3")] == [1, 0]


def test_claude_keeps_its_name_and_work_when_it_is_cleared(machine):
    machine.set_up("claude", "git")
    file = machine.repository / "src/a.py"
    before = machine.model.script(claude.shell("workledger propose Fees --path src/a.py --take"))
    after = machine.model.script(
        claude.edit(file, "a = 1", "a = 2"),
        claude.tool("propose", title="By tool", paths=["src/b.py"]),
        claude.shell("workledger propose 'By shell' --path src/c.py"),
    )
    turns = [{"type": "user", "message": {"role": "user", "content": it}} for it in (before.tag, "/clear", after.tag)]
    streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
    machine.start([*claude.command, *claude.flags, *streams], input="".join(f"{json.dumps(it)}\n" for it in turns))
    assert before.tag not in after.heard and "Your work (1)" in after.heard and file.read_text() == "a = 2\n"
    authors = [it["author"] for it in machine.json("list")["items"]]
    assert len(authors) == 3 and len(set(authors)) == 1


@each(claude, codex)
def test_two_sub_agents_are_briefed_and_kept_apart_and_their_claims_pass_to_the_parent(machine, program):
    machine.set_up(program.name, "git")
    file, edited, refused = machine.repository / "src/a.py", threading.Event(), threading.Event()

    def wait_for(event):
        return lambda: None if event.wait(120) else pytest.fail("the other sub-agent never got there")

    first = machine.model.script(
        program.shell("workledger propose 'By shell' --path src/b.py --take"),
        program.tool("propose", title="By tool", paths=["src/c.py"]),
        program.edit(file, "a = 1", "a = 2"),
        edited.set,
        wait_for(refused),
    )
    authors = []
    second = machine.model.script(
        wait_for(edited),
        lambda: authors.extend(it["author"] for it in machine.json("list")["items"]),
        program.edit(file, "a = 2", "a = 3"),
        refused.set,
    )

    def start(script, waits):
        if program is codex:
            return ToolCall("spawn_agent", {"message": script.tag}, namespace="multi_agent_v1")
        task = {"description": "Help", "prompt": script.tag, "subagent_type": "general-purpose"}
        return ToolCall("Agent", task | {"run_in_background": not waits})

    machine.run(program, start(first, False), start(second, True), wait_for(refused))
    assert "You are a sub-agent" in first.heard and "src/a.py is being changed by" in second.results[-1]
    assert file.read_text() == "a = 2\n"
    (parent, _, _), (subagent,) = authors[0].partition(".sub-"), set(authors)
    assert subagent != parent and {it["author"] for it in machine.json("list")["items"]} == {parent}


def test_opencodes_sub_agent_has_a_name_of_its_own_and_its_claims_pass_to_the_parent(machine):
    machine.set_up("opencode", "git")
    file, authors = machine.repository / "src/a.py", []
    subagent = machine.model.script(
        opencode.edit(file, "a = 1", "a = 2"),
        opencode.shell("workledger propose 'By shell' --path src/b.py"),
        opencode.tool("propose", title="By tool", paths=["src/c.py"]),
        lambda: authors.extend(it["author"] for it in machine.json("list")["items"]),
    )
    task = ToolCall("task", {"description": "Help", "prompt": subagent.tag, "subagent_type": "general"})
    machine.run(opencode, task, opencode.edit(file, "a = 2", "a = 3"))
    (name,) = set(authors)
    assert "You are a sub-agent" in subagent.heard and len(authors) == 3 and file.read_text() == "a = 3\n"
    assert {it["author"] for it in machine.json("list")["items"]} == {name.partition(".sub-")[0]} != {name}
