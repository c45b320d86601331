import json

import pytest
from workledger.client import BadInput
from workledger.schemas.backlog import beads, github
from workledger.schemas.backlog.issue import original_of, read_issue
from workledger.schemas.records import GapRecord


def line(**fields):
    return json.dumps({"id": "a-1", "title": "One"} | fields, ensure_ascii=False).encode()


def from_github(*items):
    return github.read_export(json.dumps(items).encode())


def test_every_field_in_a_file_saved_on_windows():
    first = line(
        description="Wh\u2028y\n",
        design="How",
        acceptance_criteria="When",
        notes=None,
        labels=["x", "y"],
        status="In Progress",
        priority="0",
        issue_type="Bug",
        defer_until="2030-01-01T01:00:00.123456789+01:00",
        comments=[{"text": "Why?"}],
        dependencies=[{"depends_on_id": "a-2", "type": "waits-for"}, {"depends_on_id": "gone", "type": "related"}],
    )
    export = beads.read_export(b"\xef\xbb\xbf" + first + b"\r\n\r\n" + line(id="a-2", status="closed", _type="issue"))
    assert [(it.line, it.id, it.closed, it.links) for it in export.entries] == [
        (1, "a-1", False, ("a-2", "gone")),
        (3, "a-2", True, ()),
    ]
    issue = read_issue(export.entries[0].fields)
    assert issue.body == "Wh\u2028y\n\n## Design\n\nHow\n\n## Acceptance criteria\n\nWhen"
    assert issue.comments == [{"agent": "", "time": "", "text": "Why?"}]
    gap = issue.as_gap("")
    assert (gap.priority, gap.labels, gap.type, gap.status) == (0, ["x", "y"], "bug", "in_progress")
    assert (gap.blockers, gap.defer_until) == (["a-2"], 1893456000)
    assert gap.details["links"] == "waits for a-2\nrelated to gone"


BAD = {
    "memory": b'{"_type": "memory", "key": "k"}',
    "tombstone": line(status="tombstone"),
    "repeats the id first of line 1": line(id="first"),
    "not valid JSON at column 1": b"<<<<<<< HEAD",
    "UTF-8": b'{"id": "\xff"}',
    "deep": b"[" * 100_000,
    "not a JSON object": b"[]",
    "title: Field required": b'{"id": "a-1"}',
    "title: String should have at most": line(title="x" * 2001),
    "title: it is empty": line(title=" "),
    "priority": line(priority="high"),
    "dependencies.0.depends_on_id": line(dependencies=[{}]),
    "another issue": line(dependencies=[{"issue_id": "last", "depends_on_id": "first"}]),
    "surrogate": b'{"id": "a-1", "title": "One", "notes": "\\ud800"}',
    "past the limit": line(notes="x" * 2**21),
}


@pytest.mark.parametrize("reason", BAD)
def test_a_skipped_record_is_reported_and_spoils_no_other(reason):
    export = beads.read_export(b"\n".join([line(id="first"), BAD[reason], line(id="last")]))
    assert [entry.id for entry in export.entries] == ["first", "last"]
    [skipped] = export.skipped
    assert skipped.line == 2
    assert reason in skipped.reason
    assert skipped.is_fault == (reason not in ("memory", "tombstone", "repeats the id first of line 1"))


@pytest.mark.parametrize(
    ("format", "content", "cause"),
    [
        (beads, b"[" + line() + b"]", "is a JSON array"),
        (beads, json.dumps([json.loads(line())], indent=2).encode(), "is a JSON array"),
        (beads, json.dumps(json.loads(line()), indent=2).encode(), "is indented JSON"),
        (beads, b"id,title\n", "line 1: not valid JSON.*no line is an issue"),
        (beads, line() + b"\nx" * 20_000, "line 2: .*more than 10,000 lines"),
        (github, line() + b"\n" + line(), "line 2: .*the one JSON array"),
        (github, b'[{"title": "One"}]', "item 1: it has no number"),
        (github, b'[{"number": 1, "title": "One", "state": "done"}]', "neither OPEN nor CLOSED"),
    ],
    ids=range(8),
)
def test_what_is_no_export_is_refused_with_the_cause(format, content, cause):
    with pytest.raises(BadInput, match=cause):
        format.read_export(content)


def test_a_github_issue_with_every_field():
    url = "https://example.com/acme/shop/issues/"
    item = {
        "number": 7,
        "id": "I_7",
        "url": f"{url}7",
        "title": "Refunds",
        "body": "One\r\nTwo",
        "state": "OPEN",
        "stateReason": "",
        "closedAt": None,
        "labels": [{"name": "bug", "color": "f00"}, {"name": "priority: high"}],
        "assignees": [{"login": "ada", "name": ""}],
        "author": {"is_bot": False, "login": "bob"},
        "milestone": {"title": "1.0"},
        "comments": [{"id": "C_1", "author": {"login": "cy"}, "body": "Seen", "createdAt": "2025-01-02T00:00:00Z"}],
        "parent": {"number": 1, "url": f"{url}1"},
        "blockedBy": {
            "nodes": [
                {"number": 8, "state": "OPEN", "url": f"{url}8"},
                {"number": 8, "state": "CLOSED", "url": "https://example.com/acme/bank/issues/8"},
            ]
        },
    }
    closed = {"number": 8, "title": "Fees", "state": "CLOSED", "stateReason": "NOT_PLANNED"}
    first, second = (read_issue(entry.fields) for entry in from_github(item, closed).entries)
    gap = first.as_gap("")
    assert (gap.source, first.body, gap.priority, gap.type, gap.assignee) == ("gh-7", "One\nTwo", 1, "bug", "ada")
    assert (gap.status, gap.parents, gap.blockers) == ("open", ["gh-1"], ["gh-8", "acme/bank#8"])
    assert first.comments == [{"agent": "cy", "time": "2025-01-02T00:00:00Z", "text": "Seen"}]
    assert (gap.details["milestone"], gap.details["created_by"]) == ('{"title": "1.0"}', "bob")
    assert (second.closed, second.close_reason) == (True, "not planned")
    # Its open blocker has no gap to wait for.
    assert from_github(item).entries[0].fields["status"] == "blocked"


def test_what_format_1_stored_is_put_together_again():
    body = "Why\n\n## Design\n\nHow\n\n## Labels\n\nx, y\n\n## Close reason\n\nDone"
    details = {"status": "closed", "links": "blocks a-2", "pinned": "true", "assignee": "7", "comment_count": "0"}
    assert original_of(GapRecord(title="One", body="", source="a-1", priority=1, details=details), body) == {
        **{"id": "a-1", "title": "One", "priority": 1, "status": "closed", "pinned": True, "assignee": "7"},
        **{"description": "Why", "design": "How", "labels": ["x", "y"], "close_reason": "Done", "comment_count": 0},
        "dependencies": [{"issue_id": "a-1", "depends_on_id": "a-2", "type": "blocks"}],
    }
