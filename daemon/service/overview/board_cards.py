"""What the board's views share: the question, the search, and a proposal in brief."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from ....ledger.names import fold_case
from ....protocol.identifiers import ProposalId
from ....protocol.text import shorten
from ...index import board as queries
from ...index import proposals
from ..base.access import Records
from ..base.operation import Json
from ..base.views import iso, key_labels

Item = TypeVar("Item")

PAGE_ROWS = 50
LINE_CHARACTERS = 200

_CLAIMS_SHOWN = 2


@dataclass(frozen=True)
class Query:
    search: str
    state: str
    page: int

    def matches(self, id: str, *texts: str | None) -> bool:
        """Whether every word of the search is the id, or a part of some text."""
        text = fold_case(" ".join(filter(None, texts)))
        return all(word == id.lower() or word in text for word in self.words)

    @cached_property
    def words(self) -> list[str]:
        return fold_case(self.search).split()


def paged(total: int, query: Query, size: int = PAGE_ROWS) -> Json:
    """A page past the end becomes the last one, as a list may shrink while it is read."""
    page = min(query.page, max(total - 1, 0) // size)
    return {"total": total, "page": page, "size": size, "first": page * size}


def on_page(items: Sequence[Item], paging: Json) -> Sequence[Item]:
    return items[paging["first"] : paging["first"] + paging["size"]]


def found_proposals(records: Records, query: Query) -> set[ProposalId] | None:
    """Those whose title, claims or agents match, or that serve a key result named as R1/KR1. None without a search."""
    if not query.words:
        return None
    if (serving := queries.serving_key_result(records.index, query.search.strip())) is not None:
        return serving
    rows = queries.proposal_texts(records.index)
    return {id for id, *texts in rows if query.matches(f"P{id}", *texts)}


def cards(records: Records, ids: Iterable[ProposalId]) -> list[Json]:
    """In the order given."""
    wanted = list(ids)
    found = {it.id: it for it in proposals.among(records.index, records.now, wanted)}
    return [_card(records, found[id]) for id in wanted if id in found]


def _card(records: Records, proposal: proposals.Proposal) -> Json:
    keys, paths = proposal.claims["provides"], proposal.record.paths
    claims = [*paths[:_CLAIMS_SHOWN], *key_labels(records, keys[:_CLAIMS_SHOWN])][:_CLAIMS_SHOWN]
    builder = proposal.builder if proposal.state in ("building", "submitted", "done") else None
    return {
        "id": proposal.name,
        "title": shorten(proposal.record.title, LINE_CHARACTERS),
        "state": proposal.state,
        "agent": records.index.name_of(builder or proposal.author),
        "priority": proposal.priority,
        "claims": [shorten(claim, LINE_CHARACTERS) for claim in claims],
        "more_claims": len(keys) + len(paths) - len(claims),
        "unblocks": proposal.unblocks,
        "flagged": proposal.flags != "[]",
        "updated_at": iso(proposal.updated_at),
    }
