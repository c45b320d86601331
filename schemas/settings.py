"""The settings that a team shares in workledger.toml."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from ..protocol.durations import parse_duration
from ..protocol.errors import BadInput
from .faults import parse
from .fields import Filled, Names, Text, Whole, require_distinct
from .files import decode, faults_at
from .syntax import load_toml

DEFAULT_SHARED = (
    *(name + ending for name in ("CHANGELOG", "CHANGES") for ending in ("", ".md", ".rst", ".txt")),
    *("*.lock", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum", "bun.lockb"),
)


def _require_duration(text: str) -> str:
    try:
        parse_duration(text)
    except BadInput as error:
        raise ValueError(error.message) from None
    return text


def is_ref_name(text: str) -> bool:
    """Stricter than git, so that nothing in it reads as a pattern or a second ref."""
    return bool(re.fullmatch(r"refs(/\w+([.-]\w+)*){2,}", text, re.ASCII))


def _as_ref(text: str) -> str:
    if not is_ref_name(name := text if text.startswith("refs/") else f"refs/heads/{text}"):
        raise ValueError("write a branch's name, or a ref's such as refs/workledger/ledger")
    return name


Duration = Annotated[Text, AfterValidator(_require_duration)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    shared: Names = list(DEFAULT_SHARED)
    share: bool | None = None  # true: work is shared unless it says otherwise. False: automatic claims are whole-file
    target: Filled | None = None
    accept: Literal["landed", "review"] = "landed"
    lease: Duration = "30m"
    max_attempts: Annotated[Whole, Field(ge=1)] = 3
    park_after: Duration = "24h"
    idle: Duration = "15m"
    strict: bool = False
    publish: bool = False
    publish_ref: Annotated[Text, AfterValidator(_as_ref)] = "refs/workledger/ledger"
    check_silence: Duration = "10m"
    parallel_checks: Annotated[Whole, Field(ge=1, le=64)] = 1
    confirmations: Annotated[Whole, Field(ge=0)] = 0
    network_timeout: Duration = "60s"
    agent_funds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.05  # in ether
    checks: dict[str, Filled] = {}
    # The parts that use these tables check them.
    ledger: dict[str, Any] = {}
    guard: dict[str, Any] = {}
    loop: dict[str, Any] = {}
    agents: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _lift_appended_settings(cls, table: Any) -> Any:
        """`init` writes [ledger] last, so TOML puts a setting that is added at the end of the file into that table."""
        if not isinstance(table, dict) or not isinstance(ledger := table.get("ledger"), dict):
            return table
        appended = {name: value for name, value in ledger.items() if name in cls.model_fields}
        if twice := appended.keys() & table.keys():
            raise ValueError(f"{min(twice)} is set twice: at the top, and again below [ledger]")
        return table | appended | {"ledger": {name: ledger[name] for name in ledger if name not in appended}}

    @field_validator("checks")
    @classmethod
    def _names_differ(cls, checks: dict[str, str]) -> dict[str, str]:
        require_distinct(checks, "check")
        return checks


def read_settings(content: str | bytes, place: str) -> Settings:
    text = decode(content.encode(errors="surrogatepass") if isinstance(content, str) else content, place)
    with faults_at(place):
        table = load_toml(text)
    return parse(Settings, table, place)
