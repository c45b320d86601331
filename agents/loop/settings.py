"""The [loop] and [agents] tables and the models' names. All are checked before anything is written."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from ...protocol import limits
from ...protocol.durations import parse_duration
from ...protocol.errors import BadInput
from ...protocol.location import SETTINGS_FILE
from ...protocol.programs import RECIPES
from ...schemas.faults import parse, quoted, suggestion
from ...schemas.fields import Filled, Names, Text, Whole, require_distinct
from ...schemas.settings import Duration, Settings, read_settings

Role = Literal["proposer", "reviewer", "builder", "verifier"]

VERIFIER = "verifier"
CHECKS = "checks"  # the name under which check commands run, so that they are not taken for the user
_DEFAULT_BUILDERS = 4
_Budget = Annotated[Whole, Field(ge=1)]


class LoopTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    max_rounds: _Budget = 20
    max_proposals: _Budget = 100
    max_time: Duration = "8h"
    silence: Duration = "10m"
    require_key_results: Annotated[bool, Field(strict=True)] = True


class _AgentTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    refused_keys: ClassVar[dict[str, str]] = {"model": "set WORKLEDGER_MODEL, or WORKLEDGER_MODEL_ and the role"}

    role: Role | None = None
    command: Annotated[list[Text], Field(min_length=1)] | None = None
    recipe: Literal[*RECIPES] | None = None  # pyright: ignore[reportInvalidTypeForm]
    arguments: list[Text] = []
    base_url: Annotated[str, Field(pattern=r"^https?://\S+$")] | None = None
    count: Annotated[Whole, Field(ge=1, le=64)] | None = None
    can: Names = []
    sandbox: list[Filled] = []
    silence: Duration | None = None


@dataclass(frozen=True)
class Agent:
    name: str
    kind: str  # the name of its table, which may stand for several agents
    role: Role
    model: str
    command: tuple[str, ...]  # empty for a model
    base_url: str | None
    can: tuple[str, ...]
    sandbox: tuple[str, ...]
    silence_seconds: int


@dataclass(frozen=True)
class Setup:
    """The repository's settings, its [loop] table and the agents that [agents] names."""

    settings: Settings
    limits: LoopTable
    agents: tuple[Agent, ...]

    def having(self, role: Role) -> list[Agent]:
        return [agent for agent in self.agents if agent.role == role]

    def only(self, role: Role) -> Agent | None:
        return next(iter(self.having(role)), None)


def read_setup(root: Path) -> Setup:
    file = root / SETTINGS_FILE
    settings = read_settings(file.read_bytes() if file.exists() else b"", str(file))
    loop = parse(LoopTable, settings.loop, f"{file}: [loop]")
    agents = [agent for kind, table in settings.agents.items() for agent in _agents(root, kind, table, loop)]
    setup = Setup(settings, loop, tuple(agents))
    for role in ("proposer", "builder"):
        if not setup.having(role):
            _model_of(role)
            raise BadInput(f'{file} names no {role}: add [agents.{role}], with recipe = "claude" or command = [...]')
    for role in ("reviewer", "verifier"):
        if len(setup.having(role)) > 1:
            raise BadInput(f"{file}: [agents] has {len(setup.having(role))} {role}s, and the loop takes one")
    try:
        require_distinct([CHECKS, *(agent.name for agent in agents)], "agent")
    except ValueError as error:
        raise BadInput(f"{file}: [agents]: {error}") from None
    return setup


def _agents(root: Path, kind: str, value: Any, loop: LoopTable) -> list[Agent]:
    place = f"{root / SETTINGS_FILE}: [agents.{kind if kind.isprintable() else quoted(kind)}]"
    table = parse(_AgentTable, value, place)
    named = next((role for role in get_args(Role) if role == kind.casefold()), None)
    if not (role := table.role or named):
        if table.model_fields_set == {"can"}:
            return []  # the capabilities of an agent that works outside the loop
        raise BadInput(f"{place} needs a role: one of {', '.join(get_args(Role))}{suggestion(kind, get_args(Role))}")
    if named and named != role:
        raise BadInput(f"{place} cannot have the role {role}: give it another name")
    if not kind.strip() or not kind.isprintable() or len(kind.encode()) > limits.NAME_BYTES - 3:
        raise BadInput(f"{place}: an agent's name must be short and printable")
    _require_coherent(table, role, place)

    model = _model_of(role)
    start = RECIPES[table.recipe].command(may_edit=role == "builder") if table.recipe else table.command or []
    command = (*start, *table.arguments)
    if command:
        _require_program(root, (table.sandbox or command)[0], place)
    count = table.count or (_DEFAULT_BUILDERS if role == "builder" else 1)
    silence_seconds = parse_duration(table.silence or loop.silence)
    return [
        Agent(name, kind, role, model, command, table.base_url, tuple(table.can), tuple(table.sandbox), silence_seconds)
        for name in ([kind] if count == 1 else [f"{kind}-{number}" for number in range(1, count + 1)])
    ]


def _require_coherent(table: _AgentTable, role: Role, place: str) -> None:
    is_program = table.command or table.recipe
    if sum(map(bool, (table.command, table.recipe, table.base_url))) > 1:
        raise BadInput(f"{place}: give only one of command, recipe and base_url")
    if not is_program and role in ("builder", "verifier"):
        raise BadInput(f"{place}: a {role} works on files, so it needs a command or a recipe")
    if not is_program and (table.arguments or table.sandbox):
        raise BadInput(f"{place}: arguments and sandbox need a command or a recipe")


def _model_of(role: Role) -> str:
    own = f"WORKLEDGER_MODEL_{role.upper()}"
    if not (model := os.environ.get(own, "").strip() or os.environ.get("WORKLEDGER_MODEL", "").strip()):
        raise BadInput(f"the {role} has no model: set WORKLEDGER_MODEL, or {own}", code="no_model")
    limits.require_at_most(
        len(model.encode(errors="replace")), limits.NAME_BYTES, "bytes in a model's name", "shorten it"
    )
    return model


def _require_program(root: Path, program: str, place: str) -> None:
    program = program.replace("{root}", str(root)).replace("{workspace}", str(root))
    if not shutil.which(root / program if "/" in program else program):
        raise BadInput(f"{place}: the program {quoted(program)} is not installed, or cannot be run")
