"""What `propose --file` reads. Only shapes are checked here: the daemon checks paths, keys and limits."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from ..protocol.errors import BadInput, NotFound
from ..protocol.terms import PROPOSAL_TERMS
from .faults import parse, quoted
from .fields import Filled
from .files import Located, Unreadable, items_of, read_documents
from .terms import HasTerms, with_terms
from .unit_proposal import request_fields, require_current_unit

_LIST_KEYS = ("proposals", "proposal", "items")
_REPLY_KEYS = frozenset({"id", "created", "state", "author", "milestone", "attempt", "builder", "similar"})
_ID = re.compile(r"\s*P[0-9]+\s*", re.IGNORECASE)
ORDERING_TERMS = ("after", "before", "beside")  # these may name an earlier item by its title


@with_terms(PROPOSAL_TERMS, in_a_file=True)
class ProposalRequest(BaseModel, HasTerms):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    title: Filled
    unit: dict[str, Any] | None = None  # exactly as it was written, so that its digest holds

    @field_validator("unit")
    @classmethod
    def _is_a_work_unit(cls, unit: dict[str, Any] | None) -> dict[str, Any] | None:
        try:
            require_current_unit(unit, "not a Work Unit")
        except BadInput as error:
            raise ValueError(error.message) from None
        return unit

    @model_validator(mode="before")
    @classmethod
    def _drop_reply_keys_and_nulls(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if isinstance(value.get("milestone"), str | list):
            raise ValueError("'milestone' is a number in a reply: give titles under 'milestones'")
        return {
            key: item
            for key, item in value.items()
            if key not in _REPLY_KEYS and not (item is None and key in cls.model_fields) and (key, item) != ("body", "")
        }


class EarlierItems:
    """The items of one file or answer so far. A later one names them by title, since it cannot know their ids."""

    def __init__(self) -> None:
        self._ids: dict[str, str | None] = {}

    def add(self, title: str, id: str | None) -> None:
        """`id` is None for an item that was refused."""
        self._ids[folded_title(title)] = self._ids.get(folded_title(title)) or id

    def __contains__(self, name: str) -> bool:
        return not _ID.fullmatch(name) and folded_title(name) in self._ids

    def without_titles(self, terms: dict[str, Any]) -> dict[str, Any]:
        return terms | {term: [it for it in terms[term] if it not in self] for term in ORDERING_TERMS if term in terms}

    def with_ids(self, terms: dict[str, Any]) -> dict[str, Any]:
        """`terms`, with an id in place of each earlier title."""
        return terms | {term: [self._id(name) for name in terms[term]] for term in ORDERING_TERMS if term in terms}

    def _id(self, name: str) -> str:
        if name not in self:
            return name
        if id := self._ids[folded_title(name)]:
            return id
        raise NotFound(f"it is ordered against {quoted(name)}, which was refused")


def folded_title(title: str) -> str:
    return " ".join(title.casefold().split())


def read_requests(path: Path) -> list[tuple[str, ProposalRequest]]:
    """Every request in a file with its place, or one BadInput for the first fault."""
    entries = [entry for document in read_documents(path) for entry in entries_of(document)]
    if not entries:
        raise BadInput(f"{path}: holds no proposal")
    return [(entry.place, _request(entry)) for entry in entries]


def read_proposals(path: Path) -> list[tuple[str, ProposalRequest]]:
    """As `read_requests`, where an item may be ordered only against a proposal or an earlier item."""
    requests = read_requests(path)
    earlier = EarlierItems()
    for place, request in requests:
        for term in ORDERING_TERMS:
            for name in getattr(request, term):
                if not _ID.fullmatch(name) and name not in earlier:
                    cause = "is neither a proposal's id, such as P1, nor the title of an earlier item"
                    raise BadInput(f"{place}: {term}: {quoted(name)} {cause}")
        earlier.add(request.title, None)
    return requests


def _request(entry: Located) -> ProposalRequest:
    is_unit = isinstance(entry.value, dict) and ("schema_version" in entry.value or "permissions" in entry.value)
    return parse(ProposalRequest, request_fields(entry.value, entry.place) if is_unit else entry.value, entry.place)


def entries_of(document: Located) -> list[Located]:
    """The items of a table that only wraps a list of proposals; any other document as it is."""
    table = document.value
    if not isinstance(table, dict) or not (key := next((key for key in _LIST_KEYS if key in table), None)):
        return [document]
    if others := [other for other in table if other not in (key, "total")]:
        raise Unreadable(document.place, f"{quoted(others[0])} cannot stand beside {key!r}: put it in each proposal")
    return items_of(Located(table[key], document.place))
