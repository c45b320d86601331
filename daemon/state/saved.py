"""Which attempts have saved edits in this repository."""

import json
from typing import Any, NamedTuple

from .database import Database

_TABLE = """CREATE TABLE IF NOT EXISTS saved_edits (
    proposal TEXT, attempt INTEGER, ref TEXT, commit_id TEXT, time INTEGER, edits TEXT, PRIMARY KEY (proposal, attempt)
)"""


class Saved(NamedTuple):
    attempt: int
    ref: str
    commit: str
    time: int
    edits: dict[str, list[Any]]  # by file. Empty once all are committed


class SavedEdits:
    """Proposals are named by their `identity` here."""

    def __init__(self, database: Database) -> None:
        self._database = database
        database.run(_TABLE)

    def of(self, proposal: str) -> list[Saved]:
        """The latest attempt's first."""
        found = "SELECT attempt, ref, commit_id, time, edits FROM saved_edits WHERE proposal = ? ORDER BY attempt DESC"
        return [
            Saved(attempt, ref, commit, time, json.loads(edits))
            for attempt, ref, commit, time, edits in self._database.rows(found, proposal)
        ]

    def put(self, proposal: str, saved: Saved) -> None:
        columns = {"attempt": saved.attempt, "ref": saved.ref, "commit_id": saved.commit, "time": saved.time}
        self._database.insert("saved_edits", proposal=proposal, edits=json.dumps(saved.edits), **columns)

    def refs_before(self, time: int) -> list[str]:
        return self._database.column("SELECT ref FROM saved_edits WHERE time < ?", time)

    def forget(self, ref: str) -> None:
        self._database.run("DELETE FROM saved_edits WHERE ref = ?", ref)
