"""Many agents in one file. Each scene takes at most one command, which the refusal offers."""

import pytest
from support.service import error_of, run
from support.sharing import APP, METHODS, Agent


@pytest.fixture
def agent(in_process):
    in_process.project.commit({"app.py": APP})
    return lambda name: Agent(in_process, name)


def offered(refusal, flag):
    assert refusal.code == "overlap"
    return next(step for step in refusal.next if flag in step.split())


def test_five_agents_change_five_methods_and_all_land(in_process, agent):
    agents = [agent(f"agent-{number}") for number in range(5)]
    assert [it.change(method) for it, method in zip(agents, METHODS, strict=True)] == [[]] * 5
    assert in_process.api().conflicts()["items"] == []
    for it in agents:
        it.commit()
    for number, it in enumerate(agents, 1):
        it.api.submit(f"P{number}")
    assert [it["outcome"] for it in in_process.api().land()["items"]] == ["landed"] * 5
    assert (in_process.project.path / "app.py").read_text().count("return 'agent-") == 5


def test_a_hotfix_in_a_file_that_a_slow_agent_holds(agent):
    slow, urgent = agent("slow"), agent("urgent")
    slow.api.propose("Rework the app", paths=["app.py"], take=True)
    slow.change("run")
    refusal = error_of(urgent.api.propose, "Hotfix", paths=["app.py"], priority=0, take=True)
    run(urgent.api, offered(refusal, "--beside"))

    [note] = urgent.change("run")
    assert note.startswith("conflict: P2 and P1") and "P1 gives way" in note
    urgent.commit()
    [told] = slow.messages()
    assert "your P1" in told and ">         return 'urgent'" in told
    assert slow.change("route") == []
    run(slow.api, offered(error_of(slow.edit, "app.py", "'slow'  # run", "0"), "--resolves"))
    slow.edit("app.py", "'slow'  # run", "0")
    slow.commit()


@pytest.mark.parametrize("live", [6, pytest.param(200, marks=pytest.mark.long)])
def test_a_sweep_among_live_proposals_blocks_no_typo_fix(in_process, agent, live):
    for number in range(live):
        in_process.api("planner").propose(f"Work {number}", paths=[f"src/part_{number}.py"])
    sweeper, fixer = agent("sweeper"), agent("fixer")
    run(sweeper.api, offered(error_of(sweeper.api.propose, "Format", paths=["."], take=True), "--share"))
    assert sweeper.edit("app.py", "import os", "import os  # formatted") == []
    assert fixer.change("route") == []
    assert in_process.api().status()["counts"]["building"] == 2


def test_an_edit_to_a_file_that_only_a_plan_holds(in_process, agent):
    in_process.api("planner").propose("Some day", paths=["app.py"])
    ada = agent("ada")
    run(ada.api, offered(error_of(ada.change, "run"), "--beside"))
    assert ada.change("run") == []
    ada.commit()
    assert [it["state"] for it in ada.api.list()["items"]] == ["ready", "building"]
