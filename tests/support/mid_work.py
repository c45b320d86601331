"""Copies of one ledger in mid-work, served in the test's own process."""

import hashlib
import importlib.util
import shutil
import sqlite3
from contextlib import closing

from workledger.daemon.node.host import Host

from support.in_process import InProcess
from support.project import Project
from support.tools import CHECKOUT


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
        assert states == ["done", "done", "done", "building", "ready", "ready", "withdrawn", "ready"]


def flip(file, offset):
    with file.open("r+b") as opened:
        opened.seek(offset)
        byte = opened.read(1)[0]
        opened.seek(offset)
        opened.write(bytes([byte ^ 1]))
