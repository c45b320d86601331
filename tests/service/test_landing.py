"""Done means on the target: through the ledger, for work that is merged, undone, withdrawn or never submitted."""

import json
import os
import shlex
import socket
import threading
from functools import partial

import pytest
from support.git import Repository
from workledger.agents.hooks.events import Event
from workledger.agents.hooks.running import Hook
from workledger.client.connection import Connection
from workledger.daemon.git import file_times
from workledger.daemon.service.acceptance import landing
from workledger.daemon.service.base import patience
from workledger.protocol import git as git_module
from workledger.protocol.errors import NotFound, Refused
from workledger.protocol.location import socket_path

LAPSE_SECONDS = 24 * 3600


class Builder:
    """An agent in a worktree of its own, whose commits pass the guard and get its trailers as under the git hooks."""

    def __init__(self, in_process, name, paths, start="main", **terms):
        self.tree = in_process.project.worktree(name, start)
        self.api = in_process.api(name, self.tree.path)
        self.id = self.api.propose(f"Work by {name}", paths=paths, take=True, **terms)["id"]

    def commit(self, files=None, *, hooked=True, message=None):
        self.tree.write(files or {})
        self.tree.git("add", "--all")
        trailers = self.api.guard(staged=True)["trailers"] if hooked else []
        return self.tree.commit(message="\n".join([message or f"{self.id} {sorted(files or ())}", "", *trailers]))

    def submit(self):
        return self.api.submit(self.id)

    @property
    def state(self):
        return self.api.show(self.id)["state"]


@pytest.fixture
def builder(in_process, git):
    git.commit({"a.py": "def read():\n    pass\ndef delete():\n    pass\n", "b.py": "b\n", "CHANGELOG.md": "0\n"})
    return lambda name, *paths, **terms: Builder(in_process, name, list(paths), **terms)


def refusal(action, *arguments, **options):
    with pytest.raises(Refused) as caught:
        action(*arguments, **options)
    return caught.value


def test_commits_that_a_builder_only_rebased_over_are_not_its_work(builder, git, vera):
    ada = builder("ada", "a.py", "CHANGELOG.md")
    mine = ada.commit({"a.py": "mine\n", "CHANGELOG.md": "0\nada\n"}, hooked=False)
    git.commit({"CHANGELOG.md": "0\nother\n"})
    assert ada.tree.run("rebase", "main").returncode
    assert "a rebase has stopped halfway" in refusal(ada.submit).message
    ada.tree.git("rebase", "--skip")
    ada.submit()
    assert (vera.sync()["items"], ada.state) == ([], "submitted")
    git.git("merge", "-Xtheirs", "--no-edit", mine)
    assert vera.sync()["items"][0]["state"] == "done"


def test_the_same_line_in_another_function_is_no_landing(builder, git, vera):
    ada = builder("ada", "a.py")
    ada.commit({"a.py": "def read():\n    pass\ndef delete():\n    check()\n    pass\n"})
    ada.submit()
    git.commit({"a.py": "def read():\n    check()\n    pass\ndef delete():\n    pass\n"})
    assert (vera.sync()["items"], vera.status()["notices"]) == ([], [])
    git.squash("ada")
    assert [(item["how"], item["commit"]) for item in vera.sync()["items"]] == [("squashed", git.head)]


def test_a_change_that_undoes_landed_work_is_refused_with_the_way_out(builder, git, vera):
    ada, bob = builder("ada", "a.py", "fees.py"), builder("bob", "b.py")
    bob.commit({"b.py": "bob\n"})
    ada.commit({"a.py": "ada\n", "fees.py": "RATE = 1\n", "CHANGELOG.md": "0\nada\n"})
    ada.submit()
    git.git("merge", "--no-ff", "--no-edit", "ada")
    vera.sync()
    bob.tree.git("reset", "--soft", "main")
    error = refusal(bob.commit, {"CHANGELOG.md": "bob\n0\n"})
    assert (error.code, error.details["paths"]) == ("undoes_landed", ["CHANGELOG.md", "a.py", "fees.py"])
    assert bob.api.show(bob.id)["paths"] == ["b.py"]

    bob.tree.commit(message=f"Past the hooks\n\n{bob.api.guard('b.py')['trailers'][0]}")
    assert refusal(vera.guard, range="main..bob").code == "undoes_landed"
    bob.tree.git(*shlex.split(refusal(bob.submit).details["next"][0])[1:])
    bob.commit()
    bob.submit()
    git.git("merge", "--no-edit", "bob")
    assert (vera.sync()["items"][0]["state"], (git.path / "fees.py").exists()) == ("done", True)

    cy = builder("cy", "c.py")
    cy.api.amend(cy.id, paths=["b.py"])
    cy.commit({"b.py": "b\n"})  # claimed, so it is meant


def test_withdrawn_work_merges_only_as_part_of_new_work_that_claims_it(builder, git, vera):
    for name, end in {"ada": lambda it: it.api.withdraw(it.id), "bob": lambda it: it.api.park(it.id)}.items():
        agent = builder(name, f"{name}.py")
        agent.commit({f"{name}.py": "x\n"})
        end(agent)
        assert refusal(vera.guard, range=f"main..{name}").code == "stale_attempt"
    agent.api.submit(agent.api.propose("Again", paths=["bob.py"], take=True)["id"])
    assert vera.guard(range="main..bob")["proposals"] == ["P3"]


@pytest.mark.parametrize(("hooked", "rework"), [(False, False), (True, True)])
def test_a_rejected_commit_does_not_land_inside_another_branch(builder, git, vera, hooked, rework):
    ada = builder("ada", "a.py")
    ada.commit({"a.py": "wrong\n"}, hooked=hooked)
    ada.submit()
    bob = builder("bob", "b.py", start="ada")
    bob.commit({"b.py": "bob\n"}, hooked=hooked)
    git.commit({"other.py": ""})
    bob.tree.git("rebase", "main")
    bob.submit()
    vera.reject(ada.id, "No", rework=rework)
    assert refusal(vera.guard, range="main..bob").details["conflicts"][0]["proposal"] == ada.id
    assert bob.state == "submitted"


def test_a_fix_after_the_submission_lands_with_it_and_a_late_one_does_not_merge(builder, git, vera):
    ada, bob = builder("ada", "a.py"), builder("bob", "b.py")
    for agent, file in ((ada, "a.py"), (bob, "b.py")):
        agent.commit({file: "first\n"}, hooked=agent is bob)
        agent.submit()
        agent.commit({file: "fixed\n"}, hooked=agent is bob)
    git.squash("ada", "Only a title")
    git.squash("bob~1", "Without the fix")
    assert [item["state"] for item in vera.status()["landed"]] == ["done", "done"]
    assert "was finished without" in refusal(vera.guard, range="main..bob").message


def test_work_that_nobody_submitted_is_done_when_all_of_it_has_landed(in_process, builder, git, vera):
    ada = builder("ada", "a.py", "b.py")
    vera.propose("Next", paths=["c.py"], after=[ada.id])
    ada.commit({"a.py": "ada\n"})
    git.git("merge", "--no-ff", "--no-edit", "ada")
    assert (vera.sync()["items"], ada.state) == ([], "building")  # it has yet to touch b.py
    ada.commit({"b.py": "ada\n"})
    git.squash("ada", "Only a title")
    ada.tree.write({"b.py": "more\n"})
    assert (vera.sync()["items"], ada.state) == ([], "building")
    ada.tree.git("checkout", "b.py")
    in_process.pass_time(LAPSE_SECONDS)
    assert vera.take()["id"] == "P2"
    assert (ada.submit()["state"], vera.audit()["ok"]) == ("done", True)


@pytest.mark.parametrize("was_accepted", [True, False])
def test_a_commit_made_for_withdrawn_work_does_not_finish_other_work(in_process, builder, git, vera, was_accepted):
    idle = builder("ada", "a.py")
    other = idle.api.propose("Other", paths=["a.py"], beside=[idle.id], take=True)
    idle.commit({"a.py": "other\n"}, hooked=False, message=f"Other\n\n{other['trailer']}")
    idle.api.submit(other["id"])
    git.git("merge", "--no-ff", "--no-edit", "ada")
    if was_accepted:
        vera.sync()
        idle.api.reopen(other["id"], "Not enough")
    idle.api.withdraw(other["id"])
    assert (vera.sync()["items"], idle.state) == ([], "building")
    in_process.pass_time(LAPSE_SECONDS)
    questions = [it for it in vera.status()["notices"] if it.startswith("Is P1 done?")]
    assert ["its commits were made for P2" in it for it in questions] == ([] if was_accepted else [True])
    assert idle.state == "ready"


def test_where_it_cannot_tell_it_asks_and_hands_nothing_out(in_process, builder, git, vera):
    ada, bob = builder("ada", "a.py", "c.py"), builder("bob", "b.py")
    first = ada.commit({"a.py": "ada\n"})
    ada.commit({"c.py": "ada\n"})
    git.git("merge", first)
    bob.commit({"b.py": "bob\n"})
    bob.submit()
    merged = git.squash("bob")
    git.git("revert", "--no-edit", "HEAD")
    in_process.pass_time(LAPSE_SECONDS)
    about_ada, about_bob = vera.status()["notices"]
    assert about_ada.startswith(f"Is P1 done? It reached main with {first[:10]}, but not all of its change to c.py")
    assert f"with {merged[:10]}, but {git.head[:10]} took back its change to b.py" in about_bob
    with pytest.raises(NotFound, match="P1 may already be on the target"):
        vera.take()
    assert vera.accept("P1", commit=first)["state"] == "done"


def test_rejected_work_is_not_accepted_for_being_on_the_target(builder, git, vera):
    git.configure('accept = "review"')
    ada = builder("ada", "a.py")
    ada.commit({"a.py": "wrong\n"})
    ada.submit()
    git.git("merge", "--no-ff", "--no-edit", "ada")
    vera.reject(ada.id, "No", rework=True)
    assert (vera.status()["notices"], ada.state) == ([], "building")
    ada.commit({"a.py": "right\n"})
    git.git("merge", "--no-ff", "--no-edit", "ada")
    assert (vera.sync()["items"], ada.state) == ([], "submitted")


def test_a_shallow_clone_guards_only_the_branch_and_finds_a_squash_behind_its_boundary(in_process, git, tmp_path):
    source = Repository.create(tmp_path / "source")
    source.commit({"a.py": "a\n", "b.py": "b\n"})
    source.commit({"b.py": "b2\n"})
    source.commit({"n": "1\n"})
    git.git("remote", "add", "origin", f"file://{source.path}")
    git.git("fetch", "--depth=2", "origin")
    in_process.api("bob").propose("B", paths=["b.py"], take=True)
    ada = Builder(in_process, "ada", ["a.py"], "origin/main")
    ada.commit({"a.py": "a\nada\n"}, hooked=False)
    source.commit({"n": "2\n"})
    git.git("fetch", "--depth=1", "origin")
    assert ada.api._guard_push("ada")["checked"] == 1
    ada.submit()
    source.commit({"a.py": "a\nada\n"}, "Squashed")
    source.commit({"n": "3\n"})
    git.git("fetch", "--depth=1", "origin")
    assert [item["id"] for item in ada.api.sync()["items"]] == [ada.id]


def test_the_guard_refuses_from_what_it_knows_while_git_is_slow(builder, bob, monkeypatch):
    ada = builder("ada", "a.py")
    ada.commit({"a.py": "ada\n"})
    ada.submit()
    may_go_on = threading.Event()
    monkeypatch.setattr(patience, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(landing, "_recent_target", lambda reader: may_go_on.wait() and None)
    try:
        assert refusal(bob.guard, "a.py").code == "overlap"
    finally:
        may_go_on.set()
        for thread in threading.enumerate():
            if thread.name == "look at git":
                thread.join()


def test_a_daemon_that_is_too_busy_to_answer_lets_no_edit_through(in_process, git):
    def answer(moment):
        edit = {"tool_name": "Write", "tool_input": {"file_path": str(git.path / "a.py"), "content": ""}}
        event = Event("claude", json.dumps({"hook_event_name": moment, "cwd": str(git.path), **edit}).encode())
        return Hook(event, "ada", "allow", connect=partial(Connection, timeout_seconds=0.01)).answer()

    with socket.socket(socket.AF_UNIX) as never_answers:
        never_answers.bind(path := socket_path(str(git.state)))
        never_answers.listen()
        before, after = answer("PreToolUse"), answer("PostToolUse")
    os.unlink(path)
    assert "too busy" in before.refusal.message and not after.refusal


@pytest.fixture
def started(monkeypatch):
    """The processes that are started."""
    started, start = [], git_module.subprocess.Popen
    monkeypatch.setattr(git_module.subprocess, "Popen", lambda *it, **more: started.append(it) or start(*it, **more))
    monkeypatch.setattr(file_times, "_TICK_NANOSECONDS", 0)  # else files this new are never trusted
    return started


@pytest.mark.parametrize(("removed", "most"), [({}, 4), ({"b.py": None}, 6)])
def test_an_edit_reads_a_new_commit_once_for_work_of_any_age(builder, git, started, removed, most):
    builders = []
    for number in range(7):
        git.commit({"CHANGELOG.md": f"{number}\n"})
        builders.append(builder(f"agent{number}", f"{number}.py"))
        builders[-1].commit({f"{number}.py": "x = 0\n"})
    edit = partial(builders[0].api._call, "before_edit", paths=["0.py"], texts={"0.py": "x = 1\n"})
    edit()
    builders[0].api._call("after_edit", paths=["0.py"])
    git.commit({"a.py": "a = 1\n", **removed})
    builders[0].api.list()
    started.clear()
    assert edit()["ok"]
    assert len(started) <= most


def test_a_new_commit_is_examined_once_for_all_submissions_and_worktrees(in_process, builder, git, started):
    builders = [builder(f"agent{number}", f"{number}.py") for number in range(4)]
    for number, agent in enumerate(builders):
        agent.commit({f"{number}.py": "x\n"}, hooked=False)
        agent.submit()
    in_process.api().status()
    git.commit({f"{number}.py": "other\n" for number in range(4)})
    started.clear()
    in_process.api().sync()
    assert len(started) <= 5
    assert [it["kind"] for it in in_process.api().status()["attention"]["items"]] == ["conflict"] * 4
    started.clear()
    builders[0].api.status()
    assert len(started) <= 2


def test_an_attempt_keeps_its_own_branch_and_commit_when_the_checkout_moves_on(ada, vera, git):
    id = ada.propose("Fees", paths=["fees.py"], take=True)["id"]
    git.commit({"other.py": ""})
    assert ada.show(id)["attempts"][0]["commit"] is None
    git.git("switch", "--create", "fees")
    submitted = git.commit({"fees.py": "1\n"})
    ada.submit(id)
    fixed = git.commit({"fees.py": "2\n"})
    git.git("switch", "main")
    assert [(it["branch"], it["commit"]) for it in ada.show(id)["attempts"]] == [("fees", submitted)]
    vera.reject(id, "No")
    assert [(it["branch"], it["commit"]) for it in ada.show(id)["attempts"]] == [("fees", fixed)]
