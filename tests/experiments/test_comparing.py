import copy
import json

import pytest
from playwright.sync_api import sync_playwright
from support.tools import require_tool
from workledger.cli.main import main
from workledger.client import TaskId
from workledger.experiments.comparison import compare, run_of
from workledger.experiments.page import page
from workledger.experiments.tables import markdown
from workledger.protocol.errors import BadInput, Refused
from workledger.schemas.task import Task


def compared(*results, force=False):
    return compare([run_of(f"R{number}", result, "here") for number, result in enumerate(results, 1)], force=force)


def changed(result, *, metrics=(), details=(), **keys):
    result = copy.deepcopy(result) | keys
    result["metrics"].update(metrics)
    result["extensions"]["workledger.run"].update(details)
    return result


def test_a_result_has_the_figures_the_timeline_and_the_gas_of_its_run(two_runs, in_process, reference, monkeypatch):
    first, second = two_runs
    owner, rpc = in_process.api(), in_process.node.rpc
    whole = owner.result()
    for result in (first, second, whole):
        reference("experiment-result-v0.1").validate(result)
    counts = {"proposals": 3, "refused": 1, "unneeded": 1, "duplicates": 1, "attempts": 3, "wall_seconds": 1200}
    assert counts.items() <= first["metrics"].items()
    details = first["extensions"]["workledger.run"]
    assert [(span["kind"], span["start"], span["end"]) for span in details["lanes"][0]["spans"]] == [
        ("queued", 0, 60),
        ("failed", 60, 260),
        ("submitted", 260, 290),
        ("queued", 290, 330),
        ("building", 330, 570),
        ("submitted", 570, 600),
    ]
    assert [lane["outcome"] for lane in details["lanes"]] == ["done", "duplicate", "unneeded"]
    assert [mark["kind"] for mark in details["marks"]] == ["refused", "intervention", "key_result", "gap", "key_result"]

    blocks = {event["block"] for subject in ("R2", "P4") for event in owner.log(subject, limit=0)["items"]}
    used = [int(rpc.request("eth_getBlockByNumber", [hex(block), False])["gasUsed"], 16) for block in blocks]
    assert second["metrics"]["gas"] == sum(used)
    assert whole["metrics"]["gas"] == first["metrics"]["gas"] + second["metrics"]["gas"]

    asked, request = [], rpc.request

    def pruned(method, params):
        asked.append(method)
        return None if method == "eth_getTransactionReceipt" else request(method, params)

    monkeypatch.setattr(rpc, "request", pruned)
    owner.metrics("R1")
    assert "eth_getTransactionReceipt" not in asked
    assert owner.result("R1")["metrics"]["gas"] is None


def test_the_rules_of_comparing(two_runs):
    first, second = two_runs
    account = compared(first, second).to_json()
    assert [item["wall_ratio"] for item in account["items"]] == [1, 0.25]
    (warning,) = account["warnings"]
    assert "models differ (R1: large; R2: small)" in warning

    other_result = [
        changed(it, details={"key_results_met": [id], "models": []}) for it, id in [(first, "KR1"), (second, "KR2")]
    ]
    account = compared(*other_result).to_json()
    assert account["items"][1]["wall_ratio"] is None
    assert account["warnings"] == ["R2 has no wall-time ratio: its runs and R1's met different key results."]
    assert compared(changed(first, metrics={"wall_seconds": 0}), second).to_json()["items"][1]["wall_ratio"] is None

    nothing_met = compared(*(changed(it, details={"key_results_met": []}) for it in two_runs)).to_json()
    assert [item["wall_ratio"] for item in nothing_met["items"]] == [None, None]
    assert "met no key result" in nothing_met["warnings"][-1]
    refusing = changed(second, details={"refused_by_code": {"duplicate": 2, "delivered": 1, "overlap": 5}})
    assert "| duplicates admitted | 1 | 0 |\n| duplicates refused | 0 | 3 |" in markdown(compared(first, refusing))

    other_task = changed(second, details={"task_id": "sha256:" + "1" * 64})
    with pytest.raises(Refused):
        compared(first, other_task)
    assert [len(group.columns) for group in compared(first, other_task, second, force=True).groups] == [2, 1]

    seeds = [
        changed(second, configuration_id="quick", run_id=str(seed), seed=seed, metrics={"wall_seconds": seconds})
        for seed, seconds in enumerate((600, 30, 120))
    ]
    pooled = compared(first, *seeds, seeds[0])
    column = pooled.to_json()["items"][1]
    assert (column["runs"], column["metrics"]["wall_seconds"]) == (3, {"median": 120, "min": 30, "max": 600})
    text = markdown(pooled)
    assert "| wall time | 20m | 2m (30s to 10m) |\n| wall-time ratio | 1.00x | 0.10x |" in text
    assert r"## Ship \<b\>mandate\</b\> accounts \| now" in text

    for wrong in (changed(first, details={"lanes": 7}), changed(first, metrics={"gas": 10**400}), {"title": "x"}):
        with pytest.raises(BadInput, match="here: "):
            compared(wrong, second)


def test_the_page_stands_alone_in_a_real_browser(two_runs, tmp_path):
    file = tmp_path / "page.html"
    file.write_text(page(compared(*two_runs)))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require_tool("chromium"))
        tab, requests, backgrounds = browser.new_page(), [], set()
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(file.as_uri())
        assert requests == [file.as_uri()]
        assert tab.locator("script, img, h1 b").count() == 0
        assert two_runs[0]["extensions"]["workledger.run"]["lanes"][1]["title"] in tab.inner_text("figure")
        assert tab.locator("figure").count() == 2
        bar, track = (tab.locator(f"figure:last-of-type {it}").first.bounding_box() for it in (".building", ".track"))
        assert bar["width"] / track["width"] == pytest.approx(270 / 1200, abs=0.005)
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(backgrounds) == 2
        file.write_text(page(compared(*(changed(it, details={"models": ["long-name-" * 5]}) for it in two_runs))))
        tab.set_viewport_size({"width": 380, "height": 800})
        tab.reload()
        assert tab.locator(".card").evaluate_all("all => all.filter((it) => it.scrollWidth > it.clientWidth)") == []
        browser.close()


def test_runs_and_result_files_through_the_command_line(project, reference, tmp_path, monkeypatch, capsys):
    task = tmp_path / "task.toml"
    task.write_text('objective = "Pay"\n[[key_results]]\nid = "KR1"\ndescription = "It pays"\n')
    for flags in ([], [], ["--task-id", "another"]):
        project.json("run", "start", task, *flags)
    file = tmp_path / "first.json"
    assert project.json("metrics", "R1", "--result", file)["gas"] > 21_000
    reference("experiment-result-v0.1").validate(json.loads(file.read_bytes()))
    assert [item["label"] for item in project.json("compare", file, "r2")["items"]] == [str(file), "R2"]
    assert project.refused("compare", "R1", "R3")["code"] == "different_tasks"
    assert "different tasks" in project.cli("compare", "R1", "R3", "--force").stdout
    assert project.refused("compare", "R1", "R9", expect=4)["code"] == "not_found"

    monkeypatch.chdir(tmp_path)  # where there is no ledger
    assert main(["compare", "first.json", "first.json", "--format", "html"]) == 0
    assert capsys.readouterr().out.startswith("<!doctype html>")
    assert main(["compare", "first.json"]) == 2
    assert main(["compare", "first.json", "first.json", "--format", "md", "--output", "first.json"]) == 2


def test_a_timeline_outside_any_run_shows_an_attempt_that_was_taken_over(in_process, reference):
    ada = in_process.api("ada")
    reference("experiment-result-v0.1").validate(ada.result())
    ada.propose("Fees", paths=["fees.py"], take=True, lease="10m")
    in_process.pass_time(700)
    in_process.api("bob").take("P1")
    in_process.pass_time(50)
    ada.note("P1", "Mind the rounding")
    (lane,) = ada.result()["extensions"]["workledger.run"]["lanes"]
    attempts = [(span["kind"], span["agent"], span["end"]) for span in lane["spans"] if "agent" in span]
    assert attempts == [("failed", "ada", 600), ("building", "bob", 750)]


def test_a_timeline_tells_waiting_from_ready_and_stuck_and_forgets_an_undone_key_result(in_process):
    owner, wait = in_process.api(), in_process.pass_time
    task = Task.model_validate({"objective": "Pay", "key_results": [{"id": "KR1", "description": "It pays"}]})
    owner.start_run(task, TaskId.from_task(task))
    owner.propose("Fees", paths=["fees.py"], key_results=["KR1"], max_attempts=1, take=True, lease="100s")
    owner.propose("Tax", paths=["tax.py"], key_results=["KR1"], after=["P1"])
    owner.meet("KR1")
    wait(300)
    owner.withdraw("P1")
    wait(50)
    owner.meet("KR1", met=False)
    details = owner.result("R1")["extensions"]["workledger.run"]
    assert [[(it["kind"], it.get("ready"), it["end"]) for it in lane["spans"]] for lane in details["lanes"]] == [
        [("failed", None, 100), ("stuck", None, 300)],
        [("queued", False, 300), ("queued", True, 350)],
    ]
    assert details["marks"] == []
