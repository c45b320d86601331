"""Becomes the one daemon of a state folder, or waits until another is listening.

It takes the lock and binds the socket before the slow imports, so that clients queue instead of racing.
"""

import contextlib
import fcntl
import gc
import logging
import os
import signal
import socket
import time
from collections.abc import Callable

from ...protocol.location import LEDGER_FILE, LOCK_FILE, LOG_FILE, socket_path

_PATIENCE_SECONDS = 40
_LONGEST_LOG_BYTES = 1 << 20


def launch(
    state: str, clock: Callable[[], float] = time.time, on_listening: Callable[[], object] = lambda: None
) -> None:
    """Returns only if another daemon is listening. Once this one is, it lets go of its standard output and error."""
    lock = _take_lock(state)
    if lock is None:
        return
    listener = _listen(socket_path(state))
    log = _open_log(state)
    on_listening()
    try:
        with contextlib.suppress(PermissionError):  # run by hand, it leads its process group
            os.setsid()
        for number in (signal.SIGINT, signal.SIGQUIT):  # a shell ignores these for its background jobs
            signal.signal(number, signal.SIG_DFL)
        os.pwrite(lock, f"{os.getpid():<16}".encode(), 0)
        for descriptor in (1, 2):
            os.dup2(log, descriptor)
        _serve(state, listener, lock, clock)
    except BaseException:
        logging.exception("the daemon failed")
    finally:
        os._exit(0)


def _serve(state: str, listener: socket.socket, lock: int, clock: Callable[[], float]) -> None:
    gc.disable()  # importing makes no garbage, and looking for it takes a quarter of the time. Server starts it again
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # or it reads every installed package's metadata
    from pathlib import Path

    from ..node.host import Host
    from .server import Server

    logging.basicConfig(format="%(asctime)s %(message)s")
    Server(listener, Host(Path(state), clock), lambda: _is_current(state, lock)).run()
    if _is_current(state, lock):
        os.unlink(socket_path(state))
        if not os.path.exists(os.path.join(state, LEDGER_FILE)):
            _remove_unused(state)


def _take_lock(state: str) -> int | None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        os.makedirs(state, mode=0o700, exist_ok=True)
        lock = os.open(os.path.join(state, LOCK_FILE), os.O_RDWR | os.O_CREAT, 0o600)
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if _is_current(state, lock):
                os.pwrite(lock, b" " * 16, 0)  # written over, not cut: that needs no room on a full disk
                return lock
        os.close(lock)
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(socket_path(state)) == 0:
                return None
        time.sleep(0.02)
    raise TimeoutError(f"another process holds {LOCK_FILE} and does not answer")


def _is_current(state: str, lock: int) -> bool:
    """False once the folder was removed or replaced."""
    try:
        return os.path.samestat(os.fstat(lock), os.stat(os.path.join(state, LOCK_FILE)))
    except OSError:
        return False


def _listen(path: str) -> socket.socket:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(path)
    os.chmod(path, 0o600)
    listener.listen(socket.SOMAXCONN)
    return listener


def _open_log(state: str) -> int:
    log = os.open(os.path.join(state, LOG_FILE), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    if os.fstat(log).st_size > _LONGEST_LOG_BYTES:
        os.ftruncate(log, 0)
    return log


def _remove_unused(state: str) -> None:
    """A refused `init` leaves nothing behind."""
    with contextlib.suppress(OSError):
        if not os.path.getsize(os.path.join(state, LOG_FILE)):
            os.unlink(os.path.join(state, LOG_FILE))
        os.unlink(os.path.join(state, LOCK_FILE))
        os.rmdir(state)
