import json

from hypothesis import given
from hypothesis import strategies as st
from support.service import error_of, ids
from workledger.daemon.board.layout import arrange

VIEWS = ("overview", "attention", "work", "sharing", "graph", "paths", "gaps", "refusals", "timeline")


def look(ledger, name, **query):
    return ledger._call("board_view", name=name, **query)["view"]


def test_lists_are_paged_searched_and_filtered(in_process):
    ledger = in_process.api("ada")
    for number in range(1, 53):
        ledger.propose(
            f"Étape {number} " + "long " * 300, paths=[f"src/{number}"], after=[f"P{number - 1}"][: number - 1]
        )
    in_process.api("bob").take("P1")

    board = look(ledger, "work")
    assert (board["counts"]["waiting"], len(board["columns"]["waiting"])) == (51, 12)
    assert ids(look(ledger, "work", state="waiting", page=9)) == ["P52"]
    assert ids(look(ledger, "work", state="waiting", search="éTAPE src/52")) == ["P52"]
    assert ids(look(ledger, "paths", search="bob")) == ["P1"]
    assert ids(look(ledger, "paths", search="src/7/deep/file.py")) == ["P7"]
    assert [event["event"] for event in look(ledger, "timeline", search="p1")["items"]] == ["taken", "proposed"]
    for search, nearest in (("", range(1, 31)), ("P52", range(23, 53))):
        (group,) = look(ledger, "graph", search=search)["items"]
        assert (group["total"], {node["id"] for node in group["nodes"]}) == (52, {f"P{n}" for n in nearest})
    assert all(len(json.dumps(look(ledger, name))) < 30_000 for name in VIEWS)


def test_one_search_finds_every_kind(in_process, tmp_path):
    ada, bob = in_process.api("ada"), in_process.api("bob")
    ada.propose("Accounts", paths=["src/accounts"], labels=["billing"], body="Mind the overdraft")
    assert error_of(bob.propose, "Statements", paths=["src/accounts/pdf.py"]).code == "overlap"
    ada.report_gap("Slow", paths=["src/accounts"])
    ada.intervene("Rotated the certificate")
    (backlog := tmp_path / "issues.jsonl").write_text('{"id": "bd-a1b2", "title": "Old", "status": "closed"}')
    ada.import_beads(backlog)

    def found(search):
        reply = ada._call("board_view", search=search)
        counts = {kind: reply["view"][kind]["total"] for kind in reply["summary"]["tabs"]}
        assert counts == reply["summary"]["tabs"]
        return {kind for kind, count in counts.items() if count}

    for typed in ("src/accounts/api.py", "./src//accounts/api.py::Api", f"{in_process.project.path}/src/accounts/*.py"):
        assert found(typed) == {"work", "paths", "gaps", "timeline"}
        assert look(ada, "paths", search=typed)["asked"]["holders"] == ada.who(typed)["total"] == 1
    assert found("src/accounts_old/api.py") == set()
    assert look(ada, "paths", search="src/other.py")["asked"]["holders"] == 0
    assert found("overdraft") == found("billing") == {"work", "paths", "timeline"}
    assert found("statements") == {"refusals", "timeline"}
    assert found("certificate") == {"timeline"}
    assert ids(look(ada, "gaps", search="bd-a1b2")) == ["G2"]
    for odd in ('"', "../..", "a\0b", "*", "x" * 200, "::"):
        assert found(odd) <= {"work", "paths", "gaps", "refusals", "timeline"}


def test_cards_say_why_and_sharing_leaves_out_work_that_queues(in_process):
    ada, bob = in_process.api("ada"), in_process.api("bob")
    ada.propose("Folder", paths=["src"], max_attempts=1)
    ada.propose("Beside", paths=["src/a.py"], beside=["P1"])
    ada.propose("Behind", paths=["src/b.py"], after=["P1"])
    ada.propose("Hot", paths=["hot.py"], share=True)
    ada.propose("Also hot", paths=["hot.py", "cold.py"])
    bob.take("P1", lease="60s")
    in_process.pass_time(61)
    columns = look(ada, "work")["columns"]
    assert (columns["stuck"][0]["agent"], "ran out its lease" in columns["stuck"][0]["why"]) == ("bob", True)
    assert columns["waiting"][0]["why"] == "It comes after P1, which is stuck"
    assert look(ada, "attention")["items"] == ada.status()["attention"]["items"] != []
    shared = {it["path"]: ids(it) for it in look(ada, "sharing")["shared"]["items"]}
    assert shared == {"hot.py": ["P4", "P5"], "src/a.py": ["P1", "P2"]}


def test_the_backlog_by_label_and_parent(in_process):
    ada = in_process.api("ada")
    ada.report_gap("Epic")
    for title, label in (("Fees", "Money"), ("Tax", "money"), ("Fonts", "web")):
        ada.report_gap(title, labels=[label], parent="G1")
    ada.close_gap("G3")
    view = look(ada, "gaps")
    assert (view["labels"], view["counts"]) == ([["money", 1], ["web", 1]], {"ready": 2, "parent": 1, "closed": 1})
    assert [(it["id"], it["progress"]) for it in view["parents"]] == [("G1", {"done": 1, "total": 3})]
    assert ids(look(ada, "gaps", parent="G1")) == ["G2", "G4"]
    assert ids(look(ada, "gaps", label="MONEY", state="closed")) == ["G3"]


def test_looking_writes_nothing_and_knows_when_a_lease_lapses(in_process):
    ledger = in_process.api("ada")
    ledger.propose("Fees", paths=["src"], take=True, lease="100s", body="x" * 1_000_000)
    before = ledger._call("board_view")["summary"]
    in_process.pass_time(70)
    assert len(json.dumps(ledger._call("board_item", id="P1"))) < 30_000
    for name in VIEWS:
        summary = ledger._call("board_view", name=name)["summary"]
        assert (summary["number"], summary["lapse_in_seconds"]) == (before["number"], 30)
    in_process.pass_time(30)
    assert ids(look(ledger, "work", state="ready")) == ["P1"]


def test_a_lost_body_spoils_only_itself(in_process):
    ledger = in_process.api()
    body = ledger.report_gap("Leak", body="Details")["body"]
    (in_process.project.state / "bodies" / body.removeprefix("sha256:")).unlink()
    gap = ledger._call("board_item", id="G1")
    assert (gap["title"], gap["body_text"], len(gap["problems"])) == ("Leak", None, 1)


NODES = list("abcdefg")


def reachable(edges):
    pairs = set(edges)
    for middle in NODES:
        pairs |= {(a, b) for a in NODES for b in NODES if (a, middle) in pairs and (middle, b) in pairs}
    return pairs


@given(st.lists(st.permutations(NODES).map(lambda order: tuple(order[:2])), unique=True, max_size=14))
def test_a_layout_keeps_every_order_and_hides_no_node(edges):
    layout = arrange(NODES, edges)
    assert reachable(layout.routes) == reachable(edges)
    taken = [*layout.cells.values(), *(cell for route in layout.routes.values() for cell in route[1:-1])]
    assert len(taken) == len(set(taken))
    if all(first != second for first, second in reachable(edges)):
        assert all(layout.cells[first][0] < layout.cells[second][0] for first, second in edges)
        assert not any(edge in reachable(set(layout.routes) - {edge}) for edge in layout.routes)


def test_a_published_interface_implies_no_wait():
    edges = [("a", "b"), ("b", "c"), ("a", "c")]
    assert set(arrange("abc", edges).routes) == set(edges[:2])
    assert set(arrange("abc", edges, loose=[("a", "b")]).routes) == set(edges)
