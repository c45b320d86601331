import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support.git import Repository
from support.networks import serving
from support.project import PROGRAM, Project
from support.service import error_of, ids, run
from support.tools import CHECKOUT, require_tool
from workledger.cli import progress
from workledger.daemon.history.archive import Extent
from workledger.daemon.history.published import head_file, part_file
from workledger.daemon.process.chores import start_chores
from workledger.ledger.embedded.chain import EmbeddedChain
from workledger.ledger.embedded.replay import history
from workledger.ledger.signing import Key
from workledger.protocol import limits

REF = "refs/workledger/ledger"
WORKFLOW = re.search(r"```yaml\n(.*?)```", (CHECKOUT / "docs/git-remote.md").read_text(), re.DOTALL)[1]


@pytest.fixture
def ada(in_process, origin):
    """She is building P1 on fees.py, and has published that."""
    api = in_process.api("ada")
    api.propose("Fees", body="In full", paths=["fees.py"], take=True)
    api.report_gap("Slow start")
    api.publish()
    return api


def test_a_shallow_clone_reads_and_guards_and_executes_each_block_once(in_process, ada, clone, monkeypatch):
    follower = clone("--depth=1")
    bob = follower.api("bob")
    assert bob.show("P1")["body_text"] == "In full"
    assert bob.anchor()["anchor"] == ada.anchor()["anchor"]
    refusal = error_of(bob.guard, "fees.py")
    assert (refusal.code, refusal.next) == ("overlap", ["workledger show P1"]) and "fetched" in refusal.message
    assert bob.guard("free.py")["claimed"] == []
    assert bob.check("Other", paths=["other.py"])["ok"]
    assert error_of(bob.check, "Other", paths=["fees.py"]).code == "overlap"
    assert "WorkLedger-Fixes" in bob.prime()["text"]
    for line in (
        "status",
        "ready",
        "unclaimed",
        "conflicts",
        "log",
        "metrics",
        "search fees",
        "member list",
        "gap list",
    ):
        assert REF in run(bob, line)["followed"], line
    assert bob.audit()["ok"]

    ada.propose("Rates", paths=["rates.py"])
    ada.publish()
    mined, mine = [], EmbeddedChain.mine
    monkeypatch.setattr(EmbeddedChain, "mine", lambda chain, raw: mined.append(raw) or mine(chain, raw))
    follower.host.close()
    assert ids(bob.list()) == ids(bob.list()) == ["P1", "P2"]
    assert len(mined) == 1


def test_every_write_is_refused_with_the_ways_on(ada, clone):
    bob = clone().api("bob")
    before = bob.anchor()["anchor"]
    writes = "propose X --path x.py|take G1|take --any|gap report X|gap close G1|note P1 x|cancel P1|withdraw P1"
    for line in [*writes.split("|"), "upgrade", "publish", "sync", "land", "verify P1", f"member add 0x{'1' * 40}"]:
        error = error_of(run, bob, line)
        assert (error.code, error.exit_code) == ("read_only", 3), line
        assert all(way in error.message for way in ("workledger join URL", "--rpc", "WorkLedger-Fixes")), line
    assert error_of(bob._serving).code == "read_only"
    assert bob.anchor()["anchor"] == before
    assert bob.init(separate=True)["created"] and bob.propose("Mine", paths=["fees.py"])["id"] == "P1"


def test_what_is_not_the_owners_history_is_refused_by_name_and_the_view_stays(in_process, ada, origin, clone, tmp_path):
    earlier, follower = origin.git("rev-parse", REF), clone()
    ada.report_gap("Slow exit")
    ada.publish()
    seen = follower.api().anchor()["anchor"]
    for title in ("Not seen yet", "Nor this"):
        ada.report_gap(title)
    good = ada.publish()["commit"]

    forge = Repository.create(tmp_path / "forge")
    forge.git("fetch", "--quiet", origin.path, REF)
    first, _, last = forge.git("ls-tree", "-r", "--name-only", good, "parts").split()
    head = json.loads(forge.git("show", f"{good}:ledger.json"))
    extent, owner, blocks = Extent(**head), in_process.node.keyring.member, list(history(in_process.node.rpc))

    def retimed(block):
        return type(block)(block.number, block.timestamp + 1, block.hash, block.transactions)

    def with_files(files):
        forge.git("checkout", "--quiet", "--force", good)
        forge.write(dict(files))
        forge.git("add", "--all")
        forge.git("commit", "--quiet", "--message=Forged")
        return forge.head

    cases = [
        (earlier, "truncated_history"),
        (with_files({last: None}), "truncated_history"),
        (with_files({first: None}), "truncated_history"),
        (with_files([part_file(extent, [blocks[-2], retimed(blocks[-1])], [])]), "rewritten_history"),
        (with_files([part_file(extent, [*blocks[:3], retimed(blocks[3]), *blocks[4:]], [])]), "rewritten_history"),
        (with_files([head_file(extent, 0, Key.generate())]), "foreign_history"),
        (with_files([head_file(extent.model_copy(update={"chain_id": 5}), 0, owner)]), "foreign_history"),
        (with_files({"ledger.json": None}), "foreign_history"),
        (with_files({"ledger.json": "{"}), "bad_archive"),
        (with_files({last: b"PK"}), "bad_archive"),
        (with_files([part_file(extent, blocks[-2:], [bytes(limits.BODY_BYTES + 1)])]), "bad_archive"),
        (with_files({"ledger.json": json.dumps(head | {"format": 99})}), "newer_format"),
    ]
    for commit, code in cases:
        forge.git("push", "--quiet", "--force", origin.path, f"{commit}:{REF}")
        reply = follower.api().anchor()
        assert (reply["anchor"], follower.host.following.error.code) == (seen, code)
        assert follower.host.following.error.message in reply["stale"]
        assert follower.node.contracts.head() == reply["block"]
    assert [fault["kind"] for fault in follower.api().audit()["faults"]] == ["published"]

    newcomer = clone()
    for commit, code in (cases[1], cases[5]):
        forge.git("push", "--quiet", "--force", origin.path, f"{commit}:{REF}")
        assert error_of(newcomer.api().list).code == code
        assert not newcomer.host.has_ledger
    forge.git("push", "--quiet", "--force", origin.path, f"{good}:{REF}")
    assert ids(follower.api().gaps()) == ids(newcomer.api().gaps()) == ["G1", "G2", "G3", "G4"]


def test_a_hook_does_not_wait_for_a_remote_that_hangs(ada, clone, tmp_path):
    follower, gate = clone(), tmp_path / "gate"
    bob = follower.api("bob")
    bob.list()
    subprocess.run(["mkfifo", gate], check=True)
    follower.project.git("config", "remote.origin.uploadpack", f"cat {gate}; false")
    follower.pass_time(3600)
    start_chores(follower.host)
    with gate.open("w"):  # opens once git is reading, and holds it there
        assert error_of(bob._call, "before_edit", paths=["fees.py"]).code == "overlap"
        assert "60 minutes old" in bob._call("before_edit", paths=["free.py"])["stale"]
        assert follower.host.following.is_running
        follower.project.git("config", "--unset", "remote.origin.uploadpack")
    follower.host.following.wait()
    assert "cannot fetch" in bob.guard(staged=True)["stale"]
    assert "stale" not in bob.list()


def test_a_remote_that_wants_a_password_gets_no_prompt(ada, clone, tmp_path):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    follower, asked = clone(), tmp_path / "asked"
    follower.api().list()
    (prompt := tmp_path / "prompt").write_text(f"#!/bin/sh\ntouch {asked}\n")
    prompt.chmod(0o755)
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        follower.project.git("config", "core.askPass", prompt)
        follower.project.git("config", "remote.origin.proxy", "")
        follower.project.git("remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/repository")
        stale = follower.api().guard(range="HEAD..HEAD")["stale"]
        server.shutdown()
    assert "could not read Username" in stale and not asked.exists()


def test_the_holders_own_branch_passes_and_its_files_are_free_once_it_lands(in_process, ada, clone):
    project, trailer = in_process.project, ada.show("P1")["trailer"]
    project.git("switch", "--quiet", "--create", "fees")
    project.commit({"fees.py": "one\ntwo\nthree\n"}, f"Add the fees\n\n{trailer}")
    ada.submit("P1")
    ada.publish()
    project.git("push", "--quiet", "origin", "fees")
    follower = clone()
    assert follower.api("runner").guard(range="origin/main..origin/fees")["proposals"] == ["P1"]
    assert error_of(follower.api("bob").guard, "fees.py").code == "overlap"
    project.git("push", "--quiet", "origin", "fees:main")
    follower.project.git("pull", "--quiet")
    assert follower.api("bob").guard("fees.py")["ok"] and follower.api().show("P1")["state"] == "submitted"


def test_a_first_follow_shows_its_progress(ada, clone, monkeypatch, capsys):
    follower, checks, mine = clone(), [], EmbeddedChain.mine
    monkeypatch.setattr(progress, "check_while_waiting", checks.append)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(EmbeddedChain, "mine", lambda chain, raw: checks[0]() or mine(chain, raw))
    progress.show_progress(str(follower.project.state))
    last = follower.api().anchor()["block"]
    assert capsys.readouterr().err.startswith(f"Checking {REF} on origin: block 0 of {last}\n")
    checks[0]()
    assert capsys.readouterr().err == ""


def test_a_clone_of_what_was_never_published_is_told_what_to_ask_for(clone):
    error = error_of(clone().api().list)
    assert error.code == "no_ledger" and "workledger publish" in error.message and "join URL" in error.message


def test_the_manuals_workflow_passes_actionlint():
    assert "secrets" not in WORKFLOW
    linted = subprocess.run([require_tool("actionlint"), "-"], input=WORKFLOW, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr


def test_the_manuals_check_refuses_a_pull_request_on_a_held_file(ada, origin, clone):
    def check(commit):
        job.git("checkout", "--quiet", "--detach", commit)
        environment = job.environment(GITHUB_BASE_REF="main", WORKLEDGER_AGENT="runner")
        environment["PATH"] = f"{PROGRAM.parent}:{environment['PATH']}"
        script = "\n".join(re.findall(r"- run: (workledger .*)", WORKFLOW))
        return subprocess.run(["bash", "-ec", script], cwd=job.path, env=environment, capture_output=True, text=True)

    author = clone().project
    free, held = author.commit({"free.py": "1\n"}), author.commit({"fees.py": "2\n"})
    author.git("push", "--quiet", "origin", "HEAD:refs/heads/fix")
    job = clone().project
    passed, refused = check(free), check(held)
    assert (passed.returncode, refused.returncode) == (0, 3) and "held by P1" in refused.stderr
    origin.git("update-ref", "-d", REF)
    assert check(free).returncode == 1


@pytest.mark.long
def test_join_turns_a_follower_into_a_member(project, tmp_path):
    origin = project.add_remote(tmp_path / "origin.git")
    project.api("ada").propose("Fees", paths=["fees.py"])
    assert "can now read" in project.cli("publish").stdout
    away = Project(origin.clone(tmp_path / "away").path)
    try:
        listed = away.cli("list")
        assert "Fees" in listed.stdout and f"follows {REF} on origin" in listed.stderr
        with serving(project) as served:
            joined = away.api("bob").join(served["url"], token=Path(served["token_file"]).read_text().strip())
            project.api().add_member(joined["address"])
            assert away.api("bob").propose("Rates", paths=["rates.py"])["id"] == "P2"
            assert away.api("bob").list().keys() == {"items", "total"} and away.api("bob").audit()["ok"]
        assert not (away.state / "chain.sqlite").exists()
    finally:
        away.api().stop_daemon()
