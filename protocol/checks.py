"""Run a repository's checks. `verify`, `land` and the loop all do it here, and so take turns with each other."""

import contextlib
import os
import subprocess
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .process import run_process
from .variables import for_strangers
from .waiting import Stopped, first_free_lock
from .worktrees import temporary_worktree

OUTPUT_BYTES = 64 * 1024
SLOT_VARIABLE = "WORKLEDGER_CHECK_SLOT"
_QUOTED_CHARACTERS = 2000


@dataclass(frozen=True)
class CheckResult:
    name: str
    command: str
    passed: bool
    exit_code: int
    output: str  # both streams; past OUTPUT_BYTES, the head and the tail
    seconds: float

    @property
    def failure(self) -> str:
        """What a builder is told when it failed."""
        return f"The check {self.name} failed (exit {self.exit_code}):\n{self.output[-_QUOTED_CHARACTERS:]}".strip()


@dataclass(frozen=True)
class CheckRunner:
    state: Path  # the ledger's folder
    slots: int  # how many runs may go on at once
    silence_seconds: float
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    agent: str | None = None  # the name under which a check would use the ledger
    sandbox: Sequence[str] = ()  # a command that each check is appended to
    cancel: threading.Event = field(default_factory=threading.Event)
    say: Callable[[str], object] = lambda _: None

    def run(self, checks: Mapping[str, str], folder: Path) -> list[CheckResult]:
        """Runs each shell command once, in order, also after a failure. Raises Stopped if it is cancelled."""
        if not checks:
            return []
        locks = [self.state / f"checks-{slot}.lock" for slot in range(self.slots)]
        with first_free_lock(locks, self.cancel, lambda: self.say("waiting for other checks to end")) as slot:
            environment = for_strangers(self.environment) | {SLOT_VARIABLE: str(slot), "PWD": str(folder)}
            if self.agent:
                environment["WORKLEDGER_AGENT"] = self.agent
            by_command: dict[str, CheckResult] = {}
            for name, command in checks.items():
                if command not in by_command:
                    by_command[command] = self._run_one(name, command, folder, environment)
        return [replace(by_command[command], name=name) for name, command in checks.items()]

    def run_on(self, checks: Mapping[str, str], repository: Path, commit: str) -> list[CheckResult]:
        """As `run`, in a clean checkout of `commit` that is deleted afterwards."""
        if not checks:
            return []
        with temporary_worktree(repository, self.state, commit) as folder:
            return self.run(checks, folder)

    def _run_one(self, name: str, command: str, folder: Path, environment: Mapping[str, str]) -> CheckResult:
        self.say(f"running the check {name}")
        with contextlib.ExitStack() as stack:
            finished = run_process(
                [*self.sandbox, "/bin/sh", "-c", "--", command],
                folder=folder,
                environment=environment,
                silence_seconds=self.silence_seconds,
                merge_stderr=True,
                keep_bytes=OUTPUT_BYTES,
                cancel=self.cancel,
                on_start=lambda group: stack.enter_context(_ended_with_this_process(group)),
            )
        if self.cancel.is_set():
            raise Stopped
        output = finished.stdout.decode(errors="replace")
        if finished.ending == "silent":
            output += f"\n[stopped after {self.silence_seconds:g} s without output]\n"
        passed = finished.ending == "exited" and finished.exit_code == 0
        return CheckResult(name, command, passed, finished.exit_code, output, round(finished.seconds, 3))


def failed(results: Sequence[CheckResult]) -> list[CheckResult]:
    return [result for result in results if not result.passed]


def is_builders_fault(
    results: Sequence[CheckResult], mends: Collection[str], run_without_change: Callable[[], Sequence[CheckResult]]
) -> bool:
    """Whether a check failed that passes without the change, or that the proposal is there to mend."""
    names = {result.name for result in failed(results)}
    if not names or not names.isdisjoint(mends):
        return bool(names)
    return bool(names - {result.name for result in failed(run_without_change())})


@contextlib.contextmanager
def _ended_with_this_process(group: int) -> Iterator[None]:
    """After `kill -9` the slot is free at once, so the check must not live on with its ports and files."""
    watch = ["/bin/sh", "-c", f"read -r line || kill -s KILL -- -{group}"]  # it reads nothing if we die
    unseen = subprocess.DEVNULL
    with subprocess.Popen(watch, stdin=subprocess.PIPE, stdout=unseen, stderr=unseen, start_new_session=True) as it:
        try:
            yield
        finally:
            it.communicate(b"\n")
