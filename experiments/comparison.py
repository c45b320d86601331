"""Experiment Results side by side: grouped by task, with a configuration's seeds pooled in one column."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from ..protocol.errors import BadInput, Refused
from ..protocol.text import shorten
from ..schemas.experiment import ExperimentResult
from ..schemas.faults import parse, quoted
from ..schemas.files import read_documents
from ..schemas.formats import format_of
from ..schemas.run_details import UNNAMED_CONFIGURATION, ResultAround, RunDetails

_LARGEST_FIGURE = 10**30
_DUPLICATES = ("duplicate", "delivered")  # the codes that refuse work which is live, or done, already


@dataclass(frozen=True)
class Run:
    source: str  # the run's id or the file, as it was typed
    result: ExperimentResult
    details: RunDetails | None  # only results from a ledger have them

    @property
    def task(self) -> str:
        """Without a TaskId, results of one manifest are of one task."""
        return (self.details and self.details.task_id) or self.result.provenance.manifest_digest

    @property
    def figures(self) -> dict[str, float | None]:
        costs = {name: value for name, value in self.result.costs if value or name == "wall_seconds"}
        refusals = self.details.refused_by_code if self.details else None
        refused = {} if refusals is None else {"duplicates_refused": sum(refusals.get(it, 0) for it in _DUPLICATES)}
        return costs | refused | self.result.metrics


@dataclass(frozen=True)
class Column:
    label: str
    runs: list[Run]

    @property
    def models(self) -> list[str]:
        return sorted({model for run in self.runs if run.details for model in run.details.models})

    def spread(self, name: str) -> dict[str, float] | None:
        values = [value for run in self.runs if (value := run.figures.get(name)) is not None]
        return {"median": median(values), "min": min(values), "max": max(values)} if values else None

    @property
    def met(self) -> frozenset[str] | None:
        """The key results that its runs met, if that is known and they all met the same."""
        sets = {frozenset(run.details.key_results_met) if run.details else None for run in self.runs}
        return sets.pop() if len(sets) == 1 else None


@dataclass(frozen=True)
class Group:
    task: str
    columns: list[Column]

    @property
    def task_id(self) -> str | None:
        return next((run.details.task_id for run in self.runs if run.details), None)

    @property
    def objective(self) -> str | None:
        return next((run.details.objective for run in self.runs if run.details), None)

    @property
    def runs(self) -> list[Run]:
        return [run for column in self.columns for run in column.runs]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for run in self.runs for name in run.figures))

    def wall_ratio(self, column: Column) -> float | None:
        """Against the first column. Doing less is quicker, so there is none unless both met the same, and some."""
        first = self.columns[0]
        own, base = column.spread("wall_seconds"), first.spread("wall_seconds")
        if not self.task_id or not column.met or column.met != first.met or not own or not base:
            return None
        return own["median"] / base["median"] if base["median"] else None


@dataclass(frozen=True)
class Comparison:
    groups: list[Group]

    @property
    def warnings(self) -> list[str]:
        apart = ["The runs are of different tasks, so each task stands alone."] * (len(self.groups) > 1)
        return apart + [warning for group in self.groups for warning in _warnings(group)]

    def to_json(self) -> dict[str, Any]:
        items = [
            {
                "label": column.label,
                "task_id": group.task_id,
                "runs": len(column.runs),
                "passed": sum(run.result.status == "passed" for run in column.runs),
                "seeds": sorted({run.result.seed for run in column.runs}),
                "models": column.models,
                "metrics": {name: column.spread(name) for name in group.names},
                "wall_ratio": group.wall_ratio(column),
            }
            for group in self.groups
            for column in group.columns
        ]
        return {"items": items, "total": len(items), "warnings": self.warnings}


def run_of(source: str, document: Any, place: str) -> Run:
    if format_of(document) != "experiment-result-v0.1":
        raise BadInput(f"{place}: is not an Experiment Result: `workledger metrics R1 --result FILE` writes one")
    run = Run(source, parse(ExperimentResult, document, place), parse(ResultAround, document, place).extensions.run)
    for name, value in run.figures.items():
        if value and abs(value) > _LARGEST_FIGURE:
            raise BadInput(f"{place}: the figure {quoted(name)} is too large to compare", code="too_large")
    return run


def read_runs(file: str) -> list[Run]:
    source = file.encode(errors="backslashreplace").decode()
    return [run_of(source, document.value, document.place) for document in read_documents(Path(file))]


def compare(runs: Sequence[Run], *, force: bool = False) -> Comparison:
    if len(runs) < 2:
        raise BadInput("there is only one run: give another run or result file to compare it with")
    by_task: dict[str, list[Run]] = {}
    for run in runs:
        by_task.setdefault(run.task, []).append(run)
    if len(by_task) > 1 and not force:
        tasks = "; ".join(f"{first.source} has {shorten(task, 20)}" for task, (first, *_) in by_task.items())
        message = f"runs of different tasks are not comparable ({shorten(tasks, 400)}): --force shows them all the same"
        raise Refused(message, code="different_tasks", task_ids=list(by_task))
    return Comparison([Group(task, _columns(alike)) for task, alike in by_task.items()])


def _columns(runs: list[Run]) -> list[Column]:
    pools: dict[object, dict[tuple[str, str], Run]] = {}
    for position, run in enumerate(runs):
        result = run.result
        key = (result.provenance.manifest_digest, result.configuration_id)
        pool = pools.setdefault(position if result.configuration_id == UNNAMED_CONFIGURATION else key, {})
        pool[result.run_id, result.started_at] = run  # a result that is given twice counts once
    members = [list(pool.values()) for pool in pools.values()]
    labels = [_label(first) for first, *_ in members]
    uses = Counter(labels)
    return [
        Column(label if uses[label] == 1 else f"{label} ({number})", pool)
        for number, (label, pool) in enumerate(zip(labels, members, strict=True), 1)
    ]


def _label(run: Run) -> str:
    return run.source if run.result.configuration_id == UNNAMED_CONFIGURATION else run.result.configuration_id


def _warnings(group: Group) -> Iterator[str]:
    first, *others = group.columns
    if not group.task_id:
        yield "These results have no TaskId, so nothing shows that they attempted the same work."
    if len({tuple(sorted(run.details.models)) for run in group.runs if run.details}) > 1:
        used = "; ".join(f"{it.label}: {', '.join(it.models) or 'none recorded'}" for it in group.columns)
        yield f"The models differ ({used}), so a difference may be theirs and not the workflow's."
    for column in others if group.task_id else []:
        if column.met is None or column.met != first.met:
            yield f"{column.label} has no wall-time ratio: its runs and {first.label}'s met different key results."
        elif not column.met:
            yield f"{column.label} has no wall-time ratio: its runs and {first.label}'s met no key result."
    for column in group.columns:
        if any(run.details and not run.details.ended for run in column.runs):
            yield f"{column.label} is still open, so its wall time runs only to its latest event."
