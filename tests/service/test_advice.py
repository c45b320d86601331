"""Cycles, and the ways out that refusals offer."""

from support.service import error_of, run, send_proposal
from workledger.client import TaskId
from workledger.ledger.names import key_hash
from workledger.schemas.task import Task


def test_a_cycle_is_refused_and_spelled_out(ada):
    ada.propose("One", provides=["work:one"], needs=["work:four"])
    ada.propose("Two", paths=["two"], needs=["work:one"])
    ada.propose("Three", paths=["three"], after=["P2"])

    assert error_of(ada.amend, "P1", after=["P3"]).message.endswith("P1 -> P3 -> P2 -> P1")
    assert error_of(ada.amend, "P1", after=["P1"]).message.endswith("P1 -> P1")
    error = error_of(ada.propose, "Four", provides=["work:four"], after=["P3"])
    assert (error.code, error.details["cycle"]) == ("cycle", ["P3", "P2", "P1"])
    assert error.next == ["workledger propose Four --provides work:four"]
    assert ada.metrics()["refused_by_code"] == {"cycle": 1}


def test_a_fix_that_would_queue_behind_what_it_unblocks_goes_before_it(ada, bob, finish):
    ada.propose("Fees", paths=["src"], take=True)
    ada.propose("Refunds", paths=["src/db.py"], queue=True)
    ada.report_gap("The pool leaks", blocks=True)

    fix = {"paths": ["src/db.py"], "fixes": ["G1"], "body": "Close it."}
    error = error_of(bob.propose, "Mend the pool", queue=True, **fix)
    assert error.code == "cycle"
    assert error.next[0].endswith("--before P1 --before P2")
    assert error_of(bob.propose, "Mend the pool", **fix).next[:1] == error.next

    assert run(bob, error.next[0])["state"] == "ready"
    assert bob.show("P3")["body_text"] == "Close it."
    ada.withdraw("P1")
    assert bob.show("P2")["state"] == "waiting"
    finish("P3")
    assert bob.show("P2")["state"] == "ready"


def test_only_the_blocked_builder_is_also_offered_to_take_the_fix_on(ada, bob):
    ada.propose("Fees", paths=["src"], take=True)
    ada.report_gap("The pool leaks", blocks=True)
    fix = {"title": "Mend the pool", "paths": ["src/db.py"], "fixes": ["G1"], "queue": True}
    for _ in ("with no key yet", "with one"):
        assert len(error_of(bob.propose, **fix).next) == 1
    step = error_of(ada.propose, **fix).next[-1]
    assert step == "workledger amend P1 --fixes G1"
    assert run(ada, step)["state"] == "ready"


def test_queued_work_that_takes_on_the_fix_is_offered_to_change_places(ada):
    ada.propose("Fees", paths=["src"], take=True)
    ada.propose("Pool", paths=["src/db.py"], queue=True)
    ada.report_gap("The pool leaks", blocks=True)
    error = error_of(ada.amend, "P2", fixes=["G1"])
    assert (error.code, error.next[0]) == ("cycle", "workledger amend P2 --fixes G1 --drop-after P1 --before P1")
    assert run(ada, error.next[0])["state"] == "ready"
    assert ada.show("P1")["after"] == ["P2"]


def test_before_cannot_jump_a_queue(ada, bob):
    ada.propose("Fees", paths=["src"])
    error = error_of(bob.propose, "Me first", paths=["src"], before=["P1"])
    assert (error.exit_code, "--after P1" in error.message) == (2, True)


def test_blocking_on_a_gap_whose_fix_is_queued_behind_is_a_cycle(ada, bob):
    ada.propose("Fees", paths=["src"], take=True)
    bob.report_gap("The pool leaks")
    bob.propose("Mend the pool", paths=["src/db.py"], fixes=["G1"], queue=True)

    error = error_of(ada.report_gap, "the pool leaks", paths=["src/db.py"], body="Seen again.", blocks=True)
    assert (error.code, error.details["cycle"]) == ("cycle", ["P1", "P2"])
    assert "--path src/db.py --body sha256:" in error.next[0]
    assert run(ada, error.next[0])["reporters"] == ["bob", "ada"]
    assert ada.show("P1")["state"] == "building"


def test_a_cycle_slipped_in_past_the_daemon_is_shown_and_can_be_undone(in_process, ada):
    ada.propose("One", paths=["one"], needs=["work:two"])
    send_proposal(in_process, "Two", provides=[key_hash("work:two")], predecessors=[1])

    assert [sorted(cycle) for cycle in ada.status()["cycles"]] == [["P1", "P2"]]
    assert ada.amend("P1", priority=1)["state"] == "waiting"
    assert ada.amend("P1", drop_needs=["work:two"])["state"] == "ready"
    assert ada.status()["cycles"] == []


def test_one_command_mends_every_conflict_and_keeps_the_rest_of_the_request(ada, bob, finish):
    ada.propose("Delivered", provides=["work:old"])
    finish("P1")
    ada.propose("Held", provides=["work:held"])
    ada.propose("Overlapped", paths=["src"])
    title = "-n isn't $HOME"
    asked = {"checks": ["Unit tests"], "milestones": ["--one", "two"], "priority": 0, "body": "Why.", "verifiers": 2}
    error = error_of(bob.propose, title, paths=["src/a b.py"], provides=["work:held", "work:old"], **asked)
    assert [conflict["proposal"] for conflict in error.conflicts] == ["P2", "P1", "P3"]

    admitted = bob.show(run(bob, error.next[0])["id"])
    expected = {"title": title, "paths": ["src/a b.py"], "provides": ["work:old"], "needs": ["work:held"]}
    expected |= {"after": ["P3"], "supersedes": ["P1"], "required_checks": ["Unit tests"], "body_text": "Why."}
    expected |= {"milestones": ["--one", "two"], "priority": 0, "verifiers": 2}
    assert {name: admitted[name] for name in expected} == expected


def test_no_repair_is_offered_that_would_be_refused_for_another_reason(ada, finish):
    ada.propose("Fees", provides=["work:fees"])
    finish("P1")
    task = Task.model_validate({"objective": "Ship", "key_results": [{"id": "KR1", "description": "It works"}]})
    ada.start_run(task, TaskId.from_task(task))
    assert error_of(ada.propose, "Fees again", provides=["work:fees"]).next == ["workledger show P1"]


def test_a_repair_is_offered_although_the_callers_own_automatic_claim_has_yet_to_give_way(ada, bob):
    ada.propose("Fees", paths=["src/fees.py"])
    bob.guard("src/db.py", claim=True)
    step = error_of(bob.propose, "Everything", paths=["src"]).next[0]
    assert run(bob, step)["after"] == ["P1"]
    assert [holder["proposal"] for holder in bob.who("src/db.py")["items"]] == ["P3"]


def test_a_path_that_stopped_being_shared_does_not_stop_an_amendment(ada, git):
    ada.propose("First", paths=["src", "CHANGELOG.md"])
    git.configure("shared = []")
    ada.propose("Second", paths=["CHANGELOG.md"], after=["P1"])
    assert ada.amend("P1", priority=1)["priority"] == 1


def test_a_body_is_named_by_its_hash_only_if_it_is_stored(ada):
    stored = ada.propose("Fees", paths=["fees"], body="Round down.")["body"]
    assert run(ada, f"propose Refunds --path refunds --body {stored}")["body"] == stored
    assert run(ada, f"gap report Taxes --body {stored}")["body"] == stored
    for line in ("propose Other --path other", "check Other --path other", "amend P1", "gap report Other"):
        for hash in ("sha256:" + "0" * 64, "sha256:12"):
            assert error_of(run, ada, f"{line} --body {hash}").exit_code == 2
    assert error_of(ada.amend, "P1", body="Round up.", body_hash=stored).exit_code == 2


def test_a_bad_flag_is_named_as_it_was_typed(ada):
    for line in ("propose Fees --path fees", "check Fees --path fees", "amend P1", "gap report Fees"):
        error = error_of(run, ada, f"{line} --priority 999")
        assert (error.exit_code, error.message.partition(":")[0]) == (2, "priority")


def test_an_author_that_states_a_replaced_attempt_cannot_amend(ada, bob):
    ada.propose("Fees", paths=["src"], take=True)
    ada.release("P1")
    bob.take("P1")
    assert error_of(ada.amend, "P1", paths=["docs"], attempt=1).code == "stale_attempt"
    assert ada.amend("P1", paths=["tests"])["paths"] == ["src", "tests"]


def test_a_refusal_for_the_state_says_which_state_is_needed(ada, vera):
    ada.propose("Fees", paths=["src"])
    ada.propose("Refunds", paths=["src"], queue=True)
    assert error_of(vera.accept, "P1").message == "P1 is ready, and only submitted work can be judged"
    assert error_of(ada.retry, "P2").message == "P2 is waiting, and only stuck work can be retried"
    assert "withdraw it with --reason" in error_of(vera.mark, "P1", "duplicate").message


def test_among_several_runs_each_command_says_how_it_takes_one(ada):
    task = Task.model_validate({"objective": "Ship", "key_results": [{"id": "KR1", "description": "Shipped"}]})
    for _ in range(2):
        ada.start_run(task, TaskId.from_task(task))
    assert error_of(ada.end_run).message.endswith("name one after `run end`")
    assert error_of(ada.meet, "KR1").message.endswith("name one with --run")
