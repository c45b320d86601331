"""The review of new proposals. Building does not wait for it; landing does."""

import contextlib
from collections.abc import Sequence
from typing import Any

from ...protocol.errors import BadInput, Refused
from ...protocol.text import shorten
from .asking import ask_twice, record_reasoning
from .context import LoopContext
from .replies import ReviewerReply
from .run_state import declared, ledger_view, read_run_state
from .settings import Agent

_SIMILAR = 5


def review(loop: LoopContext, agent: Agent, ids: Sequence[str]) -> None:
    commit, run_state = loop.target(fetch=False)["commit"], read_run_state(loop)
    request = ledger_view(loop, run_state, commit)
    request["review"] = [_described(loop, id) for id in ids]
    try:
        with loop.scratch.checkout("reviewer", commit) as folder:
            reply = ask_twice(loop, agent, ReviewerReply, request, folder, loop.stopping)
    except BadInput as error:
        text = f"{', '.join(ids)} went ahead without a review: {error.message}"
        loop.say(shorten(text, 300))
        record_reasoning(loop, agent, loop.run, text)
    else:
        withdrawals = {withdrawal.id.strip().upper(): withdrawal for withdrawal in reply.withdraw}
        for id in filter(withdrawals.__contains__, ids):
            with contextlib.suppress(Refused):  # it has ended meanwhile
                loop.ledger(agent.name).withdraw(id, withdrawals[id].reason)
                loop.say(f"{agent.name} withdrew {id} as {withdrawals[id].reason}")
                record_reasoning(loop, agent, id, withdrawals[id].reasoning or reply.reasoning)
        if kept := [id for id in ids if id not in withdrawals]:
            record_reasoning(loop, agent, loop.run, f"Let {', '.join(kept)} go ahead. {reply.reasoning}")
    for id in ids:
        loop.journal.add_reviewed(id)


def _described(loop: LoopContext, id: str) -> dict[str, Any]:
    ledger = loop.ledger()
    proposal = ledger.show(id)
    nearest = ledger.similar(f"{proposal['title']}\n{proposal['body_text'] or ''}", limit=_SIMILAR + 1)["items"]
    return declared(proposal) | {"body": proposal["body_text"], "similar": [it for it in nearest if it["id"] != id]}
