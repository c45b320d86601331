"""Gaps, verdicts and leases."""

import subprocess
import sys
import time

import pytest
from support.flow import at_once, finish, states
from workledger.client import Refused
from workledger.daemon.index import proposals
from workledger.daemon.node.node import Node
from workledger.ledger import calls
from workledger.ledger.abi import ZERO
from workledger.ledger.contracts import Rejection


def test_a_gap_is_claimed_once_and_holds_its_reporter_until_the_fix_is_done(ledger):
    ledger.json("propose", "Fees", "--path", "fees.py", "--take", "--as", "ada")
    gap = ledger.json("gap", "report", "The pool leaks", "--path", "db.py", "--from", "P1", "--blocks", "--as", "ada")
    assert (gap["id"], gap["state"], gap["reporters"]) == ("G1", "open", ["ada"])
    assert [(item["kind"], item["id"]) for item in ledger.json("unclaimed")["items"]] == [("gap", "G1")]
    assert ledger.refused("take", "P1", "--as", "ada")["code"] == "not_ready"

    ledger.json("propose", "Mend the pool", "--path", "db.py", "--fixes", "G1", "--as", "bob")
    assert ledger.json("unclaimed")["items"] == []
    second = ledger.refused("propose", "Replace the pool", "--path", "pool.py", "--fixes", "G1", "--as", "cy")
    assert (second["code"], second["conflicts"][0]["proposal"]) == ("duplicate", "P2")
    assert states(ledger) == {"P1": "waiting", "P2": "ready"}

    finish(ledger, "P2", {"db.py": "POOL = 4\n"})
    assert [gap["state"] for gap in ledger.json("gap", "list")["items"]] == ["closed"]
    resumed = ledger.json("take", "P1", "--as", "ada")
    assert (resumed["attempt"], resumed["failures"]) == (2, 0)


def test_sixteen_reports_of_one_gap_make_one(ledger):
    spellings = ["Refunds have no tests", "refunds-have-no-tests", "REFUNDS HAVE NO TESTS", " Refunds have_no tests "]
    agents = [f"agent-{number}" for number in range(16)]
    reports = [("gap", "report", title, "--as", agent) for title, agent in zip(spellings * 4, agents, strict=True)]

    replies = at_once(ledger, reports)
    assert [(exit_code, reply.get("id")) for exit_code, reply in replies] == [(0, "G1")] * 16
    assert sum(reply["created"] for _, reply in replies) == 1
    (gap,) = ledger.json("gap", "list")["items"]
    assert sorted(gap["reporters"]) == sorted(agents)


def test_a_builder_cannot_accept_its_own_work_by_any_route(ledger):
    ledger.configure('accept = "review"')
    ledger.json("propose", "Fees", "--path", "fees.py", "--take")  # the owner is the author and the builder
    ledger.commit({"fees.py": "FEE = 1\n"})
    ledger.json("submit", "P1")

    for route in ((), ("--commit", "main"), ("--as", "OWNER")):
        assert ledger.refused("accept", "P1", *route)["code"] == "self_acceptance"
    with pytest.raises(Refused) as refusal:
        ledger.api().accept("P1")
    assert refusal.value.code == "self_acceptance"
    assert ledger.refused("verify", "P1")["code"] == "no_checks"
    assert ledger.json("sync")["items"] == []

    ledger.json("daemon", "stop")
    node = Node(ledger.state)
    try:
        built = proposals.by_id(node.index, node.now(), 1)
        past_the_daemon = calls.accept(built.ref, built.submission, ZERO, built.claims["paths"])
        with pytest.raises(Rejection, match="SelfAcceptance"):
            node.contracts.send(node.keyring.member, past_the_daemon)
    finally:
        node.close()
    assert ledger.json("accept", "P1", "--as", "verifier")["state"] == "done"


def test_only_merged_work_is_accepted_and_a_verdict_does_not_carry_to_the_next_submission(ledger):
    branch = ledger.worktree("fees")
    branch.json("propose", "Fees", "--path", "fees.py", "--verifiers", "2", "--take", "--as", "ada")
    branch.commit({"fees.py": "FEE = 1\n"})
    first = branch.json("submit", "P1", "--as", "ada")["submission"]["hash"]
    for route in ((), ("--commit", "fees")):
        assert ledger.refused("accept", "P1", *route, "--as", "bob")["code"] == "not_landed"

    ledger.git("merge", "fees")
    assert ledger.json("accept", "P1", "--as", "bob")["approvals"] == 1

    branch.commit({"fees.py": "FEE = 2\n"})
    assert branch.json("submit", "P1", "--as", "ada")["approvals"] == 0
    ledger.git("merge", "fees")
    assert ledger.refused("accept", "P1", "--submission", first, "--as", "cy")["code"] == "stale_submission"
    assert ledger.json("accept", "P1", "--as", "cy")["state"] == "submitted"
    assert ledger.json("accept", "P1", "--as", "bob")["state"] == "done"


def test_a_killed_builder_is_taken_over_and_can_no_longer_write_even_under_the_same_name(ledger):
    first, second = ledger.worktree("first"), ledger.worktree("second")
    ledger.json("propose", "Fees", "--path", "fees.py")
    script = "import sys; from workledger.client import Ledger\n"
    script += "print(Ledger(agent='ada').take('P1', lease='3s')['attempt'], flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=first.path, env=first.environment(), **pipes) as builder:
        attempt = builder.stdout.readline()
        builder.kill()
    assert int(attempt) == 1

    deadline = time.monotonic() + 120
    while ledger.api().show("P1")["state"] != "ready":
        assert time.monotonic() < deadline, "the lease never lapsed"
        time.sleep(0.2)
    successor = second.json("take", "P1", "--as", "ada")
    assert (successor["attempt"], successor["failures"]) == (2, 1)

    first.commit({"fees.py": "FEE = 1\n"})
    writes = [
        ("submit", "P1"),
        ("renew", "P1"),
        ("release", "P1"),
        ("fail", "P1", "--reason", "Too late"),
        ("amend", "P1", "--path", "more.py"),
        ("gap", "report", "The pool leaks", "--from", "P1", "--blocks"),
    ]
    for write in writes:
        assert first.refused(*write, "--as", "ada")["code"] == "stale_attempt", write

    commit = second.commit({"fees.py": "FEE = 2\n"})
    assert second.json("submit", "P1", "--as", "ada")["submission"]["commit"] == commit


def test_an_attempt_does_not_carry_over_to_the_same_words_proposed_again(ledger):
    first, second = ledger.worktree("first"), ledger.worktree("second")
    ledger.json("propose", "Fees", "--path", "fees.py")
    first.json("take", "P1", "--as", "ada")
    ledger.json("withdraw", "P1")
    ledger.json("propose", "Fees", "--path", "fees.py")
    assert second.json("take", "P2", "--as", "ada")["attempt"] == 1

    assert first.refused("release", "P2", "--as", "ada")["code"] == "stale_attempt"
    assert second.json("release", "P2", "--as", "ada")["state"] == "ready"
