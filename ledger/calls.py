"""The contracts' writes, typed. Hashes and keys are 64 hex digits. See contracts/src/interfaces for the rules."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from ..protocol.identifiers import ProposalId
from .abi import ZERO, Call

PROPOSER, BUILDER, VERIFIER = 1, 2, 4
ROLES = {"proposer": PROPOSER, "builder": BUILDER, "verifier": VERIFIER}

Stance = Literal["default", "shared", "exclusive"]


class Ref(TypedDict):
    id: int
    hash: str


class Terms(TypedDict):
    document: str
    title: str
    priority: int
    sharedPaths: int
    paths: list[str]
    provides: list[str]
    needs: list[str]
    predecessors: list[ProposalId]
    followers: list[ProposalId]
    supersedes: list[ProposalId]


class Sharing(TypedDict):
    stance: Stance
    beside: list[int]  # ascending


class Plan(TypedDict):
    run: int
    keyResults: int
    milestones: int
    maxAttempts: int
    verifiers: int


class ImportedGap(TypedDict):
    source: str
    document: str
    closed: bool


class GapChange(TypedDict):
    """ZERO, or "none", leaves that part as it is."""

    key: str
    document: str
    title: str
    state: Literal["none", "open", "closed"]


NO_PROPOSAL: Ref = {"id": 0, "hash": ZERO}


def admit(key: str, roles: int, name: str) -> Call:
    return Call("Core", "admit", (key, roles, name))


def remove(key: str) -> Call:
    return Call("Core", "remove", (key,))


def enrol(key: str, roles: int, name: str) -> Call:
    return Call("Core", "enrol", (key, roles, name))


def start_run(task_id: str, task: str, key_results: int) -> Call:
    return Call("Core", "startRun", (task_id, task, key_results))


def set_key_result(run: int, index: int, met: bool, evidence: str) -> Call:
    return Call("Core", "setKeyResult", (run, index, met, evidence))


def end_run(run: int) -> Call:
    return Call("Core", "endRun", (run,))


def intervene(run: int, note: str) -> Call:
    return Call("Core", "intervene", (run, note))


def set_park_after(seconds: int) -> Call:
    return Call("WorkLedger", "setParkAfter", (seconds,))


def propose(terms: Terms, plan: Plan, sharing: Sharing | None = None) -> Call:
    if sharing:
        return Call("WorkLedger", "proposeWithStance", (terms, plan, sharing), format=2)
    return Call("WorkLedger", "propose", (terms, plan), format=1 if plan["milestones"] else 2)


def amend(
    ref: Ref, revision: int, attempt: int, held_paths: Sequence[str], terms: Terms, sharing: Sharing | None = None
) -> Call:
    if sharing:
        return Call("WorkLedger", "amendWithStance", (ref, revision, attempt, held_paths, terms, sharing), format=2)
    return Call("WorkLedger", "amend", (ref, revision, attempt, held_paths, terms))


def reopen(ref: Ref, milestone: int, text: str, terms: Terms, sharing: Sharing) -> Call:
    return Call("WorkLedger", "reopen", (ref, milestone, text, terms, sharing), format=2)


def withdraw(ref: Ref, reason: str, held_paths: Sequence[str]) -> Call:
    return Call("WorkLedger", "withdraw", (ref, reason, held_paths))


def park(ref: Ref, gap_document: str, held_paths: Sequence[str]) -> Call:
    return Call("WorkLedger", "park", (ref, gap_document, held_paths))


def take(ref: Ref, lease_seconds: int) -> Call:
    return Call("WorkLedger", "take", (ref, lease_seconds))


def take_on(ref: Ref, lease_seconds: int, base: Ref, submission: str) -> Call:
    return Call("WorkLedger", "takeOn", (ref, lease_seconds, base, submission), format=2)


def renew(ref: Ref, attempt: int, lease_seconds: int) -> Call:
    return Call("WorkLedger", "renew", (ref, attempt, lease_seconds))


def pause(ref: Ref, attempt: int) -> Call:
    return Call("WorkLedger", "pause", (ref, attempt), format=2)


def hand_over(ref: Ref, attempt: int, to: str) -> Call:
    return Call("WorkLedger", "handOver", (ref, attempt, to), format=2)


def release(ref: Ref, attempt: int) -> Call:
    return Call("WorkLedger", "release", (ref, attempt))


def fail(ref: Ref, attempt: int, text: str) -> Call:
    return Call("WorkLedger", "fail", (ref, attempt, text))


def cancel(ref: Ref) -> Call:
    return Call("WorkLedger", "cancel", (ref,))


def retry(ref: Ref) -> Call:
    return Call("WorkLedger", "retry", (ref,))


def submit(ref: Ref, attempt: int, report: str, interfaces: Sequence[str]) -> Call:
    return Call("WorkLedger", "submit", (ref, attempt, report, interfaces))


def submit_landed(ref: Ref, attempt: int, report: str, interfaces: Sequence[str]) -> Call:
    return Call("WorkLedger", "submitLanded", (ref, attempt, report, interfaces), format=2)


def accept(ref: Ref, submission: str, evidence: str, held_paths: Sequence[str]) -> Call:
    return Call("WorkLedger", "accept", (ref, submission, evidence, held_paths))


def approve(ref: Ref, submission: str, evidence: str) -> Call:
    return Call("WorkLedger", "approve", (ref, submission, evidence), format=2)


def finish(ref: Ref, submission: str, evidence: str, held_paths: Sequence[str]) -> Call:
    return Call("WorkLedger", "finish", (ref, submission, evidence, held_paths), format=2)


def reject(ref: Ref, submission: str, text: str, charged: bool = True) -> Call:
    return Call("WorkLedger", "reject", (ref, submission, text)) if charged else rework(ref, submission, text, 0)


def rework(ref: Ref, submission: str, text: str, lease_seconds: int) -> Call:
    return Call("WorkLedger", "sendBack", (ref, submission, text, lease_seconds), format=2)


def report_gap(title: str, document: str, run: int, found_in: Ref, attempt: int, blocks: bool) -> Call:
    return Call("WorkLedger", "reportGap", (title, document, run, found_in, attempt, blocks))


def import_gaps(gaps: Sequence[ImportedGap]) -> Call:
    return Call("WorkLedger", "importGaps", (gaps,))


def close_gap(key: str) -> Call:
    return Call("WorkLedger", "closeGap", (key,))


def change_gaps(changes: Sequence[GapChange]) -> Call:
    return Call("WorkLedger", "changeGaps", (changes,), format=2)


def note_gap(key: str, text: str) -> Call:
    return Call("WorkLedger", "noteGap", (key, text), format=2)


def note(ref: Ref, text: str) -> Call:
    return Call("WorkLedger", "note", (ref, text))


def mark(ref: Ref, judgement: str) -> Call:
    return Call("WorkLedger", "mark", (ref, judgement))


def record_reasoning(subject: str, number: int, proposal_hash: str, text: str, model: str) -> Call:
    return Call("WorkLedger", "recordReasoning", (subject, number, proposal_hash, text, model))


def record_refusal(run: int, code: str, document: str) -> Call:
    return Call("WorkLedger", "recordRefusal", (run, code, document))
