"""Both sides are killed at each step. Nothing is lost, and a view is always of one whole `publish`."""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.service import ids
from support.tools import CHECKOUT

pytestmark = pytest.mark.long


@pytest.fixture
def each_kill():
    """Yields each step's name after a kill at it. The folders are put back as they were before each."""
    command, environment = (
        [sys.executable, Path(__file__).with_name("dying.py")],
        {"PYTHONPATH": str(CHECKOUT / "tests")},
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}

    def each(ledger, operation, folders, least):
        ledger.host.close()
        for folder in folders:
            shutil.copytree(folder, f"{folder}.before")
        for step in itertools.count():
            print(ledger.project.path, operation, step, file=runner.stdin, flush=True)
            if not (name := runner.stdout.readline().strip()):
                assert step >= least
                return
            assert "failed" not in name
            yield name
            ledger.host.close()
            for folder in folders:
                shutil.rmtree(folder)
                shutil.copytree(f"{folder}.before", folder)

    with subprocess.Popen(command, env=os.environ | environment, **pipes) as runner:
        yield each


def view_of(api):
    return [(id, api.show(id)["body_text"]) for id in ids(api.list())]


def publish_two_more(ada):
    for title in ("Rates", "Taxes"):
        ada.propose(title, body=f"All about {title}", paths=[f"{title}.py"])
        ada.publish()


@pytest.fixture
def ada(in_process, origin):
    api = in_process.api("ada")
    api.propose("Fees", body="In full", paths=["fees.py"])
    api.publish()
    return api


def test_a_killed_publish_loses_nothing(in_process, origin, ada, clone, each_kill):
    follower, before = clone(), view_of(ada)
    assert view_of(follower.api()) == before
    ada.propose("Rates", body="All about rates", paths=["rates.py"])
    after, seen = view_of(ada), []
    follower.host.close()
    folders = [in_process.project.path / ".git", origin.path, follower.project.path / ".git"]
    for step in each_kill(in_process, "publish", folders, least=10):
        seen.append(view_of(follower.api()))
        ada.publish()
        assert view_of(follower.api()) == view_of(ada) == after, step
        follower.host.close()
    assert before in seen and after in seen and all(view in (before, after) for view in seen)


@pytest.mark.parametrize("has_view", [False, True])
def test_a_killed_follower_shows_no_half_view(ada, origin, clone, each_kill, has_view):
    follower, away, seen = clone(), origin.path.with_name("away"), []
    before = view_of(follower.api()) if has_view else None
    publish_two_more(ada)
    after = view_of(ada)
    for step in each_kill(follower, "list", [follower.project.path / ".git"], least=10):
        origin.path.rename(away)  # so that what the kill left is what is read
        seen.append(view_of(follower.api()) if follower.host.has_ledger else None)
        away.rename(origin.path)
        assert view_of(follower.api()) == after and "stale" not in follower.api().list(), step
    assert before in seen and after in seen and all(view in (before, after) for view in seen)
