"""Work side by side at the gate: who is admitted, and the commands that a refusal offers."""

import pytest
from support.service import error_of, run, send_proposal
from workledger.daemon.index import claims
from workledger.ledger.paths import PathRules


def test_a_hotfix_goes_beside_slow_work_with_the_command_that_is_offered(in_process, ada, bob):
    ada.propose("Slow rewrite", paths=["app.py"], take=True)
    refusal = error_of(bob.propose, "Hotfix", paths=["app.py"], priority=0, take=True)
    assert refusal.next == [
        "workledger propose Hotfix --path app.py --priority 0 --after P1 --take",
        "workledger propose Hotfix --path app.py --priority 0 --beside P1 --take",
    ]
    hotfix = run(bob, refusal.next[1])
    assert (hotfix["state"], hotfix["beside"], hotfix["after"]) == ("building", ["P1"], [])
    assert hotfix["notices"] == ["side by side with P1 (ada, 'Slow rewrite'), which holds app.py"]
    assert not run(bob, refusal.next[1])["created"]
    assert (ada.show("P1")["state"], ada.show("P1")["beside"]) == ("building", ["P2"])

    # Once side by side, either may claim more of the other's, and `--queue` does not undo that.
    bob.amend("P2", paths=["tests"])
    amended = ada.amend("P1", paths=["tests/test_app.py"], queue=True)
    assert (amended["state"], amended["after"]) == ("building", [])
    first, second = claims.overlapping(in_process.node.index, PathRules(False).hashed("app.py"))
    assert first.since < second.since, "an amendment keeps its place in the right of way"
    assert ada.amend("P1", resolves=["P2"])["resolves"] == ["P2"]


def test_shared_work_admits_others_and_exclusive_work_does_not(ada, bob, in_process):
    ada.propose("Hot file", paths=["routes.py"], share=True)
    assert bob.propose("A route", paths=["routes.py"])["notices"][0].startswith("side by side with P1")
    assert bob.propose("Waits", paths=["routes.py"], queue=True)["after"] == ["P1", "P2"]

    assert ada.propose("Schema", paths=["db"], exclusive=True)["stance"] == "exclusive"
    for flags in ({}, {"share": True}, {"beside": ["P4"]}):
        for ask in (bob.propose, in_process.api("newcomer").check):
            refusal = error_of(ask, "Index", paths=["db/index.sql"], **flags)
            assert (refusal.code, "held exclusively by P4" in refusal.message) == ("overlap", True)
            assert ["--after P4" in step and "--beside" not in step for step in refusal.next] == [True]
    assert error_of(bob.amend, "P2", beside=["P4"]).next == ["workledger show P4"]  # it overlaps nothing there
    owner = in_process.api()
    assert run(owner, error_of(owner.propose, "Urgent", paths=["db/index.sql"]).next[1])["beside"] == ["P4"]


def test_a_change_of_stance_keeps_those_who_are_beside_it(ada, bob):
    ada.propose("Hot file", paths=["src"], share=True)
    bob.propose("A route", paths=["src/a.py"])
    bob.propose("Elsewhere", paths=["docs"])
    assert ada.amend("P1", exclusive=True)["beside"] == ["P2"]
    assert bob.amend("P2", paths=["src/b.py"])["state"] == "ready"
    assert error_of(bob.amend, "P3", paths=["src/c.py"], beside=["P1"]).code == "overlap"
    assert [conflict["proposal"] for conflict in error_of(ada.amend, "P1", paths=["docs"]).conflicts] == ["P3"]


def test_waiting_work_goes_beside_by_dropping_its_after(ada, bob):
    ada.propose("First", paths=["a.py"])
    bob.propose("Second", paths=["a.py"], queue=True)
    refusal = error_of(bob.amend, "P2", drop_after=["P1"])
    assert refusal.next[-1] == "workledger amend P2 --drop-after P1 --beside P1"
    assert "--drop-after P1" in bob.amend("P2", beside=["P1"])["notices"][0]
    assert run(bob, refusal.next[-1])["state"] == "ready"


def test_the_setting_makes_sharing_the_default(in_process, ada, bob):
    ada.propose("Before", paths=["a.py"])
    in_process.project.configure("share = true")
    assert bob.propose("After", paths=["a.py"])["stance"] == "shared"
    assert bob.propose("Alone", paths=["b.py"], exclusive=True)["stance"] == "exclusive"
    assert ada.amend("P1", priority=1)["stance"] == "default"


def test_an_agents_own_automatic_claim_gives_way_to_its_shared_proposal(ada):
    ada.guard("a.py", claim=True)
    assert ada.propose("Named", paths=["a.py"], share=True)["notices"] == []
    assert ada.show("P1")["state"] == "withdrawn"


def test_contradictions_are_bad_input(ada):
    ada.propose("First", paths=["a.py"])
    for flags in ({"share": True, "exclusive": True}, {"after": ["P1"], "beside": ["p1"]}, {"beside": ["one"]}):
        assert error_of(ada.propose, "Second", paths=["a.py"], **flags).code == "bad_input"
    assert "itself" in error_of(ada.amend, "P1", beside=["P1"]).message
    assert error_of(ada.propose, "Second", paths=["a.py"], beside=["P9"]).code == "not_found"


@pytest.mark.parametrize("live", [6, pytest.param(200, marks=pytest.mark.long)])
def test_a_sweep_takes_the_one_command_that_is_offered_and_blocks_nobody(in_process, ada, bob, live):
    for number in range(live):
        send_proposal(in_process, f"Work {number}", paths=[f"src/{number}.py"])
    exclusive = bob.propose("Schema", paths=["db"], exclusive=True)["id"]
    offered = f"workledger propose Format --path . --after {exclusive} --share"
    assert error_of(ada.propose, "Format", paths=["."]).next[-1] == offered
    if live > 64:
        assert error_of(ada.propose, "Format", paths=["."], queue=True).next == [offered]
    sweep = run(ada, offered)
    assert (sweep["state"], sweep["notices"][-1]) == ("waiting", f"and side by side with {live - 5} more proposals")
    assert bob.propose("Typo", paths=["README.md"], take=True)["state"] == "building"
    assert error_of(bob.propose, "Again", paths=["src/1.py"]).conflicts[0]["proposal"] == "P2"
