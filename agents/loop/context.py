"""What the loop's threads share, and the ways in which an attempt stops."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ...client import Ledger
from .journal import Journal, Outcome
from .scratch import Scratch
from .settings import VERIFIER, Setup
from .train import Train


class AttemptEnded(Exception):
    """An attempt is over."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        self.outcome: Outcome = outcome
        self.detail = detail


class Held(Exception):
    """A submission cannot land until a person acts. Its task stays live, and a later loop takes it up."""


class Stopped(Exception):
    """The work in hand was told to stop."""


@dataclass(frozen=True)
class Target:
    name: str
    commit: str
    remote: str | None
    branch: str
    checks: dict[str, str]


@dataclass
class KeyResultChecks:
    """The key results' checks as they last ran on the target."""

    commit: str | None = None
    failures: dict[str, str] = field(default_factory=dict)
    running: threading.Lock = field(default_factory=threading.Lock)
    recording: threading.RLock = field(default_factory=threading.RLock)


@dataclass(frozen=True)
class LoopContext:
    root: Path
    state: str
    setup: Setup
    run: str
    task_runs: frozenset[str]  # this run and the earlier ones of its task, whose unfinished work it carries on
    journal: Journal
    scratch: Scratch
    say: Callable[[str], None]
    train: Train = field(default_factory=Train)
    checked: KeyResultChecks = field(default_factory=KeyResultChecks)
    proposer_errors: dict[str, str] = field(
        default_factory=dict
    )  # by proposer: why its latest round registered nothing
    registering: threading.Lock = field(default_factory=threading.Lock)
    stopping: threading.Event = field(default_factory=threading.Event)

    def ledger(self, agent: str = VERIFIER, folder: Path | None = None) -> Ledger:
        return Ledger(folder or self.root, agent, state_dir=self.state)

    def target(self, *, fetch: bool = True) -> Target:
        return find_target(self.ledger(), fetch=fetch)


def find_target(ledger: Ledger, *, fetch: bool) -> Target:
    return Target(**ledger._call("landing_target", fetch=fetch))
