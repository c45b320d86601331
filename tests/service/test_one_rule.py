"""Two ways to ask one thing give one answer."""

import pytest
from workledger.client import Refused


def landed_but_not_synced(in_process, **terms):
    ada = in_process.api("ada")
    ada.propose("Fees", paths=["fees.py"], take=True, **terms)
    in_process.project.commit({"fees.py": "fee = 1"})
    ada.submit("P1")


def refusal(action, *arguments, **options):
    with pytest.raises(Refused) as refused:
        action(*arguments, **options)
    return refused.value


def test_a_request_is_no_repeat_of_a_proposal_that_has_given_up_what_it_asked_for(in_process):
    ada = in_process.api("ada")
    ada.propose("Fees", paths=["fees.py"])
    ada.amend("P1", paths=["rates.py"])
    assert ada.propose("Fees", paths=["fees.py"])["created"] is False

    ada.amend("P1", title="Logging", drop_paths=["fees.py"], paths=["log.py"])
    again = ada.propose("Fees", paths=["fees.py"])
    assert (again["id"], again["created"], again["paths"]) == ("P2", True, ["fees.py"])


@pytest.mark.parametrize("title", ["Fees", "Other"])
def test_check_admits_what_propose_admits_after_a_landing_and_writes_nothing(in_process, title):
    landed_but_not_synced(in_process)
    bob, events = in_process.api("bob"), in_process.node.index.last_event_number()
    assert bob.check(title, paths=["fees.py"])["ok"]
    assert in_process.node.index.last_event_number() == events
    assert bob.propose(title, paths=["fees.py"])["created"]


def test_check_refuses_what_propose_refuses_when_a_landing_does_not_end_the_holder(in_process):
    landed_but_not_synced(in_process, milestones=["First", "Second"])
    bob = in_process.api("bob")
    assert refusal(bob.check, "Other", paths=["fees.py"]).code == "overlap"
    assert refusal(bob.propose, "Other", paths=["fees.py"]).code == "overlap"


@pytest.mark.parametrize("holder", ["submitted", "automatic and landed", "automatic and abandoned"])
def test_a_guard_that_claims_nothing_writes_nothing_and_gives_the_same_verdict(in_process, holder):
    bob = in_process.api("bob")
    bob.propose("Mine", paths=["mine.py"], take=True, lease="1h")
    if holder == "submitted":
        in_process.api("ada").propose("Fees", paths=["fees.py"], take=True)
    else:
        in_process.api("ada", in_process.project.worktree("side").path).guard("fees.py")
    assert refusal(bob.guard, "fees.py", claim=False).code == "overlap"
    if holder != "automatic and abandoned":
        in_process.project.commit({"fees.py": "fee = 1"})
    if holder == "submitted":
        in_process.api("ada").submit("P2")
    in_process.pass_time(31 * 60)  # past half of bob's lease, so that activity would renew it

    events = in_process.node.index.last_event_number()
    assert bob.guard("fees.py", claim=False)["ok"]
    assert in_process.node.index.last_event_number() == events
    assert bob.guard("fees.py")["claimed"] == ["fees.py"]


@pytest.mark.parametrize("strict", ["true", "false"])
def test_the_author_of_waiting_work_cannot_edit_or_commit_its_files(in_process, strict):
    project, ada = in_process.project, in_process.api("ada")
    project.configure(f"strict = {strict}")
    project.commit()
    in_process.api("bob").propose("First", paths=["first.py"])
    ada.propose("Second", paths=["second.py"], after=["P1"])
    project.write({"second.py": ""})
    project.git("add", "second.py")
    for refused in (refusal(ada.guard, "second.py"), refusal(ada.guard, staged=True)):
        assert refused.code == "not_ready"
        assert "your P2, which cannot start yet: it comes after P1" in refused.message


def test_a_refusal_names_the_builder_of_work_in_hand(in_process):
    in_process.api().propose("Fees", paths=["fees.py"])
    in_process.api("ada").take("P1")
    bob = in_process.api("bob")
    for refused in (refusal(bob.propose, "Other", paths=["fees.py"]), refusal(bob.guard, "fees.py")):
        assert "P1 (ada" in refused.message
        assert refused.details["conflicts"][0]["agent"] == "ada"


def test_a_shortened_lease_stays_short(in_process):
    ada = in_process.api("ada")
    ada.propose("Fees", paths=["fees.py"], take=True)
    expires = ada.renew("P1", lease="5m")["lease_expires"]
    assert ada.show("P1")["lease_expires"] == expires
    in_process.pass_time(301)
    assert ada.show("P1")["state"] == "ready"
