"""What the board's views share: the question, paging, and a proposal in brief."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ....protocol.identifiers import ProposalId
from ....protocol.text import shorten
from ...index import proposals
from ..base.access import Reader
from ..base.operation import Json
from ..base.views import iso, key_labels
from ..reading.attempts import attempts_at
from ..reading.briefing import waits
from .attention import why_stuck
from .board_search import Search

Item = TypeVar("Item")

LINE_CHARACTERS = 200

_CLAIMS_SHOWN = 2
_LABELS_SHOWN = 3


@dataclass(frozen=True)
class Query:
    search: Search
    state: str = ""
    label: str = ""
    parent: str = ""
    page: int = 0
    size: int = 50


def paged(items: Sequence[Item], query: Query, shown: Callable[[Sequence[Item]], Iterable[object]] = list) -> Json:
    """A page past the end becomes the last one, as a list may shrink while it is read."""
    size = query.size
    page = min(query.page, max(len(items) - 1, 0) // size)
    first = page * size
    return {"total": len(items), "page": page, "size": size, "items": list(shown(items[first : first + size]))}


def cards(reader: Reader, ids: Iterable[ProposalId]) -> list[Json]:
    """In the order given."""
    wanted = list(ids)
    found = {it.id: _card(reader, it) for it in proposals.among(reader.index, reader.now, wanted)}
    return [found[id] for id in wanted if id in found]


def _card(reader: Reader, proposal: proposals.Proposal) -> Json:
    keys, paths = proposal.claims["provides"], proposal.record.paths
    claims = [*paths[:_CLAIMS_SHOWN], *key_labels(reader, keys[:_CLAIMS_SHOWN])][:_CLAIMS_SHOWN]
    is_in_hand = proposal.state in ("building", "submitted", "stuck")
    attempt = next(reversed(attempts_at(reader, proposal, with_tips=False)), None) if is_in_hand else None
    builder = proposal.builder if proposal.state == "done" else None
    return {
        "id": proposal.name,
        "title": shorten(proposal.record.title, LINE_CHARACTERS),
        "state": proposal.state,
        "agent": attempt["builder"] if attempt else reader.index.name_of(builder or proposal.author),
        "why": shorten(_why(reader, proposal), LINE_CHARACTERS),
        "branch": attempt and attempt["branch"],
        "priority": proposal.priority,
        "labels": proposal.record.labels[:_LABELS_SHOWN],
        "claims": [shorten(claim, LINE_CHARACTERS) for claim in claims],
        "more_claims": len(keys) + len(paths) - len(claims),
        "unblocks": proposal.unblocks,
        "flagged": proposal.flags != "[]",
        "active_at": attempt["last_activity"] if attempt else iso(proposal.updated_at),
    }


def _why(reader: Reader, proposal: proposals.Proposal) -> str:
    """Why it does not move."""
    if proposal.state == "stuck":
        return why_stuck(reader, proposal)
    if proposal.state == "waiting" and (unmet := waits(reader, proposal)):
        message = unmet[0]["message"]
        return message[0].upper() + message[1:] + f", and waits for {len(unmet) - 1:,} more" * (len(unmet) > 1)
    return ""
