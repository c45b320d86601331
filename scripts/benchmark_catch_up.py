"""How long a daemon with no index takes to catch up with a ledger on anvil, and in how much memory.

Each proposal has a title, a body and two paths, and is taken, submitted and accepted: five events. Bodies are in the
local folder. The history is signed here and not sent through the daemon, which would take many minutes.
"""

import argparse
import random
import statistics
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path

import psutil
from measuring import PROGRAM, machine, time_process
from on_anvil import ledger_on_anvil
from workledger.client import Ledger
from workledger.daemon.node.node import Node
from workledger.daemon.state.config import INDEX_FILE
from workledger.daemon.state.database import remove_database
from workledger.ledger import calls
from workledger.ledger.abi import Call
from workledger.ledger.events import Event
from workledger.ledger.names import title_hash
from workledger.ledger.paths import PathRules
from workledger.ledger.rpc import from_hex, to_hex
from workledger.ledger.signing import Key, Transaction
from workledger.schemas.records import ProposalRecord, SubmissionRecord, VerdictRecord

TARGET_SECONDS, TARGET_MEGABYTES = 5, 300
EVENTS_A_PROPOSAL = 5
CALLS_A_BLOCK = 20
PLAN: calls.Plan = {"run": 0, "keyResults": 0, "milestones": 1, "maxAttempts": 3, "verifiers": 1}


def send_all(node: Node, key: Key, batch: Iterable[Call]) -> list[Event]:
    request, before = node.rpc.request, node.index.last_event_number()
    first_nonce = int(request("eth_getTransactionCount", [key.address, "latest"]), 16)
    for nonce, call in enumerate(batch, first_nonce):
        to = from_hex(node.contracts.addresses[call.contract])
        raw = key.sign(Transaction(node.config.chain_id, nonce, 0, 0, 1_000_000, to, 0, call.encode()))
        request("eth_sendRawTransaction", [to_hex(raw)])
        if nonce % CALLS_A_BLOCK == 0:
            request("evm_mine", [])
    request("evm_mine", [])
    node.scanner.catch_up()
    return node.index.events("WHERE number > ? ORDER BY number", before)


def proposal(node: Node, number: int, words: list[str], chance: random.Random) -> Call:
    title, paths = f"{' '.join(chance.sample(words, 5))} {number}", [f"src/part{number}", f"tests/part{number}.py"]
    body = node.bodies.put(" ".join(chance.choices(words, k=60)))
    terms: calls.Terms = {
        "document": node.bodies.put(ProposalRecord(title=title, body=body, paths=paths)),
        "title": title_hash(title),
        "priority": 2,
        "sharedPaths": 0,
        "paths": PathRules(case_sensitive=False).claimed(paths),
        "provides": [],
        "needs": [],
        "predecessors": [],
        "followers": [],
        "supersedes": [],
    }
    return calls.propose(terms, PLAN)


def write_history(state: Path, proposals: int) -> int:
    node, chance = Node(state), random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(3000)]
    owner, builder = node.keyring.member, Key.generate()
    node.rpc.request("evm_setAutomine", [False])
    send_all(node, owner, [calls.enrol(builder.address, calls.BUILDER, "builder")])
    proposed = send_all(node, owner, (proposal(node, number, words, chance) for number in range(proposals)))
    refs: list[calls.Ref] = [{"id": event.fields["id"], "hash": event.fields["hash"]} for event in proposed]
    send_all(node, builder, (calls.take(ref, 86400) for ref in refs))
    report, verdict = node.bodies.put(SubmissionRecord()), node.bodies.put(VerdictRecord(by="verifier", text="Good"))
    submitted = send_all(node, builder, (calls.submit(ref, 1, report, []) for ref in refs))
    accepts = (
        calls.accept(ref, submission.fields["submission"], verdict, admitted.fields["terms"]["paths"])
        for ref, submission, admitted in zip(refs, submitted, proposed, strict=True)
    )
    events = send_all(node, owner, accepts)[-1].number
    node.close()
    return events


def catch_up(folder: Path, proposals: int) -> tuple[float, float, float]:
    """Seconds for a whole command that must first start the daemon; for `reindex` in a running one; peak megabytes."""
    ledger = Ledger(folder, "owner")
    ledger.stop_daemon()
    remove_database(Path(ledger.state_dir, INDEX_FILE))
    samples, finished = [0], threading.Event()

    def watch() -> None:
        while not finished.wait(0.02):
            if pid := ledger.daemon_status()["pid"]:
                samples.append(psutil.Process(pid).memory_info().rss)

    (watcher := threading.Thread(target=watch)).start()
    try:
        cold_seconds = time_process([PROGRAM, "status", "--json"], folder) / 1000
        if (status := ledger.status())["counts"]["done"] != proposals or "stale" in status:
            raise SystemExit(f"the index is not complete: {status}")
        started = time.perf_counter()
        ledger.reindex()
        return cold_seconds, time.perf_counter() - started, max(samples) / 1e6
    finally:
        finished.set()
        watcher.join()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    proposals = max(given.events // EVENTS_A_PROPOSAL, 1)
    with ledger_on_anvil() as (folder, _):
        ledger = Ledger(folder, "owner")
        ledger.stop_daemon()
        events = write_history(Path(ledger.state_dir), proposals)
        cold, warm, memory = zip(*(catch_up(folder, proposals) for _ in range(given.runs)), strict=True)
    print(f"{events:,} events on anvil; median of {given.runs} runs; {machine()}")
    print(f"`status` with no daemon and no index: {statistics.median(cold):.2f} s, with the daemon's start")
    print(f"`reindex` in a running daemon:        {statistics.median(warm):.2f} s (target {TARGET_SECONDS})")
    print(f"the daemon's peak memory:             {max(memory):.0f} MB (target {TARGET_MEGABYTES})")
    return int(statistics.median(warm) >= TARGET_SECONDS or max(memory) >= TARGET_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
