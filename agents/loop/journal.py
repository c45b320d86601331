"""What the loop must remember across a kill: its attempts as durable tasks, its processes and its budgets."""

import sqlite3
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from ...protocol.errors import Failure
from .replies import BuilderReply

_FORMAT = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
CREATE TABLE IF NOT EXISTS tasks (
    id INTEGER PRIMARY KEY, input TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'pending', attempt INTEGER,
    checkpoint TEXT, cancelled TEXT, scratch TEXT, outcome TEXT, detail TEXT,
    CHECK ((state = 'terminal') = (outcome IS NOT NULL) AND (state = 'terminal') = (scratch IS NULL))
);
CREATE TRIGGER IF NOT EXISTS fixed_input BEFORE UPDATE OF input ON tasks
    BEGIN SELECT RAISE(ABORT, 'the input of a task cannot change'); END;
CREATE TRIGGER IF NOT EXISTS fixed_outcome BEFORE UPDATE ON tasks WHEN old.state = 'terminal'
    BEGIN SELECT RAISE(IGNORE); END;
CREATE TABLE IF NOT EXISTS processes (leader INTEGER PRIMARY KEY, started REAL);
CREATE TABLE IF NOT EXISTS rounds (run TEXT PRIMARY KEY, used INTEGER);
CREATE TABLE IF NOT EXISTS reviewed (proposal TEXT PRIMARY KEY);
PRAGMA user_version = {_FORMAT};
"""

Outcome = Literal["landed", "failed", "rejected", "blocked", "stale", "not_taken", "cancelled", "orphaned"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Assignment(_Frozen):
    run: str
    proposal: str
    builder: str
    kind: str


class Building(_Frozen):
    phase: Literal["building"] = "building"
    base: str


class Built(_Frozen):
    phase: Literal["built"] = "built"
    commit: str
    reply: BuilderReply


class Submitted(_Frozen):
    phase: Literal["submitted"] = "submitted"
    commit: str
    submission: str

    def landing(self, merged: str) -> "Landing":
        return Landing(commit=self.commit, submission=self.submission, merged=merged)


class Landing(_Frozen):
    phase: Literal["landing"] = "landing"
    commit: str
    submission: str
    merged: str

    def undone(self) -> Submitted:
        return Submitted(commit=self.commit, submission=self.submission)


Checkpoint = Building | Built | Submitted | Landing
_CHECKPOINT: TypeAdapter[Checkpoint] = TypeAdapter(Annotated[Checkpoint, Field(discriminator="phase")])


@dataclass(frozen=True)
class Task:
    id: int
    input: Assignment
    state: Literal["pending", "running", "terminal"]
    attempt: int | None  # set when the ledger gives the lease, which makes the task a running one
    checkpoint: Checkpoint | None
    cancelled: str | None  # why
    scratch: Path | None
    outcome: Outcome | None
    detail: str | None

    @property
    def phase(self) -> str:
        return self.checkpoint.phase if self.checkpoint else "starting"

    @property
    def workspace(self) -> Path:
        assert self.scratch, "a terminal task has no worktree"
        return self.scratch


class Journal:
    """The loop's database. Each change is one statement, so a kill cannot leave half of one."""

    def __init__(self, file: Path) -> None:
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
        try:
            if self._run("PRAGMA user_version")[0][0] > _FORMAT:
                self.close()
                raise Failure(f"{file} was written by a later WorkLedger: upgrade", code="newer_format")
            self._connection.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            self.close()
            advice = "delete it, and cancel the attempts that `workledger status` shows"
            raise Failure(f"{file} cannot be read ({error}): {advice}", code="damaged") from None

    def close(self) -> None:
        self._connection.close()

    def add(self, assignment: Assignment, scratch: Path) -> Task:
        statement = "INSERT INTO tasks (input, scratch) VALUES (?, ?) RETURNING *"
        return _task(self._run(statement, assignment.model_dump_json(), str(scratch))[0])

    def task(self, id: int) -> Task:
        return _task(self._run("SELECT * FROM tasks WHERE id = ?", id)[0])

    def live(self) -> list[Task]:
        return [_task(row) for row in self._run("SELECT * FROM tasks WHERE state != 'terminal' ORDER BY id")]

    def ended(self, run: str) -> list[Task]:
        statement = "SELECT * FROM tasks WHERE state = 'terminal' AND json_extract(input, '$.run') = ? ORDER BY id"
        return [_task(row) for row in self._run(statement, run)]

    def start(self, id: int, attempt: int) -> None:
        self._run("UPDATE tasks SET state = 'running', attempt = ? WHERE id = ? AND state = 'pending'", attempt, id)

    def save(self, id: int, checkpoint: Checkpoint) -> bool:
        """Replaces the checkpoint whole. False for a cancelled task, which may go no further."""
        statement = "UPDATE tasks SET checkpoint = ? WHERE id = ? AND cancelled IS NULL RETURNING id"
        return bool(self._run(statement, checkpoint.model_dump_json(), id))

    def mark_cancelled(self, id: int, why: str) -> bool:
        """Records why the task is cancelled. False if it is cancelled already, or has begun to land."""
        in_time = "cancelled IS NULL AND json_extract(checkpoint, '$.phase') IS NOT 'landing'"
        return bool(self._run(f"UPDATE tasks SET cancelled = ? WHERE id = ? AND {in_time} RETURNING id", why, id))

    def finish(self, id: int, outcome: Outcome, detail: str) -> None:
        """Sets the outcome and forgets the worktree in one write. The next sweep deletes that."""
        changes = "state = 'terminal', outcome = ?, detail = ?, scratch = NULL, checkpoint = NULL"
        self._run(f"UPDATE tasks SET {changes} WHERE id = ?", outcome, detail, id)

    def add_process(self, leader: int, started: float) -> None:
        self._run("INSERT OR REPLACE INTO processes VALUES (?, ?)", leader, started)

    def remove_process(self, leader: int) -> None:
        self._run("DELETE FROM processes WHERE leader = ?", leader)

    def processes(self) -> list[tuple[int, float]]:
        return self._run("SELECT * FROM processes")

    def rounds(self, run: str) -> int:
        return self._run("SELECT coalesce(sum(used), 0) FROM rounds WHERE run = ?", run)[0][0]

    def use_round(self, run: str, most: int) -> bool:
        statement = "INSERT INTO rounds VALUES (?, 1) ON CONFLICT DO UPDATE SET used = used + 1 WHERE used < ?"
        return bool(self._run(f"{statement} RETURNING used", run, most))

    def reviewed(self) -> set[str]:
        return {proposal for (proposal,) in self._run("SELECT * FROM reviewed")}

    def add_reviewed(self, proposal: str) -> None:
        self._run("INSERT OR IGNORE INTO reviewed VALUES (?)", proposal)

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()


def _task(row: tuple[Any, ...]) -> Task:
    id, input, state, attempt, checkpoint, cancelled, scratch, outcome, detail = row
    restored = _CHECKPOINT.validate_json(checkpoint) if checkpoint else None
    folder = Path(scratch) if scratch else None
    return Task(id, Assignment.model_validate_json(input), state, attempt, restored, cancelled, folder, outcome, detail)
