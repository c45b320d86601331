"""Interactive Codex, whose terminals all run in one server process. The model is scripted."""

import shutil
import threading

import pytest
from support.agent_programs import codex
from support.tools import missing

pytestmark = pytest.mark.long

QUESTIONS = ("Trust all and continue", "Use existing model")  # the answer to each is the second


def open_terminal(machine, name, *steps, command="codex"):
    """Answers Codex's questions as its person would, until the steps are done. The terminal stays open."""
    done, unanswered = threading.Event(), set(QUESTIONS)
    script = machine.model.script(*steps, done.set)
    machine.shell(f"tmux new-session -d -s {name} -x 120 -y 40 {command} 'Follow {script.tag}'")
    for _ in range(1000):
        screen = machine.shell(f"tmux capture-pane -p -t {name}")
        for question in [it for it in unanswered if it in screen]:
            machine.shell(f"tmux send-keys -t {name} Down Enter")
            unanswered.remove(question)
        if done.wait(0.2):
            return script
    pytest.fail(f"Codex is stuck at:\n{screen}")


def test_three_terminals_are_three_agents_once_the_person_has_trusted_the_hooks(machine):
    shutil.which("tmux") or missing("tmux")
    machine.set_up("codex")
    machine.shell("workledger doctor codex", expect=1)
    file = machine.repository / "src/a.py"
    open_terminal(machine, "first", codex.edit(file, "a = 1", "a = 2"))
    machine.shell("workledger doctor codex")
    for name in ("second", "third"):
        asks = codex.tool("propose", title=f"Work of the {name}", paths=[name])
        refusal, _ = open_terminal(machine, name, codex.edit(file, "a = 2", "a = 3"), asks).results
        assert "src/a.py is held by P1 (codex-" in refusal
    assert file.read_text() == "a = 2\n"
    named = codex.edit(machine.repository / "src/b.py", "b = 1", "b = 2")
    open_terminal(machine, "fourth", named, command="workledger exec --as ada -- codex")
    authors = {proposal["author"] for proposal in machine.json("list")["items"]}
    assert len(authors) == 4 and "ada" in authors
