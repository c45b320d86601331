"""Times whole commands at 1,000 and 10,000 proposals, beside Backlog.md and anvil-state. Run it on a quiet machine."""

import argparse
import itertools
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

import measuring
import peers
from measuring import PROGRAM, time_process
from workledger.client import Ledger

RUNS = 31
PEER_RUNS = 21
COLD_RUNS = 11
CLIENTS = 8
LOAD_SECONDS = 30
TIMED_DAEMON = str(Path(__file__).with_name("timed_daemon.py"))
VERBS = ["Add", "Fix", "Remove", "Document", "Test", "Speed up", "Refactor"]
THINGS = ["fee rounding", "login", "the parser", "retries", "the cache", "exports", "limits", "paging", "search"]

numbers = itertools.count()


def title(number: int) -> str:
    return f"{VERBS[number % len(VERBS)]} {THINGS[number % len(THINGS)]} in part {number}"


def path(number: int) -> str:
    return f"src/area{number % 40}/part{number}.py"


def fill(ledger: Ledger, total: int) -> None:
    """One in ten waits for an earlier proposal."""
    for count in range(ledger.list(limit=1)["total"], total):
        number = next(numbers)
        ledger.propose(title(number), paths=[path(number)], after=[f"P{count}"] if count % 10 == 9 else [])


def time_commands(folder: Path) -> dict[str, float]:
    """In turn, so that a slow moment of the machine falls on all of them alike."""
    ledger = Ledger(folder, "builder")
    samples: dict[str, list[float]] = {}

    def timed(name: str, *command: str) -> None:
        samples.setdefault(name, []).append(time_process(command, folder))

    for _ in range(RUNS):
        number = next(numbers)
        timed("python -c pass", sys.executable, "-c", "pass")
        timed("propose", PROGRAM, "propose", title(number), "--path", path(number), "--as", "builder")
        timed("ready", PROGRAM, "ready")
        timed("list", PROGRAM, "list")
        timed("take", PROGRAM, "take", "--as", "builder")
        id = ledger.list("building")["items"][0]["id"]
        timed("show", PROGRAM, "show", id)
        timed("who", PROGRAM, "who", path(number))
        (folder / f"{id}.txt").write_text(id)
        measuring.git(folder, "add", "--all")
        measuring.git(folder, "commit", "--message", id)
        timed("submit", PROGRAM, "submit", id, "--as", "builder")
        timed("accept", PROGRAM, "accept", id, "--as", "verifier")
        timed("status", PROGRAM, "status")
    return {name: statistics.median(times) for name, times in samples.items()}


def time_cold(folder: Path, *arguments: str) -> float:
    ledger = Ledger(folder, "owner")
    ledger.stop_daemon()
    milliseconds = time_process([PROGRAM, *arguments, "--as", "builder"], folder)
    ledger.stop_daemon()  # it goes on importing, and would slow whatever is timed next
    return milliseconds


def time_cold_commands(folder: Path) -> str:
    """In turn with `ready` on an empty ledger, and with bare Python."""
    samples: dict[str, list[float]] = {}
    bare: list[float] = []
    with measuring.scratch_ledger() as empty:
        for number in itertools.islice(numbers, COLD_RUNS):
            for name, place, *arguments in (
                ("propose", folder, "propose", title(number), "--path", path(number)),
                ("take", folder, "take"),
                ("ready", folder, "ready"),
                ("status", folder, "status"),
                ("ready on an empty ledger", empty, "ready"),
            ):
                samples.setdefault(name, []).append(time_cold(place, *arguments))
            bare.append(time_process([sys.executable, "-c", "pass"], folder))
    medians = {name: statistics.median(times) for name, times in samples.items()}
    return ", ".join(f"{name} {it:.0f} ms ({it / statistics.median(bare):.0f} times)" for name, it in medians.items())


def write_for(folder: Path, client: int, first_number: int, until: float) -> int:
    ledger = Ledger(folder, f"client{client}")
    count = 0
    while time.time() < until:
        number = 1_000_000 * (client + 1) + first_number + count
        count += ledger.propose(title(number), paths=[path(number)])["created"]
    return count


def time_under_load(folder: Path) -> str:
    """A failed write ends the benchmark. Reads are timed in their client, and inside the daemon."""
    reader, reads, log = Ledger(folder, "reader"), [], folder.with_name("requests.log")
    reader.stop_daemon()
    time_process([sys.executable, TIMED_DAEMON, reader.state_dir, str(log)], folder)
    first_number = reader.list(limit=1)["total"]
    reader.check("Load the EVM", paths=["unclaimed"])
    with multiprocessing.Pool(CLIENTS) as pool:
        started = time.time()
        work = [(folder, client, first_number, started + LOAD_SECONDS) for client in range(CLIENTS)]
        writers = pool.starmap_async(write_for, work)
        questions = itertools.cycle([reader.ready, lambda: reader.show("P500"), lambda: reader.who(path(500))])
        while not writers.ready():
            asked = time.perf_counter()
            next(questions)()
            reads.append((time.perf_counter() - asked) * 1000)
            time.sleep(0.03)
        rate = sum(writers.get()) / (time.time() - started)
    logged = map(str.split, log.read_text().splitlines())
    inside = [float(milliseconds) for name, milliseconds in logged if name in ("ready", "show", "who")]
    log.unlink()
    return f"{rate:.0f} writes a second; {len(reads)} reads, inside {spread(inside)}, in the client {spread(reads)}"


def spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.1f} ms and p99 {statistics.quantiles(times, n=100)[98]:.1f} ms"


def disk_bytes(folder: Path) -> int:
    """Whole blocks, as `du` counts them. The daemon is stopped: SQLite's logs are of a fixed size, and go with it."""
    ledger = Ledger(folder, "owner")
    ledger.stop_daemon()
    return sum(file.stat().st_blocks * 512 for file in Path(ledger.state_dir).rglob("*"))


def resources(folder: Path) -> str:
    daemon = measuring.daemon_process(folder)
    time.sleep(0.1)  # for it to close the last connection
    return f"{daemon.memory_info().rss / 1e6:.0f} MB, {daemon.num_fds()} descriptors"


def time_peers(folder: Path) -> None:
    """Each of a peer's commands in turn with ours."""

    def time_ours(command: str) -> float:
        number = next(numbers)
        arguments = [title(number), "--path", path(number)] if command == "propose" else []
        milliseconds = time_process([PROGRAM, command, *arguments, "--as", "builder"], folder)
        for it in ledger.list("building")["items"]:
            ledger.release(it["id"])
        return milliseconds

    ledger = Ledger(folder, "builder")
    # Filling anvil-state takes most of a minute for each hundred tasks, so it gets a tenth of the load.
    for name, fill_peer, count in (
        (peers.BACKLOG, peers.fill_backlog, 1000),
        (peers.ANVIL_STATE, peers.fill_anvil_state, 100),
    ):
        with measuring.scratch_repository() as other, tempfile.TemporaryDirectory() as tools:
            for command, nearest in fill_peer(Path(tools), other, [title(n) for n in range(count)]).items():
                times = [(time_process(nearest(run), other), time_ours(command)) for run in range(PEER_RUNS)]
                theirs, ours = map(statistics.median, zip(*times, strict=True))
                print(f"{name} at {count}, nearest to {command}: {theirs:.0f} ms, {theirs / ours:.1f} times {ours:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true", help="leave out the two that must be downloaded")
    parser.add_argument("--large", type=int, default=10_000, help="proposals in the large ledger; 100,000 take an hour")
    options = parser.parse_args()
    print(measuring.machine(), flush=True)
    with measuring.scratch_ledger() as folder:
        ledger = Ledger(folder, "owner")
        fill(ledger, 1000)
        small = time_commands(folder)
        print(f"Daemon at 1,000: {resources(folder)}")
        if not options.no_peers:
            time_peers(folder)
        print(f"Cold at 1,000: {time_cold_commands(folder)}", flush=True)
        before = ledger.status()["block"], disk_bytes(folder)
        print(f"{CLIENTS} clients at 1,000: {time_under_load(folder)}", flush=True)
        fill(ledger, options.large)
        large = time_commands(folder)
        print(f"Daemon at {options.large:,}: {resources(folder)}")
        print(f"{CLIENTS} clients at {options.large:,}: {time_under_load(folder)}")
        print(
            f"Disk: {(disk_bytes(folder) - before[1]) / (ledger.status()['block'] - before[0]) / 1000:.1f} KB a write"
        )
        print(f"Cold at {options.large:,}: {time_cold_commands(folder)}")
    print(f"\n| Command | At 1,000 | Times bare Python | At {options.large:,} | Growth |\n|---|---|---|---|---|")
    for name, first in small.items():
        ratios = first / small["python -c pass"], large[name] / first
        print(f"| `{name}` | {first:.0f} ms | {ratios[0]:.1f} | {large[name]:.0f} ms | {ratios[1]:.2f} |")


if __name__ == "__main__":
    main()
