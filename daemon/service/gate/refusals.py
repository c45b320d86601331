"""Puts the gate's refusal into words: every holder, both claims, and the commands that get the agent moving."""

from ....ledger import calls
from ....ledger.abi import ZERO
from ....ledger.contracts import Rejection
from ....ledger.names import gap_number
from ....protocol import limits, replies
from ....protocol.errors import BadInput, Refused
from ....protocol.identifiers import ProposalId
from ....protocol.text import command
from ...index import runs
from ...index.proposals import Proposal
from ..base.access import Reader, Records
from ..base.views import conflict_view, names
from . import ordering
from .conflicts import Conflict, find_conflicts, offer, path_conflicts, repaired_form, side_by_side_form
from .drafts import Draft
from .forms import AmendmentForm

GATE_CODES = {
    "DuplicateTitle": "duplicate",
    "DuplicateKey": "duplicate",
    "Delivered": "delivered",
    "Overlap": "overlap",
    "Exclusive": "overlap",
    "Unneeded": "unneeded",
    "GapClosed": "unneeded",
}
_HOLDERS_IN_MESSAGE = 10
_HOLDERS_WITH_ADVICE = 3


def refuse(reader: Reader, draft: Draft, rejection: Rejection) -> Refused:
    code = GATE_CODES[rejection.name]
    if code == "unneeded":
        return _unneeded(reader, draft, rejection)
    found = find_conflicts(reader, draft, rejection)
    chief = [conflict for conflict in found if conflict.code == code]
    named = {conflict.holder.id for conflict in chief}
    conflicts = chief + [conflict for conflict in found if conflict.holder.id not in named]
    holders = list({conflict.holder.id: conflict.holder for conflict in conflicts}.values())
    steps = offer(reader, repaired_form(reader, draft, found)) + offer(reader, side_by_side_form(reader, draft, found))
    steps += [step for holder in holders[:_HOLDERS_WITH_ADVICE] for step in _advice(reader, holder, code)]
    message = _message(reader, conflicts)
    if rejection.name == "Exclusive":
        exclusive = reader.proposal(rejection.fields["holder"])
        holders = holders or [exclusive]  # `--beside` may name work that nothing overlaps
        rule = f"{exclusive.name} is exclusive, so only the ledger's owner may go beside it"
        message = f"{message}. {rule}" if message else rule
    return Refused(
        message or "a proposal that is not yet confirmed holds part of this claim: try again",
        code=code,
        conflicts=[_conflict_view(reader, conflict) for conflict in conflicts],
        next=steps or [command("show", holder.name) for holder in holders[:_HOLDERS_WITH_ADVICE]],
    )


def refuse_cycle(reader: Reader, draft: Draft, cycle: ordering.Cycle) -> Refused:
    me = f"P{draft.id}" if draft.id else "this proposal"
    spelled = " -> ".join([me, *names(cycle.chain), me])
    steps = offer(reader, repaired_form(reader, draft, find_conflicts(reader, draft, None)))
    fixes = [f"G{number}" for key in draft.provides if (number := gap_number(key))]
    if fixes and cycle.chain:
        # The blocked proposal can take the fix on itself: its own claims satisfy its needs.
        steps += offer(reader, AmendmentForm(id=f"P{cycle.chain[-1]}", fixes=fixes))
    return Refused(
        f"this would close a cycle, in which each waits for the next: {spelled}",
        code="cycle",
        cycle=names([*filter(None, [draft.id]), *cycle.chain]),
        conflicts=[
            _conflict_view(reader, conflict)
            for conflict in path_conflicts(reader, ordering.overlaps(reader, draft))
            if conflict.holder.id in cycle.chain
        ],
        next=steps or [command("show", name) for name in names(cycle.chain[:1] or [draft.id])],
    )


def refuse_long_queue(reader: Reader, asked: Draft, length: int) -> BadInput:
    form = side_by_side_form(reader, asked, find_conflicts(reader, asked, None))
    return BadInput(
        f"{length:,} proposals to come after is past the limit of {limits.AFTER}: "
        "claim narrower paths, or go beside them all with --share",
        code="too_large",
        next=offer(reader, form or asked.form.changed(queue=False)),
    )


def _message(records: Records, conflicts: list[Conflict]) -> str:
    first: dict[ProposalId, Conflict] = {}
    for conflict in conflicts:
        first.setdefault(conflict.holder.id, conflict)
    sentences = [
        f"{conflict.sentence} {conflict.holder.name} ({records.index.name_of(conflict.holder.answerable)})"
        for conflict in list(first.values())[:_HOLDERS_IN_MESSAGE]
    ]
    more = len(first) - len(sentences)
    return "; ".join(sentences) + (f"; and {more} more proposals hold parts of this claim" if more else "")


def _conflict_view(records: Records, conflict: Conflict) -> replies.Conflict:
    return conflict_view(records, conflict.holder, conflict.claim, conflict.held)


def _advice(reader: Reader, holder: Proposal, code: str) -> list[str]:
    steps = []
    if code == "duplicate" and holder.state == "ready":
        steps.append(command("take", holder.name))
    if is_abandoned(reader, holder):
        steps.append(command("park", holder.name))
    return [*steps, command("show", holder.name)] if code != "overlap" else steps


def is_abandoned(reader: Reader, holder: Proposal) -> bool:
    idle_seconds = reader.now - max(holder.updated_at, holder.lease_end)
    if holder.state not in ("ready", "stuck") or idle_seconds < reader.index.meta("park_after_seconds"):
        return False
    try:
        reader.simulate(calls.park(holder.ref, ZERO, holder.claims["paths"]))
    except Rejection:
        return False
    return True


def _unneeded(records: Records, draft: Draft, rejection: Rejection) -> Refused:
    if rejection.name == "GapClosed":
        message = f"G{gap_number(rejection.fields['key'])} is closed, so there is nothing to fix"
    else:
        run = rejection.fields["run"]
        unmet = [result.name for result in runs.key_results(records.index, run) if not result.met]
        choices = f"with --kr ({', '.join(unmet)})" if unmet else "(all are met)"
        message = f"a proposal in R{run} must serve an unmet key result {choices} or an open gap with --fixes"
    title = draft.record.title
    report = command("gap", "report", *(["--"] if title.startswith("-") else []), title)
    return Refused(message, code="unneeded", conflicts=[], next=[command("unclaimed"), report])
