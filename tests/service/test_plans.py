"""A file of proposals whose items refer to each other."""

import json

import pytest
from workledger.agents.mcp_tools import TOOLS
from workledger.client import BadInput


@pytest.fixture
def plan(in_process, tmp_path):
    def run(*items, **options):
        (tmp_path / "plan.json").write_text(json.dumps(items))
        return in_process.api("ada").propose_file(tmp_path / "plan.json", **options)["items"]

    return run


def test_items_are_ordered_by_earlier_titles_and_a_check_foretells_each_verdict(plan, in_process):
    wanted = (
        {"title": "Fee logic", "paths": "fees.py"},
        {"title": "Rounding", "paths": "fees.py", "after": "fee  LOGIC"},
        {"title": "Page", "paths": "page.py", "needs": ["work:api", "work:base"]},
        {"title": "Api", "paths": "page.py", "provides": "work:api", "before": "Page"},
        {"title": "Clash", "paths": "fees.py"},
        {"title": "Behind the clash", "paths": "other.py", "after": ["P1", "Clash"]},
        {"title": "Second api", "provides": "work:API"},
        {"title": "Circle", "provides": "work:base", "after": "Page"},
    )
    state = in_process.project.state
    before = in_process.node.contracts.head(), sorted(state.glob("[bk]*/*"))
    verdicts = plan(*wanted, check_only=True)
    assert (in_process.node.contracts.head(), sorted(state.glob("[bk]*/*"))) == before

    items = plan(*wanted)
    outcomes = [item.get("state") or item["error"]["code"] for item in items]
    assert outcomes == ["ready", "waiting", "waiting", "ready", "overlap", "not_found", "duplicate", "cycle"]
    assert [it.get("would_be") or it["error"]["message"] for it in verdicts] == [
        it.get("id") or it["error"]["message"] for it in items
    ]
    assert items[1]["after"] == ["P1"]
    assert "'Clash', which was refused" in items[5]["error"]["message"]

    with pytest.raises(BadInput, match="after: 'Later' is neither"):
        plan({"title": "New", "paths": "a"}, {"title": "B", "paths": "b", "after": "Later"}, {"title": "Later"})
    assert in_process.api().list()["total"] == 4


def test_the_mcp_tool_takes_the_terms_of_the_other_surfaces(in_process):
    terms = {"checks": ["tests"], "verifiers": 2, "max_attempts": 5}
    tool = TOOLS["propose"].model_validate({"title": "Fees", "paths": ["fees.py"], "run": "none", **terms})
    reply = tool.run(in_process.api("ada"))
    assert (reply["required_checks"], reply["verifiers"], reply["max_attempts"]) == (["tests"], 2, 5)
