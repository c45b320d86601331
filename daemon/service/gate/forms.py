"""A proposal or an amendment as it was asked for, and the same as a command line."""

import os
from abc import abstractmethod
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from ....ledger.names import clean_key, clean_title
from ....protocol import limits
from ....protocol.durations import parse_duration
from ....protocol.errors import BadInput
from ....protocol.terms import AMENDMENT_TERMS, PROPOSAL_TERMS, Term
from ....protocol.text import command, option
from ....schemas.faults import faults_of
from ....schemas.fields import Text
from ....schemas.terms import HasTerms, with_terms
from ....schemas.unit_proposal import request_fields
from ..base.access import Reader
from ..base.lookups import is_gap
from ..base.request import AttemptNumber, parse_id

Model = TypeVar("Model", bound=BaseModel)


def read_arguments(model: type[Model], arguments: dict[str, Any]) -> Model:
    """A fault is named as the argument that holds it: a JSON path would mean nothing to who typed a flag."""
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        fault = faults_of(error, model, "the request")[0]
        raise BadInput(f"{fault.path.removeprefix('$.')}: {fault.cause}") from None


class Form(BaseModel, HasTerms):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    terms: ClassVar[list[Term]]
    from_root: bool = False  # whether relative paths start at the root, as in a file, or in the caller's folder

    @classmethod
    def read(cls, arguments: dict[str, Any]) -> Self:
        return read_arguments(cls, arguments)

    def check_shape(self) -> None:
        """All that can be said against it without the ledger."""
        split = "split the work into several proposals"
        beside = {parse_id(id, "P") for id in (*self.beside, *self.resolves)}
        if both := beside.intersection(parse_id(id, "P") for id in (*self.after, *self.before)):
            raise BadInput(f"it cannot both be ordered with P{min(both)} and go beside it: choose one")
        if self.share and self.exclusive:
            raise BadInput("--share and --exclusive contradict each other: choose one")
        limits.require_at_most(len(set(self.paths)), limits.PATHS, "paths", "claim their folders, or split the work")
        limits.require_at_most(len({*self.after}), limits.AFTER, "proposals to come after", split)
        limits.require_at_most(len({*self.before}), limits.AFTER, "proposals to go before", split)
        limits.require_at_most(len(beside), limits.BESIDE, "proposals to be beside", "give --share instead")
        limits.require_at_most(len({*self.supersedes}), limits.KEYS, "proposals to supersede", split)
        limits.require_at_most(len({*self.provides, *self.fixes}), limits.KEYS, "deliverables", split)
        limits.require_at_most(len({*self.needs}), limits.KEYS, "needs", split)
        size = len((self.body or "").encode())
        limits.require_at_most(size, limits.BODY_BYTES, "bytes in a body", "shorten it, or link to the rest")
        for id in (*self.after, *self.before, *self.supersedes):
            parse_id(id, "P")
        for key in (*self.provides, *self.needs):
            if not is_gap(key):
                clean_key(key)

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    @abstractmethod
    def as_command(self, reader: Reader) -> str: ...

    def _options(self, reader: Reader) -> list[str]:
        words: list[str] = []
        for term in (term for term in self.terms if term.flag):
            flag, value = term.flag, getattr(self, term.name)
            if term.name == "paths" and self.from_root:
                value = [os.path.relpath(reader.worktree / path, reader.cwd) for path in self.paths]
            if value is True:
                words.append(flag)
            elif value is not None and value is not False:
                for item in value if isinstance(value, list) else [value]:
                    words += option(flag, str(item))
        return words


@with_terms(PROPOSAL_TERMS)
class ProposalForm(Form):
    terms = PROPOSAL_TERMS
    title: Text
    unit: dict[str, Any] | None = None
    unit_file: str | None = None  # where the unit was read, for a suggested command
    automatic: bool = False

    def check_shape(self) -> None:
        clean_title(self.title)
        super().check_shape()
        limits.require_at_most(len(self.milestones), limits.MILESTONES, "milestones", "split the work")
        limits.require_at_most(len(self.checks), limits.KEYS, "checks", "join some into one")
        for milestone in self.milestones:
            clean_title(milestone, "a milestone's title")
        if self.lease:
            parse_duration(self.lease)
        if not (self.paths or self.provides or self.fixes):
            raise BadInput("a proposal must claim something: give --path, --provides or --fixes")
        if self.unit:
            self._require_policy_of(request_fields(self.unit, "the unit"))

    def _require_policy_of(self, stated: dict[str, Any]) -> None:
        """The stored unit says how it was judged, so the proposal may be stricter and no laxer."""
        for flag, is_kept in (
            ("--verifiers", (self.verifiers or 1) >= stated["verifiers"]),
            ("--max-attempts", self.max_attempts is not None and self.max_attempts <= stated["max_attempts"]),
            ("--check", set(self.checks) == set(stated["checks"])),
        ):
            if not is_kept:
                raise BadInput(f"{flag} would depart from what the Work Unit asks for: change the unit instead")

    def as_command(self, reader: Reader) -> str:
        if self.unit and self.unit_file:
            stated = request_fields(self.unit, self.unit_file)
            rest = self.changed(body_hash=None, **{name: [] for name in stated if getattr(self, name) == stated[name]})
            unit = [*option("--file", self.unit_file), "--unit", self.unit["id"]]
            return command("propose", *unit, *rest._options(reader))
        if self.title.startswith("-"):
            return command("propose", *self._options(reader), "--", self.title)
        return command("propose", self.title, *self._options(reader))


@with_terms(AMENDMENT_TERMS)
class AmendmentForm(Form):
    terms = AMENDMENT_TERMS
    id: str
    attempt: AttemptNumber | None = None
    remembered_attempt: AttemptNumber | None = None  # unlike a stated one, it does not bind the author
    title: Text | None = None

    def as_command(self, reader: Reader) -> str:
        title = [] if self.title is None else option("--title", self.title)
        attempt = [] if self.attempt is None else ["--attempt", str(self.attempt)]
        return command("amend", self.id.strip().upper(), *title, *self._options(reader), *attempt)
