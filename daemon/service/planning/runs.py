"""Runs and their key results."""

import re
from typing import Any

from ....ledger import calls
from ....protocol import replies
from ....protocol.errors import BadInput
from ....schemas.faults import parse
from ....schemas.records import RunRecord
from ....schemas.task import Task
from ...index import runs
from ...index.metrics import measure
from ...state.bodies import bare
from ..base.access import Records, Writer
from ..base.lookups import key_result_position, known_run, required_run
from ..base.operation import Json, operation
from ..base.request import Limit
from ..base.views import page, run_view


@operation("run_start")
def start(writer: Writer, task_id: str, task: dict[str, Any]) -> replies.Run:
    if not re.fullmatch("[0-9a-f]{64}", bare(task_id)):
        raise BadInput("a TaskId is `sha256:` and 64 hex digits")
    record = RunRecord.model_validate(parse(Task, task, "the task").model_dump())
    count = len(record.key_results)
    (started,) = writer.write("start", lambda: calls.start_run(bare(task_id), writer.bodies.put(record), count))
    return run_view(writer, started.fields["run"])


@operation("run_meet")
def meet(
    writer: Writer, key_result: str, run: str | None = None, evidence: str | None = None, met: bool = True
) -> replies.Run:
    number = required_run(writer, run, [key_result])
    position = key_result_position(writer, number, key_result)
    text = evidence or f"{writer.agent} marked it {'met' if met else 'unmet'} and gave no other evidence."
    writer.write("meet", lambda: calls.set_key_result(number, position, met, writer.bodies.put(text)))
    return run_view(writer, number)


@operation("run_end")
def end(writer: Writer, run: str | None = None) -> replies.Run:
    (ended,) = writer.write("end", lambda: calls.end_run(required_run(writer, run)))
    return run_view(writer, ended.fields["run"])


@operation("run_list")
def list_runs(records: Records, limit: Limit = 50) -> replies.Page[replies.Run]:
    ids = runs.all_ids(records.index)
    return page([run_view(records, id) for id in ids[: limit or None]], len(ids))


@operation("run_show")
def show_run(records: Records, id: str) -> replies.Run:
    return run_view(records, known_run(records, id))


@operation("metrics", is_activity=False)
def metrics(records: Records, run: str | None = None) -> Json:
    return measure(records.index, known_run(records, run) if run else None, records.config.first_block)
