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
    assert error_of(team.api("bob").take, "P1").code == "taken"
    team.trees["ada"].commit({"a": "two"})
    ada.submit("P1")
    assert team.land()["P1"]["state"] == "done" and (team.main.path / "a").read_text() == "two"
