"""Whether files have been written, by their times alone. That saves asking git again."""

import os
import time
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

from .objects import Answer, memory_of

# A file's time comes from a coarser clock than ours: a tick of the kernel, or on some disks whole seconds.
_TICK_NANOSECONDS = 20_000_000
_SECOND = 1_000_000_000


def changed_by(path: Path | str) -> int:
    """The latest that it can have been written, or deleted."""
    try:
        return _latest(os.lstat(path).st_ctime_ns)
    except OSError:
        return changed_by(os.path.dirname(path))


def let_settle(paths: Iterable[Path]) -> None:
    """Waits a tick at most, so that a look at these files which begins now will be known to have seen them."""
    left = max(map(changed_by, paths), default=0) - time.time_ns()
    if 0 < left <= _TICK_NANOSECONDS:
        time.sleep(left / _SECOND)


def stamp(file: Path | str) -> tuple[int, int, int] | None:
    """Changes whenever the file is written, or an entry of the folder is replaced."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_ino, status.st_size


def recall_until_written(
    worktree: Path, key: Hashable, files: Callable[[], Iterable[str]], work_out: Callable[[], Answer]
) -> Answer:
    """The last answer, unless one of the files and folders on which it rests has been written, made or deleted."""
    memory = memory_of(worktree)
    if (last := memory.answers.get(key)) and all(stamp(file) == known for file, known in last[0].items()):
        return last[1]
    now = time.time_ns()
    stamps = {file: stamp(file) for file in files()}
    answer = work_out()
    if all(_latest(it[0]) < now for it in stamps.values() if it):  # else a second write may leave the same time
        memory.keep(key, (stamps, answer))
    return answer


def _latest(changed: int) -> int:
    return changed + (_TICK_NANOSECONDS if changed % _SECOND else 2 * _SECOND)
