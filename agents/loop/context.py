"""What the loop's threads share."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...client import Ledger
from ...client.merging.queue import MergeQueue
from ...client.merging.repository import Repository
from ...client.replies import Target
from ...protocol.checks import CheckRunner
from .journal import Journal, Outcome
from .scratch import Scratch
from .settings import CHECKS, VERIFIER, Setup


class AttemptEnded(Exception):
    """An attempt is over."""

    def __init__(self, outcome: Outcome, detail: str, *, is_free: bool = False) -> None:
        self.outcome: Outcome = outcome
        self.detail = detail
        self.is_free = is_free or outcome in ("blocked", "stale", "cancelled")  # it does not count as a failure


@dataclass
class KeyResultChecks:
    """The key results' checks as they last ran on the target."""

    commit: str | None = None
    failures: dict[str, str] = field(default_factory=dict)
    running: threading.Lock = field(default_factory=threading.Lock)
    recording: threading.RLock = field(default_factory=threading.RLock)


@dataclass(frozen=True)
class LoopContext:
    repository: Repository
    state: str
    setup: Setup
    run: str
    task_runs: frozenset[str]  # this run and the earlier ones of its task, whose unfinished work it carries on
    journal: Journal
    scratch: Scratch
    queue: MergeQueue
    say: Callable[[str], None]
    checked: KeyResultChecks = field(default_factory=KeyResultChecks)
    proposer_errors: dict[str, str] = field(
        default_factory=dict
    )  # by proposer: why its latest round registered nothing
    registering: threading.Lock = field(default_factory=threading.Lock)
    stopping: threading.Event = field(default_factory=threading.Event)

    def ledger(self, agent: str = VERIFIER, folder: Path | None = None) -> Ledger:
        return Ledger(folder or self.repository.root, agent, state_dir=self.state)

    def target(self, *, fetch: bool = True) -> Target:
        return self.ledger().target(fetch=fetch)

    def check_runner(self, cancel: threading.Event, sandbox: Sequence[str] = ()) -> CheckRunner:
        target = self.target(fetch=False)
        at_once, silence_seconds = target["parallel_checks"], target["check_silence_seconds"]
        return CheckRunner(Path(self.state), at_once, silence_seconds, agent=CHECKS, sandbox=sandbox, cancel=cancel)
