"""Whatever the user's settings, environment and release of git, our commands mean the same."""

import os
import shutil

import pytest
from support.git import Repository
from support.tools import CHECKOUT, missing
from workledger.agents.hooks.git import amended_trailers
from workledger.protocol.errors import Failure
from workledger.protocol.git import UNHOOKED, git, git_version
from workledger.protocol.worktrees import add_worktree


@pytest.fixture
def repository(tmp_path):
    repository = Repository.create(tmp_path / "repository")
    repository.commit({".gitignore": "*.log\n"}, "Start\n\nWorkLedger-Attempt: P1.1")
    return repository


@pytest.fixture
def use_git(monkeypatch):
    def use(folder):
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        git_version.cache_clear()

    yield use
    git_version.cache_clear()


def test_a_signed_commit_keeps_its_trailer_when_signatures_are_shown(repository, tmp_path, monkeypatch):
    (verifier := tmp_path / "gpg").write_text("#!/bin/sh\necho 'gpg: Good signature' >&2\n")
    verifier.chmod(0o755)
    signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n x\n -----END PGP SIGNATURE-----\n\n"
    signed = repository.git("cat-file", "commit", "HEAD").replace("\n\n", signature, 1)
    commit = git(repository.path, "hash-object", "-w", "-t", "commit", "--stdin", input=signed.encode())
    repository.git("reset", "--soft", commit)
    for name, value in {"log.showSignature": "true", "gpg.program": verifier, "color.ui": "always"}.items():
        repository.git("config", name, value)
    shown, date = repository.git("log", "-1", "--date=raw", "--format=@%ad", "--no-color").splitlines()
    assert shown == "gpg: Good signature"
    monkeypatch.setenv("GIT_AUTHOR_DATE", date)
    assert "WorkLedger-Attempt: P1.1" in amended_trailers(str(repository.path))


@pytest.mark.parametrize("inherit", [False, True])
@pytest.mark.parametrize("kind", ["LITERAL", "GLOB", "NOGLOB", "ICASE"])
def test_the_callers_way_of_reading_paths_is_not_inherited(repository, monkeypatch, kind, inherit):
    monkeypatch.setenv(f"GIT_{kind}_PATHSPECS", "1")
    assert git(repository.path, "check-ignore", "--stdin", input=b"a.log\na.py\n", inherit=inherit) == "a.log"


def test_a_scratch_worktree_runs_no_hook_of_the_configuration(repository, tmp_path, use_git):
    use_git(CHECKOUT / ".tools/git/bin")
    if git_version() < (2, 54):
        missing("git 2.54 or later, which defines hooks in its configuration")
    for name, event in {"first": "post-checkout", "odd=name.x": "pre-commit"}.items():
        repository.git("config", f"hook.{name}.event", event)
        repository.git("config", f"hook.{name}.command", f"echo >> {tmp_path / 'ran'}")
    add_worktree(repository.path, tmp_path / "scratch", "HEAD")
    git(tmp_path / "scratch", *UNHOOKED, "commit", "--allow-empty", "--message=Quiet")
    assert not (tmp_path / "ran").exists()
    repository.commit()
    assert (tmp_path / "ran").exists()


def test_an_old_git_is_named_as_the_cause(repository, tmp_path, use_git):
    script = f'#!/bin/sh\ncase "$*" in *version) echo git version 2.27.0;; *) exec {shutil.which("git")} "$@";; esac\n'
    (tmp_path / "git").write_text(script)
    (tmp_path / "git").chmod(0o755)
    use_git(tmp_path)
    with pytest.raises(Failure, match=r"git 2\.27, and WorkLedger needs 2\.29") as failure:
        git(repository.path, "log", "--an-option-of-a-later-release")
    assert failure.value.code == "old_git"
