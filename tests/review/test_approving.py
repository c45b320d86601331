"""A verdict before the merge, rework, reopening, and work that is started on a submission."""

import pytest
from support.service import error_of, run


def test_an_approval_finishes_the_work_when_that_submission_lands(team):
    team.settle('accept = "review"')
    first = team.submit("ada", {"a": "one"})["submission"]["hash"]
    ada, vera = team.builder("ada"), team.api("vera")
    assert error_of(ada.approve, "P1").code == "self_acceptance"
    approved = run(vera, f"approve P1 --submission {first}")
    assert (approved["state"], approved["approvals"], approved["accepted"]) == ("submitted", 1, False)
    assert error_of(vera.approve, "P1").exit_code == 3

    team.trees["ada"].commit({"a": "two"})
    assert ada.submit("P1")["approvals"] == 0
    assert error_of(vera.approve, "P1", submission=first).code == "stale_submission"
    vera.approve("P1")
    assert team.lead.sync()["items"] == []
    team.merge("ada")
    assert [item["state"] for item in team.lead.status()["landed"]] == ["done"]


def test_approvals_follow_the_rules_of_accept(team):
    team.settle('accept = "review"', tests="true")
    team.submit("ada", {"a": ""}, verifiers=2, checks=["tests"])
    ada, vera = team.builder("ada"), team.api("vera")
    assert error_of(vera.approve, "P1").code == "checks_not_passed"
    for _ in range(2):  # the checks approve once, however often they run
        refusal = error_of(ada.verify, "P1")
        assert (refusal.code, refusal.exit_code, ada.show("P1")["approvals"]) == ("not_landed", 3, 1)
    team.merge("ada")
    assert team.lead.sync()["items"] == []
    assert vera.approve("P1")["state"] == "done"


@pytest.mark.parametrize("finish", ["sync", "accept", "verify"])
def test_a_passing_verify_on_unmerged_work_is_an_approval(team, finish):
    team.settle('accept = "review"', tests="true")
    team.submit("ada", {"a": ""}, checks=["tests"])
    assert "approved" in error_of(team.builder("ada").verify, "P1").message
    team.merge("ada")
    run(team.lead, "sync" if finish == "sync" else f"{finish} P1")
    assert team.states() == ["done"]


def test_rework_keeps_the_work_with_its_builder(team):
    team.submit("ada", {"a": "one"})
    ada = team.builder("ada")
    team.lead.approve("P1")
    verdict = run(team.api("vera"), "reject P1 --rework --reason 'Name it better'")
    facts = [verdict[name] for name in ("state", "builder", "attempt", "failures", "approvals", "accepted")]
    assert facts == ["building", "ada", 1, 0, 0, False]
    assert [(it["outcome"], it["text"]) for it in ada.show("P1")["rejections"]] == [("rework", "Name it better")]
    assert error_of(team.api("bob").take, "P1").code == "taken"
    team.trees["ada"].commit({"a": "two"})
    ada.submit("P1")
    assert team.land()["P1"]["state"] == "done" and (team.main.path / "a").read_text() == "two"


def test_status_suggests_reopening_reverted_work_and_its_dependents_wait_again(team):
    team.submit("ada", {"a": "one\n"}, provides=["work:a"])
    team.lead.propose("Use a", paths=["b"], needs=["work:a"])
    team.land()
    assert team.states() == ["done", "ready"] and team.lead.status()["reverted"] == []
    team.main.git("revert", "--no-edit", "HEAD")
    (reverted,) = team.lead.status()["reverted"]
    assert (reverted["id"], reverted["commit"]) == ("P1", team.main.head)

    assert run(team.lead, "reopen P1")["state"] == "ready"
    assert team.lead.status()["reverted"] == [] and team.states() == ["ready", "waiting"]
    assert error_of(team.lead.reopen, "P1").code == "not_ready"
    briefing = team.builder("bob").take("P1")
    assert team.main.head[:10] in briefing["rejections"][-1]["text"]
    team.trees["bob"].commit({"a": "two\n"})
    team.builder("bob").submit("P1")
    team.land()
    assert team.states() == ["done", "ready"] and team.lead.status()["reverted"] == []


def start_on_ada(team):
    base = team.submit("ada", {"a": "one\n"})["submission"]["commit"]
    bob = team.builder("bob")
    bob.propose("More of a", paths=["a"], after=["P1"], priority=0)
    refusal = error_of(bob.take, "P2")
    assert "workledger take P2 --on P1" in refusal.next
    assert run(bob, "take P2 --on P1")["on"] == {"id": "P1", "commit": base}
    team.trees["bob"].git("merge", base)
    team.trees["bob"].commit({"a": "one\ntwo\n"})
    bob.submit("P2")


def test_work_on_a_submission_lands_only_after_it(team):
    start_on_ada(team)
    assert error_of(team.lead.land, "P2").code == "base_not_landed"
    assert [(id, item["state"]) for id, item in team.land().items()] == [("P1", "done"), ("P2", "done")]


@pytest.mark.parametrize("event", ["replaced", "rejected"])
def test_work_is_flagged_and_held_back_when_what_it_is_on_changes(team, event):
    start_on_ada(team)
    if event == "replaced":
        team.trees["ada"].git("commit", "--amend", "--message", "Another")
        team.builder("ada").submit("P1")
    else:
        team.lead.reject("P1", "No")
    assert "P1" in " ".join(team.lead.show("P2")["flags"])
    assert team.land()["P2"]["outcome"] != "landed"
