"""Turns pydantic's errors into a place, a JSON path and a cause that a person can act on."""

import json
import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..protocol.errors import BadInput

Model = TypeVar("Model", bound=BaseModel)
Steps = Sequence[str | int]

_QUOTED_CHARACTERS = 60
_LISTED_FAULTS = 1000
_EXPECTED = {
    "string_type": "text",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "list_type": "a list",
    "dict_type": "a table of keys and values",
    "model_type": "a table of keys and values",
}


class Fault(NamedTuple):
    place: str
    path: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.path == "$" else f"{self.place}: {self.path}: {self.cause}"


def quoted(value: Any) -> str:
    """A user's value, short, on one line and without control characters."""
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    if isinstance(value, str):
        return repr(value if len(value) <= _QUOTED_CHARACTERS else value[:_QUOTED_CHARACTERS] + "...")
    return json.dumps(value, default=str)[:_QUOTED_CHARACTERS]


def json_path(steps: Steps) -> str:
    def written(step: str | int) -> str:
        return f".{step}" if isinstance(step, str) and re.fullmatch(r"\w{1,60}", step) else f"[{quoted(step)}]"

    return "$" + "".join(map(written, steps))


def suggestion(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word[:_QUOTED_CHARACTERS].lower(), list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def faults_of(error: ValidationError, model: type[BaseModel], place: str) -> list[Fault]:
    """Every fault in `error`. Unknown keys come first, since a misspelt key also shows as a missing one."""
    if error.error_count() > _LISTED_FAULTS:
        return [Fault(place, "$", f"has {error.error_count():,} faults, too many to list: is it the right file?")]
    details = sorted(error.errors(include_url=False), key=lambda detail: detail["type"] != "extra_forbidden")
    return [Fault(place, json_path(_steps(detail)), _cause(detail, model)) for detail in details]


def refusal(faults: Sequence[Fault]) -> BadInput:
    more = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
    return BadInput(f"{faults[0]}{more}")


def parse(model: type[Model], value: Any, place: str) -> Model:
    """`value` as a `model`, or one BadInput line."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise refusal(faults_of(error, model, place)) from None


def _steps(detail: ErrorDetails) -> Steps:
    return [step for step in detail["loc"] if step != "[key]"]


def _cause(detail: ErrorDetails, model: type[BaseModel]) -> str:
    kind, value, context = detail["type"], detail["input"], detail.get("ctx", {})
    if kind == "extra_forbidden":
        *parents, key = detail["loc"]
        advice = getattr(model, "refused_keys", {}).get(key)
        return f"is not allowed: {advice}" if advice else "unknown key" + suggestion(str(key), _keys_at(model, parents))
    if kind == "missing":
        return "is required"
    if kind == "value_error":
        return str(context["error"])
    if kind == "too_short":
        return f"needs at least {context['min_length']}, and has {context['actual_length']}"
    if kind == "string_too_short":
        return "must not be empty"
    if kind == "too_long":
        return f"has more than the limit of {context['max_length']:,}"
    wants_text = kind == "string_type" or (kind == "literal_error" and repr(str(value)) in context["expected"])
    if wants_text and isinstance(value, int | float):
        return f"must be {context.get('expected', 'text')}, not {quoted(value)}: put it in quotes"
    expected = f"must be {_EXPECTED[kind]}" if kind in _EXPECTED else re.sub(r"^\w+ should", "must", detail["msg"])
    return f"{expected}, not {quoted(value)}"


def _keys_at(annotation: Any, steps: Steps) -> list[str]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for argument in get_args(annotation) for key in _keys_at(argument, steps)]
    fields = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
    names = [step for step in steps if isinstance(step, str)]
    return _keys_at(fields.get(names[0]), names[1:]) if names else list(fields)
