import json
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter

import psutil
from support.project import Project
from support.tools import CHECKOUT
from workledger.protocol import wire
from workledger.protocol.location import socket_path


def daemons(state):
    found = psutil.process_iter(["cmdline", "status"])
    return [it for it in found if (it.info["cmdline"] or [])[-2:] == ["workledger.daemon", str(state)]]


def wait_until_gone(state):
    deadline = time.monotonic() + 60
    while daemons(state) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert daemons(state) == []


def ask(project, line):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(socket_path(str(project.state)))
        connection.sendall(line)
        return json.loads(connection.makefile().readline())


def test_16_racers_from_several_worktrees_with_no_daemon_leave_one_winner_and_one_daemon(project):
    trees = [project, *(project.worktree(f"tree{number}") for number in range(3))]
    project.json("daemon", "stop")
    wait_until_gone(project.state)
    racers = [
        trees[number % 4].start("propose", f"Idea {number}", "--path", "src/hot.py", "--as", f"agent{number}", "--json")
        for number in range(16)
    ]
    replies = [json.loads(racer.communicate()[0]) for racer in racers]
    assert Counter(racer.returncode for racer in racers) == {0: 1, 3: 15}
    assert Counter(reply.get("id") or reply["error"]["code"] for reply in replies) == {"P1": 1, "overlap": 15}
    assert [daemon.pid for daemon in daemons(project.state)] == [project.json("daemon", "status")["pid"]]
    assert project.json("metrics")["refused"] == 15


def test_it_survives_nonsense_yields_to_another_version_and_leaves_when_idle(project, monkeypatch):
    first = project.api().start_daemon()["pid"]
    for line in (b"\n", b"[1]\n", b"\xff\xfe\n", b"[" * 100_000 + b"\n"):
        assert ask(project, line)["exit_code"] == 2
    assert project.api().daemon_status()["pid"] == first
    assert project.state.stat().st_mode & 0o077 == 0

    # Only the first request claims another version: the daemon that replaces this one is of ours again.
    encode, other = wire.encode, [{"version": "0.0.0"}]
    monkeypatch.setattr(wire, "encode", lambda message: encode(message | (other.pop() if other else {})))
    assert project.api().list()["total"] == 0
    assert project.api().daemon_status()["pid"] not in (first, None)

    project.configure('idle = "1s"')
    wait_until_gone(project.state)
    assert project.json("daemon", "status") == {"running": False, "pid": None, "state_dir": str(project.state)}


def test_it_leaves_when_its_folder_is_gone_and_a_long_path_is_no_obstacle(tmp_path):
    project = Project.create(tmp_path / ("long" * 30))
    try:
        first = project.json("init")
        assert project.json("init") == first | {"created": False}
        assert project.json("propose", "Work", "--path", "a")["id"] == "P1"
    finally:
        shutil.rmtree(project.state)
    wait_until_gone(project.state)


def test_outside_git_and_in_another_folder(tmp_path):
    project = Project(tmp_path / "plain")
    (project.path / "sub").mkdir(parents=True)
    assert project.refused("list", expect=4)["code"] == "no_ledger"
    elsewhere = {"WORKLEDGER_DIR": str(tmp_path / "state")}
    try:
        assert project.json("init")["state_dir"] == str(project.path / ".workledger")
        assert project.json("propose", "Work", "--path", "a", "--take", cwd=project.path / "sub")["paths"] == ["sub/a"]
        project.json("submit", "P1")
        assert project.json("accept", "P1", "--as", "vera")["state"] == "done"
        assert project.refused("init", env=elsewhere)["code"] == "ledger_exists"
        assert project.json("init", "--separate", env=elsewhere)["state_dir"] == str(tmp_path / "state")
        assert project.json("list", env=elsewhere)["total"] == 0
    finally:
        project.json("daemon", "stop")
        project.json("daemon", "stop", env=elsewhere)


def test_the_first_read_imports_nothing_of_ethereum(project):
    project.api("ada").propose("Fees", paths=["fees.py"], take=True)
    project.api().stop_daemon()
    script = f"""
import sys
from support.in_process import Host, Path, _DirectLedger
import workledger.daemon.process.server
ada = _DirectLedger(Host(Path({str(project.state)!r})), {str(project.path)!r}, "ada")
assert ada.show("P1") and ada.ready() and ada.who("fees.py") and ada.status() and ada.prime() and ada.log()
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=CHECKOUT / "tests", text=True).split()
    assert {"eth", "eth_utils", "rlp", "Crypto", "yaml"}.isdisjoint(loaded)
    assert {"workledger.schemas.work_unit", "workledger.daemon.service.gate.drafts"}.isdisjoint(loaded)
