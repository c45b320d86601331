"""What a submission must show before it is accepted: checks that passed, and the evidence that its unit asks for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ....ledger.names import fold_name
from ....protocol.errors import BadInput, Refused
from ....protocol.location import SETTINGS_FILE
from ....protocol.text import command, option, shorten
from ....schemas.records import CheckRecord, EvidenceRecord, SubmissionRecord, VerdictRecord
from ....schemas.results import ResultManifest
from ....schemas.settings import Settings, read_settings
from ...git.objects import files_at
from ...git.target import Target
from ...index.proposals import Proposal
from ...state.bodies import bare
from ..base.access import Reader, Records
from ..base.approvals import earlier_verdicts
from ..base.lookups import require_readable
from ..base.request import required_text
from ..base.units import unit_of
from .reports import stored_result

if TYPE_CHECKING:  # it is slow to import, and most ledgers have none
    from ....schemas.work_unit import WorkUnit

_OFFERED_AS = {"test_result": "test_output", "review": "review"}


@dataclass(frozen=True)
class Piece:
    """One piece of evidence. Its kind is one that a unit can ask for."""

    kind: str
    hash: str
    description: str
    check: str | None = None  # the folded name of the check that it comes from
    locator: str | None = None  # where it is not in the store


def result_hash(records: Records, proposal: Proposal) -> str | None:
    return records.bodies.record(SubmissionRecord, proposal.report).result if proposal.report else None


def target_settings(reader: Reader, target: Target | None) -> Settings:
    """As committed on the target branch, so that a submission cannot choose its own checks."""
    content = target and files_at(reader.worktree, [target.commit], SETTINGS_FILE)[target.commit]
    return read_settings(content or b"", settings_place(target))


def settings_place(target: Target | None) -> str:
    return f"{SETTINGS_FILE} on {target.name if target else 'the target branch'}"


def store_attested(
    reader: Reader, proposal: Proposal, configured: Iterable[str], attest: list[str], evidence: dict[str, str]
) -> tuple[list[CheckRecord], list[EvidenceRecord]]:
    """Stores what a verifier attests and hands in. A validator that a configured check can run cannot be attested."""
    if not attest and not evidence:
        return [], []
    if not (unit := unit_of(reader, proposal)):
        raise BadInput(f"{proposal.name} has no Work Unit, so there is nothing to attest and no evidence to give")
    validators = {fold_name(validator.id): validator.id for validator in unit.validators}
    wanted = {requirement.type for requirement in unit.evidence_requirements}
    for kind in evidence.keys() - wanted:
        raise BadInput(f"{proposal.name} asks for no {shorten(kind)!r} evidence, only: {', '.join(sorted(wanted))}")
    checks = []
    for name in dict.fromkeys(map(fold_name, attest)):
        if name not in validators:
            known = shorten(", ".join(validators.values()), 300)
            raise BadInput(f"{proposal.name} has no validator {shorten(name)!r}; it has {known}")
        if name in map(fold_name, configured):
            message = f"{validators[name]} is a check in {SETTINGS_FILE}, so it is run and cannot be attested"
            raise Refused(message, code="not_allowed", next=[command("verify", proposal.name)])
        words = f"{reader.agent} attests that {validators[name]} passed on the submission 0x{proposal.submission}."
        record = {"name": validators[name], "command": "", "passed": True, "exit_code": None, "seconds": 0}
        checks.append(CheckRecord(**record, output=reader.bodies.put(words), attested_by=reader.agent))
    return checks, [
        EvidenceRecord(type=kind, body=reader.bodies.put(required_text(text, f"the {kind} evidence")))
        for kind, text in evidence.items()
    ]


def pieces(unit: WorkUnit, result: ResultManifest | None, verdicts: Iterable[VerdictRecord]) -> Iterator[Piece]:
    from ....schemas.artifacts import is_address

    types = {fold_name(validator.id): validator.type for validator in unit.validators}
    for verdict in verdicts:
        for check in verdict.checks:
            name = fold_name(check.name)
            kinds = ["attestation" if check.attested_by else "test_output"]
            kinds += [kind for kind in ("review", "benchmark") if kind == types.get(name)]
            what = f"{check.attested_by}'s word on" if check.attested_by else "The output of"
            yield from (Piece(kind, check.output, f"{what} {check.name}.", name) for kind in kinds)
        yield from (Piece(item.type, item.body, f"The {item.type} that a verifier gave.") for item in verdict.evidence)
    if not result:
        return
    # Only files count: nobody checked the digest of something behind a URL.
    offered = set(result.verification_request.evidence_artifact_ids)
    for artifact in result.produced_artifacts:
        if not is_address(artifact.locator):
            kinds = ["artifact_hash", *([_OFFERED_AS.get(artifact.type, "other")] * (artifact.id in offered))]
            description = f"The worker's {artifact.id}, whose digest was checked when it was submitted."
            yield from (Piece(kind, bare(artifact.digest), description, None, artifact.locator) for kind in kinds)
    for log in result.logs:
        if log.type == "trace" and log.digest and not is_address(log.locator):
            yield Piece("trace", bare(log.digest), "The worker's trace.", None, log.locator)


def unmet(records: Records, proposal: Proposal, fresh: VerdictRecord | None = None) -> tuple[list[str], list[str]]:
    """The checks that no verifier has seen pass on this submission, and the kinds of evidence that it lacks."""
    require_readable(records, proposal)  # a lost record must not excuse the checks that it named
    if not proposal.record.checks and not proposal.record.unit:
        return [], []
    verdicts = [*earlier_verdicts(records, proposal), *filter(None, [fresh])]
    passed = {fold_name(check.name) for verdict in verdicts for check in verdict.checks if check.passed}
    unpassed = [name for name in proposal.record.checks if fold_name(name) not in passed]
    if not (unit := unit_of(records, proposal)):
        return unpassed, []
    result = stored_result(records, hash) if (hash := result_hash(records, proposal)) else None
    held = {piece.kind for piece in pieces(unit, result, verdicts)}
    wanted = dict.fromkeys(requirement.type for requirement in unit.evidence_requirements if requirement.required)
    return unpassed, [kind for kind in wanted if kind not in held]


def require_shown(reader: Reader, proposal: Proposal, verdict: VerdictRecord, configured: Iterable[str]) -> None:
    """Refuses an approval that lacks a check or evidence, with the command that would supply them."""
    unpassed, missing = unmet(reader, proposal, verdict)
    if not unpassed and not missing:
        return
    step = [command("verify", proposal.name)]
    if proposal.record.unit:
        step = [_sufficient_command(reader, proposal, verdict, list(configured))]
    if unpassed:
        message = f"{proposal.name} cannot be accepted until these checks have passed: {', '.join(unpassed)}"
        if any("--attest" in suggested for suggested in step):
            message += f". What no check in {SETTINGS_FILE} runs, a verifier who has seen it pass can attest"
        raise Refused(message, code="checks_not_passed", missing=unpassed, next=step)
    advice = "a verifier gives it with --evidence TYPE=FILE"
    if "artifact_hash" in missing:
        advice += ", or the builder submits again with --result"
    message = f"{proposal.name} cannot be accepted without this evidence: {', '.join(missing)}: {advice}"
    raise Refused(message, code="no_evidence", missing=missing, next=step)


def foreseen(verdict: VerdictRecord, configured: Iterable[str]) -> VerdictRecord:
    """The verdict as it would be if these checks passed. It is only for finding what else is needed."""
    runs = [CheckRecord(name=name, command="", passed=True, exit_code=0, seconds=0, output="") for name in configured]
    return verdict.model_copy(update={"checks": [*runs, *verdict.checks]})


def _sufficient_command(reader: Reader, proposal: Proposal, verdict: VerdictRecord, configured: list[str]) -> str:
    bare_verdict = foreseen(VerdictRecord(by=verdict.by, text=""), configured)
    to_attest = unmet(reader, proposal, bare_verdict)[0]
    attested = [it.model_copy(update={"attested_by": reader.agent}) for it in foreseen(verdict, to_attest).checks]
    whole = bare_verdict.model_copy(update={"checks": [*bare_verdict.checks, *attested[: len(to_attest)]]})
    words = [word for name in to_attest for word in option("--attest", name)]
    words += [word for kind in unmet(reader, proposal, whole)[1] for word in ("--evidence", f"{kind}=FILE")]
    return command("verify" if configured else "accept", proposal.name, *words)
