"""A request as it arrives, and the checks that many of its arguments share."""

import re
import threading
from typing import Annotated, Any

from pydantic import BaseModel, Field, PrivateAttr

from ....protocol.errors import BadInput
from ....protocol.identifiers import ProposalId
from ....protocol.text import shorten

Limit = Annotated[int, Field(ge=0, lt=2**31)]  # 0 for all
AttemptNumber = Annotated[int, Field(ge=1, lt=2**32)]
_KINDS = {"P": "proposal", "G": "gap", "R": "run"}


class Request(BaseModel):
    id: str
    operation: str
    arguments: dict[str, Any] = {}
    agent: Any
    unnamed: bool = False  # whether the name was made up for an agent program
    cwd: Any  # a path may hold bytes that are not text, which pydantic's `str` refuses
    root: Any = None
    secrets: dict[str, Any] | None = Field(None, repr=False)  # the caller's variables of protocol/variables.py
    _hung_up: threading.Event = PrivateAttr(default_factory=threading.Event)

    @property
    def hung_up(self) -> threading.Event:
        """Set once the caller has stopped waiting. Long work then stops, and gives no verdict."""
        return self._hung_up


def parse_id(text: str, letter: str) -> int:
    if not (match := re.fullmatch(rf"{letter}([0-9]{{1,9}})", text.strip(), re.IGNORECASE)):
        raise BadInput(f"{shorten(text)!r} is not the id of a {_KINDS[letter]}, which looks like {letter}1")
    return int(match[1])


def proposal_id(text: str) -> ProposalId:
    return ProposalId(parse_id(text, "P"))


def required_text(text: str, what: str) -> str:
    if not text.strip():
        raise BadInput(f"{what} cannot be empty")
    return text
