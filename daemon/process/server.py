"""Answers on the socket until it is stopped, idle, or its folder is gone."""

import contextlib
import gc
import select
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...ledger.embedded.chain import EmbeddedChain
from ...protocol import wire
from ...protocol.durations import parse_duration
from ...protocol.errors import BadInput, Failure, WorkLedgerError
from ...protocol.version import VERSION
from ...schemas.settings import Settings
from ..node.host import Host
from ..state.config import CHAIN_FILE
from ..state.settings import load_settings
from .dispatch import answer, as_reply

_MOST_CLIENTS = 128
_TICK_SECONDS = 0.25
_CHORE_SECONDS = 1
_SILENT_CLIENT_SECONDS = 30
_IDLE_WITHOUT_LEDGER_SECONDS = 1
_FIRST_REQUEST_SECONDS = 1
_LAST_REQUESTS_SECONDS = 20


class _HungUp(threading.Event):
    """Looks at the connection when it is asked, so that a request needs no thread to watch it."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self._poll = select.poll()
        self._poll.register(connection, select.POLLHUP)
        self._polling = threading.Lock()

    def is_set(self) -> bool:
        with self._polling:
            return super().is_set() or bool(self._poll.poll(0))

    def wait(self, timeout: float | None = None) -> bool:
        return super().wait(timeout) or self.is_set()


class Server:
    def __init__(self, listener: socket.socket, host: Host, owns_folder: Callable[[], bool]) -> None:
        self._listener = listener
        self._host = host
        self._owns_folder = owns_folder
        self._stopping = False
        self._has_answered = threading.Event()
        self._clients: set[threading.Thread] = set()
        self._last_request = time.monotonic()

    def run(self) -> None:
        # A read gives up the interpreter at each query, and must not wait 5 ms for a write each time.
        sys.setswitchinterval(0.0002)
        # py-evm's imports raise the recursion limit to 100,000: on a usual stack, deeply nested JSON would crash us.
        threading.stack_size(128 << 20)
        signal.signal(signal.SIGTERM, lambda *_: self._stop())
        threading.Thread(target=self._work_in_background, daemon=True).start()
        self._listener.settimeout(_TICK_SECONDS)
        while not self._stopping:
            if len(self._clients) >= _MOST_CLIENTS:
                time.sleep(0.01)
                continue
            try:
                connection, _ = self._listener.accept()
            except TimeoutError:
                if not self._owns_folder() or self._is_idle():
                    self._stop()
                continue
            client = threading.Thread(target=self._attend, args=(connection,), daemon=True)
            self._clients.add(client)
            client.start()
        self._listener.close()
        self._finish()

    def _stop(self) -> None:
        self._stopping = True

    def _finish(self) -> None:
        """Whoever is cut off asks the next daemon again, under the same request id."""
        if node := self._host.opened:
            node.scanner.release_waiters()
        deadline = time.monotonic() + _LAST_REQUESTS_SECONDS
        for client in list(self._clients):
            client.join(max(deadline - time.monotonic(), 0))
        if not self._clients:
            self._host.close()

    def _work_in_background(self) -> None:
        self._warm()
        from .chores import start_chores

        while not self._stopping:
            start_chores(self._host)
            time.sleep(_CHORE_SECONDS)

    def _warm(self) -> None:
        """Imports what a write needs, once the request that started the daemon no longer shares the interpreter."""
        self._has_answered.wait(_FIRST_REQUEST_SECONDS)
        with contextlib.suppress(Exception):  # the first request meets the same fault, and reports it
            from . import operations  # noqa: F401

            if (self._host.state / CHAIN_FILE).exists():
                EmbeddedChain.warm()
        gc.freeze()  # or each full collection would walk every imported module, and stall all requests
        gc.enable()

    def _is_idle(self) -> bool:
        quiet_seconds = time.monotonic() - self._last_request
        if self._clients or self._host.following.is_running or quiet_seconds < _IDLE_WITHOUT_LEDGER_SECONDS:
            return False
        return not (node := self._host.opened) or quiet_seconds >= _idle_seconds(node.home)

    def _attend(self, connection: socket.socket) -> None:
        try:
            with connection, connection.makefile("rb") as lines, contextlib.suppress(OSError):
                connection.settimeout(_SILENT_CLIENT_SECONDS)
                line = lines.readline(wire.LONGEST_REQUEST_BYTES)
                if not self._owns_folder():
                    self._stop()
                elif line:
                    connection.sendall(wire.encode(self._reply(line, _HungUp(connection))))
        finally:
            self._has_answered.set()
            self._last_request = time.monotonic()
            self._clients.discard(threading.current_thread())

    def _reply(self, line: bytes, hung_up: threading.Event) -> dict[str, Any]:
        try:
            message = wire.decode(line)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            return as_reply(BadInput("a request is one JSON object on one line"))
        if message.get("operation") == "stop":  # the one request that every version understands
            self._stop()
            return {"result": {}}
        if message.get("version") != VERSION:
            return as_reply(Failure(f"this daemon is WorkLedger {VERSION}", code=wire.OTHER_VERSION))
        return answer(self._host, message, hung_up)


def _idle_seconds(home: Path) -> int:
    try:
        return parse_duration(load_settings(home).idle)
    except (WorkLedgerError, OSError):
        return parse_duration(Settings().idle)
