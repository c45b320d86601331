"""Taking work, keeping it and giving it up."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from ....ledger import calls
from ....ledger.abi import ZERO, Call
from ....ledger.contracts import Rejection
from ....protocol import replies
from ....protocol.durations import parse_duration
from ....protocol.errors import BadInput, Failure, Refused, WorkLedgerError
from ....protocol.identifiers import ProposalId
from ....protocol.text import command
from ....schemas.records import VerdictRecord
from ...index import graph, proposals, stances
from ...index.gaps import Gap
from ...index.proposals import Proposal
from ...state.local import Taken
from ..acceptance.landing import look_for_landed, retry_after_landings
from ..base.access import Reader, Records, Writer
from ..base.binding import bind, bound_anywhere, is_builder
from ..base.lookups import known_gap, known_item
from ..base.operation import operation
from ..base.request import AttemptNumber, required_text
from ..base.units import lacking, require_capable
from ..base.views import current_view
from ..reading.attempts import attempts_at
from ..reading.briefing import briefing
from ..reading.freshness import out_of_date
from .gap_taking import nothing_ready, proposal_for, proposal_for_best
from .worktrees import fresh_target, give_worktree

_MOST_LOST_RACES = 20
_MOST_LEFT_WORK = 200
_MAY_HAVE_LANDED = "may already be on the target"


@operation("take")
def take(
    writer: Writer,
    id: str | None = None,
    lease: str | None = None,
    can: list[str] | None = None,
    any: bool = False,
    worktree: bool = False,
    here: bool = False,
    on: str | None = None,
) -> replies.Taken:
    if here and (worktree or id is None):
        raise BadInput("--here moves one attempt to this worktree: give its id, and leave out --worktree")
    if on is not None and (here or id is None):
        raise BadInput("--on starts one proposal on another's submission: give its id, and leave out --here")
    if any and id is not None:
        raise BadInput("give an ID or --any, not both")
    target = fresh_target(writer) if worktree else None
    # What was begun and left may have been merged since, and must not be built again.
    questions = look_for_landed(writer, proposals.interrupted(writer.index, writer.now, _MOST_LEFT_WORK)).questions

    def attempt() -> replies.Briefing:
        if id is None:
            return _take_best(writer, lease, can or [], questions.keys(), or_gap=any)
        proposal = known_item(writer, id)
        if isinstance(proposal, Gap) and not proposal.holder:
            if here or on is not None:
                raise BadInput(f"{proposal.name} has no proposal yet: make one with `propose --fixes {proposal.name}`")
            # It is read again in the write's own turn, so that of two agents one gets it.
            name = proposal.name
            return take_proposal(writer, lambda: proposal_for(writer, known_gap(writer, name)), lease, can)
        proposal = proposal_for(writer, proposal) if isinstance(proposal, Gap) else proposal
        is_running = proposal.state in ("building", "submitted") and is_builder(writer, proposal)
        if is_running and (here or (worktree and not bound_anywhere(writer, proposal))):
            return briefing(writer, proposal)
        return take_proposal(writer, lambda: proposal, lease, can, None if on is None else writer.proposal(on))

    reply = retry_after_landings(writer, attempt)
    proposal, folder = writer.proposal(reply["id"]), writer.worktree
    if here:
        bind(writer, proposal)
    elif target:
        folder = give_worktree(writer, proposal, target)
    if here or target:
        reply["attempts"] = attempts_at(writer, proposal)
    notices = out_of_date(writer, proposal, folder)
    if proposal.id in questions:
        notices.append(f"{proposal.name} {_MAY_HAVE_LANDED}: look before you build it again")
    return {**reply, "worktree": str(folder), "notices": notices}


def take_proposal(
    writer: Writer,
    choose: Callable[[], Proposal],
    lease: str | None,
    can: list[str] | None = None,
    base: Proposal | None = None,
) -> replies.Briefing:
    lease_seconds = parse_duration(lease or writer.settings.lease)

    def plan() -> Call:
        chosen = choose()
        require_capable(writer, chosen, can or [])
        if base:
            _require_may_start_on(writer, chosen, base)
            return calls.take_on(chosen.ref, lease_seconds, base.ref, base.submission or ZERO)
        return calls.take(chosen.ref, lease_seconds)

    began = writer.write("take", plan)[-1]
    proposal = writer.proposal(began.fields["id"])
    taken = Taken(began.fields["progress"]["attempt"], lease_seconds, _target_commit(writer))
    writer.local.remember_attempt(writer.agent, str(writer.worktree), proposal.identity, taken)
    return {**briefing(writer, proposal), "attempt": taken.attempt}


@operation("renew")
def renew(writer: Writer, id: str, lease: str | None = None, attempt: AttemptNumber | None = None) -> replies.Proposal:
    proposal = writer.proposal(id)
    number = writer.attempt(proposal, attempt)
    taken = writer.local.attempt_numbered(proposal.identity, number)
    seconds = taken.lease_seconds if taken and not lease else parse_duration(lease or writer.settings.lease)
    reply = _write(writer, proposal, lambda: calls.renew(proposal.ref, number, seconds))
    writer.local.set_lease(proposal.identity, number, seconds)  # what activity renews it by from now on
    return reply


@operation("release")
def release(writer: Writer, id: str, attempt: AttemptNumber | None = None) -> replies.Proposal:
    proposal = writer.proposal(id)
    return _write(writer, proposal, lambda: calls.release(proposal.ref, writer.attempt(proposal, attempt)))


@operation("fail")
def fail(writer: Writer, id: str, reason: str, attempt: AttemptNumber | None = None) -> replies.Proposal:
    proposal = writer.proposal(id)
    record = VerdictRecord(by="builder", text=required_text(reason, "a reason"))
    number = writer.attempt(proposal, attempt)
    return _write(writer, proposal, lambda: calls.fail(proposal.ref, number, writer.bodies.put(record)))


@operation("cancel")
def cancel(writer: Writer, id: str) -> replies.Proposal:
    proposal = writer.proposal(id)
    return _write(writer, proposal, lambda: calls.cancel(proposal.ref))


@operation("retry")
def retry(writer: Writer, id: str) -> replies.Proposal:
    proposal = writer.proposal(id)
    if writer.request.unnamed and proposal.state == "stuck":
        raise Refused(
            f"{proposal.name} waits for a person: ask yours to run `workledger retry {proposal.name}`",
            code="not_allowed",
            next=[command("take")],
        )
    return _write(writer, proposal, lambda: calls.retry(proposal.ref))


def _write(writer: Writer, proposal: Proposal, plan: Callable[[], Call]) -> replies.Proposal:
    writer.write(writer.request.operation, plan)
    return current_view(writer, proposal.id)


def _require_may_start_on(records: Records, proposal: Proposal, base: Proposal) -> None:
    id, other = proposal.name, base.name
    if base.phase != "submitted":
        message = f"{other} is {base.state}, and --on needs work that is submitted"
        step = command("take", id) if base.phase == "done" else command("show", other)
        raise Refused(message, code="not_ready", state=base.state, next=[step])
    waits_for_it = base.id in (blocker for _, blocker in graph.unmet(records.index, proposal.id))
    if not waits_for_it and not stances.side_by_side(records.index, proposal.id, base.id):
        steps = [command("take", id), *([command("amend", id, "--after", other)] if id != other else [])]
        raise Refused(f"{id} neither waits for {other} nor stands beside it", code="not_ready", next=steps)


def _take_best(
    writer: Writer, lease: str | None, can: list[str], in_doubt: Collection[ProposalId], *, or_gap: bool
) -> replies.Briefing:
    lost: list[ProposalId] = []

    def best() -> Proposal:
        passed_over: dict[str, str] = {}
        for proposal in _in_turn(writer, len(lost) + 1):
            if proposal.id in lost:
                continue
            if obstacle := _MAY_HAVE_LANDED if proposal.id in in_doubt else _obstacle(writer, proposal, can):
                passed_over[proposal.name] = f"{proposal.name} {obstacle}"
                continue
            lost.append(proposal.id)
            return proposal
        if or_gap and (proposal := proposal_for_best(writer, can, passed_over)):
            lost.append(proposal.id)
            return proposal
        raise nothing_ready(writer, passed_over, tried_gaps=or_gap)

    while True:
        try:
            return take_proposal(writer, best, lease, can)
        except Rejection as rejection:  # another machine was quicker
            if rejection.name not in ("Taken", "WrongState") or len(lost) > _MOST_LOST_RACES:
                raise
            writer.scanner.catch_up()


def _in_turn(records: Records, first: int) -> Iterator[Proposal]:
    """The whole queue is read only if its head will not do."""
    head = proposals.ready(records.index, records.now, first)
    yield from head
    if len(head) == first:
        yield from proposals.ready(records.index, records.now, 0)


def _obstacle(reader: Reader, proposal: Proposal, can: list[str]) -> str | None:
    try:
        missing = lacking(reader, proposal, can)
    except Failure:
        return "has a unit that cannot be read"
    return f"needs {' '.join(f'--can {name}' for name in missing)}" if missing else None


def _target_commit(reader: Reader) -> str | None:
    """The work is taken by now, so a fault in git or the settings must not lose the reply."""
    with suppress(WorkLedgerError):
        target = reader.target(fetch=False)
        return target.commit if target else None
    return None
