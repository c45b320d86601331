"""Running checks, and marking key results as met or unmet by what their checks say of the target."""

import contextlib
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...client.replies import Run
from ...protocol.durations import parse_duration
from ...protocol.errors import Refused
from .context import LoopContext, Stopped
from .programs import run_program
from .settings import CHECKS

_OUTPUT_BYTES = 2000


def run_checks(
    loop: LoopContext, checks: Mapping[str, str], folder: Path, cancel: threading.Event, sandbox: Sequence[str] = ()
) -> dict[str, str]:
    """The output of each check that fails. A command that several checks share runs once."""
    silence_seconds = parse_duration(loop.setup.settings.check_silence)
    options = {"silence_seconds": silence_seconds, "merge_stderr": True, "keep_bytes": _OUTPUT_BYTES}
    failed: dict[str, str] = {}
    for command in dict.fromkeys(checks.values()):
        words = [*sandbox, "/bin/sh", "-c", "--", command]
        finished = run_program(loop.journal, words, folder, {"WORKLEDGER_AGENT": CHECKS}, cancel, **options)
        if cancel.is_set():
            raise Stopped
        if finished.ending == "silent" or finished.exit_code:
            how = f"silent for {silence_seconds} s" if finished.ending == "silent" else f"exit {finished.exit_code}"
            failed[command] = f"`{command}` failed ({how}):\n{finished.stdout.decode(errors='replace')}".strip()
    return {name: failed[command] for name, command in checks.items() if command in failed}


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
        if (tip := loop.target().commit) == known:
            return False
        with loop.scratch.checkout("key-results", tip) as folder:
            failures = run_checks(loop, checks_of(loop.ledger().run(loop.run)), folder, loop.stopping)
        with loop.checked.recording:
            if loop.checked.commit == known:  # else a landing has recorded newer results
                record_key_results(loop, tip, failures)
        return True
