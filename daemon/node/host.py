"""A state folder, and its ledger once there is one."""

import threading
import time
from pathlib import Path

from ...protocol.errors import NotFound
from ...protocol.location import LEDGER_FILE
from .node import Clock, Node


class Host:
    def __init__(self, state: Path, clock: Clock = time.time) -> None:
        self.state = state
        self.clock = clock
        self.lock = threading.RLock()  # held while the ledger is made or opened
        self.opened: Node | None = None

    @property
    def has_ledger(self) -> bool:
        return (self.state / LEDGER_FILE).exists()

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

    def close(self) -> None:
        with self.lock:
            if self.opened:
                self.opened.close()
            self.opened = None
