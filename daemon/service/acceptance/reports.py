"""The ResultManifest of a submission: the builder's own, or one written from what the ledger saw."""

from ....protocol import limits
from ....protocol.errors import BadInput, Failure
from ....protocol.text import command
from ....protocol.version import VERSION
from ....schemas.digest import canonical_json
from ....schemas.faults import Fault, parse, refusal
from ....schemas.results import ResultManifest
from ....schemas.syntax import load_json
from ...index.proposals import Proposal
from ...state.bodies import shown
from ..base.access import Reader, Records
from ..base.operation import Json
from ..base.units import unit_of
from ..base.views import iso


def check_result(records: Records, proposal: Proposal, document: Json, place: str) -> None:
    """The client, which has the files, has checked their digests."""
    from ....schemas.artifacts import unit_mismatches, unproduced_evidence  # it imports every format

    result = parse(ResultManifest, document, place)
    limits.require_at_most(len(canonical_json(document)), limits.BODY_BYTES, f"bytes in {place}", "shorten it")
    faults = unproduced_evidence(result)
    if unit := unit_of(records, proposal):
        faults += unit_mismatches(result, unit, shown(proposal.record.unit or ""), f"the unit of {proposal.name}")
    if faults:
        raise refusal([Fault(place, *fault) for fault in faults])
    if result.status != "succeeded":
        raise BadInput(
            f"{place}: $.status: is {result.status!r}, and only work that succeeded can be submitted",
            next=[command("fail", proposal.name, "--reason", f"The worker reported: {result.status}")],
        )


def plain_result(reader: Reader, proposal: Proposal, attempt: int, commit: str | None) -> Json | None:
    """For a unit that is submitted without a manifest, since a Verification Result has to name one."""
    if not (unit := unit_of(reader, proposal)):
        return None
    began = reader.index.history(proposal.name, ["AttemptBegan"])
    started, now = began[-1].time if began else reader.now, reader.now
    return {
        "schema_version": "0.1",
        "id": f"{proposal.hash[:12]}/{proposal.name.lower()}/attempt-{attempt}",
        "work_unit_id": unit.id,
        "work_unit_version": unit.version,
        "attempt": attempt,
        "worker": actor(reader.agent, "agent"),
        "status": "succeeded",
        "started_at": iso(started),
        "finished_at": iso(now),
        "produced_artifacts": [],
        "logs": [],
        "metrics": {},
        "resources": {"wall_seconds": now - started},
        "self_report": {"summary": "The builder gave no manifest, so WorkLedger wrote this one.", "claims": []},
        "provenance": {
            "work_unit_digest": shown(proposal.record.unit or ""),
            "source_revision": commit or "unversioned",
            "environment": {},
        },
        "verification_request": {
            "expected_validator_ids": list(dict.fromkeys(validator.id for validator in unit.validators)),
            "evidence_artifact_ids": [],
        },
    }


def stored_result(records: Records, hash: str) -> ResultManifest:
    try:
        return ResultManifest.model_validate(load_json(records.bodies.get(hash).decode()))
    except ValueError:
        raise Failure(f"the body {shown(hash)} is not a ResultManifest", code="body_malformed") from None


def actor(name: str, kind: str) -> Json:
    return {"id": name, "type": kind, "adapter": "workledger", "adapter_version": VERSION}
