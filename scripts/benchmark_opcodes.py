"""The CPU time to mine the same blocks with the short cut of ledger/embedded/computation.py, and without."""

import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from measuring import machine, scratch_ledger
from workledger.client import Ledger
from workledger.ledger.embedded import execution, replay
from workledger.ledger.embedded.chain import EmbeddedChain
from workledger.ledger.embedded.computation import Computation
from workledger.ledger.embedded.pyevm import CancunComputation

PROPOSALS = 40
ROUNDS = 3
WORKLOADS = {"1 path": 1, "20 paths": 20}


def mining_milliseconds(records: list[replay.BlockRecord], chain_id: int, computation: type) -> list[float]:
    """For each block after the first. Each must come out with its recorded hash."""
    times, timestamp = [], 0
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(EmbeddedChain.create(Path(folder, "chain"), chain_id, lambda: timestamp)) as chain,
        patch.object(execution, "Computation", computation),
    ):
        for record in records[1:]:
            timestamp, started = record.timestamp, time.process_time()
            block = chain.mine(record.transactions[0])
            times.append((time.process_time() - started) * 1000)
            assert block.hash == record.hash
    return times


def main() -> None:
    with scratch_ledger() as folder:
        ledger = Ledger(folder, "owner")
        for name, count in WORKLOADS.items():
            for number in range(PROPOSALS):
                ledger.propose(f"{name} {number}", paths=[f"src/{count}/{number}/{it}.py" for it in range(count)])
        ledger.stop_daemon()
        with closing(EmbeddedChain(Path(ledger.state_dir, "chain.sqlite"))) as chain:
            records, chain_id = list(replay.history(chain)), chain.chain_id
    times: dict[tuple[str, type], list[float]] = {}
    for _ in range(ROUNDS):
        for computation in (CancunComputation, Computation):
            mined = mining_milliseconds(records, chain_id, computation)[-PROPOSALS * len(WORKLOADS) :]
            for place, name in enumerate(WORKLOADS):
                times.setdefault((name, computation), []).extend(mined[place * PROPOSALS :][:PROPOSALS])
    print(machine())
    for name in WORKLOADS:
        stock, ours = (statistics.median(times[name, it]) for it in (CancunComputation, Computation))
        print(f"A proposal of {name}: {stock:.1f} ms of CPU with stock py-evm, {ours:.1f} ms with the short cut")


if __name__ == "__main__":
    main()
