"""`land`, with real git."""

import itertools
import os
import signal
import subprocess
import sys

import psutil
import pytest
from support.looping import until
from support.service import error_of, ids, run
from workledger.client.merging import queue

FUNCTIONS = "def first():\n    return 1\n"


def outcomes(landed):
    return {id: item["outcome"] for id, item in landed.items()}


def test_it_lands_by_priority_then_by_submission_and_only_what_passes(team):
    team.settle(files={"shared": "old\n"}, tests="! test -e bad")
    team.builder("ada").propose("Late", paths=["a"], take=True, checks=["tests"])
    team.submit("bob", {"b": ""})
    team.trees["ada"].commit({"a": ""})
    team.builder("ada").submit("P1")
    team.submit("cy", {"c": ""}, priority=0)
    team.submit("dee", {"bad": ""})
    team.submit("eve", {"shared": "mine\n"})
    team.submit("fay", {"f": ""}, verifiers=2)
    team.main.commit({"shared": "theirs\n"})
    assert ids(run(team.lead, "land --dry-run")) == ["P3", "P2", "P1", "P4", "P5", "P6"]

    said = []
    landed = {item["id"]: item for item in team.lead.land(progress=said.append)["items"]}
    assert [*outcomes(landed).values()] == ["landed", "landed", "landed", "rejected", "conflict", "waiting"]
    assert team.states() == ["done", "done", "done", "ready", "submitted", "submitted"]
    merges = team.main.git("log", "--first-parent", "--format=%H %s", "-3").splitlines()
    assert merges[0] == f"{landed['P1']['commit']} Merge P1: Late" and "P3" in merges[2]
    assert [check["passed"] for check in landed["P1"]["checks"]] == [True]
    assert said[:2] == ["[1/5] P3: Work of cy", "  running the check tests"]
    assert team.main.git("status", "--porcelain") == "" and not (team.main.path / "bad").exists()
    assert outcomes(team.land("P1")) == {"P1": "landed"}
    assert error_of(team.lead.land, "P4").code == "not_ready"


def test_it_never_stands_in_for_a_review(team):
    team.settle('accept = "review"', tests="true")
    team.submit("ada", {"a": ""})
    start = team.main.head
    assert outcomes(team.land()) == {"P1": "waiting"}
    refusal = error_of(team.lead.land, "P1")
    assert (refusal.code, team.main.head) == ("needs_review", start)
    run(team.api("vera"), refusal.next[0])
    assert team.builder("ada").land()["items"][0]["state"] == "done"
    assert team.main.head == team.trees["ada"].head


def test_a_doubtful_submission_needs_an_approval_whatever_the_settings(team):
    team.settle(tests="true")
    weakened = (team.main.path / "workledger.toml").read_text().replace("'''true'''", "':'")
    team.submit("ada", {"workledger.toml": weakened})
    team.submit("bob", {"elsewhere": ""}, paths=["b"])
    assert outcomes(team.land()) == {"P1": "waiting", "P2": "waiting"}


@pytest.mark.parametrize(
    ("check", "name", "old", "target", "mine", "outcome"),
    [
        ("true", "src/a.py", FUNCTIONS, "def second():\n    pass\n", "def third():\n    pass\n", "landed"),
        (None, "a.py", FUNCTIONS, "x = 1\n", "y = 2\n", "conflict"),
        ("test $(grep -c = a.py) != 2", "a.py", FUNCTIONS, "x = 1\n", "y = 2\n", "conflict"),
        ("true", "a.py", FUNCTIONS, "x = (\n", "y = 2\n", "conflict"),
        ("true", "a.toml", "[a]\n", "x = 1\n", "x = 2\n", "conflict"),
    ],
    ids=["kept", "no checks", "a check fails", "code does not parse", "data does not parse"],
)
def test_both_sides_additions_are_kept_only_if_they_parse_and_checks_pass(
    team, check, name, old, target, mine, outcome
):
    team.settle(files={name: old}, **{"tests": check} if check else {})
    team.submit("ada", {name: old + mine})
    team.main.commit({name: old + target})
    result, shown = team.land()["P1"], team.lead.show("P1")
    assert (result["outcome"], shown["failures"]) == (outcome, 0)
    assert (team.main.path / name).read_text() == old + target + mine * (outcome == "landed")
    if outcome == "landed":
        assert result["kept_both"] == [name] and "keeps both" in shown["notes"][0]["text"]
        assert "keeps both" in team.main.git("log", "-1", "--format=%b")


def test_it_checks_again_when_the_remote_moves_and_gives_up_on_one_that_keeps_moving(team, tmp_path, monkeypatch):
    moves, other = team.marks / "moves", tmp_path / "other"
    move = f"git -C {other} pull -q && git -C {other} commit -q --allow-empty -m More && git -C {other} push -q"
    team.settle(
        tests=f"git rev-parse HEAD >> {team.marks}/checked; if test -s {moves}; then sed -i 1d {moves}; {move}; fi"
    )
    remote = team.main.add_remote(tmp_path / "remote.git")
    remote.clone(other)
    team.submit("ada", {"a": ""})
    monkeypatch.setattr(queue, "MOST_TARGET_MOVES", 2)
    moves.write_text("move\n" * 3)
    assert "the target moved 2 times" in team.land()["P1"]["why"]
    assert outcomes(team.land()) == {"P1": "landed"}
    checked = (team.marks / "checked").read_text().split()
    assert (len(set(checked)), checked[-1]) == (4, remote.head)


def test_work_that_is_rejected_or_replaced_while_it_is_checked_does_not_land(team):
    team.settle(tests="true")
    team.submit("ada", {"a": ""})
    start = team.main.head
    for interfere in (lambda: team.builder("ada").submit("P1"), lambda: team.lead.reject("P1", "No")):
        reply = team.lead.land(progress=lambda line, interfere=interfere: "running" in line and interfere())
        assert (reply["items"][0]["outcome"], team.main.head) == ("held", start)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.long
def test_after_a_kill_at_any_step_it_lands_exactly_once(project, tmp_path):
    """One submission, killed in its check, before its push arrives, and after that."""
    marks = tmp_path / "marks"
    marks.mkdir()

    def pause(step):
        mark = marks / step
        return f"test -e {mark} || {{ echo $$ > {mark}.new; mv {mark}.new {mark}; until test -e {mark}.go; do sleep 0.02; done; exit 1; }}"  # noqa: E501

    settings = project.path / "workledger.toml"
    project.commit({"workledger.toml": f"{settings.read_text()}\n[checks]\ntests = '{pause('check')}'\n"})
    remote = project.add_remote(tmp_path / "remote.git")
    project.json("setup", "git")
    branch = project.worktree("ada")
    branch.api("ada").propose("Write a", paths=["a"], checks=["tests"], take=True)
    branch.write({"a": ""})
    branch.git("add", "a")
    branch.git("commit", "--message", "Write a", environment={"WORKLEDGER_AGENT": "ada"})
    branch.api("ada").submit("P1")
    teammate = remote.clone(tmp_path / "teammate")
    start = teammate.commit({"theirs": ""})
    teammate.git("push")
    for hook in ("pre-receive", "post-receive"):
        remote.write({f"hooks/{hook}": f"#!/bin/sh\n{pause(hook)}\n"})
        (remote.path / "hooks" / hook).chmod(0o755)

    for step in ("check", "pre-receive", "post-receive"):
        process = project.start("land")
        until(lambda process=process, step=step: (marks / step).exists() or process.poll() is not None)
        assert process.poll() is None, process.communicate()
        os.kill(process.pid, signal.SIGKILL)
        process.communicate()
        if step != "check":  # a check is ended with the command that ran it
            (marks / f"{step}.go").touch()
        until(lambda step=step: not is_running(int((marks / step).read_text())))
        assert (project.api().show("P1")["state"], remote.head == start) == ("submitted", step != "post-receive")

    (result,) = project.json("land", "P1")["items"]
    assert (result["outcome"], result["state"]) == ("landed", "done")
    assert remote.git("log", "--first-parent", "--format=%s", f"{start}..main") == "Merge P1: Write a"
    assert len(project.git("worktree", "list").splitlines()) == 2


KILLED_LAND = """
import itertools, os, signal, sys
from workledger.client import Ledger

steps = itertools.count(1)

def kill_at_the_step(event, _):
    if event in ("subprocess.Popen", "socket.connect") and next(steps) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(kill_at_the_step)
Ledger(".", "owner").land()
"""


@pytest.mark.long
def test_a_kill_before_any_process_or_request_loses_nothing_while_the_target_moves(project):
    """Each run gets one step further than the last. The target is the branch that is checked out."""
    settings = project.path / "workledger.toml"
    project.commit({"workledger.toml": f"{settings.read_text()}\n[checks]\ntests = 'true'\n"})
    branch, lead, ids = project.worktree("ada"), project.api(), []
    for step in itertools.count(1):
        if not ids or lead.show(ids[-1])["state"] == "done":
            name = f"P{len(ids) + 1}"
            ids.append(branch.api("ada").propose(name, paths=[name], checks=["tests"], take=True)["id"])
            branch.commit({name: "built\n"})
            branch.api("ada").submit(name)
        project.commit({"other": f"{step}\n"})
        command = [sys.executable, "-c", KILLED_LAND, str(step)]
        is_fresh = not (project.path / name).exists()
        code = subprocess.run(command, cwd=project.path, env=project.environment()).returncode
        shown = lead.show(name)
        assert shown["state"] == "submitted" or (shown["state"] == "done" and (project.path / name).exists())
        assert (code in (0, -signal.SIGKILL), shown["failures"]) == (True, 0)
        if not code and is_fresh:
            break
    assert step > 15 and len(ids) > 1 and shown["state"] == "done"
    assert project.git("log", "--merges", "--reverse", "--format=%s").splitlines() == [
        f"Merge {it}: {it}" for it in ids
    ]
    assert (project.git("status", "--porcelain"), len(project.git("worktree", "list").splitlines())) == ("", 2)
