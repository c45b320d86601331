"""One round of one proposer: it is asked, and asked once more if anything could not be registered."""

from pathlib import Path
from typing import Any, Literal

from ...protocol.errors import BadInput, NotFound, Refused
from ...protocol.text import shorten
from ...schemas.faults import parse
from ...schemas.fields import Text
from ...schemas.proposal import EarlierItems, ProposalRequest
from .asking import ask, record_reasoning
from .checking import check_key_results
from .context import LoopContext
from .replies import ProposerReply
from .run_state import ledger_view, read_run_state
from .settings import Agent

Round = Literal["proposed", "declined", "failed", "skipped"]
Refusal = dict[str, Any]

_NOT_TERMS = {"title", "reasoning", "run", "take", "lease", "can"}  # the loop chooses the run and the builder


class _Proposed(ProposalRequest):
    reasoning: Text = ""


def propose_round(loop: LoopContext, agent: Agent) -> Round:
    check_key_results(loop)
    run_state = read_run_state(loop)
    if not run_state.wanted or not loop.journal.use_round(loop.run, loop.setup.limits.max_rounds):
        return "skipped"
    before = _authored(loop, agent)
    commit = loop.checked.commit or ""
    refusals: list[Refusal] = []
    with loop.scratch.checkout("proposer", commit) as folder:
        for is_retry in (False, True):
            run_state = read_run_state(loop) if is_retry else run_state
            request = ledger_view(loop, run_state, commit)
            request |= {"round": loop.journal.rounds(loop.run)} | ({"retry": refusals} if is_retry else {})
            if not (refusals := _ask_and_register(loop, agent, request, folder)):
                break
    result = "proposed" if _authored(loop, agent) - before else "failed" if refusals else "declined"
    loop.proposer_errors[agent.name] = "; ".join(it["error"]["message"] for it in refusals if result == "failed")
    return result


def proposals_left(loop: LoopContext) -> int:
    return loop.setup.limits.max_proposals - loop.ledger().list(run=loop.run, limit=1)["total"]


def _authored(loop: LoopContext, agent: Agent) -> set[str]:
    return {it["id"] for it in loop.ledger().list(run=loop.run, limit=0)["items"] if it["author"] == agent.name}


def _ask_and_register(loop: LoopContext, agent: Agent, request: dict[str, Any], folder: Path) -> list[Refusal]:
    before = _authored(loop, agent)
    try:
        reply = ask(loop, agent, ProposerReply, request, folder, loop.stopping)
    except BadInput as error:
        if made := _authored(loop, agent) - before:  # it used the command line, and had nothing to add
            for id in sorted(made):
                record_reasoning(loop, agent, id, error.details.get("output", ""))
            return []
        loop.say(f"{agent.name}: {shorten(error.message, 300)}")
        said = f"\nIt said:\n{error.details['output']}" if error.details.get("output") else ""
        record_reasoning(loop, agent, loop.run, f"Nothing was registered: {error.message}{said}")
        return [{"error": error.to_json()}]

    earlier = EarlierItems()
    reasons: dict[str, str] = {}
    refusals: list[Refusal] = []
    for item in reply.proposals:
        try:
            with loop.registering:
                if proposals_left(loop) <= 0:
                    break
                id = _register(loop, agent, item, earlier)
        except (Refused, BadInput, NotFound) as error:
            loop.say(f"{agent.name} was refused ({error.code}): {shorten(error.message, 300)}")
            earlier.add(str(item.get("title")), None)
            refusals.append({"proposal": item, "error": error.to_json()})
        else:
            reasons[id] = str(item.get("reasoning") or reply.reasoning)
    for subject, text in (reasons or {loop.run: reply.reasoning}).items():
        record_reasoning(loop, agent, subject, text)
    return refusals


def _register(loop: LoopContext, agent: Agent, item: dict[str, Any], earlier: EarlierItems) -> str:
    form = parse(_Proposed, item, "the proposal")
    terms = earlier.with_ids(form.model_dump(exclude_defaults=True, exclude=_NOT_TERMS))
    proposal = loop.ledger(agent.name).propose(form.title, run=loop.run, **terms)
    earlier.add(form.title, proposal["id"])
    if proposal["created"]:
        loop.say(f"{agent.name} proposed {proposal['id']}: {shorten(proposal['title'])}")
    return proposal["id"]
