"""Git is asked about another's worktree again only if something in it was touched, and then always."""

import os
import time

import pytest
from support.git import Repository
from workledger.daemon.git import uncommitted
from workledger.daemon.git.uncommitted import EVERY_FILE, read_status

CHANGES = {
    "an edit, deep down": lambda root: (root / "a/b/c.txt").write_text("two"),
    "a deletion": lambda root: (root / "a/b/c.txt").unlink(),
    "a rename": lambda root: (root / "a/b").rename(root / "a/d"),
    "a new file in an empty folder": lambda root: (root / "empty/new.txt").touch(),
    "a new file among ignored ones": lambda root: (root / "logs/new.txt").touch(),
    "a tracked file in an ignored folder": lambda root: (root / "build/kept.txt").write_text("two"),
    "a rule that is dropped": lambda root: (root / ".git/info/exclude").write_text(""),
}


def settled(root):
    """The status, once the files' times are old enough for it to stand."""
    deadline = time.monotonic() + 30
    while (status := read_status(root, watch=EVERY_FILE)) is not read_status(root, watch=EVERY_FILE):
        assert time.monotonic() < deadline
    return status


@pytest.fixture
def root(tmp_path):
    repository = Repository.create(tmp_path / "repository")
    repository.commit({"a/b/c.txt": "one", "build/kept.txt": "one"})
    repository.commit({".gitignore": "build/\ncache/\n"})
    repository.write({"logs/old.log": "", "cache/old": "", ".git/info/exclude": "*.log\n"})
    os.mkdir(repository.path / "empty")
    return repository.path


@pytest.mark.parametrize("change", CHANGES)
def test_every_kind_of_change_is_seen(root, change):
    assert not settled(root).files
    CHANGES[change](root)
    assert read_status(root, watch=EVERY_FILE).files


def test_ignored_folders_and_large_worktrees_are_not_walked(root, monkeypatch):
    status = settled(root)
    (root / "cache/new").touch()
    assert read_status(root, watch=EVERY_FILE) is status
    monkeypatch.setattr(uncommitted, "_LARGEST_WALKED_INDEX_BYTES", 0)
    (root / "new").touch()
    assert read_status(root, watch=EVERY_FILE).ignored is None


def test_work_with_no_paths_asks_about_every_file(root):
    (root / "new").touch()
    assert set(read_status(root, []).files) == {"new"}
