"""`land`: submissions through the merge queue, one after another."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ...protocol.checks import CheckResult, CheckRunner
from ...protocol.errors import Refused
from ...protocol.text import command, shorten
from ..replies import LandOutcome, LandResult, Page, Proposal, Queued, Verdict
from .queue import Candidate, ChecksFailed, Conflict, Merge, MergeQueue
from .repository import Held, Repository

if TYPE_CHECKING:
    from .. import Ledger


def land(ledger: Ledger, ids: Sequence[str], say: Callable[[str], object]) -> Page[LandResult]:
    target = ledger.target(fetch=False)
    repository = Repository(Path(ledger._location.root or ledger._location.cwd))
    queue = MergeQueue(ledger, repository, say)
    named = list(dict.fromkeys(ledger.show(id)["id"] for id in ids))
    with queue.turn(threading.Event()):
        results = _landed_already(ledger, named)
        left = [id for id in named if all(result["id"] != id for result in results)]
        items = ledger.merge_queue(*left)["items"] if left or not named else []
        if named and (obstacle := next(filter(None, (item["obstacle"] for item in items)), None)):
            raise Refused(**obstacle)
        ready = [item for item in items if not item["obstacle"]]
        for number, item in enumerate(ready, 1):
            say(f"[{number}/{len(ready)}] {item['id']}: {shorten(item['title'])}")
            results.append(result := _land_one(ledger, queue, repository, item["id"], say))
            say(f"  {result['outcome']}" + f" on {target['name']}" * (result["outcome"] == "landed"))
    for item in items:
        if obstacle := item["obstacle"]:
            results.append(_result(ledger.show(item["id"]), "waiting", obstacle["message"], obstacle.get("next", [])))
    return {"items": results, "total": len(results)}


def _landed_already(ledger: Ledger, named: Sequence[str]) -> list[LandResult]:
    """Finishes what a killed `land`, or a merge by hand, has put on the target."""
    commits = {item["id"]: item["commit"] for item in ledger.sync()["items"]}
    proposals = [ledger.show(id) for id in named or commits]
    return [
        {**_result(proposal, "landed"), "commit": commits.get(proposal["id"])}
        for proposal in proposals
        if proposal["state"] == "done" or (proposal["id"] in commits and proposal["state"] != "submitted")
    ]


def _land_one(
    ledger: Ledger, queue: MergeQueue, repository: Repository, id: str, say: Callable[[str], object]
) -> LandResult:
    try:
        queued = _still_queued(ledger, id)
        if queued["landed"]:
            say("  it is on the target already, so the checks run there")
            return _judged(ledger.verify(id, submission=queued["submission"]))
        candidate = _Submission(ledger, repository, queued, lambda text: say(f"  {text}"))
        try:
            merge = queue.land(candidate)
        except ChecksFailed as failure:
            return {**_judged(candidate.record(failure.merge, failure.results)), "why": str(failure)}
        return {**candidate.result, "commit": merge.commit, "kept_both": merge.kept_both}
    except Conflict as conflict:
        step = command("reject", id, "--rework", "--reason", "Merge the target, and submit again")
        return _result(ledger.show(id), "conflict", str(conflict), [step])
    except Held as held:
        return _result(ledger.show(id), "held", str(held), [command("land", id)])
    except Refused as refusal:
        return _result(ledger.show(id), "held", refusal.message, refusal.next)


def _still_queued(ledger: Ledger, id: str) -> Queued:
    queued = ledger.merge_queue(id)["items"][0]
    if queued["obstacle"]:
        raise Refused(**queued["obstacle"])
    return queued


class _Submission(Candidate):
    result: LandResult

    def __init__(self, ledger: Ledger, repository: Repository, queued: Queued, say: Callable[[str], object]) -> None:
        message = f"Merge {queued['id']}: {shorten(queued['title'], 200)}\n\n{queued['trailer']}\n"
        super().__init__(queued, message, threading.Event())
        self._ledger = ledger
        self._repository = repository
        self._say = say
        target = ledger.target(fetch=False)
        self._runner = CheckRunner(
            Path(ledger.state_dir), target["parallel_checks"], target["check_silence_seconds"], say=say
        )

    def run_checks(self, checks: Mapping[str, str], commit: str) -> list[CheckResult]:
        return self._runner.run_on(checks, self._repository.root, commit)

    @contextlib.contextmanager
    def landing(self, merge: Merge) -> Iterator[None]:
        if _still_queued(self._ledger, self.queued["id"])["submission"] != self.queued["submission"]:
            raise Held("its submission was replaced while it was being checked")
        self._say(f"moving the target to {merge.commit[:10]}")
        yield

    def finish(self, merge: Merge, results: list[CheckResult]) -> None:
        try:
            self.result = _judged(self.record(merge, results))
        except Refused as refusal:
            now = self._ledger.show(self.queued["id"])
            is_accepted = now["state"] == "done" or now["milestone"] > self.queued["milestone"]  # by `sync`
            why = None if is_accepted else f"it is merged, but {refusal.message}"
            self.result = _result(now, "landed" if is_accepted else "held", why, [] if is_accepted else refusal.next)

    def record(self, merge: Merge, results: list[CheckResult]) -> Verdict:
        return self._ledger._record_checks(
            self.queued, commit=merge.commit, kept_both=merge.kept_both, results=[asdict(it) for it in results]
        )


def _judged(verdict: Verdict) -> LandResult:
    if failed := [check for check in verdict["checks"] if not check["passed"]]:
        why = f"these checks failed: {', '.join(check['name'] for check in failed)}"
        result = _result(verdict, "rejected", why, [command("cat", check["output"]) for check in failed])
    else:
        result = _result(verdict, "landed")
    return {**result, "checks": verdict["checks"]}


def _result(proposal: Proposal, outcome: LandOutcome, why: str | None = None, steps: Sequence[str] = ()) -> LandResult:
    return {
        "id": proposal["id"],
        "title": proposal["title"],
        "state": proposal["state"],
        "outcome": outcome,
        "commit": None,
        "kept_both": [],
        "checks": [],
        "why": why,
        "next": list(steps),
    }
