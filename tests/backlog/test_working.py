import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from support.backlogs import ready, standings
from support.service import error_of, ids, run, send
from workledger.agents.mcp_tools import TOOLS
from workledger.client import BadInput, NotFound, Refused
from workledger.ledger import calls
from workledger.ledger.abi import ZERO
from workledger.schemas.records import GapChangeRecord

DAY_SECONDS = 86400


def test_a_gap_is_amended_closed_and_reopened(in_process):
    ledger = in_process.api()
    for title in ("Payments", "Refunds", "Fees"):
        ledger.report_gap(title)
    run(ledger, "amend G2 --title 'Partial refunds' -m Why --priority 0 --label UI --label db --type Bug --parent G1")
    gap = run(ledger, "amend g2 --drop-label ui --after G3 --path src/refunds.py")
    assert (gap["title"], gap["priority"], gap["labels"], gap["type"]) == ("Partial refunds", 0, ["db"], "bug")
    assert (gap["parent"], gap["blocked_by"], ledger.gap("G2")["body_text"]) == ("G1", ["G3"], "Why")
    assert standings(ledger) == {"G1": "parent", "G2": "blocked", "G3": "ready"}
    assert [ledger.report_gap(title)["id"] for title in ("partial refunds", "Refunds")] == ["G2", "G4"]

    for line, code in {
        "amend G3 --after G2": "cycle",
        "amend G3 --after G1": "cycle",
        "amend G1 --after G2": "cycle",
        "amend G1 --parent G2": "cycle",
        "gap report New --parent G1 --after G1": "cycle",
        "amend G3 --title Payments": "duplicate",
        "amend G3 --provides x": "bad_input",
        "amend G3 --drop-label x": "bad_input",
        "amend G3 --label a,b": "bad_input",
        "amend G3 -m x --body -": "usage",
        "gap reopen G3": "not_ready",
        "gap close G3 G9": "not_found",
        "show bd-1": "not_found",
    }.items():
        assert (line, error_of(run, ledger, line).code) == (line, code)

    waiter = ledger.propose("Statement", paths=["s.py"], needs=["G3"])["id"]
    closed = run(ledger, "gap close G3 G4 --reason 'Not wanted'")["items"]
    assert [(gap["state"], gap["close_reason"]) for gap in closed] == [("closed", "Not wanted")] * 2
    assert (ready(ledger), ledger.show(waiter)["state"]) == (["G2"], "ready")
    run(ledger, "gap reopen G3")
    assert (ready(ledger), ledger.show(waiter)["state"]) == (["G3"], "waiting")
    told = [(event["event"], event["summary"]) for event in ledger.log("G3")["items"][2:]]
    assert [event for event, _ in told] == ["gap_amended", "gap_closed", "gap_amended", "gap_reopened"]
    assert told[0][1] == "reason: Not wanted"


def test_changes_made_at_once_to_different_fields_both_hold(in_process):
    ledger = in_process.api()
    ledger.report_gap("Refunds", labels=["old"])
    key = in_process.node.index.value("SELECT key FROM gaps")
    # As two machines would write them, neither having seen the other's.
    for change in ({"priority": 0, "added": {"labels": ["a"]}}, {"type": "bug", "added": {"labels": ["b"]}}):
        document = in_process.node.bodies.put(GapChangeRecord(**change))
        send(in_process, calls.change_gaps([{"key": key, "document": document, "title": ZERO, "state": "none"}]))
    gap = ledger.gap("G1")
    assert (gap["priority"], gap["type"], gap["labels"]) == (0, "bug", ["old", "a", "b"])


def test_a_deferral_covers_children_and_ends_by_itself(in_process):
    ledger = in_process.api()
    ledger.report_gap("Payments")
    ledger.report_gap("Refunds", parent="G1")
    ledger.report_gap("Fees")
    run(ledger, "gap defer G1 --until 2d")
    run(ledger, "gap defer G3")
    assert (ready(ledger), ledger.unclaimed()["total"]) == ([], 0)
    assert "its parent is deferred until" in error_of(ledger.take, "G2").message
    assert "is past" in error_of(run, ledger, "gap defer G2 --until 2020-01-01").message
    in_process.pass_time(3 * DAY_SECONDS)
    assert ready(ledger) == ["G2"]
    run(ledger, "gap reopen G3")
    assert ready(ledger) == ["G2", "G3"]
    assert [event["subject"] for event in run(ledger, "log --since 1d")["items"]] == ["G3"]
    assert run(ledger, "log --since 2020-01-01")["total"] == ledger.log()["total"]


def test_a_gap_is_taken_in_one_step_and_its_parent_shows_progress(in_process):
    ledger, ada = in_process.api(), in_process.api("ada")
    ledger.report_gap("Payments", type="epic")
    ledger.report_gap("Refunds", paths=["refunds.py"], body="Why", priority=1, labels=["db"], type="bug", parent="G1")
    ledger.report_gap("Fees", after=["G2"], parent="G1")
    ledger.note("G2", "Mind rounding")
    nothing = error_of(ada.take)
    assert (nothing.details["ready_gaps"], nothing.next[0]) == (1, "workledger take --any")
    assert "G2 Refunds" in ada.prime()["text"]
    assert [error_of(ada.take, id).code for id in ("G1", "G3")] == ["not_ready"] * 2

    taken = ada.take("G2")
    assert (taken["title"], taken["body_text"], taken["paths"]) == ("Refunds", "Why", ["refunds.py"])
    assert (taken["priority"], taken["labels"], taken["type"], taken["parent"]) == (1, ["db"], "bug", "G1")
    assert (taken["builder"], taken["gaps"][0]["notes"][0]["text"]) == ("ada", "Mind rounding")
    assert error_of(in_process.api("bob").take, "G2").code == "taken"
    assert ledger.park("P1")["gap"] == "G2"

    fix = ledger.propose("refunds", paths=["other.py"], labels=["ui"])
    assert (fix["fixes"], fix["labels"]) == (["G2"], ["db", "ui"])
    ledger.propose("Receipts", paths=["receipts.py"], parent="G1")
    assert ledger.gap("G1")["progress"] == {"done": 0, "total": 3}
    assert ids(run(ledger, "list --label DB --parent G1 --type bug --agent ada")) == ["P1"]
    assert ids(run(ledger, "list --priority 2 --label ui")) == ["P2"]
    assert ids(run(ledger, "gap list --parent G1 --agent owner --priority 2")) == ["G3"]
    assert ledger.amend("P2", drop_labels=["db"], parent="none")["labels"] == ["ui"]

    ada.take("P2")
    in_process.project.commit({"other.py": "refund = 1\n"})
    ada.submit("P2")
    ledger.sync()
    assert (ledger.gap("G1")["progress"], ready(ledger)) == ({"done": 1, "total": 3}, ["G3"])
    ledger.reopen_gaps(["G2"])
    assert (ready(ledger), run(ledger, "propose --fixes G2")["title"]) == (["G2"], "Refunds")


def test_take_any_passes_over_what_is_held_and_has_one_winner_a_gap(in_process):
    ledger = in_process.api()
    in_process.api("holder").propose("Held", paths=["src"], take=True)
    ledger.report_gap("Inside", paths=["src/a.py"], priority=0)
    ledger.report_gap("One")
    ledger.report_gap("Two")

    def take(agent):
        with suppress(NotFound):
            return TOOLS["take"](any=True).run(in_process.api(agent))["fixes"][0]
        return "none"

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(take, "abcd")) == ["G2", "G3", "none", "none"]
    assert "G1 (src/a.py is inside src" in error_of(ledger.take, any=True).message
    assert ledger.list()["total"] == 3


PLAN = """
- {title: Page, paths: [web], needs: ["schema"], parent: Accounts, labels: [ui]}
- {title: Tables, paths: [db], provides: ["schema"], parent: Accounts, milestones: [Draft, Final]}
- {title: Manual, after: [Page]}
- {title: Accounts, type: epic}
"""


def test_a_plan_is_filed_as_gaps_and_locks_nothing(in_process, tmp_path):
    ledger, file = in_process.api(), tmp_path / "plan.yaml"
    for fault, cause in {"after: [Manual]": "wait for each other", "after: [G9]": "no gap G9"}.items():
        file.write_text(PLAN.replace("milestones: [Draft, Final]", fault))
        assert cause in error_of(ledger.report_gaps, file).message
    file.write_text(PLAN)
    filed = run(ledger, f"gap report --file {file} --priority 1")["items"]
    assert [(gap["title"], gap["standing"], gap["priority"]) for gap in filed] == [
        ("Accounts", "parent", 1),
        ("Tables", "ready", 1),
        ("Page", "blocked", 1),
        ("Manual", "blocked", 1),
    ]
    assert (ledger.who(".")["total"], ledger.report_gaps(file)["total"], ledger.gaps()["total"]) == (0, 4, 4)
    taken = ledger.take(any=True)
    assert (taken["paths"], taken["provides"], taken["milestones"]) == (["db"], ["work:schema"], ["Draft", "Final"])


def test_search_finds_exact_words_everywhere(in_process):
    ledger = in_process.api()
    ledger.report_gap("Pool leaks", body="The café's connection pool, 接続プール")
    ledger.report_gap("Slow start", body="A pool of connection handlers")
    ledger.propose("Cache", paths=["cache.py"], body="Unlike G1")
    ledger.note("P1", "See the pool first")
    ledger.note("G2", 'A "flaky" AND (odd) start')
    ledger.close_gap("G2", reason="Obsolete")
    ledger.amend("G1", title="Pool drips")
    expected = {
        "pool": ["G1", "P1", "G2"],
        "connection POOL": ["G2", "G1"],
        '"connection pool"': ["G1"],
        "cafe": ["G1"],
        "接続": ["G1"],
        "g1": ["G1", "P1"],
        'flaky" AND (odd*': ["G2"],
        "obsolete": ["G2"],
        "leaks": [],
        "connect": [],
    }
    assert {words: ids(ledger.search(words)) for words in expected} == expected
    found = ledger.search("pool", limit=2)
    assert (found["total"], found["items"][0]["excerpt"]) == (3, None)
    assert "See the pool first" in found["items"][1]["excerpt"]
    ledger.reindex()
    assert {words: ids(ledger.search(words)) for words in expected} == expected
    assert error_of(ledger.search, " * ").exit_code == 2


@pytest.mark.parametrize("seed", [1, 2])
def test_standings_follow_any_changes(in_process, seed):
    ledger, choose = in_process.api(), random.Random(seed).choice
    names = [ledger.report_gap(f"Gap {letter}")["id"] for letter in "abcdef"]
    moves = [
        *[lambda one, other: ledger.amend(one, after=[other]), lambda one, other: ledger.amend(one, parent=other)] * 2,
        lambda one, other: ledger.amend(one, drop_after=[other]),
        lambda one, other: ledger.amend(one, parent="none"),
        lambda one, other: ledger.close_gap(one),
        *[lambda one, other: ledger.reopen_gaps([one])] * 2,
        lambda one, other: ledger.defer_gaps([one]),
    ]
    deferred = set()
    for _ in range(50):
        move, one = choose(moves), choose(names)
        with suppress(BadInput, Refused):
            move(one, choose(names))
            deferred = deferred | {one} if move is moves[-1] else deferred - {one} if move is moves[-2] else deferred
        live = {gap["id"]: gap for gap in ledger.gaps("open")["items"]}

        def is_held(id, live=live, deferred=deferred):
            links = [link for link in live[id]["depends_on"] if link["id"] in live]
            return id in deferred or any(link["type"] == "blocks" or is_held(link["id"]) for link in links)

        parents = {gap["parent"] for gap in live.values()}
        assert ready(ledger) == [id for id in live if id not in parents and not is_held(id)]
