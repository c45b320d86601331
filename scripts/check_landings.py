"""Plays random histories in real git, and compares what the ledger calls done with the target's content.

.venv/bin/python scripts/check_landings.py [--histories 10000] [--first 0] [--jobs 2]
.venv/bin/python scripts/check_landings.py --show SEED
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support.git import ISOLATED
from support.histories import Stage

_BETWEEN_REPORTS = 250
_IN_MEMORY = "/dev/shm" if os.path.isdir("/dev/shm") else None


def play(seeds: range) -> tuple[Counter[tuple[str, str, str]], list[str], list[str]]:
    counts, wrong, late = Counter(), [], []
    with tempfile.TemporaryDirectory(dir=_IN_MEMORY) as folder:
        stage = Stage(Path(folder))
        for seed in seeds:
            history = stage.play(seed)
            counts += history.counts
            wrong += [f"seed {seed}: {fault}" for fault in history.wrong]
            late += [f"seed {seed}: {case}" for case in history.late]
    return counts, wrong, late


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--histories", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--late", action="store_true", help="list the work that is on the target and not called done")
    parser.add_argument("--show", type=int, metavar="SEED", help="print one history, and keep its repository")
    given = parser.parse_args()
    os.environ.update(ISOLATED)
    if given.show is not None:
        history = Stage(Path(tempfile.mkdtemp())).play(given.show)
        print(*history.log, *history.wrong, f"The repository is {history.main}", sep="\n")
        return bool(history.wrong)

    seeds = range(given.first, given.first + given.histories)
    shares = [seeds[start : start + _BETWEEN_REPORTS] for start in range(0, len(seeds), _BETWEEN_REPORTS)]
    total, faults, played = Counter(), [], 0
    with ProcessPoolExecutor(given.jobs) as pool:
        for share, (counts, wrong, late) in zip(shares, pool.map(play, shares), strict=True):
            total, faults, played = total + counts, faults + wrong, played + len(share)
            print(*wrong, *(late if given.late else ()), sep="\n")
            report(played, total, len(faults))
    return bool(faults)


def report(played: int, total: Counter[tuple[str, str, str]], faults: int) -> None:
    print(f"{played:,} histories, {total.total():,} verdicts\n")
    print("| Work | On the target | Done | Asks a person | Waits |\n|---|---|---|---|---|")
    for kind, truth in sorted({key[:2] for key in total}):
        figures = " | ".join(f"{total[kind, truth, answer]:,}" for answer in ("done", "asks", "waits"))
        print(f"| {kind} | {truth} | {figures} |")
    print(f"\nWrongly done: {faults}", flush=True)


if __name__ == "__main__":
    sys.exit(main())
