"""Waits that another thread can cut short, and file locks that end with the process that holds them."""

import contextlib
import fcntl
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

_POLL_SECONDS = 0.05


class Stopped(Exception):
    """The work was told to stop."""


def wait_until(is_over: Callable[[], bool], cancel: threading.Event, signal: threading.Event | None = None) -> None:
    """Raises Stopped once `cancel` is set. Setting `signal` ends the pause between two looks."""
    while not is_over():
        if cancel.is_set():
            raise Stopped
        (signal or cancel).wait(_POLL_SECONDS)


@contextlib.contextmanager
def first_free_lock(files: Sequence[Path], cancel: threading.Event, on_wait: Callable[[], object]) -> Iterator[int]:
    """Holds the lock on one of `files`, and gives its position. `on_wait` is called once if none is free at first."""
    with contextlib.ExitStack() as stack:
        descriptors = [os.open(file, os.O_RDWR | os.O_CREAT, 0o600) for file in files]
        for descriptor in descriptors:
            stack.callback(os.close, descriptor)
        if (position := _lock_one(descriptors)) is None:
            on_wait()
        while position is None:
            if cancel.wait(_POLL_SECONDS):
                raise Stopped
            position = _lock_one(descriptors)
        yield position


def _lock_one(descriptors: Sequence[int]) -> int | None:
    for position, descriptor in enumerate(descriptors):
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return position
    return None
