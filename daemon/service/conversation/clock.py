"""The time as the disk tells it, which is the only one that a file's time can be compared with."""

import os
from pathlib import Path

from ..base.access import Reader

NANOSECONDS = 1_000_000_000


def disk_time(reader: Reader) -> int:
    (marker := reader.state / "clock").touch()
    return marker.stat().st_ctime_ns


def changed_at(file: Path) -> int:
    """A deleted file has the time of the nearest folder that is left."""
    try:
        return os.lstat(file).st_ctime_ns
    except OSError:
        return changed_at(file.parent)
