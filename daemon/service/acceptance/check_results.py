"""What the results of a repository's checks mean for a submission."""

import json
import re
from collections.abc import Mapping, Sequence

from ....ledger.names import fold_name
from ....protocol.checks import CheckResult, failed
from ....schemas.records import CheckRecord, VerdictRecord
from ...index import runs
from ..base.access import Records
from .landing import Submitted


def verdict_by_checks(records: Records, results: Sequence[CheckResult], commit: str) -> VerdictRecord:
    """With each check's output stored. `commit` is the one that they ran on."""
    checks = [CheckRecord.model_validate(vars(it) | {"output": records.bodies.put(it.output)}) for it in results]
    passed = f"Passed on {commit[:10]}: {', '.join(result.name for result in results)}."
    text = "\n".join(result.failure for result in failed(results)) or passed
    return VerdictRecord(by="checks", text=text, commit=commit, checks=checks)


def checks_to_mend(records: Records, submitted: Submitted, checks: Mapping[str, str]) -> list[str]:
    """Those of `checks` that the work must make pass, however they fare without it.

    The proposal requires the check, or serves a key result with the same command, or changes a file that it names.
    """
    proposal = submitted.proposal
    required = set(map(fold_name, proposal.record.checks))
    served = json.loads(proposal.key_results)
    commands = {it.command for it in runs.key_results(records.index, proposal.run) if it.position in served}
    files = set(submitted.change.files if submitted.change else ())
    return [
        name
        for name, command in checks.items()
        if fold_name(name) in required or command in commands or not files.isdisjoint(_words(command))
    ]


def _words(command: str) -> list[str]:
    return [word.removeprefix("./") for word in re.split(r"""[\s;&|<>()"'=:]+""", command)]
