"""What the hooks have seen this machine's agents do. Times are the disk's, in nanoseconds, to compare with files'."""

from collections.abc import Iterable
from typing import NamedTuple

from ...protocol.identifiers import AgentName
from .database import Database

_TABLES = (
    """CREATE TABLE IF NOT EXISTS writes (
        worktree TEXT, file TEXT, agent TEXT, time INTEGER, PRIMARY KEY (worktree, file)
    ) WITHOUT ROWID""",
    "CREATE INDEX IF NOT EXISTS writes_by_agent ON writes (agent)",
    """CREATE TABLE IF NOT EXISTS shell_calls (
        agent TEXT, call TEXT, command TEXT, started INTEGER, ended INTEGER, PRIMARY KEY (agent, call)
    )""",
    "CREATE INDEX IF NOT EXISTS shell_calls_by_end ON shell_calls (ended)",
)


class Write(NamedTuple):
    worktree: str
    file: str
    agent: AgentName
    time: int


class ShellCall(NamedTuple):
    agent: AgentName
    command: str
    started: int


class Activity:
    def __init__(self, database: Database) -> None:
        self._database = database
        for statement in _TABLES:
            database.run(statement)

    def record_writes(self, agent: AgentName, worktree: str, files: Iterable[str], time: int) -> None:
        with self._database.transaction():
            for file in files:
                self._database.insert("writes", worktree=worktree, file=file, agent=agent, time=time)

    def last_write(self, worktree: str, file: str) -> Write | None:
        row = self._database.row("SELECT * FROM writes WHERE worktree = ? AND file = ?", worktree, file)
        return Write(*row) if row else None

    def writes_by_names_starting(self, start: str) -> list[Write]:
        found = "SELECT * FROM writes WHERE agent >= ?1 AND agent < ?1 || char(1114111)"
        return [Write(*row) for row in self._database.steady_rows(found, start)]

    def pass_writes(self, agent: AgentName, to: AgentName) -> None:
        self._database.run("UPDATE writes SET agent = ? WHERE agent = ?", to, agent)

    def begin_shell_call(self, agent: AgentName, call: str, command: str, time: int) -> None:
        self._database.insert("shell_calls", agent=agent, call=call, command=command, started=time, ended=None)

    def end_shell_call(self, agent: AgentName, call: str, time: int) -> int | None:
        """When it started, if that is known."""
        ended = "UPDATE shell_calls SET ended = ? WHERE agent = ? AND call = ? RETURNING started"
        return self._database.value(ended, time, agent, call)

    def drop_open_shell_calls(self, agent: AgentName) -> None:
        """A program says nothing more of a command that its person did not allow."""
        self._database.run("DELETE FROM shell_calls WHERE agent = ? AND ended IS NULL", agent)

    def last_shell_end(self, agent: AgentName) -> int:
        return self._database.value("SELECT max(ended) FROM shell_calls WHERE agent = ?", agent) or 0

    def shell_calls_running_since(self, time: int) -> list[ShellCall]:
        """Those that were running at that time or later."""
        found = "SELECT agent, command, started FROM shell_calls WHERE ended IS NULL OR ended >= ?"
        return [ShellCall(*row) for row in self._database.rows(found, time)]

    def forget_before(self, time: int) -> None:
        self._database.run("DELETE FROM writes WHERE time < ?", time)
        self._database.run("DELETE FROM shell_calls WHERE started < ?", time)
