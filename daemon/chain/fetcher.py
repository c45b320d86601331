"""Brings the bodies that the index needs into the local folder, so that the index is never locked for a network."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from contextvars import copy_context

from pydantic import BaseModel, ValidationError

from ...ledger.events import Event
from ...offchain.folder import FolderStore
from ...offchain.store import Store
from ...protocol.errors import WorkLedgerError
from ..state.bodies import shown

_REST_FACTOR = 20  # looking again takes at most a twentieth of the time
_PATIENCE_SECONDS = 0.5


class _Titled(BaseModel):
    body: str


class Fetcher:
    def __init__(self, store: Store, folder: FolderStore) -> None:
        self._store = store
        self._folder = folder
        self._next_look = 0.0
        self._has_news = False

    def fetch_for(self, events: Sequence[Event], on_progress: Callable[[], None]) -> None:
        if self._store is not self._folder:
            self._fetch(filter(None, map(_record_of, events)), on_progress)

    def has_recovered(self, unread: Callable[[], list[str]]) -> bool:
        """Whether a body that could not be read is now in the folder. A slow store is asked in the background."""
        if time.monotonic() >= self._next_look and (hashes := unread()):
            self._next_look = float("inf")
            looking = threading.Thread(target=copy_context().run, args=(self._look, hashes), daemon=True)
            looking.start()
            looking.join(_PATIENCE_SECONDS)
        if has_news := self._has_news:
            self._has_news = False
        return has_news

    def _look(self, hashes: list[str]) -> None:
        started = time.monotonic()
        try:
            self._fetch(hashes, lambda: None)
            self._has_news |= any(self._folder.holds(shown(hash)) for hash in hashes)
        finally:
            self._next_look = time.monotonic() + (time.monotonic() - started) * _REST_FACTOR

    def _fetch(self, hashes: Iterable[str], on_progress: Callable[[], None]) -> None:
        """Each record, and the text that it names. What cannot be had is left for the index to note."""
        for hash in hashes:
            try:
                content = self._store.get(shown(hash))
                with suppress(ValidationError):
                    self._store.get(shown(_Titled.model_validate_json(content).body))
            except WorkLedgerError as error:
                if error.code == "store_unreachable":
                    return
            on_progress()


def _record_of(event: Event) -> str | None:
    match event.name:
        case "Proposed" | "Amended":
            return event.fields["terms"]["document"]
        case "GapOpened":
            return event.fields["document"]
        case "RunStarted":
            return event.fields["task"]
    return None
