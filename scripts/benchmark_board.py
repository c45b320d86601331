"""Time the import of real backlogs, and the board in Chromium over a large ledger."""

import argparse
import json
import random
import statistics
import sys
import time
from pathlib import Path

from board_browser import chromium, served_board
from measuring import CHECKOUT, PROGRAM, machine, scratch_ledger, time_process
from playwright.sync_api import Page
from workledger.client import Ledger, TaskId

VIEWS = ("attention", "work", "sharing", "graph", "paths", "gaps", "refusals", "timeline", "overview")
REPEATS = 5
# From a change of address until its result is painted, on the page's own clock.
SHOW = """async ([address, selector]) => {
    const started = performance.now();
    location.hash = address;
    do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
    await new Promise(requestAnimationFrame);
    return performance.now() - started;
}"""


def measure_import(backlogs: Path) -> None:
    for name in ("bwrb.jsonl", "beads.jsonl"):
        with scratch_ledger() as folder:
            first, again = (time_process([PROGRAM, "import", "beads", str(backlogs / name)], folder) for _ in range(2))
        print(f"import beads {name}: {first / 1000:.1f} s, and {again / 1000:.1f} s again")


def fill(folder: Path, proposals: int, backlogs: Path) -> None:
    """All stay live, which is the board's hardest case. A third wait for a recent one."""
    owner, chance = Ledger(folder, "owner"), random.Random(0)
    titles = [json.loads(line)["title"] for line in (backlogs / "beads.jsonl").read_bytes().splitlines()]
    owner.import_beads(backlogs / "beads.jsonl")
    results = ", ".join(f'{{id = "KR{number}", description = "Result {number}"}}' for number in range(1, 6))
    (task := folder / "task.toml").write_text(f'objective = "A large task"\nkey_results = [{results}]')
    owner.start_run(task, TaskId.from_task(task))
    agents = [Ledger(folder, f"agent-{number}") for number in range(8)]
    for number in range(1, proposals + 1):
        waits = number > 1 and chance.random() < 1 / 3
        chance.choice(agents).propose(
            f"{chance.choice(titles)} ({number})",
            paths=[f"src/area{number % 40}/part{number}.py", f"tests/test_part{number}.py"],
            key_results=[f"KR{number % 5 + 1}"],
            after=[f"P{chance.randrange(max(1, number - 5), number)}"] if waits else [],
            take=not waits and number % 100 == 0,
        )
        if number % 500 == 0:
            print(f"{number:,} proposals", file=sys.stderr)


def measure_board(page: Page, url: str, folder: Path) -> None:
    started = time.perf_counter()
    page.goto(url)
    page.wait_for_selector(".key-result")
    print(f"first load: {(time.perf_counter() - started) * 1000:.0f} ms")
    steps = {name: (f"view={name}", f"main[data-view={name}]") for name in VIEWS}
    steps["search of everything"] = ("search=test", "main .found")
    steps["who holds a path"] = ("view=paths&search=src/area7/part7.py::main", "main[data-view=paths]")
    steps["search of work"] = ("view=work&search=test+fail", "main[data-view=work]")
    steps["a proposal"] = ("view=work&search=test+fail&open=P1", "dialog[open]")
    times: dict[str, list[float]] = {name: [] for name in steps}
    elements = 0
    for _ in range(REPEATS):
        page.evaluate(SHOW, ["", "main[data-view=overview] .tile"])
        for name, step in steps.items():
            times[name].append(page.evaluate(SHOW, list(step)))
            elements = max(elements, page.locator("*").count())
    for name, milliseconds in times.items():
        print(f"{name}: median {statistics.median(milliseconds):.0f} ms")
    largest = max(len(page.request.get(f"{url}api/view?name={name}").body()) for name in VIEWS)
    print(f"at most {elements:,} elements in the page, and {largest / 1000:.0f} KB in a view's reply")

    page.evaluate(SHOW, ["", "main[data-view=overview]"])
    delays = []
    for number in range(REPEATS):
        page.wait_for_timeout(1000)
        Ledger(folder, "owner").note("P1", f"Note number {number}")
        started = time.perf_counter()
        page.wait_for_function(f"() => document.body.innerText.includes('Note number {number}')")
        delays.append((time.perf_counter() - started) * 1000)
    print(f"from a write's reply to the page: median {statistics.median(delays):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proposals", type=int, default=5000)
    parser.add_argument("--backlogs", type=Path, default=CHECKOUT.parent / "shared/data/backlogs")
    given = parser.parse_args()
    print(machine())
    measure_import(given.backlogs.resolve())
    with scratch_ledger() as folder:
        fill(folder, given.proposals, given.backlogs)
        print(f"The board with {given.proposals:,} live proposals and the larger backlog:")
        with served_board(folder) as url, chromium() as browser:
            measure_board(browser.new_page(viewport={"width": 1360, "height": 900}), url, folder)


if __name__ == "__main__":
    main()
