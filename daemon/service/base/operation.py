"""Marks a function as the use case that answers a request of some name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from types import ModuleType
from typing import Any, TypeVar

from pydantic import ConfigDict, validate_call

from .access import Records

Json = dict[str, Any]
UseCase = TypeVar("UseCase", bound=Callable[..., Any])


@dataclass
class Operation:
    name: str
    function: Callable[..., Any]
    needs_ledger: bool
    # From the request's arguments: whether it shows that the agent is at work, and so renews its leases.
    is_activity: Callable[[Json], bool]

    @cached_property
    def access(self) -> type[Records]:
        """The type of the use case's first parameter."""
        return next(iter(signature(self.function).parameters.values())).annotation

    @cached_property
    def run(self) -> Callable[..., Any]:
        """The use case, with its arguments checked against its annotations."""
        return validate_call(config=ConfigDict(arbitrary_types_allowed=True, strict=True))(self.function)


def operation(
    name: str, *, needs_ledger: bool = True, is_activity: bool | Callable[[Json], bool] = True
) -> Callable[[UseCase], UseCase]:
    """The function's module must be listed in daemon/process/operations.py."""

    def shows_activity(arguments: Json) -> bool:
        return is_activity(arguments) if callable(is_activity) else needs_ledger and is_activity

    def mark(function: UseCase) -> UseCase:
        vars(function)["operation"] = Operation(name, function, needs_ledger, shows_activity)
        return function

    return mark


def operations_in(*modules: ModuleType) -> dict[str, Operation]:
    marked = (getattr(value, "operation", None) for module in modules for value in vars(module).values())
    return {found.name: found for found in marked if isinstance(found, Operation)}
