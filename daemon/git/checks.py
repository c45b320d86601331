"""Run a repository's checks on one commit, in a clean worktree."""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...protocol.process import run_process
from ...protocol.variables import for_strangers
from ...protocol.worktrees import add_worktree, remove_worktree
from .target import resolve_commit

OUTPUT_BYTES = 64 * 1024
_PREFIX = "check-"


@dataclass(frozen=True)
class CheckResult:
    name: str
    command: str
    passed: bool
    exit_code: int
    output: str  # both streams; past OUTPUT_BYTES, the head and the tail
    seconds: float


def run_checks(
    worktree: Path,
    commit: str,
    checks: Mapping[str, str],
    silence_seconds: float,
    scratch: Path,
    environment: Mapping[str, str] | None = None,
) -> list[CheckResult]:
    """Run every shell command of `checks` in order, in one checkout, also after a failure."""
    anonymous = for_strangers(os.environ if environment is None else environment)
    with clean_checkout(worktree, resolve_commit(worktree, commit), scratch) as folder:
        return [_run(name, command, folder, anonymous, silence_seconds) for name, command in checks.items()]


def _run(name: str, command: str, folder: Path, environment: Mapping[str, str], silence_seconds: float) -> CheckResult:
    finished = run_process(
        ["/bin/sh", "-c", "--", command],
        folder=folder,
        environment=environment,
        silence_seconds=silence_seconds,
        merge_stderr=True,
        keep_bytes=OUTPUT_BYTES,
    )
    output = finished.stdout.decode(errors="replace")
    if finished.ending == "silent":
        output += f"\n[stopped after {silence_seconds:g} s without output]\n"
    passed = finished.ending == "exited" and finished.exit_code == 0
    return CheckResult(name, command, passed, finished.exit_code, output, round(finished.seconds, 3))


@contextlib.contextmanager
def clean_checkout(worktree: Path, commit: str, scratch: Path) -> Iterator[Path]:
    """A run holds a lock on its folder, so an unlocked folder was left by a run that was killed."""
    scratch = scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as run:
        with _locked(scratch):
            for leftover in scratch.glob(f"{_PREFIX}*"):
                with contextlib.suppress(BlockingIOError, FileNotFoundError), _locked(leftover, fcntl.LOCK_NB):
                    remove_worktree(worktree, leftover)
            folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=scratch))
            run.enter_context(_locked(folder))
            run.callback(remove_worktree, worktree, folder)
            add_worktree(worktree, folder, commit)
        yield folder


@contextlib.contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)
