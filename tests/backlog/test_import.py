import hashlib
import json

import pytest
from support.backlogs import export, issue, link, read_lines, ready, standings
from support.service import error_of, ids, send
from workledger.client import BadInput
from workledger.ledger import calls
from workledger.schemas.records import GapRecord


def kinds(reply):
    return {(it["id"], it["kind"], *it["fields"]) for it in reply["differences"]}


def ready_by_the_file(issues):
    """Worked out from the export alone."""
    live = {id: it for id, it in issues.items() if it["status"] != "closed"}

    def linked(id, type):
        links = live[id].get("dependencies", [])
        return [it["depends_on_id"] for it in links if it["type"] == type and it["depends_on_id"] in live]

    def is_blocked(id):
        return bool(linked(id, "blocks")) or any(map(is_blocked, linked(id, "parent-child")))

    parents = {parent for id in live for parent in linked(id, "parent-child")}
    return {
        id
        for id, it in live.items()
        if it["status"] == "open"
        and it["issue_type"] in ("task", "bug", "feature", "epic", "chore")
        and not (it.get("assignee") or it.get("pinned") or it.get("ephemeral") or id in parents or is_blocked(id))
    }


@pytest.mark.parametrize(("name", "counts"), [("beads", (301, 403, 30)), ("bwrb", (15, 33, 0))])
def test_a_real_backlog_keeps_its_meaning_and_leaves_whole(in_process, shared_data, tmp_path, name, counts):
    ledger, file = in_process.api(), shared_data / f"backlogs/{name}.jsonl"
    sources = read_lines(file)

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ledger.import_beads(file, progress=interrupt)
    reply = ledger.import_beads(file)
    assert (reply["already_imported"], reply["skipped"], reply["differences"]) == (min(64, len(sources)), [], [])
    assert (ledger.gaps()["total"], ledger.gaps("closed")["total"], len(reply["dangling"])) == counts

    events = ledger.log()["total"]
    again = ledger.import_beads(file)
    assert (again["imported"], again["already_imported"], again["differences"]) == (0, len(sources), [])
    assert ledger.log()["total"] == events
    assert ledger.log()["items"][-1]["summary"].startswith("imported ")
    assert ledger.metrics()["gaps_reported"] == 0

    offered = ledger.gaps(ready=True, limit=0)["items"]
    assert {gap["source"] for gap in offered} == ready_by_the_file(sources) != set()
    assert [gap["priority"] for gap in offered] == sorted(gap["priority"] for gap in offered)
    assert ids(ledger.unclaimed(limit=0)) == [gap["id"] for gap in offered]

    assert ledger.export_beads(tmp_path / "left.jsonl")["issues"] == len(sources)
    assert read_lines(tmp_path / "left.jsonl") == sources


HELD = {
    "ready": [issue("free"), issue("was-deferred", status="deferred", defer_until="2020-01-01T00:00:00Z")],
    "blocked": [
        issue("waits", dependencies=[link("free")]),
        issue("child", dependencies=[link("waits", "parent-child")]),
        issue("marked", status="blocked"),
    ],
    "deferred": [
        issue("shelved", status="deferred"),
        issue("dated", defer_until="2999-01-01T00:00:00Z"),
        issue("under", parent="dated"),
    ],
    "in_hand": [issue("given", assignee="ada"), issue("begun", status="in_progress"), issue("own", status="review")],
    "not_work": [
        *(issue(type, issue_type=type) for type in ("agent", "role", "message", "gate")),
        *(issue(flag, **{flag: True}) for flag in ("pinned", "is_template", "ephemeral")),
    ],
}


def as_format_1_did(ledger, fields):
    others = {name: value for name, value in fields.items() if name not in ("id", "title", "dependencies", "labels")}
    details = {name: value if isinstance(value, str) else json.dumps(value) for name, value in others.items()}
    if links := fields.get("dependencies"):
        details["links"] = "\n".join(f"{it['type']} {it['depends_on_id']}" for it in links)
    body = ledger.node.bodies.put(f"## Labels\n\n{', '.join(fields['labels'])}" if "labels" in fields else "")
    record = GapRecord(title=fields["title"], body=body, source=fields["id"], details=details)
    source = hashlib.sha256(fields["id"].encode()).hexdigest()
    return {"source": source, "document": ledger.node.bodies.put(record), "closed": False}


@pytest.mark.parametrize("by_format_1", [False, True])
def test_only_free_work_is_offered(in_process, tmp_path, by_format_1):
    ledger, issues = in_process.api(), [it for some in HELD.values() for it in some]
    issues[0] = issues[0] | {"labels": ["ui"], "comments": [{"author": "bob", "text": "Seen on phones"}]}
    if by_format_1:
        send(in_process, calls.import_gaps([as_format_1_did(in_process, it) for it in issues]))
    else:
        ledger.import_beads(export(tmp_path, *issues))
    assert standings(ledger) == {it["id"]: standing for standing, some in HELD.items() for it in some}
    assert ready(ledger, labels=["UI"]) == ids(ledger.search("phones")) == ["G1"]
    assert ledger.show("free")["notes"][0]["text"] == "Seen on phones"
    assert ledger.show("WAITS")["details"]["links"] == "blocked by free"
    assert ledger.import_beads(export(tmp_path, *issues))["differences"] == []

    again = ledger.report_gap("title of free", body="Tablets too")
    assert (again["id"], again["created"], ledger.gap("G1")["notes"][1]["text"]) == ("G1", False, "Tablets too")
    assert error_of(ledger.take, "child").details["blocked_by"] == ["G1"]
    assert ledger.take("begun")["gaps"][0]["source"] == "begun"
    ledger.reopen_gaps(["given", "marked", "pinned"])
    assert {standings(ledger)[source] for source in ("given", "marked", "pinned")} == {"ready"}


def test_a_later_import_is_merged_field_by_field(in_process, tmp_path):
    ledger = in_process.api()
    first = [issue(f"a-{number}", labels=["old", "kept"]) for number in range(1, 9)]
    ledger.import_beads(export(tmp_path, *first, issue("a-9", status="closed")))
    ledger.propose(fixes=["a-2"])
    ledger.close_gap("G3")
    ledger.amend("G4", title="Ours", priority=0, labels=["here"])
    ledger.reopen_gaps(["G9"])
    comments = [{"author": "bob", "text": "A new comment"}]
    later = [
        first[0] | {"status": "closed", "close_reason": "Done there"},
        first[1] | {"status": "closed"},
        first[2],
        first[3] | {"title": "Theirs", "description": "More", "labels": ["kept", "new"], "comments": comments},
        issue("a-5", title="Of another tracker", created_at="2024-01-01T00:00:00Z", status="closed"),
        first[5] | {"status": "in_progress"},
        first[6] | {"dependencies": [link("a-10")]},
        first[7] | {"updated_at": "2025-02-02T00:00:00Z"},
        issue("a-9", status="closed"),
        issue("a-10"),
    ]
    reply = ledger.import_beads(export(tmp_path, *later))
    standing = {("G2", "claimed"), ("G3", "closed_here"), ("G9", "reopened_here")}
    assert kinds(reply) == standing | {
        ("G1", "closed"),
        ("G4", "updated", "comments", "text", "labels"),
        ("G4", "conflict", "title"),
        ("G6", "updated", "status"),
        ("G7", "updated", "dependencies"),
    }
    assert [(line["line"], line["fault"]) for line in reply["skipped"]] == [(5, True)]
    merged = ledger.gap("G4")
    assert (merged["title"], merged["priority"], merged["body_text"]) == ("Ours", 0, "More")
    assert (merged["labels"], merged["notes"][0]["text"]) == (["kept", "here", "new"], "A new comment")
    assert (ledger.gap("G1")["close_reason"], ready(ledger)) == ("Done there", ["G4", "G5", "G8", "G9", "G10"])

    later[0] = first[0]
    assert kinds(ledger.import_beads(export(tmp_path, *later))) == standing | {("G1", "reopened")}
    assert (ledger.gap("G1")["standing"], ledger.audit()["faults"]) == ("ready", [])


def test_a_github_field_that_was_not_asked_for_stays(in_process, tmp_path):
    ledger, file = in_process.api(), tmp_path / "issues.json"
    file.write_text(json.dumps([{"number": 7, "title": "Refunds", "body": "Why", "labels": [{"name": "P0"}]}]))
    assert ledger.import_github(file)["ready"] == 1
    file.write_text(json.dumps([{"number": 7, "title": "Partial refunds", "assignees": [{"login": "ada"}]}]))
    assert kinds(ledger.import_github(file)) == {("G1", "updated", "title", "assignee")}
    gap = ledger.show("gh-7")
    assert (gap["body_text"], gap["priority"], gap["standing"]) == ("Why", 0, "in_hand")


def test_the_export_has_what_was_done_here_and_comes_back_as_itself(in_process, tmp_path):
    ledger, file = in_process.api(), tmp_path / "left.jsonl"
    related = link("a-2", "related") | {"created_by": "bob"}
    ledger.import_beads(export(tmp_path, issue("a-1", design="How", dependencies=[related]), issue("a-2")))
    ledger.report_gap("Found here", paths=["src"], after=["a-1"], priority=9, body="Why")
    ledger.amend("a-1", labels=["ui"], parent="a-2")
    ledger.note("a-1", "Mind the gap")
    ledger.close_gap("a-2", reason="Not wanted")
    in_process.api("ada").take("a-1")
    ledger.export_beads(file)
    assert error_of(ledger.export_beads, file).code == "file_exists"

    first, second, found, fix = read_lines(file).values()
    assert (first["design"], first["labels"], first["status"]) == ("How", ["ui"], "in_progress")
    assert (first["comments"][0]["text"], first["dependencies"][0]) == ("Mind the gap", related)
    assert [(it["type"], it["depends_on_id"]) for it in first["dependencies"][1:]] == [
        ("blocks", fix["id"]),
        ("parent-child", "a-2"),
    ]
    assert (second["status"], second["close_reason"], "closed_at" in second) == ("closed", "Not wanted", True)
    assert (found["description"], found["priority"], found["dependencies"][0]["depends_on_id"]) == ("Why", 4, "a-1")
    assert (found["metadata"]["workledger"]["paths"], fix["assignee"], fix["external_ref"]) == (["src"], "ada", "P1")

    assert ledger.import_beads(file)["imported"] == 0
    assert len(ledger.gap("a-1")["notes"]) == 1


def test_a_later_import_brings_a_blocker(in_process, tmp_path):
    ledger = in_process.api()
    ledger.import_beads(export(tmp_path, issue("a-1", dependencies=[link("b-1")])))
    assert (ledger.gap("G1")["depends_on"][0]["state"], ready(ledger)) == ("dangling", ["G1"])
    ledger.import_beads(export(tmp_path, issue("b-1", title="Title of a-1")))
    assert ledger.gap("G1")["depends_on"] == [{"source": "b-1", "id": "G2", "state": "open", "type": "blocks"}]
    assert ready(ledger) == ["G2"]
    assert ledger.propose(fixes=["G1"])["state"] == "ready"
    assert ledger.take("G2")["title"] == "Title of a-1 (G2)"


def test_issues_too_large_for_one_request_together(in_process, tmp_path):
    issues = [issue(f"a-{number}", description=f"{number}é" * 500_000) for number in range(3)]
    assert in_process.api().import_beads(export(tmp_path, *issues))["imported"] == 3
    with pytest.raises(BadInput, match="jsonl: cannot be read"):
        in_process.api().import_beads(tmp_path / "absent.jsonl")


def test_the_command_line(project, tmp_path):
    waiting = issue("a-1", dependencies=[link("a-2"), link("gone")])
    file = export(tmp_path, waiting, "{broken", {"_type": "memory"}, issue("a-2", comments=[{"text": "Start here"}]))
    finished = project.cli("import", "beads", file)
    assert finished.returncode == 2
    assert f"{file}:2: not valid JSON" in finished.stderr
    assert "] 2/2" in finished.stderr
    assert "Imported 2 issues" in finished.stdout
    assert "line 3  a record of type 'memory'" in finished.stdout
    assert "1 gap is. `workledger take --any`" in project.cli("ready").stdout
    shown = project.cli("show", "a-1").stdout
    assert all(text in shown for text in ("it waits for G2", "gone (dangling)", "blocked by a-2"))
    assert "Start here" in project.cli("take", "--any").stdout
    project.cli("uninstall")
    left = (project.path / "OPEN-WORK.md").read_text()
    assert all(text in left for text in ("- source: a-1", "- depends on: G2 a-2 (claimed), gone (dangling)"))
