"""The guard's verdicts, on real repositories."""

import json
import shlex

import pytest
from support.git import ISOLATED
from support.tools import CHECKOUT
from workledger.cli.parsing import parse
from workledger.client import BadInput, Refused


def refused(call, *paths, **options):
    with pytest.raises(Refused) as refusal:
        call(*paths, **options)
    return refusal.value


def stage(project, files):
    project.write(files)
    project.git("add", "--all")


def test_a_held_path_is_refused_with_ways_on_that_parse(in_process):
    ada, bob = in_process.api("ada"), in_process.api("bob")
    ada.propose("Auth", paths=["src/auth"], take=True)
    bob.propose("Fees", paths=["src/fees.py"], take=True)
    assert ada.guard("src/auth/login.py")["proposals"] == ["P1"]

    error = refused(bob.guard, "src/./Auth/login.py", "free.py")
    assert error.code == "overlap"
    assert error.conflicts == [{"proposal": "P1", "agent": "ada", "claim": "src/Auth/login.py", "held": "src/auth"}]
    assert [parse(shlex.split(step)[1:])[0].name for step in error.next] == ["propose", "amend", "amend", "gap report"]
    assert bob.show("P2")["paths"] == ["src/fees.py"]


def test_what_belongs_to_nobody_passes_unclaimed(in_process, tmp_path):
    in_process.project.commit({".gitignore": "*.log\n"})
    in_process.api("ada").propose("Everything", paths=["."], take=True)
    bob = in_process.api("bob")
    reply = bob.guard(tmp_path / "elsewhere.txt", "build/out.log", ".git/config", "CHANGELOG.md")
    assert reply["claimed"] == [] and bob.list()["total"] == 1


def test_a_person_is_stopped_only_by_work_in_progress(in_process, person):
    ada = in_process.api("ada")
    ada.propose("Auth", paths=["auth.py"])
    assert person.guard("auth.py", "free.py")["claimed"] == []
    assert refused(in_process.api("bob").guard, "auth.py").next[0] == "workledger take P1"
    ada.take("P1")
    refused(person.guard, "auth.py")
    ada.submit("P1")
    refused(person.guard, "auth.py")


def test_an_author_may_edit_its_ready_work_and_a_real_edit_takes_it(in_process):
    ada, bob = in_process.api("ada"), in_process.api("bob")
    ada.propose("Auth", paths=["auth.py"])
    bob.propose("More auth", paths=["auth.py"], after=["P1"])
    assert ada.guard("auth.py")["proposals"] == ["P1"] and ada.show("P1")["state"] == "ready"
    ada._guard_edit(["auth.py"])
    assert ada.show("P1")["builder"] == "ada"
    assert refused(bob.guard, "auth.py").conflicts[0]["proposal"] == "P1"


def test_a_claim_on_a_symbol_opens_its_file_to_that_builder_only(in_process):
    ada, bob = in_process.api("ada"), in_process.api("bob")
    ada.propose("Connect", paths=["db.py::connect"], take=True)
    assert "FILE::SYMBOL" in refused(bob.guard, "db.py").message
    bob.propose("Close", paths=["db.py::close"], take=True)
    assert (ada.guard("db.py")["proposals"], bob.guard("db.py")["proposals"]) == (["P1"], ["P2"])
    refused(bob.guard, "db.py::connect")


def test_strict_asks_for_claims_first(in_process, person):
    project, ada = in_process.project, in_process.api("ada")
    project.configure("strict = true")
    project.commit()
    assert refused(ada.guard, "a.py").next[0] == "workledger propose 'Change a.py' --path a.py --take"
    trailer = ada.propose("A", paths=["a.py"], take=True)["trailer"]
    error = refused(ada.guard, "a.py", "b.py")
    assert (error.code, error.next[0]) == ("out_of_scope", "workledger amend P1 --path b.py")
    assert person.guard("b.py")["ok"]
    project.worktree("wide").commit({"a.py": "", "b.py": ""}, f"Both\n\n{trailer}")
    assert refused(person.guard, range="main..wide").details["paths"] == ["b.py"]
    late = project.worktree("late")
    late.commit({"before.py": ""})
    late.commit({"a.py": ""}, f"Mine\n\n{trailer}")
    late.commit({"c.py": ""}, "With no trailer")
    assert refused(person.guard, range="main..late").details["paths"] == ["c.py"]


def test_the_owner_is_told_how_to_cancel_their_own_agents_work_and_others_are_not(in_process, person):
    in_process.api("ada").propose("Held", paths=["held.py"], take=True)
    stage(in_process.project, {"held.py": ""})
    for other in (in_process.api("bob"), person):
        assert "workledger cancel P1" not in refused(other.guard, staged=True).next
    owner = in_process.api()
    assert "workledger cancel P1" in refused(owner.guard, staged=True).next
    owner.cancel("P1")
    assert owner.guard(staged=True)["ok"]


def test_a_units_forbidden_paths_bind_its_builder(in_process, tmp_path):
    unit = json.loads((CHECKOUT / "examples/work-units/1-coding.json").read_text())
    unit["constraints"]["forbidden_paths"] = ["secrets/**", "CHANGELOG.md"]
    (tmp_path / "unit.json").write_text(json.dumps(unit))
    ada = in_process.api("ada")
    ada.propose_file(tmp_path / "unit.json")
    ada.take("P1", can=unit["requirements"]["capabilities"])
    assert {refused(ada.guard, path).code for path in ("secrets/key", "CHANGELOG.md")} == {"out_of_scope"}


def test_renames_deletions_and_odd_names_are_seen_at_commit(in_process):
    project, bob = in_process.project, in_process.api("bob")
    project.commit({"held/a.py": "a\n" * 20, "free.py": "b\n" * 20})
    in_process.api("ada").propose("Held", paths=["held"], take=True)
    for change in (["mv", "held/a.py", "b.py"], ["mv", "free.py", "held/b.py"], ["rm", "held/a.py"]):
        project.git(*change)
        refused(bob.guard, staged=True)
        project.git("reset", "--hard")
    stage(project, {"held/[id] *\n\udcff::é.py": ""})
    refused(bob.guard, staged=True)
    assert bob._guard_edit(["*what?.py"])["claimed"] == ["_what_.py"]


def test_a_range_is_judged_by_what_it_changes_and_whose_it_is(in_process, person):
    project, ada = in_process.project, in_process.api("ada")
    branch = project.worktree("feature")
    project.commit({"held.py": "old\n"})
    trailer = ada.propose("Held", paths=["held.py"], take=True)["trailer"]
    branch.commit({"free.py": ""})
    before = branch.head
    branch.git("merge", "--no-edit", "main")
    assert person.guard(range=f"{before}..feature")["checked"] == 0

    branch.commit({"held.py": "new\n"})
    assert refused(person.guard, range="main..feature").conflicts[0]["claim"] == "held.py"
    branch.commit({"held.py": "old\n"})
    assert person.guard(range="main...feature")["checked"] == 1
    branch.commit({"held.py": "ada's\n"}, f"Change\n\n{trailer}")
    assert person.guard(range="feature")["proposals"] == ["P1"]
    for bad in ("main..nowhere", "--all"):
        with pytest.raises(BadInput):
            person.guard(range=bad)


@pytest.mark.parametrize("how", [["--no-ff", "--no-commit"], ["--squash"]])
def test_anyone_may_merge_submitted_work_but_not_a_trespass(in_process, person, how, monkeypatch):
    for date in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):  # one subject in one second does not make a copy
        monkeypatch.setitem(ISOLATED, date, f"{int(in_process.time)} +0000")
    project = in_process.project
    good, bad = project.worktree("good"), project.worktree("bad")
    ada = in_process.api("ada", good.path)
    ada.propose("Held", paths=["held.py"], take=True)
    good.commit({"held.py": "ada's\n"})
    ada.submit("P1")
    bad.commit({"held.py": "not ada's\n"})
    project.git("merge", *how, "bad")
    refused(person.guard, staged=True)
    project.git("reset", "--hard")
    project.git("merge", *how, "good")
    assert person.guard(staged=True)["proposals"] == ["P1"]


def test_a_branch_is_stale_only_until_a_running_attempt_builds_on_it(in_process, person):
    project, ada, bob = in_process.project, in_process.api("ada"), in_process.api("bob")
    branch = project.worktree("work")
    first = ada.propose("Two steps", paths=["a.py"], milestones=["One", "Two"], take=True)["trailer"]
    branch.commit({"a.py": "1\n"}, f"One\n\n{first}")
    ada.release("P1")
    second = bob.take("P1")["trailer"]
    assert refused(person.guard, range="main..work").code == "stale_attempt"
    assert refused(ada.guard, "a.py").code == "stale_attempt"
    branch.commit({"a.py": "2\n"}, f"One again\n\n{second}")
    assert person.guard(range="main..work")["ok"]

    bob.submit("P1", commit="work")
    project.squash("work")
    person.sync()
    ada.take("P1")
    assert person.guard(range="main..work")["ok"]  # an accepted attempt is not stale


def test_a_push_is_not_blamed_for_what_is_already_on_the_target(in_process, person):
    pushed = in_process.project.head
    in_process.project.commit({"a.py": ""})
    in_process.api("ada").propose("Next", paths=["a.py"], take=True)
    assert person._guard_push(f"{pushed}..main")["checked"] == 0
    refused(person.guard, range=f"{pushed}..main")


def test_a_mistyped_setting_is_named_while_the_ledger_is_up(in_process):
    in_process.project.write({"workledger.toml": '[guard]\nunreachable = "deny"\n'})
    assert "unreachable" in in_process.api("ada").guard("a.py")["notices"][0]
