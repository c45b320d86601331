"""What this machine last sent to the published ref or, if it follows that, took from it."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...protocol.files import write_durably
from .database import Database

_FILE = "published.json"


class Publication(BaseModel):
    """Losing it costs one full reading of the ref, and nothing else."""

    place: str = ""  # the ref and its remote, in words
    commit: str | None = None
    block: int = -1
    published_at: int | None = None
    checked_at: int | None = None  # when the remote was last seen to hold `commit`
    error: str | None = None  # of the last `publish`
    has_warned: bool = False  # of who can read what is published


def read_publication(state: Path) -> Publication:
    try:
        return Publication.model_validate_json((state / _FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return Publication()


def update_publication(state: Path, **changes: object) -> None:
    write_durably(state / _FILE, read_publication(state).model_copy(update=changes).model_dump_json().encode())


def forget_publication(state: Path) -> None:
    (state / _FILE).unlink(missing_ok=True)


class PublishedBodies:
    """The bodies that one commit of the published ref holds, so that none is sent twice."""

    def __init__(self, database: Database) -> None:
        self._database = database
        database.run("CREATE TABLE IF NOT EXISTS published_bodies (hash TEXT PRIMARY KEY) WITHOUT ROWID")
        database.run("CREATE TABLE IF NOT EXISTS published_commit (only INTEGER PRIMARY KEY, id TEXT)")

    @property
    def commit(self) -> str | None:
        return self._database.value("SELECT id FROM published_commit")

    def __contains__(self, hash: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM published_bodies WHERE hash = ?", hash))

    def record(self, commit: str | None, hashes: Iterable[str], *, are_all: bool) -> None:
        with self._database.transaction():
            if are_all:
                self._database.run("DELETE FROM published_bodies")
            for hash in hashes:
                self._database.insert("published_bodies", hash=hash)
            self._database.insert("published_commit", only=1, id=commit)
