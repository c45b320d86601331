"""A comparison as one HTML page, with no script and nothing to fetch."""

import html
from importlib.resources import files

from ..protocol.durations import spoken_duration
from ..protocol.text import one_line
from ..schemas.run_details import Lane, Mark, RunDetails, Span
from . import tables
from .comparison import Column, Comparison, Group, Run

_SPANS = {
    "waiting": "waiting for other work",
    "ready": "ready",
    "queued": "waiting or ready",  # in results that do not say which
    "building": "building",
    "failed": "failed attempt",
    "submitted": "in review",
    "stuck": "stuck",
}
_MARKS = {"key_result": "key result met", "refused": "refused", "intervention": "intervention", "gap": "gap reported"}
_TICK_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400)
_MOST_TICKS = 8


def page(comparison: Comparison) -> str:
    style = files(__package__ or "").joinpath("page.css").read_text("utf-8")
    warnings = "".join(f"<li>{_text(warning)}</li>" for warning in comparison.warnings)
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Runs compared: {_text(tables.title(comparison.groups[0]))}</title>
<style>{style}</style>
</head>
<body>
<main>
<p class="brand">WorkLedger: runs compared</p>
{warnings and f'<ul class="warnings">{warnings}</ul>'}
{"".join(map(_group, comparison.groups))}
</main>
</body>
</html>
"""


def _text(value: str) -> str:
    return html.escape(one_line(" ".join(value.split())))


def _group(group: Group) -> str:
    heads = "".join(f'<th scope="col">{_text(column.label)}</th>' for column in group.columns)
    rows = "".join(
        f'<tr><th scope="row">{_text(label)}</th>{"".join(map(_cell, cells))}</tr>\n'
        for label, cells in tables.rows(group)
    )
    task = f'<p class="quiet">TaskId <code>{_text(group.task_id)}</code></p>' if group.task_id else ""
    return f"""<section>
<h1>{_text(tables.title(group))}</h1>
{task}
<div class="card"><table><thead><tr><td></td>{heads}</tr></thead><tbody>{rows}</tbody></table></div>
{f'<p class="quiet">{tables.POOLED}</p>' if tables.is_pooled(group) else ""}
{_timelines(group)}
</section>
"""


def _cell(cell: tables.Cell) -> str:
    return f"<td>{_text(cell.value)}{cell.range and f' <small>({_text(cell.range)})</small>'}</td>"


def _timelines(group: Group) -> str:
    drawn = [(column, run, run.details) for column in group.columns for run in column.runs if run.details]
    if not drawn:
        return ""
    scale_seconds = max(1, *(_length(run, details) for _, run, details in drawn))
    used = {_kind(span) for _, _, details in drawn for lane in details.lanes for span in lane.spans}
    legend = [f'<span><i class="span {kind}"></i>{name}</span>' for kind, name in _SPANS.items() if kind in used]
    legend += [f'<span><i class="mark {kind}"></i>{name}</span>' for kind, name in _MARKS.items()]
    figures = "".join(_timeline(column, run, details, scale_seconds) for column, run, details in drawn)
    return f'<h2>Timelines, on one scale</h2><p class="legend">{"".join(legend)}</p>{figures}'


def _length(run: Run, details: RunDetails) -> int:
    seconds = [span.end for lane in details.lanes for span in lane.spans] + [mark.second for mark in details.marks]
    return max([int(run.figures["wall_seconds"] or 0), *seconds])


def _timeline(column: Column, run: Run, details: RunDetails, scale_seconds: int) -> str:
    step = next((it for it in _TICK_SECONDS if scale_seconds <= it * _MOST_TICKS), scale_seconds // _MOST_TICKS)
    ticks = "".join(
        f'<b style="left:{second / scale_seconds:.3%}">{spoken_duration(second)}</b>'
        for second in range(0, scale_seconds + 1, step)
    )
    facts = [f"seed {run.result.seed}"] * (len(column.runs) > 1)
    facts += [run.result.status if details.ended else "open", spoken_duration(_length(run, details))]
    facts += [f"{details.left_out:,} later proposals and marks are not drawn"] * (details.left_out > 0)
    marks = "".join(_mark(mark, scale_seconds) for mark in details.marks)
    return f"""<figure class="card" style="--tick:{step / scale_seconds:.3%}">
<figcaption><strong>{_text(column.label)}</strong> <span class="quiet">{", ".join(facts)}</span></figcaption>
{"".join(_lane(lane, scale_seconds) for lane in details.lanes)}
<div class="lane"><span class="quiet">events</span><div class="track">{marks}</div></div>
<div class="lane"><span></span><div class="axis">{ticks}</div></div>
</figure>
"""


def _lane(lane: Lane, scale_seconds: int) -> str:
    spans = ""
    for span in lane.spans:
        seconds = max(0, span.end - span.start)
        place = f"left:{span.start / scale_seconds:.3%};width:{seconds / scale_seconds:.3%}"
        hint = _text(f"{_SPANS[_kind(span)]}{f' ({span.agent})' if span.agent else ''}: {spoken_duration(seconds)}")
        spans += f'<i class="span {_kind(span)}" style="{place}" title="{hint}"></i>'
    name = f'<span title="{_text(lane.title)}"><code>{_text(lane.id)}</code> {_text(lane.title)}</span>'
    outcome = f'<em class="{lane.outcome}">{"unfinished" if lane.outcome == "live" else lane.outcome}</em>'
    return f'<div class="lane">{name}<div class="track">{spans}</div>{outcome}</div>\n'


def _kind(span: Span) -> str:
    return span.kind if span.kind != "queued" or span.ready is None else "ready" if span.ready else "waiting"


def _mark(mark: Mark, scale_seconds: int) -> str:
    hint = _text(f"{_MARKS[mark.kind]}: {mark.text}, at {spoken_duration(mark.second)}")
    return f'<i class="mark {mark.kind}" style="left:{mark.second / scale_seconds:.3%}" title="{hint}"></i>'
