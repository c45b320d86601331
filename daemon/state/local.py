"""What only this machine knows: which request signed which transaction, and who took which attempt where."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...ledger.signing import transaction_hash
from ...protocol.identifiers import AgentName
from .activity import Activity
from .config import require_known_format
from .database import Database
from .inbox import Inbox
from .places import Places
from .saved import SavedEdits
from .worktrees import WorktreeNames

_FORMAT = 1
_JOURNAL_ENTRIES = 1000  # far more than can be written between a lost reply and its retry
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS journal (entry INTEGER PRIMARY KEY, hash TEXT UNIQUE, step TEXT, raw BLOB);
CREATE INDEX IF NOT EXISTS journal_by_step ON journal (step);
CREATE TABLE IF NOT EXISTS attempts (
    agent TEXT, worktree TEXT, proposal TEXT, attempt INTEGER, lease_seconds INTEGER, started_from TEXT,
    PRIMARY KEY (proposal, agent, worktree)
) WITHOUT ROWID;
PRAGMA user_version = {_FORMAT};
"""


class Taken(NamedTuple):
    attempt: int
    lease_seconds: int
    started_from: str | None  # the target branch's commit at the time


class Local(Database):
    """Proposals are named by their `identity` here. A worktree is stored by its name, or in older rows by its path."""

    def __init__(self, path: Path, names: WorktreeNames) -> None:
        super().__init__(path)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            require_known_format(found := self.value("PRAGMA user_version"), _FORMAT, str(path))
            if found < _FORMAT:
                self.connection.executescript(_SCHEMA)
            self._names = names
            self.places = Places(self, names)
            on_failure.pop_all()

    @cached_property
    def inbox(self) -> Inbox:
        return Inbox(self)

    @cached_property
    def activity(self) -> Activity:
        return Activity(self)

    @cached_property
    def saved(self) -> SavedEdits:
        return SavedEdits(self)

    def journal(self, step: str, raw: bytes) -> None:
        # Two requests can sign equal bytes. The later takes the entry, so only one of them is told that it won.
        with self.transaction():
            self.insert("journal", hash=transaction_hash(raw), step=step, raw=raw)
            self.run("DELETE FROM journal WHERE entry <= last_insert_rowid() - ?", _JOURNAL_ENTRIES)

    def journalled(self, step: str) -> list[bytes]:
        return self.column("SELECT raw FROM journal WHERE step = ? ORDER BY entry", step)

    def forget(self, step: str) -> None:
        self.run("DELETE FROM journal WHERE step = ?", step)

    def remember_attempt(self, agent: AgentName, worktree: str, proposal: str, taken: Taken) -> None:
        name = self._names.name_of(worktree)
        self.insert("attempts", agent=agent.casefold(), worktree=name, proposal=proposal, **taken._asdict())

    def set_lease(self, proposal: str, attempt: int, seconds: int) -> None:
        self.run("UPDATE attempts SET lease_seconds = ? WHERE proposal = ? AND attempt = ?", seconds, proposal, attempt)

    def attempt_in(self, agent: AgentName, worktree: str, proposal: str) -> Taken | None:
        condition = "proposal = ? AND agent = ? AND worktree IN (?, ?) ORDER BY attempt DESC"
        return self._taken(condition, proposal, agent.casefold(), self._names.name_of(worktree), worktree)

    def attempt_numbered(self, proposal: str, attempt: int) -> Taken | None:
        return self._taken("proposal = ? AND attempt = ?", proposal, attempt)

    def worktree_of(self, proposal: str, attempt: int) -> str | None:
        """Where the attempt is bound, else where it was taken. None if it was taken on another machine."""
        if place := self.places.of(proposal, attempt):
            return place.path
        taken_in = "SELECT (SELECT worktree FROM attempts WHERE proposal = ? AND attempt = ?)"
        name = self.steady_rows(taken_in, proposal, attempt)[0][0]
        return name and (name if Path(name).is_absolute() else self._names.path_of(name))

    def attempts_in(self, worktree: str) -> list[tuple[str, int]]:
        """Those whose worktree this is, oldest first."""
        statement = "SELECT proposal, attempt FROM attempts WHERE worktree IN (?, ?) ORDER BY attempt"
        rows = self.rows(statement, self._names.name_of(worktree), worktree)
        return [(proposal, attempt) for proposal, attempt in rows if self.worktree_of(proposal, attempt) == worktree]

    def _taken(self, condition: str, *values: object) -> Taken | None:
        row = self.row(f"SELECT attempt, lease_seconds, started_from FROM attempts WHERE {condition}", *values)
        return Taken(*row) if row else None
