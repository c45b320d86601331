"""Times publishing, following and a hook among many remote branches, with a bare repository as the remote.

Each proposal has a title, a body and one path. Bytes are all that git sends in the push, counted on their way.
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from edit_hook import EditHook
from measuring import PROGRAM, git, machine, scratch_ledger, time_process
from workledger.client import Ledger

SAMPLES = 9
NEW_EVENTS = 100
LINES = "".join(f"line {number}\n" for number in range(200))


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def add_remote(folder: Path) -> Path:
    git(folder, "init", "--bare", "--initial-branch=main", str(remote := folder.with_name("origin.git")))
    git(folder, "remote", "add", "origin", str(remote))
    git(folder, "push", "--no-verify", "--set-upstream", "origin", "main")
    return remote


@contextmanager
def clone_of(remote: Path, name: str) -> Iterator[Path]:
    git(remote, "clone", "--no-local", str(remote), str(folder := remote.with_name(name)))
    try:
        yield folder
    finally:
        Ledger(folder, "teammate").stop_daemon()


class Publisher:
    def __init__(self, folder: Path, every: int) -> None:
        self.ledger, self.remote, self.proposals = Ledger(folder, "owner"), add_remote(folder), 0
        self._every, self._sent = every, folder.with_name("sent")
        git(folder, "config", "remote.origin.receivepack", f"tee {shlex.quote(str(self._sent))} | git receive-pack")

    def propose(self) -> None:
        self.proposals += 1
        number = self.proposals
        self.ledger.propose(f"Work {number}", body=f"Why part {number} has to change", paths=[f"src/part{number}"])

    def grow_to(self, proposals: int) -> None:
        while self.proposals < proposals:
            self.propose()
            if self.proposals % self._every == 0:
                self.ledger.publish()
        self.ledger.publish()

    def cost_at(self, proposals: int) -> tuple[float, float]:
        """Median seconds and bytes of publishing each of the last few proposals by itself."""
        self.grow_to(proposals - SAMPLES)
        costs = []
        for _ in range(SAMPLES):
            self.propose()
            costs.append((seconds_of(self.ledger.publish), self._sent.stat().st_size))
        seconds, sizes = zip(*costs, strict=True)
        print(
            f"publish at {proposals:,}: {statistics.median(seconds) * 1000:.0f} ms, {statistics.median(sizes):,} bytes"
        )
        return statistics.median(seconds), statistics.median(sizes)


def follow(publisher: Publisher) -> float:
    """Prints the time of a first follow, and gives that of taking up new events."""
    with clone_of(publisher.remote, f"follower-{publisher.proposals}") as folder:
        first_seconds = time_process([PROGRAM, "list"], folder) / 1000
        print(f"first follow at {publisher.proposals:,}: {first_seconds:.1f} s, with the daemon's start")
        follower, times = Ledger(folder, "teammate"), []
        for _ in range(3):
            for _ in range(NEW_EVENTS):
                publisher.propose()
            anchor = publisher.ledger.publish()["anchor"]
            # A read may rest on a recent fetch. The guard of a range never does.
            times.append(seconds_of(lambda: follower.guard(range="HEAD..HEAD")))
            if follower.anchor()["anchor"] != anchor:
                raise SystemExit("the follower is behind")
    print(f"then {NEW_EVENTS} new events: {statistics.median(times):.2f} s (target 2)")
    return statistics.median(times)


def add_branches(remote: Path, count: int) -> None:
    """Each adds a file. One in a hundred also changes busy.txt."""
    stream, changed = [], LINES.replace("line 150\n", "theirs\n")
    for number in range(count):
        files = {f"features/{number}.txt": f"feature {number}\n"} | ({} if number % 100 else {"busy.txt": changed})
        stream.append(f"commit refs/heads/team{number % 20}/work-{number}\ncommitter Benchmark <b@example.invalid> now")
        stream.append(f"data <<END\nWork {number}\nEND\nfrom refs/heads/main^0")
        stream += [f"M 100644 inline {path}\ndata <<END\n{text}END" for path, text in files.items()]
    command = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(command, cwd=remote, input="\n".join([*stream, ""]), text=True, check=True)


@contextmanager
def hooked(branches: int) -> Iterator[Callable[[str], float]]:
    """Gives the seconds of one edit hook on a file that the agent holds."""
    with scratch_ledger() as folder:
        for name in ("own.txt", "busy.txt"):
            (folder / name).write_text(LINES)
        hook, ledger = EditHook.install(folder), Ledger(folder, "builder")
        add_branches(add_remote(folder), branches)
        git(folder, "fetch")
        ledger.propose("Work", paths=["own.txt", "busy.txt"], take=True)
        if len(ledger.who(".", limit=0)["outside"]) != branches:
            raise SystemExit("the branches are not seen")
        yield lambda file: seconds_of(
            lambda: hook.ask("builder", folder, file, old_string="line 10\n", new_string=f"{time.time_ns()}\n")
        )


def hooks(branches: int, runs: int) -> float:
    """The cases take turns, so that a change in the machine's load falls on all of them."""
    with hooked(0) as without, hooked(branches) as among:
        rounds = [(without("own.txt"), among("own.txt"), among("busy.txt")) for _ in range(runs + 3)][3:]
    alone, apart, busy = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
    print(f"warm edit hook: {alone:.1f} ms; among {branches:,} branches {apart:.1f} ms ({apart / alone:.2f} times)")
    print(f"on a file that one in a hundred of them change: {busy:.1f} ms ({busy / alone:.2f} times)")
    return apart / alone


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proposals", type=int, default=10_000, help="0 times only the hook")
    parser.add_argument("--every", type=int, default=10, help="proposals between two publishes on the way")
    parser.add_argument("--branches", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=41, help="of the hook")
    given = parser.parse_args()
    print(machine())
    missed = [hooks(given.branches, given.runs) > 1.1]
    if given.proposals:
        with scratch_ledger() as folder:
            publisher = Publisher(folder, given.every)
            early = publisher.cost_at(100)
            publisher.grow_to(given.proposals // 10)
            missed.append(follow(publisher) > 2)
            seconds, size = (late / it for late, it in zip(publisher.cost_at(given.proposals), early, strict=True))
            print(f"that is {seconds:.2f} times the time and {size:.2f} times the bytes (target 2)")
            missed += [max(seconds, size) > 2, follow(publisher) > 2]
    return int(any(missed))


if __name__ == "__main__":
    sys.exit(main())
