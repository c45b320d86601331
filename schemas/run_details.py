"""What an Experiment Result says of a ledger's run under `extensions`. Stored: only add optional fields."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

RUN_EXTENSION = "workledger.run"
UNNAMED_CONFIGURATION = "unnamed"  # results of it are never pooled as the seeds of one configuration

Second = Annotated[int, Field(ge=0, lt=2**40)]  # since the run's start


class _Part(BaseModel):
    model_config = ConfigDict(extra="ignore", frozen=True, defer_build=True)


class Span(_Part):
    kind: Literal["queued", "building", "failed", "submitted", "stuck"]
    start: Second
    end: Second
    agent: str | None = None
    ready: bool | None = None  # of queued work: whether it could have been taken


class Lane(_Part):
    """One proposal."""

    id: str
    title: str
    outcome: Literal["live", "done", "withdrawn", "duplicate", "unneeded"] = "live"
    spans: list[Span] = []


class Mark(_Part):
    kind: Literal["key_result", "refused", "intervention", "gap"]
    second: Second
    text: str


class RunDetails(_Part):
    task_id: str | None = None
    objective: str | None = None
    ended: bool = True
    key_results_met: list[str] = []
    models: list[str] = []
    refused_by_code: dict[str, int] = {}
    lanes: list[Lane] = []
    marks: list[Mark] = []
    left_out: int = 0  # lanes and marks past the limits


class OurResultExtensions(_Part):
    run: RunDetails | None = Field(None, alias=RUN_EXTENSION)


class ResultAround(_Part):
    """Shaped like the result around the details, so that a fault's JSON path is the result's."""

    extensions: OurResultExtensions = Field(default_factory=lambda: OurResultExtensions.model_validate({}))
