"""Applies events to the index. A body that cannot be read spoils only its own text."""

from collections.abc import Iterable

from ...ledger.events import Event
from ...schemas.records import RunRecord
from ..state.bodies import Bodies
from .body_reader import BodyReader
from .dependencies import Dependencies
from .gap_projection import GapProjection
from .index import Index
from .proposal_projection import ProposalProjection

_NOBODY = "0x" + "00" * 20


class Projection:
    def __init__(self, index: Index, bodies: Bodies) -> None:
        self._index = index
        self._reader = BodyReader(index, bodies)
        self._dependencies = Dependencies(index)
        self._gaps = GapProjection(index, self._reader, self._dependencies)
        self._handlers = {
            "Founded": lambda event: index.set_meta("owner", event.actor),
            "Configured": self._configured,
            "MemberSet": self._member_set,
            "MemberRemoved": self._member_removed,
            "RunStarted": self._run_started,
            "KeyResultSet": self._key_result_set,
            "RunEnded": lambda event: index.update("runs", event.fields["run"], ended_at=event.time),
            **self._gaps.handlers,
            **ProposalProjection(index, self._reader, self._dependencies).handlers,
        }

    def apply(self, events: Iterable[Event]) -> None:
        """Call it inside a transaction, with the cursor's move."""
        latest: dict[str, int] = {}
        for event in events:
            self._index.add_event(event)
            latest |= {f"{event.contract} events": event.sequence, "time": event.time}
            if handler := self._handlers.get(event.name):
                handler(event)
            self._gaps.follow(event)
        for name, value in latest.items():
            self._index.set_meta(name, value)
        self._dependencies.recount()

    def _configured(self, event: Event) -> None:
        self._index.set_meta("case_sensitive", event.fields["caseSensitive"])
        self._index.set_meta("park_after_seconds", event.fields["parkAfterSeconds"])

    def _member_set(self, event: Event) -> None:
        address, name, sponsor = (event.fields[field] for field in ("key", "name", "sponsor"))
        # Two machines may each have an agent of one name, and nobody may pass for another.
        if self._index.value("SELECT 1 FROM members WHERE name = ? AND address != ?", name, address):
            name = f"{name}@{address[2:10]}"
        sponsor = None if sponsor == _NOBODY else sponsor
        self._index.insert("members", address=address, name=name, sponsor=sponsor, roles=event.fields["roles"])

    def _member_removed(self, event: Event) -> None:
        self._index.run("UPDATE members SET roles = 0 WHERE address = ?", event.fields["key"])

    def _run_started(self, event: Event) -> None:
        run, count = event.fields["run"], event.fields["keyResults"]
        task = self._reader.read(RunRecord, event.fields["task"])
        if not task or len(task.key_results) != count:
            lost = [RunRecord.KeyResult(id=f"#{number + 1}", description="") for number in range(count)]
            task = RunRecord(objective=BodyReader.placeholder(event.fields["task"]), key_results=lost)
        self._index.insert(
            "runs", id=run, task_id=event.fields["taskId"], objective=task.objective, started_at=event.time
        )
        for position, result in enumerate(task.key_results):
            self._index.insert(
                "key_results",
                run=run,
                position=position,
                name=result.id,
                description=result.description,
                command=result.check,
            )

    def _key_result_set(self, event: Event) -> None:
        values = (event.fields[field] for field in ("met", "evidence", "run", "index"))
        self._index.run("UPDATE key_results SET met = ?, evidence = ? WHERE run = ? AND position = ?", *values)
