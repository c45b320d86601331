"""Checkouts, shapes of repository, clocks and remotes as people have them."""

import os
import sys
import time
from contextlib import closing

import pytest
from support.git import Repository
from support.project import Project
from support.service import error_of
from workledger.agents.hooks.unreachable import when_unreachable
from workledger.daemon.git import target
from workledger.daemon.node.host import Host
from workledger.daemon.process.chores import start_chores
from workledger.daemon.workspace.canonical import canonical_path
from workledger.protocol import location
from workledger.protocol.git import GitError

YEAR_SECONDS = 365 * 24 * 3600


def with_setting(project, line):
    return {"workledger.toml": f"{line}\n{(project.path / 'workledger.toml').read_text()}"}


def direct(in_process, host, folder, agent):
    return type(in_process.api())(host, folder, agent)


def test_an_old_checkout_does_not_change_the_settings(in_process, git, ada, build):
    git.commit(with_setting(git, 'accept = "review"'))
    ada.propose("Fees", paths=["fees.py"])
    build("P1", {"fees.py": "RATE = 1\n"})
    assert ada.status()["settings"] == str(git.path / "workledger.toml")
    for old in ("main~2", "main~3"):  # the second has no settings at all
        git.git("checkout", "--quiet", "--detach", old)
        status = ada.status()
        assert (status["settings"], status["counts"]["submitted"]) == ("main:workledger.toml", 1)

    main = Repository(git.path.with_name("main"))
    git.git("worktree", "add", main.path, "main")
    main.git("revert", "--no-edit", "main~1")
    assert ada.status()["counts"]["done"] == 1


def test_an_old_checkout_does_not_change_what_happens_without_the_daemon(in_process, git):
    settings = (git.path / "workledger.toml").read_text()
    git.commit({"workledger.toml": f'{settings}\n[guard]\nunreachable = "block"\n'})
    for old in ("main~1", "main~2"):
        git.git("checkout", "--quiet", "--detach", old)
        start_chores(in_process.host)
        assert when_unreachable(str(git.path)) == "block"
    git.git("checkout", "--quiet", "-B", "main", "main~1")
    start_chores(in_process.host)
    assert when_unreachable(str(git.path)) == "allow"


def test_a_target_that_only_the_default_branch_names_is_found_from_an_old_checkout(git, ada):
    git.git("checkout", "--quiet", "-b", "develop")
    git.commit(with_setting(git, "strict = true"))
    git.git("checkout", "--quiet", "main")
    git.commit(with_setting(git, 'target = "develop"'))
    for revision in ("main", "main~1"):
        git.git("checkout", "--quiet", revision)
        assert ada.status()["settings"] == "develop:workledger.toml"
        assert error_of(ada.guard, "free.py").code == "out_of_scope"


def test_unreadable_settings_are_reported_and_the_guard_stays_on(git, ada, bob):
    git.commit(with_setting(git, "strict = true"))
    ada.propose("Fees", paths=["fees.py"], take=True)
    for save in (git.write, git.commit):
        save({"workledger.toml": "strict = = true\n"})
        assert "workledger.toml:1" in error_of(bob.status).message
        assert [error_of(bob.guard, file).code for file in ("fees.py", "free.py")] == ["overlap", "out_of_scope"]
        assert "workledger.toml:1" in ada.guard("fees.py")["notices"][0]
        assert bob.guard("workledger.toml")["ok"]


@pytest.mark.parametrize(("bare", "started_in"), [("p/.git", "p/side"), ("p/.git", "p"), ("x.git", "x.git/refs")])
def test_a_bare_repository_keeps_its_settings_in_a_worktree(in_process, bare_project, tmp_path, bare, started_in):
    bare_project.git("reset", "--hard", "main~1")
    bare_project.git("clone", "--bare", ".", tmp_path / bare)
    repository, main = Repository(tmp_path / bare), Project(tmp_path / "p/main")
    state = repository.path / "workledger"
    state.mkdir()
    with closing(Host(state)) as host:
        assert "git worktree add" in error_of(direct(in_process, host, repository.path, "owner").init).message
        repository.git("worktree", "add", main.path, "main")
        side = repository.add_worktree(tmp_path / "p/side", "side")
        owner = direct(in_process, host, tmp_path / started_in, "owner")
        owner.init()
        main.commit(with_setting(main, "strict = true"))
        ada = direct(in_process, host, side.path, "ada")
        assert owner.state_dir == ada.state_dir == str(state)
        assert error_of(ada.guard, "free.py").code == "out_of_scope"
        repository.git("worktree", "remove", main.path)
        assert error_of(ada.guard, "free.py").code == "out_of_scope"


def test_a_submodule_is_guarded_by_its_superproject_until_it_has_a_ledger(in_process, git, ada, tmp_path):
    (library := Repository.create(tmp_path / "library")).commit({"a.py": ""})
    git.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "vendor/lib")
    ada.propose("Library", paths=["vendor/lib/a.py"], take=True)
    inside = Repository(git.path / "vendor/lib")
    bob = in_process.api("bob", inside.path)
    assert bob.state_dir == ada.state_dir
    assert error_of(bob.guard, "a.py").code == "overlap"
    inside.write({"a.py": "changed"})
    inside.git("add", "a.py")
    assert error_of(bob.guard, staged=True).code == "overlap"

    nested = library.clone(git.path / "unrelated")
    assert location.locate(str(nested.path)).root == str(nested.path)
    assert location.locate(str(inside.path), nearest=True).root == str(inside.path)
    inside.write({"workledger.toml": ""})
    assert location.locate(str(inside.path)).root == str(inside.path)


def test_a_commit_with_more_free_files_than_the_work_can_hold(git, ada):
    def stage(folder, count):
        git.write({f"{folder}/{number}": "" for number in range(count)})
        git.git("add", folder)
        return ada.guard(staged=True)

    ada.propose("Fees", paths=["fees.py"], take=True)
    assert len(stage("many", 300)["claimed"]) == 300 and ada.who("many/299")["total"] == 1
    too_many = stage("more", 1025)
    assert not too_many["claimed"] and "1,025 new files" in too_many["notices"][0]


def test_leases_lapse_after_a_write_with_the_clock_a_year_ahead(in_process, ada, bob):
    in_process.pass_time(YEAR_SECONDS)
    ada.propose("Fees", paths=["fees.py"])
    in_process.pass_time(-YEAR_SECONDS)
    ada.take("P1", lease="10m")
    in_process.pass_time(599)
    in_process.host.close()
    assert bob.show("P1")["state"] == "building"
    in_process.pass_time(2)
    assert "365 days, 0:00:00 ahead" in bob.status()["notices"][0]
    assert bob.take("P1")["attempt"] == 2


def test_a_clock_that_was_set_back_for_a_while_leaves_no_lead(in_process, ada, bob):
    ada.propose("Fees", paths=["fees.py"], take=True)
    in_process.pass_time(-YEAR_SECONDS)
    assert bob.status()["notices"]
    in_process.pass_time(YEAR_SECONDS + 1)
    assert (bob.status()["notices"], bob.show("P1")["state"]) == ([], "building")


def test_a_failed_fetch_is_told_and_one_that_hung_is_not_waited_for_again(git, ada, tmp_path, monkeypatch):
    git.add_remote(tmp_path / "remote.git")
    ada.propose("Fees", paths=["fees.py"], take=True)
    git.git("checkout", "--quiet", "-b", "fees")
    git.commit({"fees.py": ""})
    ada.submit("P1")
    real, fetches = target.git, []

    def hanging(folder, *arguments, **options):
        if arguments[0] != "fetch":
            return real(folder, *arguments, **options)
        fetches.append(arguments)
        raise GitError("git did not finish within 10 s")

    monkeypatch.setattr(target, "git", hanging)
    for _ in range(2):
        assert "could not be fetched" in ada.status()["notices"][0]
    assert len(fetches) == 1
    monkeypatch.setattr(target, "git", real)
    later = time.monotonic() + 121
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert ada.status()["notices"] == []


def test_a_root_in_another_letter_case_is_the_same_root(tmp_path, monkeypatch):
    """A disk that ignores case is played, and so is the call by which macOS gives a folder's own spelling."""
    root, typed = str(tmp_path / "Project"), str(tmp_path / "project")
    os.mkdir(root)
    stat, open_folder = os.stat, os.open
    monkeypatch.setattr(os, "stat", lambda path, **options: stat(str(path).replace(typed, root), **options))
    assert canonical_path(f"{typed}/src/a.py", root, root).path == "src/a.py"

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(os, "open", lambda path, flags: open_folder(path.replace(typed, root), flags))
    monkeypatch.setattr("fcntl.F_GETPATH", 50, raising=False)
    monkeypatch.setattr("fcntl.fcntl", lambda it, _, room: os.readlink(f"/proc/self/fd/{it}").encode() + room)
    assert location.locate(typed).cwd == root
