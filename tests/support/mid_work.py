"""Copies of one ledger in mid-work, served in the test's own process."""

import hashlib
import importlib.util
import json
import shutil
import sqlite3
from contextlib import closing

from workledger.daemon.node.host import Host

from support.git import Repository
from support.in_process import InProcess
from support.project import Project
from support.tools import CHECKOUT

RELEASES = CHECKOUT / "tests/history/releases"


def script(name):
    specification = importlib.util.spec_from_file_location(name, CHECKOUT / f"scripts/{name}.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


class Served(InProcess):
    """Whatever state folder the repository at `path` has, if any."""

    def __init__(self, path, time):
        self.project, self.time = Project(path), time
        self.state = self.project.state
        self.state.mkdir(exist_ok=True)
        self.host = Host(self.state, lambda: self.time)

    def copy(self, path):
        self.host.close()
        copy = Served(shutil.copytree(self.project.path, path), self.time)
        copy.sql("local.sqlite", "UPDATE attempts SET worktree = ?", str(path))
        return copy

    def sql(self, file, statement, *values):
        """Changes a file behind the ledger's back."""
        with closing(sqlite3.connect(self.state / file)) as connection, connection:
            return connection.execute(statement, values).fetchall()

    def files(self):
        """The hash of each file of the state, once the ledger is closed."""
        self.host.close()
        files = [file for file in self.state.rglob("*") if file.is_file()]
        return {str(file.relative_to(self.state)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}

    def body(self, text):
        return self.state / "bodies" / hashlib.sha256(text.encode()).hexdigest()

    def answers(self):
        api = self.api()
        shown = [api.show(item["id"]) for item in api.list()["items"]]
        for attempt in (attempt for proposal in shown for attempt in proposal["attempts"]):
            for known_only_where_it_was_built in ("branch", "worktree", "worktree_gone", "last_activity", "commit"):
                del attempt[known_only_where_it_was_built]
        return [api.anchor(), api.log(limit=0), api.gaps(), api.runs(), api.interface("Account"), shown]

    def finish_work(self, attempt=None):
        """Carries each kind of work in progress on to its end."""
        ada, bob, vera, project = self.api("ada"), self.api("bob"), self.api("vera"), self.project
        project.commit({"account/ledger.py": "BALANCE = 0\n"})
        ada.submit("P2", attempt=attempt)
        vera.accept("P2")
        project.git("merge", "--no-edit", "fees")
        vera.accept("P3")
        bob.take("P4")
        self.api().retry("P5")
        bob.propose("Round half up", paths=["rounding.py"], fixes=["G1"])
        states = [item["state"] for item in vera.list()["items"]]
        assert states[:7] + states[-1:] == ["done", "done", "done", "building", "ready", "ready", "withdrawn", "ready"]


def released(name, path, source="state"):
    """The ledger that a release left in mid-work, from its state folder or from its export."""
    release, repository = RELEASES / name, Repository.create(path)
    repository.git("fetch", "--update-head-ok", release / "repository.bundle", "refs/heads/*:refs/heads/*")
    repository.git("reset", "--hard")
    ledger = Served(repository.path, json.loads((release / "answers.json").read_text())["time"])
    if source == "state":
        shutil.copytree(release / "state", ledger.state, dirs_exist_ok=True)
        ledger.sql("local.sqlite", "UPDATE attempts SET worktree = ?", str(repository.path))
    else:
        ledger.api().restore(release / "export.zip")
        shutil.copytree(release / "state/keys", ledger.state / "keys")
    for key in (ledger.state / "keys").iterdir():
        key.chmod(0o600)  # git does not keep that
    return ledger


def flip(file, offset):
    with file.open("r+b") as opened:
        opened.seek(offset)
        byte = opened.read(1)[0]
        opened.seek(offset)
        opened.write(bytes([byte ^ 1]))
