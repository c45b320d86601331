"""A verdict on a Work Unit, as a Verification Result."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ....ledger.names import fold_case, fold_name
from ....protocol.errors import Refused
from ....protocol.text import command
from ....protocol.version import VERSION
from ....schemas.digest import canonical_json
from ....schemas.records import CheckRecord, VerdictRecord
from ...index.proposals import Proposal
from ...state.bodies import shown
from ...state.keyring import SYNC_AGENT, VERIFY_AGENT
from ..base.access import Records
from ..base.approvals import earlier_verdicts
from ..base.operation import Json
from ..base.units import unit_of
from ..base.views import iso
from .evidence import pieces, result_hash
from .reports import actor, stored_result

if TYPE_CHECKING:
    from ....schemas.work_unit import Validator, WorkUnit

_UNNAMED_CHECK = "workledger.verdict"


def with_verification(
    records: Records, proposal: Proposal, verdict: VerdictRecord, verifier: str, *, accepts: bool
) -> VerdictRecord:
    """The verdict with its stored Verification Result, which also has what earlier verifiers saw."""
    if not (unit := unit_of(records, proposal)) or not (hash := result_hash(records, proposal)):
        return verdict
    result = stored_result(records, hash)
    if fold_name(result.worker.id) == fold_case(verifier):
        message = f"the result of {proposal.name} names {verifier} as its worker, so another agent must judge it"
        raise Refused(message, code="self_acceptance", next=[command("verify", proposal.name)])
    verdicts = [*earlier_verdicts(records, proposal), verdict]
    evidence = {f"evidence-{number}": piece for number, piece in enumerate(pieces(unit, result, verdicts), 1)}
    checks = _checks(unit, verdicts)
    for name, check in checks.items():
        check["evidence_ids"] = [id for id, piece in evidence.items() if piece.check == name]
    if not accepts and all(check["status"] != "failed" for check in checks.values()):
        failure = {"type": "review", "required": True, "status": "failed", "summary": verdict.text, "evidence_ids": []}
        checks.setdefault(_UNNAMED_CHECK, {"id": _UNNAMED_CHECK} | failure)
    seconds, now = round(sum(check.seconds for check in verdict.checks), 3), records.now
    document = {
        "schema_version": "0.1",
        "id": f"{(proposal.submission or '')[:12]}/{proposal.name.lower()}/verdict-{len(verdicts)}",
        "result_manifest_id": result.id,
        "work_unit_id": unit.id,
        "work_unit_version": unit.version,
        "attempt": result.attempt,
        "verifier": actor(verifier, "system" if verifier in (SYNC_AGENT, VERIFY_AGENT) else "agent"),
        "independence": {
            "independent_from_worker": True,
            "worker_id_observed": result.worker.id,
            "shared_model_family": verdict.by == "verifier" or any(it.attested_by for it in verdict.checks),
            "shared_runtime": True,
            "correlation_notes": "The contract checks that the keys differ. The ledger cannot see who shares a model "
            "or a machine, so it assumes that they are shared wherever they could be.",
        },
        "status": "passed" if accepts else "failed",
        "started_at": iso(now - math.ceil(seconds)),
        "finished_at": iso(now),
        "checks": list(checks.values()),
        "evidence": [
            {
                "id": id,
                "type": "other" if piece.kind == "citation" else piece.kind,  # a unit has the type; a result has not
                "locator": piece.locator or shown(piece.hash),
                "digest": shown(piece.hash),
                "description": piece.description,
            }
            for id, piece in evidence.items()
        ],
        "findings": [],
        "metrics": {
            f"required_checks_{status}": sum(it["required"] and it["status"] == status for it in checks.values())
            for status in ("passed", "failed")
        },
        "resources": {"wall_seconds": seconds},
        "provenance": {
            "result_manifest_digest": shown(hash),
            "work_unit_digest": shown(proposal.record.unit or ""),
            "source_revision": verdict.commit or result.provenance.source_revision,
            "environment": {"tool_versions": {"workledger": VERSION}},
        },
        "decision_support": {
            "recommendation": "accept_candidate" if accepts else "reject_candidate",
            "confidence": 1,
            "rationale": verdict.text,
        },
    }
    return verdict.model_copy(update={"verification": records.bodies.put(canonical_json(document))})


def _checks(unit: WorkUnit, verdicts: list[VerdictRecord]) -> dict[str, Json]:
    """Each validator, and each other check that was run, by its folded name."""
    validators = {fold_name(validator.id): validator for validator in unit.validators}
    seen = {fold_name(check.name): check for verdict in verdicts for check in verdict.checks}
    return {name: _check(name, validators.get(name), seen.get(name)) for name in {**validators, **seen}}


def _check(name: str, validator: Validator | None, check: CheckRecord | None) -> Json:
    status, summary = "skipped", "Nobody ran or attested it."
    if check:
        status = "passed" if check.passed else "failed"
        summary = f"Attested by {check.attested_by}." if check.attested_by else f"Exited with {check.exit_code}."
    return {
        "id": validator.id if validator else name or _UNNAMED_CHECK,
        "type": validator.type if validator and validator.type != "benchmark" else "other",
        "required": validator.required if validator else True,
        "status": status,
        "summary": summary,
    }
