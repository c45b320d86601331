"""Writes a file whole or not at all, so that it outlives a power cut."""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PRIVATE = 0o600


def write_durably(file: Path, content: bytes, mode: int | None = PRIVATE) -> None:
    with writing_durably(file, mode) as partial:
        partial.write(content)


def write_for_user(file: Path, content: bytes) -> None:
    """As an editor saves: through a link, and with the permissions that the file has or would usually get."""
    real = Path(os.path.realpath(file))
    real.parent.mkdir(parents=True, exist_ok=True)
    write_durably(real, content, stat.S_IMODE(real.stat().st_mode) if real.exists() else None)


@contextmanager
def writing_durably(file: Path, mode: int | None = PRIVATE) -> Iterator[BinaryIO]:
    """With no `mode`, the umask decides."""
    draft = file.with_name(f".partial-{os.urandom(8).hex()}")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else mode)
    try:
        with open(descriptor, "wb") as partial:
            if mode is not None:
                os.fchmod(descriptor, mode)
            yield partial
            partial.flush()
            _flush(descriptor)
        os.replace(draft, file)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(file.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _flush(descriptor)
    finally:
        os.close(descriptor)


def _flush(descriptor: int) -> None:
    """On macOS a plain fsync stops at the drive's cache. Some file systems there offer nothing better."""
    if full := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):
            fcntl.fcntl(descriptor, full)
            return
    os.fsync(descriptor)
