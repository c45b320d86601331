"""Measure duplicate hints on real backlogs: recall, hints for unrelated work, and speed at 10,000 items."""

import argparse
import json
import random
import sqlite3
import statistics
import time
from collections.abc import Iterable
from pathlib import Path

from workledger.daemon.index.similarity import SCHEMA, nearest, remember
from workledger.schemas.backlog.beads import read_export
from workledger.schemas.backlog.issue import read_issue

Item = tuple[str, str, str]  # id, title, body
LARGE = 10_000


def index(items: Iterable[Item]) -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    connection.executescript(SCHEMA)
    for item in items:
        remember(connection, *item)
    connection.commit()
    return connection


def measure_recall(backlog: list[Item], pairs: list[tuple[Item, Item]]) -> None:
    duplicates = {duplicate[0] for duplicate, _ in pairs}
    connection = index([*(item for item in backlog if item[0] not in duplicates), *(original for _, original in pairs)])
    for name, only_close in (("`similar` command", False), ("`similar` field", True)):
        for text, fields in (("title and body", 3), ("title alone", 2)):
            found = sum(
                original[0] in dict(nearest(connection, *duplicate[1:fields], limit=3, only_close=only_close))
                for duplicate, original in pairs
            )
            print(f"Original in the top three, {name}, {text}: {found} of {len(pairs)}")


def measure_hints(name: str, ledger: list[Item], work: list[Item]) -> None:
    connection = index(ledger)
    for text, fields in (("title and body", 3), ("title alone", 2)):
        if fields == 3 and not any(body for *_, body in work):
            continue
        hints = sum(
            bool(nearest(connection, *item[1:fields], limit=3, exclude=item[0], only_close=True)) for item in work
        )
        print(f"Hints, {name}, {text}: {hints} of {len(work)} ({hints / len(work):.1%})")


def measure_speed(name: str, items: list[Item]) -> None:
    started = time.process_time()
    connection = index(items[:LARGE])
    remember_ms = (time.process_time() - started) * 1000 / LARGE
    times_ms = []
    for _, title, body in items[LARGE:]:
        started = time.process_time()
        nearest(connection, title, body, limit=3, only_close=True)
        times_ms.append((time.process_time() - started) * 1000)
    print(
        f"{LARGE:,} items, {name}, processor time: nearest median {statistics.median(times_ms):.2f} ms, "
        f"p95 {statistics.quantiles(times_ms, n=20)[-1]:.2f} ms; remember {remember_ms:.2f} ms; "
        f"{len(connection.serialize()) / 1e6:.1f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "shared/data/backlogs"
    parser.add_argument("backlogs", nargs="?", type=Path, default=default)
    folder = parser.parse_args().backlogs
    beads, bwrb = (
        [
            (issue.id, issue.title, issue.body)
            for issue in (read_issue(entry.fields) for entry in read_export((folder / name).read_bytes()).entries)
        ]
        for name in ("beads.jsonl", "bwrb.jsonl")
    )
    pairs = [json.loads(line) for line in (folder / "beads-duplicates.jsonl").read_bytes().splitlines()]

    def item(issue: dict[str, str]) -> Item:
        return issue["id"], issue["title"], issue.get("description", "")

    measure_recall(beads, [(item(pair["duplicate"]), item(pair["original"])) for pair in pairs])

    distinct = list({title: (id, title, body) for id, title, body in beads}.values())
    measure_hints("unrelated: bwrb's work in the beads ledger", beads, bwrb)
    measure_hints("unrelated: beads' distinct titles in the bwrb ledger", bwrb, distinct)
    measure_hints("unrelated: beads' distinct titles in a ledger of two", bwrb[:2], distinct)
    # Work of one project is not known to be distinct, so these are upper bounds on false hints.
    measure_hints("one project: beads' distinct titles among themselves", distinct, distinct)
    measure_hints("one project: bwrb among itself", bwrb, bwrb)

    # The rule for what is close was chosen with the figures above in view, and without these.
    branches = [json.loads(line) for line in (folder / "../history/beads.jsonl").read_bytes().splitlines()]
    merged = list({branch["title"]: (f"B{branch['id']}", branch["title"], "") for branch in branches}.values())
    measure_hints("held out, unrelated: beads' merged branches in the bwrb ledger", bwrb, merged)
    measure_hints("held out, one project: beads' merged branches among themselves", merged, merged)

    numbers = range(LARGE + 300)
    drawn = random.Random(0).choices(distinct + bwrb, k=len(numbers))
    measure_speed("real issues repeated", [(f"P{n}", f"{drawn[n][1]} {n}", drawn[n][2]) for n in numbers])
    measure_speed("all titles alike", [(f"P{n}", f"Build the payment service module {n}", "") for n in numbers])


if __name__ == "__main__":
    main()
