"""A state folder, and its ledger once there is one."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from ...protocol.errors import NotFound, WorkLedgerError
from ...protocol.files import write_durably
from ...protocol.location import LEDGER_FILE
from ..state.config import CHAIN_FILE, FOUNDING_MARK, INDEX_FILE, LOCAL_FILE, read_config
from ..state.database import remove_database
from ..state.publication import forget_publication
from .node import Clock, Node
from .task import Task


class Host:
    def __init__(self, state: Path, clock: Clock = time.time) -> None:
        self.state = state
        self.clock = clock
        self.lock = threading.RLock()  # held while the ledger is made or opened
        self.opened: Node | None = None
        self.publishing, self.following = Task(clock), Task(clock)
        self.looking = Task(clock)  # at the remote's branches
        self.was_used = False  # by an agent at work, since the last chores
        self.publishing_lock = threading.Lock()
        self.refused: tuple[str, WorkLedgerError] | None = None  # a published commit, which is not executed again

    @property
    def has_ledger(self) -> bool:
        return (self.state / LEDGER_FILE).exists()

    @property
    def follows(self) -> bool:
        if node := self.opened:
            return node.config.follows
        with suppress(FileNotFoundError):
            return read_config(self.state).follows
        return False

    def require_ledger(self) -> None:
        if not self.has_ledger:
            message = f"there is no ledger in {self.state}: run `workledger init`"
            raise NotFound(message, code="no_ledger", next=["workledger init"])

    def node(self) -> Node:
        if self.opened:
            return self.opened
        with self.lock:
            self.require_ledger()
            self.opened = self.opened or Node(self.state, self.clock)
            return self.opened

    def drop_followed_copy(self) -> None:
        """Makes room for a ledger that can be written to. A follower's files hold nothing of its own."""
        with self.lock:
            if self.follows:
                self.close()
                write_durably(self.state / FOUNDING_MARK, b"")
                (self.state / LEDGER_FILE).unlink()
                forget_publication(self.state)
                for name in (CHAIN_FILE, INDEX_FILE, LOCAL_FILE):
                    remove_database(self.state / name)
                (self.state / FOUNDING_MARK).unlink()

    def close(self) -> None:
        with self.lock:
            if self.opened:
                self.opened.close()
            self.opened = None
