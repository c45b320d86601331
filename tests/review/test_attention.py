"""What needs a person: `status` and `show` agree on it, and the first command that they offer deals with it."""

from support.service import run, send_proposal
from workledger.client import TaskId
from workledger.ledger.names import key_hash
from workledger.schemas.task import Task


def attention(team, id):
    listed = [item for item in team.lead.status()["attention"]["items"] if item["id"] == id]
    assert listed == team.lead.show(id)["attention"]
    return listed


def deal_with(team, id, kind, why):
    (item,) = attention(team, id)
    assert item["kind"] == kind and why in item["why"]
    run(team.api("owner"), item["next"][0])


def test_stuck_work_names_its_builder_and_how_the_attempt_ended(team, in_process):
    for title in ("Parser", "Lexer"):
        team.lead.propose(title, paths=[title], max_attempts=1)
    team.api("ada").take("P1")
    team.api("ada").fail("P1", reason="The grammar\nis ambiguous")
    team.api("bob").take("P2", lease="60s")
    assert attention(team, "P2") == []
    in_process.pass_time(61)
    deal_with(team, "P1", "stuck", "ada's attempt failed (The grammar is ambiguous)")
    deal_with(team, "P2", "stuck", "bob's attempt ran out its lease")
    assert team.states() == ["ready", "ready"] and team.lead.status()["attention"]["total"] == 0


def test_a_submission_is_reviewed_then_landed_then_reverted(team):
    team.settle('accept = "review"')
    team.submit("ada", {"a": "one\n"})
    deal_with(team, "P1", "review", "the settings ask for a review")
    deal_with(team, "P1", "land", "ready to land")
    assert team.states() == ["done"] and attention(team, "P1") == []
    team.main.git("rm", "a")
    team.main.commit()
    deal_with(team, "P1", "reverted", "was reverted")
    assert team.states() == ["ready"]


def test_work_that_conflicts_with_the_target_is_not_called_ready_to_land(team):
    team.settle(files={"a": "start\n"})
    team.submit("ada", {"a": "ada\n"})
    team.main.commit({"a": "main\n"})
    deal_with(team, "P1", "conflict", "cannot land")
    assert team.states() == ["building"]


def test_work_that_landed_in_part_is_a_question(team):
    team.submit("ada", {"a": "one\n", "b": "two\n"})
    team.main.git("merge", "--no-ff", "--no-commit", "ada")
    team.main.git("rm", "--force", "b")
    team.main.commit()
    deal_with(team, "P1", "unclear", "Is P1 done?")
    assert team.states() == ["done"]


def test_a_need_that_nobody_claims(team):
    task = Task.model_validate({"objective": "Pay", "key_results": [{"id": "KR1", "description": "It pays"}]})
    team.api("owner").start_run(task, TaskId.from_task(task))
    team.lead.propose("Receipts", paths=["receipts"], needs=["work:fees"], key_results=["KR1"])
    deal_with(team, "P1", "need", "P1 needs work:fees, which nobody has claimed")
    assert attention(team, "P1") == [] and team.lead.show("P1")["waiting_on"][0]["proposal"] == "P2"


def test_work_that_waits_in_a_cycle(team, in_process):
    team.lead.propose("One", paths=["one"], needs=["work:two"])
    send_proposal(in_process, "Two", provides=[key_hash("work:two")], predecessors=[1])
    deal_with(team, "P1", "cycle", "wait for each other")
    assert team.states() == ["ready", "waiting"] and attention(team, "P1") == []


def test_a_claim_that_the_target_has_renamed(team):
    team.settle(files={"old.py": "ONE = 1\n"})
    team.api("owner").propose("Count", paths=["old.py"])
    team.main.git("mv", "old.py", "new.py")
    team.main.commit()
    deal_with(team, "P1", "flagged", "renamed old.py to new.py")
    assert team.lead.show("P1")["paths"] == ["new.py"] and attention(team, "P1") == []
