"""A run's state, read from the ledger, and the views of it that agents are given."""

from dataclasses import dataclass
from typing import Any

from ...client.merging.repository import listed_files
from ...client.replies import KeyResult, Proposal, Run, Wait
from .context import LoopContext

_SHOWN = 100
_FILES_SHOWN = 300
_DECLARED = (
    "id",
    "title",
    "state",
    "author",
    "paths",
    "provides",
    "needs",
    "after",
    "fixes",
    "key_results",
    "stance",
    "beside",
)


@dataclass(frozen=True)
class RunState:
    run: Run
    live: dict[str, Proposal]
    ours: dict[str, Proposal]  # the task's live proposals, and all that they wait for
    waits: dict[str, list[Wait]]
    unserved: list[KeyResult]  # unmet, with no live proposal
    wanted: frozenset[str]  # the key results, gaps and keys that a proposer is needed for

    @property
    def is_met(self) -> bool:
        return all(key_result["met"] for key_result in self.run["key_results"])


def read_run_state(loop: LoopContext) -> RunState:
    ledger = loop.ledger()
    # Work in hand may be done on the ledger before its key results are counted.
    in_hand = {task.input.proposal for task in loop.journal.live()}
    live = {proposal["id"]: proposal for proposal in ledger.list("live", limit=0)["items"]}
    run = ledger.run(loop.run)
    found = [id for id, proposal in live.items() if proposal["run"] in loop.task_runs]
    served = {name for id in found for name in live[id]["key_results"]}
    waits: dict[str, list[Wait]] = {}
    for id in found:  # it grows as blockers are found
        if live[id]["state"] == "waiting":
            waits[id] = ledger.show(id)["waiting_on"]
            blockers = dict.fromkeys(wait["proposal"] for wait in waits[id])
            found.extend(blocker for blocker in blockers if blocker and blocker in live and blocker not in found)
    unserved = [it for it in run["key_results"] if not it["met"] and it["id"] not in served]
    wanted = {it["id"] for it in unserved if in_hand.isdisjoint(it["proposals"]) and not awaits_judgement(loop, it)}
    wanted |= {wait["on"].removeprefix("gap:") for each in waits.values() for wait in each if not wait["proposal"]}
    return RunState(run, live, {id: live[id] for id in found}, waits, unserved, frozenset(wanted))


def awaits_judgement(loop: LoopContext, key_result: KeyResult) -> bool:
    """Whether a person must mark the key result: work was proposed for it, and it has no check and no verifier."""
    return not key_result["check"] and bool(key_result["proposals"]) and not loop.setup.only("verifier")


def ledger_view(loop: LoopContext, run_state: RunState, commit: str) -> dict[str, Any]:
    """What proposers and the reviewer see: claims and titles, and never an interface's text."""
    ledger = loop.ledger()
    listed = ledger.unclaimed(limit=0)["items"]
    unclaimed: list[dict[str, Any]] = [
        {**item} for item in listed if item["id"] in run_state.wanted and item.get("run", loop.run) == loop.run
    ]
    for item in unclaimed:
        item["similar"] = ledger.similar(item["title"], limit=3)["items"]
        if item["kind"] == "gap":
            item["body"] = ledger.cat(ledger.gap(item["id"])["body"]).decode(errors="replace")
        elif output := loop.checked.failures.get(item["id"]):
            item["check_output"] = output
    other_gaps = [item for item in listed if item["kind"] == "gap" and item["id"] not in run_state.wanted]
    others = [proposal for id, proposal in run_state.live.items() if id not in run_state.ours]
    return {
        "run": run_view(run_state.run),
        "unclaimed": unclaimed,
        "other_gaps": other_gaps[:_SHOWN],
        "live": [declared(proposal) for proposal in [*run_state.ours.values(), *others[-_SHOWN:]]],
        "finished": [declared(proposal) for proposal in ledger.list("done", limit=0)["items"][-_SHOWN:]],
        "withdrawn": [declared(it) for it in ledger.list("withdrawn", run=loop.run, limit=0)["items"][-_SHOWN:]],
        "files": listed_files(loop.repository.root, "ls-tree", "-r", commit)[:_FILES_SHOWN],
    }


def run_view(run: Run) -> dict[str, Any]:
    key_results = [{name: it[name] for name in ("id", "description", "check", "met")} for it in run["key_results"]]
    return {"id": run["id"], "objective": run["objective"], "key_results": key_results}


def declared(proposal: Proposal) -> dict[str, Any]:
    return {name: proposal[name] for name in _DECLARED}
