"""One round of one proposer: it is asked, and asked once more if anything could not be registered."""

from pathlib import Path
from typing import Any, Literal

from ...protocol.errors import BadInput, NotFound, Refused
from ...protocol.text import shorten
from ...schemas.faults import parse
from ...schemas.fields import Text
from ...schemas.proposal import EarlierItems, ProposalRequest
from .asking import ask, record_reasoning
from .checking import survey_target
from .outlook import ledger_view, read_outlook
from .replies import ProposerReply
from .settings import Agent
from .workshop import Workshop

Round = Literal["proposed", "declined", "failed", "skipped"]
Setback = dict[str, Any]

_NOT_TERMS = {"title", "reasoning", "run", "take", "lease", "can"}  # the loop chooses the run and the builder


class _Proposed(ProposalRequest):
    reasoning: Text = ""


def propose_round(shop: Workshop, agent: Agent) -> Round:
    survey_target(shop)
    outlook = read_outlook(shop)
    if not outlook.wanted or not shop.journal.use_round(shop.run, shop.setup.loop.max_rounds):
        return "skipped"
    before = _authored(shop, agent)
    commit = shop.survey.commit or ""
    setbacks: list[Setback] = []
    with shop.scratch.checkout("proposer", commit) as folder:
        for is_retry in (False, True):
            outlook = read_outlook(shop) if is_retry else outlook
            request = ledger_view(shop, outlook, commit)
            request |= {"round": shop.journal.rounds(shop.run)} | ({"retry": setbacks} if is_retry else {})
            if not (setbacks := _ask_and_register(shop, agent, request, folder)):
                break
    result = "proposed" if _authored(shop, agent) - before else "failed" if setbacks else "declined"
    shop.setbacks[agent.name] = "; ".join(it["error"]["message"] for it in setbacks if result == "failed")
    return result


def proposals_left(shop: Workshop) -> int:
    return shop.setup.loop.max_proposals - shop.ledger().list(run=shop.run, limit=1)["total"]


def _authored(shop: Workshop, agent: Agent) -> set[str]:
    return {it["id"] for it in shop.ledger().list(run=shop.run, limit=0)["items"] if it["author"] == agent.name}


def _ask_and_register(shop: Workshop, agent: Agent, request: dict[str, Any], folder: Path) -> list[Setback]:
    before = _authored(shop, agent)
    try:
        reply = ask(shop, agent, ProposerReply, request, folder, shop.stopping)
    except BadInput as error:
        if made := _authored(shop, agent) - before:  # it used the command line, and had nothing to add
            for id in sorted(made):
                record_reasoning(shop, agent, id, error.details.get("output", ""))
            return []
        shop.say(f"{agent.name}: {shorten(error.message, 300)}")
        said = f"\nIt said:\n{error.details['output']}" if error.details.get("output") else ""
        record_reasoning(shop, agent, shop.run, f"Nothing was registered: {error.message}{said}")
        return [{"error": error.to_json()}]

    earlier = EarlierItems()
    reasons: dict[str, str] = {}
    setbacks: list[Setback] = []
    for item in reply.proposals:
        try:
            with shop.registering:
                if proposals_left(shop) <= 0:
                    break
                id = _register(shop, agent, item, earlier)
        except (Refused, BadInput, NotFound) as error:
            shop.say(f"{agent.name} was refused ({error.code}): {shorten(error.message, 300)}")
            earlier.add(str(item.get("title")), None)
            setbacks.append({"proposal": item, "error": error.to_json()})
        else:
            reasons[id] = str(item.get("reasoning") or reply.reasoning)
    for subject, text in (reasons or {shop.run: reply.reasoning}).items():
        record_reasoning(shop, agent, subject, text)
    return setbacks


def _register(shop: Workshop, agent: Agent, item: dict[str, Any], earlier: EarlierItems) -> str:
    form = parse(_Proposed, item, "the proposal")
    terms = earlier.with_ids(form.model_dump(exclude_defaults=True, exclude=_NOT_TERMS))
    proposal = shop.ledger(agent.name).propose(form.title, run=shop.run, **terms)
    earlier.add(form.title, proposal["id"])
    if proposal["created"]:
        shop.say(f"{agent.name} proposed {proposal['id']}: {shorten(proposal['title'])}")
    return proposal["id"]
