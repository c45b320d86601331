"""Small exports, and what to ask of their gaps."""

import json


def issue(id, **fields):
    return {"id": id, "title": f"Title of {id}", "created_at": "2025-01-01T00:00:00Z"} | fields


def link(other, type="blocks"):
    return {"depends_on_id": other, "type": type}


def export(folder, *issues):
    file = folder / "issues.jsonl"
    file.write_text("".join((issue if isinstance(issue, str) else json.dumps(issue)) + "\n" for issue in issues))
    return file


def read_lines(file):
    return {issue["id"]: issue for issue in map(json.loads, file.read_bytes().splitlines())}


def standings(api):
    return {gap["source"] or gap["id"]: gap["standing"] for gap in api.gaps(limit=0)["items"]}


def ready(api, **filters):
    page = api.gaps(ready=True, limit=0, **filters)
    assert page["total"] == len(page["items"])
    return [gap["id"] for gap in page["items"]]
