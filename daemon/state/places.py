"""Where each attempt is being built: the worktree that it is bound to, and what was last seen there."""

from pathlib import Path
from typing import NamedTuple

from .database import Database
from .worktrees import WorktreeNames, branch_in

_SCHEMA = """
CREATE TABLE IF NOT EXISTS places (
    proposal TEXT, attempt INTEGER, worktree TEXT, path TEXT, branch TEXT, active_at INTEGER, is_made INTEGER,
    PRIMARY KEY (proposal, attempt)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS places_made ON places (proposal) WHERE is_made;
"""


class Place(NamedTuple):
    proposal: str  # its identity
    attempt: int
    path: str  # where it is now, or was last seen
    is_gone: bool
    branch: str | None
    active_at: int
    is_made: bool  # by `take --worktree`, and so WorkLedger's to remove


class Places:
    def __init__(self, database: Database, names: WorktreeNames) -> None:
        database.connection.executescript(_SCHEMA)
        self._database = database
        self._names = names

    def of(self, proposal: str, attempt: int) -> Place | None:
        """None until its first edit or commit."""
        return next(iter(self._select("proposal = ? AND attempt = ?", proposal, attempt)), None)

    def at(self, worktree: str) -> list[Place]:
        return self._select("worktree = ?", self._names.name_of(worktree))

    def made(self) -> list[Place]:
        return self._select("is_made")

    def record(self, proposal: str, attempt: int, worktree: Path, now: int, *, is_made: bool = False) -> None:
        before = self.of(proposal, attempt)
        is_same = before and before.path == str(worktree)
        self._database.insert(
            "places",
            proposal=proposal,
            attempt=attempt,
            worktree=self._names.name_of(str(worktree)),
            path=str(worktree),
            branch=branch_in(worktree) or (before.branch if before and is_same else None),  # a rebase is on no branch
            active_at=now,
            is_made=is_made or bool(before and is_same and before.is_made),
        )

    def disown(self, place: Place) -> None:
        self._database.run(
            "UPDATE places SET is_made = 0 WHERE proposal = ? AND attempt = ?", place.proposal, place.attempt
        )

    def _select(self, condition: str, *values: object) -> list[Place]:
        rows = self._database.steady_rows(f"SELECT * FROM places WHERE {condition}", *values)
        places = []
        for proposal, attempt, name, last_path, branch, active_at, is_made in rows:
            path = self._names.path_of(name)
            places.append(Place(proposal, attempt, path or last_path, not path, branch, active_at, bool(is_made)))
        return places
