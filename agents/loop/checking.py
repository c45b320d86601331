"""Marking key results as met or unmet by what their checks say of the target."""

import contextlib
from collections.abc import Sequence

from ...client.replies import Run
from ...protocol.checks import CheckResult, failed
from ...protocol.errors import Refused
from .context import LoopContext


def failures_of(results: Sequence[CheckResult]) -> dict[str, str]:
    """What each check that failed printed, by its name."""
    return {result.name: result.failure for result in failed(results)}


def checks_of(run: Run) -> dict[str, str]:
    return {key_result["id"]: key_result["check"] for key_result in run["key_results"] if key_result["check"]}


def record_key_results(loop: LoopContext, commit: str, failures: dict[str, str]) -> None:
    """Marks each key result by its check. `commit` is the target's tip, and `failures` has the failing output."""
    ledger = loop.ledger()
    with loop.checked.recording:
        for key_result in ledger.run(loop.run)["key_results"]:
            id, passes = key_result["id"], key_result["id"] not in failures
            if key_result["check"] and key_result["met"] != passes:
                evidence = f"At {commit}, " + (f"`{key_result['check']}` passed." if passes else failures[id])
                with contextlib.suppress(Refused):  # someone has ended the run, as the next step will see
                    ledger.meet(id, run=loop.run, evidence=evidence, met=passes)
                    loop.say(f"{id} is {'met' if passes else 'no longer met'}")
        loop.checked.commit, loop.checked.failures = commit, failures


def check_key_results(loop: LoopContext) -> bool:
    """Runs the key results' checks if someone outside the loop has moved the target. True if it ran them."""
    with loop.checked.running:
        known = loop.checked.commit
        if (tip := loop.target()["commit"]) == known:
            return False
        with loop.scratch.checkout("key-results", tip) as folder:
            checks = checks_of(loop.ledger().run(loop.run))
            failures = failures_of(loop.check_runner(loop.stopping).run(checks, folder))
        with loop.checked.recording:
            if loop.checked.commit == known:  # else a landing has recorded newer results
                record_key_results(loop, tip, failures)
        return True
