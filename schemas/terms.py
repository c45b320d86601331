"""Gives a pydantic model the terms of protocol/terms.py as its fields."""

from collections.abc import Callable, Container, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import BaseModel, Field, create_model

from ..protocol.terms import Term, Terms
from .fields import Filled, Names, Priority, Text, Texts, Whole

_FIELDS: dict[str, tuple[Any, Any]] = {
    "name": (Text, None),
    "names": (Texts, []),
    "text": (Text, None),
    "texts": (Texts, []),
    "switch": (bool, False),
    "priority": (Priority, None),
    "count": (Annotated[Whole, Field(ge=1, le=255)], None),
}
_FIELDS_IN_A_FILE = _FIELDS | {"name": (Filled, None), "names": (Names, [])}

Model = TypeVar("Model", bound=BaseModel)


if TYPE_CHECKING:

    class HasTerms(Terms):
        """A base class that tells the type checker of the fields that `with_terms` adds."""

else:
    HasTerms = object


def with_terms(
    terms: Sequence[Term], *, in_a_file: bool = False, explained: Container[Term] = ()
) -> Callable[[type[Model]], type[Model]]:
    """A class decorator. In a file, what may be a slip of typing is refused. `explained` terms carry their help."""

    def extend(model: type[Model]) -> type[Model]:
        fields: dict[str, Any] = {}
        for term in terms:
            kind, default = (_FIELDS_IN_A_FILE if in_a_file else _FIELDS)[term.kind]
            kind = kind | None if default is None else kind
            name = f"{term.name}_" if hasattr(model, term.name) else term.name  # it must not hide a method
            fields[name] = kind, Field(default, alias=term.name, description=term.help if term in explained else None)
        return create_model(
            model.__name__, __base__=model, __module__=model.__module__, __doc__=model.__doc__, **fields
        )

    return extend
