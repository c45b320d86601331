"""A comparison as rows of text, which the terminal, Markdown and the page all show."""

import re
from dataclasses import dataclass

from ..protocol.durations import spoken_duration
from ..protocol.text import one_line
from .comparison import Column, Comparison, Group

POOLED = "A column of several runs has their median, and their range in brackets."
NOTHING = "\N{EN DASH}"
_LABELS = {
    "key_results_met": "key results met",
    "proposals": "proposals",
    "done": "done",
    "unneeded": "unneeded",
    "duplicates": "duplicates admitted",
    "duplicates_refused": "duplicates refused",
    "withdrawn": "withdrawn",
    "refused": "refused in all",
    "gaps_reported": "gaps reported",
    "interventions": "interventions",
    "attempts": "attempts",
    "gas": "gas",
    "wall_seconds": "wall time",
}


@dataclass(frozen=True)
class Cell:
    value: str
    range: str = ""

    def __str__(self) -> str:
        return f"{self.value} ({self.range})" if self.range else self.value


def title(group: Group) -> str:
    return group.objective or f"Results of {group.runs[0].result.experiment_id}"


def is_pooled(group: Group) -> bool:
    return any(len(column.runs) > 1 for column in group.columns)


def rows(group: Group) -> list[tuple[str, list[Cell]]]:
    columns, names = group.columns, group.names
    passed = [f"{sum(run.result.status == 'passed' for run in it.runs)} of {len(it.runs)}" for it in columns]
    table = [("runs passed", [Cell(text) for text in passed])] if is_pooled(group) else []
    table += [(label, [_cell(it, name) for it in columns]) for name, label in _LABELS.items() if name in names]
    ratios = [group.wall_ratio(column) for column in columns]
    table.append(("wall-time ratio", [Cell(NOTHING if it is None else f"{it:.2f}x") for it in ratios]))
    others = [name for name in names if name not in _LABELS and name != "key_results_total"]
    table += [(name, [_cell(column, name) for column in columns]) for name in others]
    return [*table, ("models", [Cell(", ".join(column.models) or NOTHING) for column in columns])]


def markdown(comparison: Comparison) -> str:
    blocks = []
    for group in comparison.groups:
        lines = [["", *(_plain(column.label) for column in group.columns)], [":--", *["--:"] * len(group.columns)]]
        lines += [[_plain(label), *(_plain(str(cell)) for cell in cells)] for label, cells in rows(group)]
        blocks += [f"## {_plain(title(group))}", group.task_id and f"TaskId: {_plain(group.task_id)}"]
        blocks += ["\n".join(f"| {' | '.join(line)} |" for line in lines), is_pooled(group) and POOLED]
    blocks += [f"> **Warning:** {_plain(warning)}" for warning in comparison.warnings]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _plain(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(" ".join(text.split())))


def _cell(column: Column, name: str) -> Cell:
    if not (spread := column.spread(name)):
        return Cell(NOTHING)
    write = spoken_duration if name == "wall_seconds" else _number
    total = column.spread("key_results_total") if name == "key_results_met" else None
    value = write(spread["median"]) + (f" of {_number(total['max'])}" if total else "")
    return Cell(value, f"{write(spread['min'])} to {write(spread['max'])}" if spread["min"] != spread["max"] else "")


def _number(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) or abs(value) >= 1000 else f"{value:.4g}"
