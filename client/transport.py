"""Sends one request to the ledger's daemon, starting it when there is none."""

from __future__ import annotations

import _socket  # `socket` itself imports enum and selectors, which every command would pay for
import _thread
import errno
import os
import sys
import time

from ..protocol import wire
from ..protocol.errors import Failure, error_from_json
from ..protocol.limits import require_at_most
from ..protocol.location import LOCK_FILE, LOG_FILE, socket_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_MOST_TRIES = 8
_STOP_SECONDS = 30
_UNKNOWN_FATE = "the request may or may not have been written"
_SANDBOX_HINT = (
    ". A sandbox refuses its socket. Use the workledger MCP tools, or run `workledger COMMAND ...` on its own, with no "
    "pipe, `cd` or redirection: `workledger setup claude` or `workledger setup codex` lets the everyday commands out"
)
_CHECK_SECONDS = 0.05
_this_thread = _thread._local()


def check_while_waiting(check: Callable[[], None]) -> None:
    """This thread's requests call `check` as they wait. If it raises they hang up, which stops the daemon's checks."""
    _this_thread.check = check


def exchange(state: str, request: dict[str, Any], *, timeout_seconds: float | None = None) -> Any:
    """The daemon's result. A lost reply is asked for again under the same request id, so nothing is written twice."""
    sent = False
    for _ in range(_MOST_TRIES):
        line = wire.encode(request)
        require_at_most(len(line), wire.LONGEST_REQUEST_BYTES, "bytes in one request", "send less at a time")
        try:
            connection = _connect(state) or _start(state)
        except Failure as failure:
            if not sent:
                raise
            raise Failure(f"{failure.message}; {_UNKNOWN_FATE}", code=failure.code, fate="unknown") from None
        reply = connection and _ask(connection, line, timeout_seconds)
        if not reply:
            sent = sent or connection is not None
        elif "result" in reply:
            return reply["result"]
        elif reply["error"]["code"] == wire.OTHER_VERSION:
            stop(state)
        else:
            raise error_from_json(reply["error"], reply["exit_code"])
    log = os.path.join(state, LOG_FILE)
    raise Failure(f"the daemon keeps stopping (see {log}); {_UNKNOWN_FATE}", code="daemon", fate="unknown")


def running_pid(state: str) -> int | None:
    """The process id of the daemon that holds the state folder's lock."""
    import fcntl

    try:
        with open(os.path.join(state, LOCK_FILE), "rb") as lock:
            for _ in range(200):
                try:
                    fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    return None
                except BlockingIOError:
                    if pid := os.pread(lock.fileno(), 32, 0).strip():
                        return int(pid)
                    time.sleep(0.01)  # it has the lock and is about to write its id
    except FileNotFoundError:
        return None
    raise Failure(f"something other than a daemon holds {os.path.join(state, LOCK_FILE)}", code="daemon")


def stop(state: str) -> int | None:
    """Asks the daemon to finish its requests and leave, and waits. Gives its process id, if there was one."""
    pid = running_pid(state)
    deadline = time.monotonic() + _STOP_SECONDS
    while pid and running_pid(state) == pid:
        if time.monotonic() > deadline:
            raise Failure(f"the daemon (process {pid}) is still busy after {_STOP_SECONDS} seconds", code="daemon")
        if connection := _connect(state):
            _ask(connection, wire.encode({"operation": "stop"}), _STOP_SECONDS)
        time.sleep(0.02)
    return pid


def _connect(state: str) -> _socket.socket | None:
    connection = None
    try:
        connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        connection.connect(socket_path(state))
    except OSError as error:
        if connection:
            connection.close()
        if isinstance(error, FileNotFoundError | ConnectionError):
            return None
        hint = _SANDBOX_HINT if error.errno == errno.EPERM else ""
        raise Failure(f"cannot reach the daemon in {state}: {error.strerror}{hint}", code="daemon") from None
    return connection


def _ask(connection: _socket.socket, line: bytes, timeout_seconds: float | None) -> dict[str, Any] | None:
    received = bytearray()
    try:
        connection.settimeout(timeout_seconds)
        connection.sendall(line)
        if check := getattr(_this_thread, "check", None):
            _await_reply(connection, check, timeout_seconds)
        while not received.endswith(b"\n"):
            if not (chunk := connection.recv(1 << 18)):
                return None
            received += chunk
    except TimeoutError:
        message = f"the daemon did not answer within {timeout_seconds} seconds; {_UNKNOWN_FATE}"
        raise Failure(message, code="daemon", fate="unknown", busy=True) from None
    except ConnectionError:
        return None
    finally:
        connection.close()
    return wire.decode(received)


def _await_reply(connection: _socket.socket, check: Callable[[], None], timeout_seconds: float | None) -> None:
    import select

    started = time.monotonic()
    while not select.select([connection], [], [], _CHECK_SECONDS)[0]:
        check()
        if timeout_seconds is not None and time.monotonic() - started > timeout_seconds:
            raise TimeoutError


def _start(state: str) -> _socket.socket | None:
    import subprocess

    # The shell leaves at once, so the daemon is nobody's child, with no fork in Python: that is unsafe on macOS.
    # The output ends once a daemon, this one or another, is listening.
    command = ["/bin/sh", "-c", '"$@" &', "sh", sys.executable, "-P", "-m", "workledger.daemon", state]
    launcher = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd="/")
    if not (connection := _connect(state)) and launcher.stderr:
        cause = launcher.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Failure(f"the daemon cannot start in {state}: {cause}", code="daemon")
    return connection
