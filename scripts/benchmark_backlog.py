"""Imports a small and a large backlog, and times the same commands on both. Run it on a quiet machine."""

import argparse
import itertools
import json
import random
import resource
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import measuring
import psutil
from measuring import PROGRAM, time_process
from workledger.client import Ledger

SMALL = 1000
RUNS = 21
PARTS = 4
VOCABULARY = 20_000
COMMON_WORD, RARE_WORD = "word1", "needle"


def issues(total: int) -> Iterator[dict[str, Any]]:
    """Made up, in groups of 20 under an epic. A fifth is closed, a fifth waits, and a tenth is assigned or deferred."""
    chance = random.Random(1)
    words = [f"word{rank}" for rank in range(1, VOCABULARY + 1)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))  # as in real text

    def text(length: int) -> str:
        return " ".join(chance.choices(words, cum_weights=weights, k=length))

    for number in range(total):
        place = number % 20
        links = [(number - place, "parent-child")] * (place > 0) + [(number - 1, "blocks")] * (place % 5 == 2)
        yield {
            "id": f"it-{number}",
            "title": f"{text(6)} {number}",
            "description": text(60) + f" {RARE_WORD}" * (number % (total // 10) == 0),
            "status": "closed" if place % 5 == 4 else "open",
            "priority": chance.randrange(5),
            "issue_type": "task" if place else "epic",
            "labels": [f"area{number % 30}"],
            "dependencies": [{"depends_on_id": f"it-{other}", "type": type} for other, type in links],
            **{5: {"assignee": "ada"}, 10: {"defer_until": "2999-01-01T00:00:00Z"}}.get(place, {}),
        }


def cpu_seconds(daemon: psutil.Process) -> float:
    """Of the daemon and of this process."""
    return sum(daemon.cpu_times()[:2]) + sum(resource.getrusage(resource.RUSAGE_SELF)[:2])


def import_backlog(folder: Path, total: int) -> None:
    file, daemon = folder.with_name("issues.jsonl"), measuring.daemon_process(folder)
    file.write_text("".join(json.dumps(issue) + "\n" for issue in issues(total)))
    marks = [(time.perf_counter(), cpu_seconds(daemon))]

    def mark(done: int, _total: int) -> None:
        if done % (total // PARTS) == 0:
            marks.append((time.perf_counter(), cpu_seconds(daemon)))

    reply = Ledger(folder, "owner").import_beads(file, progress=mark)
    wall, cpu = (last - first for first, last in zip(marks[0], marks[-1], strict=True))
    parts = ", ".join(f"{later[1] - earlier[1]:.1f}" for earlier, later in itertools.pairwise(marks))
    print(
        f"import of {reply['imported']:,} ({reply['ready']:,} ready): {wall:.1f} s, {cpu / total * 1000:.2f} ms of CPU "
        f"an issue; CPU seconds by quarter: {parts}",
        flush=True,
    )


def peak_megabytes(folder: Path) -> float:
    daemon = measuring.daemon_process(folder)
    if sys.platform != "linux":
        return daemon.memory_info().rss / 1e6
    status = Path(f"/proc/{daemon.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def call_milliseconds(call: Callable[[Ledger], object], folder: Path) -> float:
    ledger, started = Ledger(folder, "caller"), time.perf_counter()
    call(ledger)
    return (time.perf_counter() - started) * 1000


def compare(small: Path, large: Path) -> None:
    """In turn, so that a slow moment of the machine falls on both alike."""
    commands: dict[str, Callable[[Ledger], object]] = {
        "gap list --ready": lambda ledger: ledger.gaps(ready=True),
        "take --any": lambda ledger: ledger.take(any=True),
        f"search {RARE_WORD}": lambda ledger: ledger.search(RARE_WORD),
        f"search {COMMON_WORD}": lambda ledger: ledger.search(COMMON_WORD),
        "search it-500": lambda ledger: ledger.search("it-500"),
        "status": lambda ledger: ledger.status(),
        "prime": lambda ledger: ledger.prime(),
        "gap list --ready --label area7": lambda ledger: ledger.gaps(ready=True, labels=["area7"]),
        "gap list": lambda ledger: ledger.gaps(),
    }
    print(f"{'median ms, small and large':32}{'whole command':>24}{'Python call':>24}")
    for line, call in commands.items():
        whole: dict[Path, list[float]] = {small: [], large: []}
        called: dict[Path, list[float]] = {small: [], large: []}
        for _, folder in itertools.product(range(RUNS), (small, large)):
            whole[folder].append(time_process([PROGRAM, *line.split(), "--as", "typist"], folder))
            called[folder].append(call_milliseconds(call, folder))
        medians = [[statistics.median(times) for times in samples.values()] for samples in (whole, called)]
        print(f"{line:32}", *(f"{few:8.1f}{many:8.1f}{many / few:6.2f}x" for few, many in medians), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gaps", type=int, default=100_000, help="in the large backlog: a multiple of 1,000")
    total = parser.parse_args().gaps
    print(measuring.machine())
    with measuring.scratch_ledger() as small, measuring.scratch_ledger() as large:
        import_backlog(small, SMALL)
        import_backlog(large, total)
        compare(small, large)
        print(
            f"the daemon's peak memory: {peak_megabytes(small):.0f} MB and {peak_megabytes(large):.0f} MB", flush=True
        )
        started = time.perf_counter()
        Ledger(large, "owner").reindex()
        print(f"reindex: {time.perf_counter() - started:.0f} s, and then a peak of {peak_megabytes(large):.0f} MB")


if __name__ == "__main__":
    main()
