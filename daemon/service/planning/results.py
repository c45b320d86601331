"""A run as an Experiment Result."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from pydantic import Field

from ....ledger.events import Event
from ....ledger.rpc import RpcError
from ....protocol.errors import Failure
from ....protocol.version import VERSION
from ....schemas.run_details import RUN_EXTENSION, UNNAMED_CONFIGURATION, RunDetails
from ...index.metrics import measure
from ...index.runs import all_ids
from ...index.timeline import timeline, work_events
from ..base.access import Reader
from ..base.lookups import known_run
from ..base.operation import Json, operation
from ..base.request import required_text
from ..base.views import iso, run_view

_RECEIPTS_AT_ONCE = 8


@operation("run_result", is_activity=False)
def run_result(
    reader: Reader,
    run: str | None = None,
    configuration: str = UNNAMED_CONFIGURATION,
    seed: Annotated[int, Field(ge=0)] = 0,
) -> Json:
    required_text(configuration, "a configuration's name")
    number, index = known_run(reader, run) if run else None, reader.index
    with index.lock:
        figures = measure(index, number, reader.config.first_block)
        events = work_events(index, number)
        runs = [run_view(reader, id) for id in ([number] if number else all_ids(index))]
        lanes, marks, left_out = timeline(index, events, figures["wall_seconds"], reader.now)
    checks = [
        {"id": it["id"] if len(runs) == 1 else f"{one['id']}/{it['id']}", "passed": it["met"]}
        for one in runs
        for it in one["key_results"]
    ]
    details = RunDetails(
        task_id=figures["task_id"],
        objective=runs[0]["objective"] if figures["task_id"] else None,
        ended=all(one["state"] == "ended" for one in runs),
        key_results_met=[check["id"] for check in checks if check["passed"]],
        models=figures["models"],
        refused_by_code=figures["refused_by_code"],
        lanes=lanes,
        marks=marks,
        left_out=left_out,
    )
    passed, started = all(check["passed"] for check in checks), events[0].time if events else reader.now
    counts = {name: value for name, value in figures.items() if isinstance(value, int) and name != "blocks_scanned"}
    return {
        "schema_version": "0.1",
        "experiment_id": figures["task_id"] or "no-task",
        "run_id": f"{reader.config.core}/{figures['run'] or 'all'}",
        "configuration_id": configuration,
        "seed": seed,
        "status": "passed" if passed else "failed",
        "started_at": iso(started),
        "finished_at": iso(started + figures["wall_seconds"]),
        "metrics": counts | {"gas": _gas(reader, events)},
        "costs": {"wall_seconds": figures["wall_seconds"], "compute_units": 0, "human_minutes": 0},
        "verification": {"policy": "every key result is met", "passed": passed, "checks": checks},
        "artifacts": [],
        "provenance": {"harness_version": f"workledger {VERSION}", "manifest_digest": figures["task_id"] or "none"},
        "notes": "The metrics come from the ledger's events. The ledger does not measure compute or human time.",
        "extensions": {RUN_EXTENSION: details.model_dump(exclude_none=True)},
    }


def _gas(reader: Reader, events: list[Event]) -> int | None:
    """None unless the node gives every receipt. Events do not say what they cost, so only a result pays for this."""

    def receipt(transaction: str) -> Json | None:
        return reader.receipt(transaction)

    pool = ThreadPoolExecutor(_RECEIPTS_AT_ONCE)
    try:
        receipts = list(pool.map(receipt, {event.transaction for event in events}))
    except (RpcError, Failure):
        return None
    finally:
        pool.shutdown(cancel_futures=True)
    return None if None in receipts else sum(int(found["gasUsed"], 16) for found in receipts if found)
