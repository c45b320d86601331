import pytest
from support.git import Repository
from workledger.daemon.git import target as target_module
from workledger.daemon.git.target import Target, file_at, find_target, is_on_target, resolve_commit
from workledger.protocol.errors import BadInput
from workledger.protocol.git import GitError, git


def test_no_target_outside_git_or_before_the_first_commit(tmp_path):
    assert find_target(tmp_path, None, fetch=True) is None
    Repository.create(tmp_path)
    assert find_target(tmp_path, None, fetch=True) is None
    assert find_target(tmp_path, "main", fetch=True) is None


@pytest.mark.parametrize("branch", ["main", "master", "trunk", "production"])
def test_the_local_default_branch_is_the_same_from_every_worktree(tmp_path, branch):
    repository = Repository.create(tmp_path / "repository", branch)
    commit = repository.commit()
    repository.git("switch", "-c", "feature")
    repository.commit()
    linked = repository.add_worktree(tmp_path / "linked", "agent")
    for path in (repository.path, linked.path):
        assert find_target(path, None, fetch=True) == Target(branch, commit)


def test_with_no_log_the_main_worktree_decides(tmp_path):
    repository = Repository.create(tmp_path / "repository", "production")
    repository.commit()
    linked = repository.add_worktree(tmp_path / "linked", "agent")
    repository.git("reflog", "expire", "--expire=all", "--all")
    assert find_target(linked.path, None, fetch=False).name == "production"


def test_the_remote_is_asked_for_its_default_branch(repository, tmp_path):
    remote = repository.add_remote(tmp_path / "remote.git")
    assert find_target(repository.path, None, fetch=False).name == "origin/main"
    remote.git("branch", "develop")
    remote.git("symbolic-ref", "HEAD", "refs/heads/develop")
    assert find_target(repository.path, None, fetch=True).name == "origin/develop"
    assert find_target(repository.path, None, fetch=False).name == "origin/develop"


def test_the_setting(repository, tmp_path):
    remote = repository.add_remote(tmp_path / "remote.git")
    remote.git("branch", "release")
    for setting, name in [("release", "origin/release"), ("origin/release", "origin/release"), ("main", "main")]:
        assert find_target(repository.path, setting, fetch=True) == Target(name, repository.head)
    for setting in ("nothing", "--all"):
        with pytest.raises(BadInput, match="names no branch"):
            find_target(repository.path, setting, fetch=False)


def test_a_failed_or_slow_fetch_gives_the_last_known_commit(repository, tmp_path, monkeypatch):
    remote = repository.add_remote(tmp_path / "remote.git")
    remote.path.rename(tmp_path / "gone")
    target = find_target(repository.path, None, fetch=True)
    assert (target.name, target.commit) == ("origin/main", repository.head)
    assert "remote.git" in target.fetch_error
    (tmp_path / "gone").rename(remote.path)
    repository.git("config", "remote.origin.uploadpack", "exec sleep 60 #")
    monkeypatch.setattr(target_module, "FETCH_SECONDS", 0.2)
    assert "did not finish" in find_target(repository.path, None, fetch=True).fetch_error


@pytest.mark.parametrize("revision", ["nothing", "--all", "-h", "", "^HEAD", "HEAD:app.py", "a\0b", "f" * 40, "@{u}"])
def test_an_unknown_revision_is_bad_input(repository, revision):
    with pytest.raises(BadInput):
        resolve_commit(repository.path, revision)


def test_reading_commits(repository):
    first = repository.head
    repository.git("tag", "-a", "v1", "-m", "One")
    second = repository.commit({"folder/a b": b"\xff\r\n", "empty": ""})
    assert resolve_commit(repository.path, "v1") == first
    assert file_at(repository.path / "folder", second, "folder/a b") == b"\xff\r\n"
    assert file_at(repository.path, second, "empty") == b""
    assert file_at(repository.path, second, "folder") is None
    assert file_at(repository.path, first, "folder/a b") is None
    assert is_on_target(repository.path, first, Target("main", second))
    assert not is_on_target(repository.path, second, Target("main", first))
    assert not is_on_target(repository.path, "f" * 40, Target("main", first))


def test_git_ignores_the_repository_of_a_hook_unless_asked(repository, tmp_path, monkeypatch):
    other = Repository.create(tmp_path / "other")
    other.commit()
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    assert git(repository.path, "rev-parse", "HEAD") == repository.head
    assert git(repository.path, "rev-parse", "HEAD", inherit=True) == other.head
    with pytest.raises(GitError, match="unknown revision"):
        git(repository.path, "log", "nothing")
