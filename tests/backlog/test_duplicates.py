"""Real duplicates, through the real service, among a real backlog."""

import json


def lines(file):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def test_every_real_duplicate_is_told_of_its_original(in_process, shared_data, tmp_path):
    ledger, folder = in_process.api(), shared_data / "backlogs"
    pairs = [(pair["duplicate"], pair["original"]) for pair in lines(folder / "beads-duplicates.jsonl")]
    issues = {issue["id"]: issue for issue in [*lines(folder / "beads.jsonl"), *(original for _, original in pairs)]}
    for duplicate, _ in pairs:
        issues.pop(duplicate["id"], None)
    (file := tmp_path / "issues.jsonl").write_text("\n".join(map(json.dumps, issues.values())))
    assert ledger.import_beads(file)["imported"] == len(issues)

    def sources(hints):
        assert len(hints) <= 3
        return [ledger.gap(hint["id"])["source"] for hint in hints if hint["id"].startswith("G")]

    unrelated = lines(folder / "bwrb.jsonl")
    hinted = [ledger.check(it["title"], paths=["a"], body=it.get("description"))["similar"] for it in unrelated]
    assert sum(map(bool, hinted)) <= 2

    assert len(pairs) == 11
    for number, (duplicate, original) in enumerate(pairs):
        title, body, paths = duplicate["title"], duplicate.get("description"), [f"src/{number}"]
        assert original["id"] in sources(ledger.similar(title, limit=3)["items"])
        assert original["id"] in sources(ledger.check(title, paths=paths)["similar"])
        assert original["id"] in sources(ledger.check(title, paths=paths, body=body)["similar"])
        proposed = ledger.propose(title, paths=paths, body=body)
        assert original["id"] in sources(proposed["similar"])
        reported = ledger.report_gap(title, body=body)
        if not reported["created"]:  # the same title as an open gap
            assert (reported["source"], proposed["fixes"]) == (original["id"], [reported["id"]])
            continue
        assert reported["similar"][0]["id"] == proposed["id"] or sources(reported["similar"][:1]) == [original["id"]]
        assert original["id"] in sources(reported["similar"])


def test_the_gap_that_a_proposal_fixes_is_not_shown_as_similar_work(project):
    project.json("init")
    for title in ("Round refunds to cents", "Round refunds to whole cents"):
        project.json("gap", "report", title)
    _, _, hints = project.cli("propose", "--fixes", "G1").stdout.partition("Similar work")
    assert "G2" in hints and "G1" not in hints
