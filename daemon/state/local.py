"""What only this machine knows: which request signed which transaction, and who took which attempt where."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...ledger.signing import transaction_hash
from ...protocol.identifiers import AgentName
from .activity import Activity
from .config import require_known_format
from .database import Database
from .inbox import Inbox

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


@dataclass(frozen=True)
class Taken:
    attempt: int
    lease_seconds: int
    started_from: str | None  # the target branch's commit at the time


class Local(Database):
    """Proposals are named by their `identity` here."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            require_known_format(found := self.value("PRAGMA user_version"), _FORMAT, str(path))
            if found < _FORMAT:
                self.connection.executescript(_SCHEMA)
            on_failure.pop_all()

    @cached_property
    def inbox(self) -> Inbox:
        return Inbox(self)

    @cached_property
    def activity(self) -> Activity:
        return Activity(self)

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
        self.insert("attempts", agent=agent.casefold(), worktree=worktree, proposal=proposal, **vars(taken))

    def set_lease(self, proposal: str, attempt: int, seconds: int) -> None:
        self.run("UPDATE attempts SET lease_seconds = ? WHERE proposal = ? AND attempt = ?", seconds, proposal, attempt)

    def attempt_in(self, agent: AgentName, worktree: str, proposal: str) -> Taken | None:
        return self._taken("proposal = ? AND agent = ? AND worktree = ?", proposal, agent.casefold(), worktree)

    def attempt_numbered(self, proposal: str, attempt: int) -> Taken | None:
        return self._taken("proposal = ? AND attempt = ?", proposal, attempt)

    def worktrees(self, proposal: str) -> dict[int, str]:
        """Where each of its attempts was taken."""
        return dict(map(tuple, self.rows("SELECT attempt, worktree FROM attempts WHERE proposal = ?", proposal)))

    def attempts_in(self, worktree: str) -> list[tuple[str, int]]:
        rows = self.rows("SELECT proposal, attempt FROM attempts WHERE worktree = ? ORDER BY attempt", worktree)
        return [(proposal, attempt) for proposal, attempt in rows]

    def _taken(self, condition: str, *values: object) -> Taken | None:
        row = self.row(f"SELECT attempt, lease_seconds, started_from FROM attempts WHERE {condition}", *values)
        return Taken(*row) if row else None
