"""An attempt is bound to one worktree, and whoever comes next is told what it left."""

import shutil
from pathlib import Path

import pytest
from support.git import Repository
from workledger.client import Refused


def refusal(action, *arguments, **options):
    with pytest.raises(Refused) as refused:
        action(*arguments, **options)
    return refused.value


@pytest.fixture
def project(in_process):
    in_process.project.commit({"fees.py": "FEE = 0\n", ".gitignore": "__pycache__\n.env\n"})
    return in_process.project


@pytest.mark.parametrize("first_step", ["edit", "commit", "submit"])
def test_work_taken_in_the_main_checkout_is_built_in_another_worktree(in_process, project, first_step):
    in_process.api("ada").propose("Fees", paths=["fees.py"], take=True)
    side = project.worktree("side")
    side.write({"fees.py": "FEE = 1\n"})
    side.git("add", "fees.py")
    if first_step == "edit":
        in_process.api("ada", side.path).guard("fees.py")
    elif first_step == "commit":
        in_process.api("ada", side.path).guard(staged=True)
    commit = side.commit()
    assert in_process.api("ada", side.path).submit("P1")["submission"]["commit"] == commit

    assert refusal(in_process.api("ada").submit, "P1").code == "other_worktree"
    (attempt,) = in_process.api().show("P1")["attempts"]
    assert (attempt["branch"], attempt["worktree"], attempt["commit"]) == ("side", str(side.path), commit)


def test_a_second_worktree_is_refused_until_the_attempt_is_moved_there(in_process, project):
    one, two = project.worktree("one"), project.worktree("two")
    first, second = in_process.api("dev", one.path), in_process.api("dev", two.path)
    first.propose("Fees", paths=["fees.py"], take=True)
    first.guard("fees.py")
    two.write({"fees.py": "FEE = 2\n"})
    two.git("add", "fees.py")
    for refused in (refusal(second.guard, "fees.py"), refusal(second.guard, staged=True), refusal(second.submit, "P1")):
        assert (refused.code, refused.details["worktree"]) == ("other_worktree", str(one.path))
        assert refused.details["next"][0] == "workledger take P1 --here"
    assert second.guard("free.py")["proposals"] == ["P2"]
    assert refusal(in_process.api("bob", two.path).take, "P1", here=True).code == "taken"

    assert second.take("P1", here=True)["attempt"] == 1
    assert second.guard("fees.py")["proposals"] == ["P1"]
    assert refusal(first.guard, "fees.py").code == "other_worktree"


def test_the_builder_may_squash_its_branch_in_another_worktree(in_process, project):
    side = project.worktree("side")
    ada = in_process.api("ada", side.path)
    ada.propose("Fees", paths=["fees.py"], take=True)
    ada.guard("fees.py")
    side.commit({"fees.py": "FEE = 1\n"})
    assert in_process.api("ada").guard(range="main..side")["proposals"] == ["P1"]


def test_an_attempt_follows_its_worktree_and_is_free_once_that_is_gone(in_process, project, tmp_path):
    side, moved = project.worktree("side"), tmp_path / "moved"
    in_process.api("ada", side.path).propose("Fees", paths=["fees.py"], take=True)
    in_process.api("ada", side.path).guard("fees.py")
    project.git("worktree", "move", side.path, moved)
    assert in_process.api("ada", moved).renew("P1")["attempt"] == 1
    assert refusal(in_process.api("ada").guard, "fees.py").details["worktree"] == str(moved)

    project.git("worktree", "remove", moved)
    assert in_process.api().status()["attempts"][0]["worktree_gone"]
    assert in_process.api("ada").guard("fees.py")["proposals"] == ["P1"]


def test_an_attempt_follows_its_repository(bare_project, tmp_path):
    bare_project.commit({"fees.py": ""})
    bare_project.json("init")
    bare_project.json("propose", "Fees", "--path", "fees.py", "--take", "--as", "ada")
    bare_project.json("guard", "fees.py", "--as", "ada")
    bare_project.json("daemon", "stop")
    moved = type(bare_project)(Path(shutil.move(bare_project.path, tmp_path / "moved")))
    try:
        assert moved.json("renew", "P1", "--as", "ada")["attempt"] == 1
        assert moved.json("show", "P1")["attempts"][0]["worktree"] == str(moved.path)
    finally:
        moved.json("daemon", "stop")
        shutil.move(moved.path, bare_project.path)


def test_an_agent_in_its_own_worktree_cannot_write_into_the_main_checkout(in_process, project):
    side = project.worktree("side")
    in_process.api("ada", side.path).propose("Fees", paths=["fees.py"], take=True)

    def write(folder, file, started_in):
        return in_process.api("ada", folder)._call("guard", paths=[file], hook=True, started_in=str(started_in))

    for file in ("fees.py", "free.py"):
        refused = refusal(write, project.path, file, side.path)
        assert refused.code == "other_worktree"
        assert f"Edit {side.path / file}" in refused.message
    assert write(project.path, ".env", side.path)["ok"]
    assert write(side.path, "fees.py", project.path)["proposals"] == ["P1"]


def test_rejected_work_goes_on_from_where_it_was_left(in_process, project):
    ada, bob = in_process.api("ada"), in_process.api("bob")
    ada.propose("Add the fees!", paths=["fees.py"])
    first = Repository(Path(ada.take("P1", worktree=True)["worktree"]))
    assert (first.path, first.head) == (project.path / ".worktrees/P1-add-the-fees", project.head)
    assert project.git("status", "--porcelain") == ""
    commit = first.commit({"fees.py": "FEE = 1\n"})
    in_process.api("ada", first.path).submit("P1")
    in_process.api().reject("P1", "It needs a test")
    assert "Your attempt at P1 ended, rejected (`workledger show P1`): It needs a test" in ada.prime()["text"]

    taken = bob.take("P1", worktree=True)
    earlier, present = taken["attempts"]
    assert (earlier["outcome"], earlier["reason"], earlier["builder"]) == ("rejected", "It needs a test", "ada")
    assert (earlier["branch"], earlier["commit"]) == ("P1-add-the-fees", commit)
    assert (present["outcome"], present["worktree"]) == (None, taken["worktree"])
    assert Repository(Path(taken["worktree"])).head == commit
    assert "Your attempt" not in ada.prime()["text"]


def test_status_says_what_a_dead_agent_left(in_process, project):
    side = project.worktree("side")
    ada = in_process.api("ada", side.path)
    ada.propose("Fees", paths=["fees.py"], take=True)
    in_process.pass_time(60)
    ada.guard("fees.py")
    commit = side.commit({"fees.py": "FEE = 1\n"})
    in_process.pass_time(3600)
    (attempt,) = in_process.api().status()["attempts"]
    assert (attempt["outcome"], attempt["branch"], attempt["worktree_gone"]) == ("lapsed", "side", False)
    assert attempt["last_activity"] > attempt["began_at"]
    assert in_process.api("bob").take("P1")["attempts"][0]["commit"] == commit


@pytest.mark.parametrize(
    ("left", "is_removed"),
    [({}, True), ({"__pycache__/a.pyc": ""}, True), ({".env": "KEY=1"}, False), ({"a": ""}, False), ("commit", False)],
)
def test_a_worktree_is_removed_when_its_work_is_done_unless_something_would_be_lost(
    in_process, project, left, is_removed
):
    ada = in_process.api("ada")
    ada.propose("Fees", paths=["fees.py"], take=True)
    made = Repository(Path(ada.take("P1", worktree=True)["worktree"]))
    made.commit({"fees.py": "FEE = 1\n"})
    in_process.api("ada", made.path).submit("P1")
    in_process.api().sync()
    landed = project.squash("P1-fees")
    made.commit({"later.txt": ""}) if left == "commit" else made.write(left)
    assert [item["id"] for item in in_process.api().sync()["items"]] == ["P1"]
    assert (made.path.exists(), bool(project.git("branch", "--list", "P1-fees"))) == (not is_removed, not is_removed)
    assert in_process.api().show("P1")["attempts"][0]["landed"] == landed


@pytest.mark.parametrize("waits_for", [{"paths": ["fees.py"], "queue": True}, {"paths": ["b.py"], "needs": ["fee"]}])
def test_a_worktree_that_is_older_than_what_the_work_waited_for_is_told_to_update(in_process, project, waits_for):
    old, older = project.worktree("old"), project.worktree("older")
    ada = in_process.api("ada")
    ada.propose("Fees", paths=["fees.py"], provides=["fee"], take=True)
    ada.propose("Next", **waits_for)
    project.commit({"fees.py": "FEE = 1\n"})
    ada.submit("P1")
    expected = "is behind main, which has changed fees.py. Update it before you edit: `git rebase main`"
    assert in_process.api("bob", old.path).take("P2")["notices"] == [f"{old.path} {expected}"]
    assert in_process.api("bob", older.path).guard(*waits_for["paths"])["notices"] == [f"{older.path} {expected}"]
    old.git("rebase", "main")
    assert in_process.api("bob", old.path).take("P2", here=True)["notices"] == []


def test_a_claim_that_the_target_renames_is_flagged_with_the_amendment_that_follows_it(in_process, project):
    project.commit({"src/pay/a.py": "A = 1\n", "src/pay/b.py": "B = 2\n", "src/stays.py": "", "one.py": "ONE = 1\n"})
    ada = in_process.api("ada")
    ada.propose("Inside", paths=["src/pay/a.py", "src/pay/new.py"], take=True)
    ada.propose("File", paths=["one.py::ONE"])
    ada.propose("Untouched", paths=["src/stays.py", "not-yet.py"])
    for old, new in (("src/pay", "src/paying"), ("src/paying", "src/billing"), ("one.py", "src/one.py")):
        project.git("mv", old, new)
        project.commit()

    flags = {proposal["id"]: proposal["flags"] for proposal in ada.status()["active"]}
    assert flags.keys() == {"P1", "P2"}
    assert flags["P2"] == ada.show("P2")["flags"]
    assert flags["P2"][0].endswith("run `workledger amend P2 --drop-path one.py::ONE --path src/one.py::ONE`")
    assert "src/pay/a.py to src/billing/a.py, src/pay/new.py to src/billing/new.py" in flags["P1"][0]

    ada.amend("P1", drop_paths=["src/pay/a.py", "src/pay/new.py"], paths=["src/billing"])
    assert ada.show("P1")["flags"] == []
