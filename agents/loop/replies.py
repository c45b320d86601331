"""What agents answer, and finding that answer among whatever else they print."""

import json
import re
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, model_validator

from ...protocol import wire
from ...protocol.errors import BadInput
from ...schemas.faults import parse
from ...schemas.fields import Filled, Names, Text

_OPENING = re.compile(r'\{\s*"|\[\s*\{')
_GIVING_UP = re.compile(r'"status"\s*:\s*"(?:failed|blocked)"')
_BROKEN_REFUSAL = {"status": "failed", "reasoning": "its answer says so, and is not valid JSON"}
_MOST_FALSE_STARTS = 2000


class Part(BaseModel):
    model_config = ConfigDict(extra="ignore", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, value: Any) -> Any:
        return {key: item for key, item in value.items() if item is not None} if isinstance(value, dict) else value


class Reply(Part):
    answer_keys: ClassVar[tuple[str, ...]] = ()  # an object with one of these keys is the answer
    reasoning: Text = ""

    @classmethod
    def recognises(cls, value: Any) -> bool:
        return isinstance(value, dict) and any(key in value for key in cls.answer_keys)


class ProposerReply(Reply):
    answer_keys = ("proposals",)
    proposals: list[dict[str, Any]]  # each is judged by itself, so that one bad proposal spoils no other


class Withdrawal(Part):
    id: Filled
    reason: Literal["duplicate", "unneeded"]
    reasoning: Text = ""


class ReviewerReply(Reply):
    answer_keys = ("withdraw",)
    withdraw: list[Withdrawal]


class GapReport(Part):
    title: Filled
    paths: Names = []
    body: Text = ""
    blocks: bool = False


class Amendment(Part):
    paths: Names = []
    needs: Names = []
    after: Names = []
    beside: Names = []
    queue: bool = False


class BuilderReply(Reply):
    status: Literal["done", "failed", "blocked"] | None = None
    gaps: list[GapReport] = []
    amend: Amendment | None = None
    sources: Names = []

    @classmethod
    def recognises(cls, value: Any) -> bool:
        """Whether `value` is an answer and not a log line, which may have a `status` of its own."""
        if not isinstance(value, dict):
            return False
        is_ours = value.keys() <= cls.model_fields.keys() and isinstance(value.get("status", ""), str)
        return value.get("status") in ("done", "failed", "blocked") or "gaps" in value or "amend" in value or is_ours


class VerifierReply(Reply):
    answer_keys = ("accept",)
    accept: bool
    met: Names = []


Kind = TypeVar("Kind", bound=Reply)


def read_reply(kind: type[Kind], output: str) -> Kind:
    """The last answer in `output`. Raises BadInput with what the agent should hear."""
    values = _final_values(output)
    answers = [value for value in values if kind.recognises(value)]
    if not answers and kind is BuilderReply:
        return kind()
    if not answers and kind is ProposerReply and '"proposals"' not in output:
        bare = [value if isinstance(value, list) else [value] for value in values]
        answers = [
            {"proposals": items} for items in bare if all(isinstance(it, dict) and "title" in it for it in items)
        ]
    if not answers:
        raise BadInput(f'the answer holds no whole JSON object with the key "{kind.answer_keys[0]}"', code="unreadable")
    if not wire.is_unicode(answers[-1]):
        raise BadInput("the answer holds text that is not valid Unicode", code="unreadable")
    return parse(kind, answers[-1], "the answer")


def _final_values(output: str) -> list[Any]:
    """The JSON values that may be the answer. In a program's stream of events, only its final message has any."""
    values = list(_values(output))
    for position in reversed(range(len(values))):
        if (message := _final_message(values[position])) is not None:
            from_a_wrapper = [it for it in values[position + 1 :] if not (isinstance(it, dict) and "type" in it)]
            return [*_values(message), *from_a_wrapper]
    return values


def _final_message(value: Any) -> str | None:
    """The text of Claude Code's result, or of a message in the stream of `codex exec --json`."""
    match value:
        case {"type": "result", "is_error": True}:
            return json.dumps({"status": "failed", "reasoning": str(value.get("result") or value.get("subtype"))})
        case {"type": "result", "result": str(message)}:
            return message
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(message)}}:
            return message
    return None


def _values(text: str) -> Iterator[Any]:
    """Each JSON object, or list of objects, in `text`."""
    decoder, position, false_starts = json.JSONDecoder(strict=False), 0, 0
    while false_starts < _MOST_FALSE_STARTS and (opening := _OPENING.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, opening.start())
        except json.JSONDecodeError as error:
            position, false_starts = max(error.pos, opening.start() + 1), false_starts + 1
            if _GIVING_UP.search(text, opening.start(), position):  # read as no answer, its work would land
                yield _BROKEN_REFUSAL
        except (RecursionError, ValueError):
            return
        else:
            yield value
            if isinstance(value, dict) and isinstance(value.get("result"), str):
                yield from _values(value["result"])  # a wrapper's envelope
