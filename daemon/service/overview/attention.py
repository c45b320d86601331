"""What needs a person, why, and the commands that move it on. `status`, `show` and the board all ask here.

It writes nothing.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import get_args

from ....ledger.names import gap_number
from ....protocol import replies
from ....protocol.errors import WorkLedgerError
from ....protocol.text import command, few, option, shorten
from ...index import claims, graph, proposals, runs
from ...index.proposals import Proposal
from ..acceptance.approvals import obstacle_to_acceptance
from ..acceptance.evidence import unmet
from ..acceptance.landing import open_questions, read_submission
from ..acceptance.merge_queue import merge_queue
from ..acceptance.reopening import recently_reverted
from ..base.access import Reader
from ..base.remembering import remembered
from ..base.views import names
from ..reading.attempts import attempts_at
from ..reading.coming import with_target
from ..reading.moved_claims import moved_claims

_ORDER = get_args(replies.AttentionKind)
_ENDINGS = {"rejected": "was rejected", "failed": "failed", "lapsed": "ran out its lease"}
_REASON_CHARACTERS = 200


def attention(reader: Reader, only: Proposal | None = None) -> list[replies.Attention]:
    """The gravest first. With `only`, what concerns that proposal."""
    begun = [it for it in ([only] if only else proposals.begun(reader.index, reader.now)) if it.is_live and it.attempt]
    unclear = list(_unclear(reader, begun))
    asked = {item["id"] for item in unclear}
    items = [
        *unclear,
        *(_stuck(reader, it) for it in begun if it.state == "stuck"),
        *_submissions(reader, [it for it in begun if it.phase == "submitted" and it.name not in asked]),
        *_cycles(reader, only),
        *_reverted(reader, only),
        *_needs(reader, only),
        *_flags(reader, only),
    ]
    return sorted(items, key=lambda item: _ORDER.index(item["kind"]))


def why_stuck(reader: Reader, proposal: Proposal) -> str:
    last = attempts_at(reader, proposal, with_tips=False)[-1]
    ending = _ENDINGS.get(last["outcome"] or "", "ended")
    reason = f" ({shorten(' '.join(last['reason'].split()), _REASON_CHARACTERS)})" if last["reason"] else ""
    allowed = "only" if proposal.max_attempts == 1 else "last"
    return f"{last['builder']}'s attempt {ending}{reason}, and it was the {allowed} one allowed"


def _item(kind: replies.AttentionKind, proposal: Proposal, why: str, steps: Sequence[str]) -> replies.Attention:
    return {"kind": kind, "id": proposal.name, "title": proposal.record.title, "why": why, "next": list(steps)}


def _stuck(reader: Reader, proposal: Proposal) -> replies.Attention:
    steps = [command(verb, proposal.name) for verb in ("retry", "withdraw")]
    return _item("stuck", proposal, f"{proposal.name} is stuck: {why_stuck(reader, proposal)}", steps)


def _unclear(reader: Reader, begun: list[Proposal]) -> Iterator[replies.Attention]:
    for proposal, question in open_questions(reader, begun):
        yield _item("unclear", proposal, question.text, question.steps)


def _submissions(reader: Reader, submitted: list[Proposal]) -> list[replies.Attention]:
    """In the order in which `land` would take them."""

    def items() -> Iterator[replies.Attention]:
        by_name = {it.name: it for it in submitted}
        is_whole_queue = len(submitted) > 1 or submitted[0].base
        queue = merge_queue(reader, [] if is_whole_queue else list(by_name))["items"]
        conflicts = [it for it in with_target(reader, submitted, is_exact=False) if it["kind"] == "conflict"]
        for queued in queue:
            if proposal := by_name.get(queued["id"]):
                conflict = next((it for it in conflicts if it["between"][0] == proposal.name), None)
                yield _submission(reader, proposal, queued, conflict)

    try:
        key = ("attention", *(it.id for it in submitted))
        return remembered(reader, reader.target(fetch=False), key, lambda: list(items())) if submitted else []
    except WorkLedgerError as error:  # as outside git
        why = f"waits for a verdict: {error.message}"
        return [_item("review", it, f"{it.name} {why}", [command("accept", it.name)]) for it in submitted]


def _submission(
    reader: Reader, proposal: Proposal, queued: replies.Queued, conflict: replies.Coming | None
) -> replies.Attention:
    id, obstacle = proposal.name, queued["obstacle"]
    if queued["landed"]:
        with suppress(WorkLedgerError):  # then it is the queue's obstacle too
            if why := obstacle_to_acceptance(reader, proposal, read_submission(reader, proposal).report.doubts):
                step = command("verify" if any(unmet(reader, proposal)) else "accept", id)
                return _item("review", proposal, f"{id} has landed, but {why}", [step])
            return _item("review", proposal, f"{id} has landed, and is not recorded as done yet", [command("sync")])
    if conflict:
        rework = command("reject", id, "--rework", "--reason", "Rebase on the target")
        return _item("conflict", proposal, f"{id} cannot land: {conflict['message']}", [rework])
    if obstacle:
        return _item("review", proposal, obstacle["message"], obstacle.get("next") or [command("show", id)])
    return _item("land", proposal, f"{id} is ready to land", [command("land", id)])


def _cycles(reader: Reader, only: Proposal | None) -> Iterator[replies.Attention]:
    for cycle in graph.cycles(reader.index) if not only or only.blocked else []:
        if not only or only.id in cycle:
            first = only or reader.proposal(cycle[0])
            drops = [
                _drop(reader, first, on) for on, blocker in graph.unmet(reader.index, first.id) if blocker in cycle
            ]
            why = f"{few(names(cycle), 8)} wait for each other, so none can start"
            yield _item("cycle", first, why, [*drops[:1], command("withdraw", first.name)])


def _reverted(reader: Reader, only: Proposal | None) -> Iterator[replies.Attention]:
    for item in recently_reverted(reader, only):
        why = f"{item['id']} is done, but was reverted in {item['commit'][:7]}. Reopen it if it is still wanted"
        yield _item("reverted", reader.proposal(item["id"]), why, [command("reopen", item["id"])])


def _needs(reader: Reader, only: Proposal | None) -> Iterator[replies.Attention]:
    """One item for each key, however many wait for it."""
    index = reader.index
    keys = [on for on, blocker in graph.unmet(index, only.id) if not blocker] if only else graph.unclaimed_needs(index)
    for key in keys:
        label, waiting = claims.key_state(index, key).label, graph.waiting_for_key(index, key)
        first = only or reader.proposal(waiting[0])
        provide = command("propose", f"Provide {label}", *option("--provides", label), *_serving(reader, first))
        claim = command("take", f"G{number}") if (number := gap_number(key)) else provide
        why = f"{few(names(waiting), 3)} {'need' if waiting[1:] else 'needs'} {label}, which nobody has claimed"
        yield _item("need", first, why, [claim, _drop(reader, first, key)])


def _flags(reader: Reader, only: Proposal | None) -> Iterator[replies.Attention]:
    moved = moved_claims(reader, only) if not only or (only.is_live and not only.is_automatic) else {}
    ids = [only.id] if only else {*proposals.flagged(reader.index), *moved}
    for proposal in proposals.among(reader.index, reader.now, ids):
        renamed = moved.get(proposal.id)
        if flags := json.loads(proposal.flags) + ([renamed.why] if renamed else []):
            step = renamed.remedy if renamed else command("show", proposal.name)
            yield _item("flagged", proposal, f"{proposal.name} is flagged: {'; '.join(flags)}", [step])


def _drop(reader: Reader, proposal: Proposal, on: str) -> str:
    """The command that ends its wait for a key or a proposal."""
    wait = ["--drop-after", on] if on[0] == "P" else option("--drop-need", claims.key_state(reader.index, on).label)
    return command("amend", proposal.name, *wait)


def _serving(reader: Reader, proposal: Proposal) -> list[str]:
    """The options that make new work serve what this proposal does."""
    run = runs.by_id(reader.index, proposal.run) if proposal.run else None
    if not run or run.ended_at:
        return []
    positions = json.loads(proposal.key_results)
    served = [it.name for it in runs.key_results(reader.index, proposal.run) if it.position in positions and not it.met]
    return ["--run", f"R{proposal.run}", *(option("--kr", served[0]) if served else [])]
