"""A run's figures, added up from chain events alone. The sums are kept, so each block is read once."""

import json
from collections import Counter
from typing import Any

from ...ledger.events import Event
from ..state.bodies import shown
from . import history
from .index import Index, compact

_COUNTED = {"Proposed": "proposals", "Withdrawn": "withdrawn", "AttemptBegan": "attempts"}
_COUNTED |= {"Intervened": "interventions", "Retried": "interventions"}


def measure(index: Index, run: int | None, first_block: int) -> dict[str, Any]:
    with index.transaction():
        kept = json.loads(index.meta("metrics") or "null") or {"block": first_block - 1, "runs": {}}
        start, head = kept["block"], index.meta("block")
        for event in history.after_block(index, start):
            _add(_tally_for(kept["runs"], _run_of(index, event), event), event)
        if head != start:
            index.set_meta("metrics", compact(kept | {"block": head}))
    tallies = [kept["runs"][str(run)]] if run else list(kept["runs"].values())
    return {"run": f"R{run}" if run else None} | _figures(tallies) | {"blocks_scanned": head - start}


def _empty_tally() -> dict[str, Any]:
    return {"counts": {}, "refusals": {}, "judgements": {}, "met": {}, "models": [], "first": None, "last": None}


def _tally_for(tallies: dict[str, dict[str, Any]], run: int, event: Event) -> dict[str, Any]:
    """Work that a later run of the task carries on counts there. What a proposal was worth stays with its own."""
    own = tallies.setdefault(str(run), _empty_tally())
    if not own.get("ended") or not (event.subject or "").startswith("P") or event.name in ("Marked", "Withdrawn"):
        return own
    carrying_on = (it for it in reversed(tallies.values()) if it.get("task_id") == own["task_id"] and not it["ended"])
    return next(carrying_on, own)


def _run_of(index: Index, event: Event) -> int:
    subject = event.subject or ""
    if subject.startswith("P"):
        return index.value("SELECT run FROM proposals WHERE id = ?", int(subject[1:]))
    if subject.startswith("G"):
        return index.history(subject, ["GapOpened"])[0].fields["run"]
    return int(subject[1:] or 0)


def _add(tally: dict[str, Any], event: Event) -> None:
    name, fields = event.name, event.fields
    counted = _COUNTED.get(name)
    if name == "MilestoneAccepted" and fields["progress"]["phase"] == "done":
        counted = "done"
    elif name == "Reopened":
        tally["counts"]["done"] = max(tally["counts"].get("done", 0) - 1, 0)
    elif name == "GapOpened" and fields["origin"] == "reported":
        counted = "gaps_reported"
    elif name == "RefusalRecorded":
        tally["refusals"][fields["code"]] = tally["refusals"].get(fields["code"], 0) + 1
    elif name == "Marked" or (name == "Withdrawn" and fields["judged"]):
        tally["judgements"][str(fields["id"])] = fields["reason"]  # the last one stands
    elif name == "KeyResultSet":
        tally["met"][str(fields["index"])] = fields["met"]
    elif name == "Reasoned":
        tally["models"] = sorted({*tally["models"], fields["model"]})
    elif name == "RunStarted":
        tally |= {"task_id": fields["taskId"], "key_results": fields["keyResults"], "first": event.time}
    if counted:
        tally["counts"][counted] = tally["counts"].get(counted, 0) + 1
    if event.subject and not tally.get("ended"):
        tally |= {"first": tally["first"] or event.time, "last": event.time, "ended": name == "RunEnded"}


def _figures(tallies: list[dict[str, Any]]) -> dict[str, Any]:
    counts = sum((Counter(tally["counts"]) for tally in tallies), Counter[str]())
    refusals = sum((Counter(tally["refusals"]) for tally in tallies), Counter[str]())
    judgements = Counter(reason for tally in tallies for reason in tally["judgements"].values())
    task_ids = {tally["task_id"] for tally in tallies if "task_id" in tally}
    times = [time for tally in tallies for time in (tally["first"], tally["last"]) if time]
    return {
        "task_id": shown(task_ids.pop()) if len(task_ids) == 1 else None,
        "proposals": counts["proposals"],
        "refused": refusals.total(),
        "refused_by_code": dict(sorted(refusals.items())),
        "duplicates": judgements["duplicate"],
        "unneeded": judgements["unneeded"],
        **{name: counts[name] for name in ("withdrawn", "done", "attempts", "gaps_reported")},
        "key_results_met": sum(sum(tally["met"].values()) for tally in tallies),
        "key_results_total": sum(tally.get("key_results", 0) for tally in tallies),
        "interventions": counts["interventions"],
        "wall_seconds": max(times) - min(times) if times else 0,
        "models": sorted({model for tally in tallies for model in tally["models"]}),
    }
