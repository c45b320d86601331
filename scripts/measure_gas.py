"""The gas of each operation, as a Markdown table: real commands on a ledger on anvil, under Cancun's rules."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from measuring import git
from on_anvil import ledger_on_anvil
from workledger.client import Ledger, Refused, TaskId
from workledger.ledger.remote import RemoteChain
from workledger.ledger.signing import Key

TASK = 'objective = "Ship"\n[[key_results]]\nid = "KR1"\ndescription = "It ships"\n'


class Meter:
    """Prints a row for the blocks since the last one. Anvil mines each transaction in a block of its own."""

    def __init__(self, chain: RemoteChain) -> None:
        self._chain = chain
        self._counted = 0

    def row(self, name: str | None, action: Callable[[], object] = lambda: None) -> None:
        """With no name, the action only prepares for the next."""
        action()
        head = int(self._chain.request("eth_blockNumber", []), 16)
        numbers, self._counted = range(self._counted + 1, head + 1), head
        blocks = [self._chain.request("eth_getBlockByNumber", [hex(number), False]) for number in numbers]
        if name:
            print(f"| {name} | {len(blocks)} | {sum(int(block['gasUsed'], 16) for block in blocks):,} |", flush=True)


def commit(folder: Path, name: str, content: str) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(content)
    git(folder, "add", "--all")
    git(folder, "commit", f"--message=Write {name}")


def propose_overlap(ledger: Ledger) -> None:
    with suppress(Refused):
        ledger.propose("Overlap", paths=["src/fees.py"])


def measure(folder: Path, row: Callable[..., None]) -> None:
    owner, ada = Ledger(folder, "owner"), Ledger(folder, "ada")
    member, task = Key.generate().address, folder / "task.toml"
    row("`init`")
    row("`member add`", lambda: owner.add_member(member))
    row("`member remove`", lambda: owner.remove_member(member))
    row(None, lambda: owner.propose("The first", paths=["src/first.py"]))
    row("`propose`, one file", lambda: owner.propose("Fees", paths=["src/fees.py"]))
    many = [f"lib/part{number % 4}/file{number}.py" for number in range(20)]
    row("`propose`, 20 files in 4 new folders", lambda: owner.propose("Many", paths=many))
    row("`propose`, an interface", lambda: owner.propose("Pool", provides=["interface:Pool"]))
    row("`propose`, refused and recorded", lambda: propose_overlap(owner))
    row("`amend`, one more file", lambda: owner.amend("P2", paths=["src/rates.py"]))
    row("`note`", lambda: owner.note("P2", "A note"))
    row("`note` as an agent's first write, with its enrolment", lambda: ada.note("P2", "Another"))
    row("`reason`", lambda: owner.reason("P2", "Because", model="a-model"))
    row("`take`", lambda: ada.take("P2"))
    row("`renew`", lambda: ada.renew("P2"))
    row("`release`", lambda: ada.release("P2"))
    row(None, lambda: ada.take("P2"))
    row("`cancel`", lambda: owner.cancel("P2"))
    row(None, lambda: ada.take("P2"))
    row("`fail`", lambda: ada.fail("P2", "It does not build"))
    row(None, lambda: (ada.take("P2"), commit(folder, "src/fees.py", "FEE = 1\n")))
    row("`submit`", lambda: ada.submit("P2"))
    row("`reject`", lambda: owner.reject("P2", "No tests"))
    row(None, lambda: (ada.take("P2"), ada.fail("P2", "Out of attempts")))
    row("`retry`", lambda: owner.retry("P2"))
    row(None, lambda: (ada.take("P2"), commit(folder, "src/fees.py", "FEE = 2\n"), ada.submit("P2")))
    row("`accept`, two files", lambda: owner.accept("P2"))
    row("`mark`", lambda: owner.mark("P2", "duplicate"))
    row(None, lambda: (ada.take("P4"), commit(folder, "pool.py", "class Pool: ...\n"), ada.submit("P4")))
    row("`accept`, publishing an interface", lambda: owner.accept("P4"))
    row("`reopen`", lambda: owner.reopen("P2"))
    row("`propose --beside`, one file", lambda: owner.propose("Hotfix", paths=["src/fees.py"], beside=["P2"]))
    row("`propose --share`, a folder with three holders", lambda: owner.propose("Sweep", paths=["src"], share=True))
    row(None, lambda: (ada.take("P2"), git(folder, "switch", "--create", "fees")))
    row(None, lambda: (commit(folder, "src/fees.py", "FEE = 3\n"), ada.submit("P2")))
    row("`take --on`", lambda: ada.take("P5", on="P2"))
    row("`approve`", lambda: owner.approve("P2"))
    row("`reject --rework`", lambda: owner.reject("P2", "No tests", rework=True))
    row("`withdraw`, 20 files", lambda: owner.withdraw("P3"))
    row("`park`, one file", lambda: owner.park("P1"))
    row("`gap report`", lambda: owner.report_gap("No refunds"))
    row("`gap close`", lambda: owner.close_gap("G2"))
    row("`gap reopen`", lambda: owner.reopen_gaps(["G2"]))
    row("`amend`, a gap", lambda: owner.amend("G2", priority=1))
    task.write_text(TASK)
    row("`run start`", lambda: owner.start_run(task, TaskId.from_task(task)))
    row("`run meet`", lambda: owner.meet("KR1", evidence="It shipped"))
    row("`intervene`", lambda: owner.intervene("Restarted an agent"))
    row("`run end`", owner.end_run)


if __name__ == "__main__":
    with ledger_on_anvil() as (repository, anvil):
        print("| Operation | Transactions | Gas |\n|---|--:|--:|")
        measure(repository, Meter(anvil).row)
