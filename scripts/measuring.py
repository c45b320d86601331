"""What the benchmarks share: a scratch ledger, and the time that a whole process takes."""

import compileall
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil
from workledger.client import Ledger

CHECKOUT = Path(__file__).resolve().parents[1]
PROGRAM = str(Path(sys.executable).with_name("workledger"))
GIT_IDENTITY = {
    f"GIT_{who}_{part}": value
    for who in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@example.invalid"))
}


def git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=folder, env=os.environ | GIT_IDENTITY, check=True, capture_output=True)


@contextmanager
def scratch_repository(name: str = "repository") -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="workledger-") as parent:
        (folder := Path(parent, name)).mkdir()
        git(folder, "init", "--initial-branch=main")
        git(folder, "commit", "--allow-empty", "--message=Start")
        yield folder


def compile_packages() -> None:
    """An installed package has its byte code. A checkout may not, and would be timed compiling it."""
    for package in CHECKOUT.glob("*/__init__.py"):
        compileall.compile_dir(package.parent, quiet=1)


@contextmanager
def scratch_ledger(name: str = "repository") -> Iterator[Path]:
    """A repository with a fresh ledger that `owner` owns, and a running daemon."""
    os.environ.pop("WORKLEDGER_DIR", None)
    os.environ["PATH"] = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"  # else each hook asks git for it
    compile_packages()
    with scratch_repository(name) as folder:
        ledger = Ledger(folder, "owner")
        try:
            ledger.init()
            git(folder, "add", "--all")
            git(folder, "commit", "--message=Name the ledger")
            yield folder
        finally:
            ledger.stop_daemon()


def time_process(command: Sequence[str], folder: Path, input: bytes | None = None) -> float:
    """Milliseconds from start to exit. It must succeed."""
    started = time.perf_counter()
    finished = subprocess.run(command, cwd=folder, input=input or b"", capture_output=True)
    elapsed = time.perf_counter() - started
    if finished.returncode:
        raise SystemExit(f"{command} exited {finished.returncode}: {(finished.stdout + finished.stderr).decode()}")
    return elapsed * 1000


def process_milliseconds(command: Callable[[int], Sequence[str]], folder: Path, runs: int = 21) -> float:
    """The median over `runs` whole processes. `command` gets the run's number, so that each write can differ."""
    return statistics.median(time_process(command(run), folder) for run in range(runs))


def bare_python_milliseconds(runs: int = 21) -> float:
    return process_milliseconds(lambda _: [sys.executable, "-c", "pass"], CHECKOUT, runs)


def daemon_process(folder: Path) -> psutil.Process:
    return psutil.Process(Ledger(folder, "owner").start_daemon()["pid"])


def machine() -> str:
    return f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}"
