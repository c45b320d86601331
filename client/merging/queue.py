"""Merge a submission onto the target, check the result, and move the target to exactly that commit.

Submissions may come from several threads. Each is merged on top of those ahead of it, so that their checks need not
wait for each other. The queue stores nothing: after a kill, the target and the ledger say how far it got.
"""

from __future__ import annotations

import contextlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ...protocol.checks import CheckResult, failed, is_builders_fault
from ...protocol.errors import Refused
from ...protocol.text import shorten
from ...protocol.waiting import first_free_lock, wait_until
from ..replies import Queued, Target
from .repository import Held, Repository

if TYPE_CHECKING:
    from .. import Ledger

MOST_TARGET_MOVES = 10  # by others, while one submission is being checked
_MOST_MERGES = 200  # of one submission, counting those on top of work that then did not land
_LOCK_FILE = "land.lock"


@dataclass(frozen=True)
class Merge:
    base: str
    commit: str
    kept_both: list[str]  # files in which both sides added lines at one place, and both were kept


class Conflict(Exception):
    """A submission cannot be merged onto the target. The message says where."""


class ChecksFailed(Exception):
    """A check fails on the merge, and the builder is to blame."""

    def __init__(self, merge: Merge, results: list[CheckResult]) -> None:
        super().__init__("\n".join(result.failure for result in failed(results)))
        self.merge = merge
        self.results = results


class Candidate(ABC):
    """A submission on its way through the queue. Any of its methods may raise, to keep it from landing."""

    def __init__(self, queued: Queued, message: str, cancel: threading.Event) -> None:
        self.queued = queued
        self.message = message  # of its merge commit
        self.cancel = cancel

    @abstractmethod
    def run_checks(self, checks: Mapping[str, str], commit: str) -> list[CheckResult]: ...

    def examine(self, merge: Merge) -> None:  # noqa: B027
        """Slow work on a merge that passed the checks. It may yet be merged again, so this gives no verdict."""

    @abstractmethod
    def landing(self, merge: Merge) -> contextlib.AbstractContextManager[None]:
        """Surrounds the move of the target, when all ahead have landed. If the move fails, that is raised within."""

    @abstractmethod
    def finish(self, merge: Merge, results: list[CheckResult]) -> None:
        """It is on the target. The next waits for this."""


@dataclass
class _Place:
    merge: Merge
    ahead: _Place | None
    has_landed: bool = False
    left: threading.Event = field(default_factory=threading.Event)

    @property
    def can_land(self) -> bool:
        """False once its merge holds a change that has left the queue without landing."""
        place = self
        while place and not place.left.is_set():
            place = place.ahead
        return not place or place.has_landed


class _MergeAgain(Exception):
    """The work ahead has left the queue, and the merge on top of it is of no use."""


class _TargetMoved(Exception):
    """The target is no longer where a merge was made."""


class MergeQueue:
    def __init__(self, ledger: Ledger, repository: Repository, say: Callable[[str], object]) -> None:
        self._ledger = ledger
        self._repository = repository
        self._say = say
        self._joining = threading.Lock()
        self._places: list[_Place] = []
        self._turn_lock = threading.Lock()
        self._turn_holders = 0
        self._turn_exit = contextlib.ExitStack()

    def land(self, candidate: Candidate) -> Merge:
        """Raises Conflict, ChecksFailed, Held, Stopped, or what the candidate raises."""
        moves = 0
        with self.turn(candidate.cancel):
            for _ in range(_MOST_MERGES):
                try:
                    with self._place(candidate) as place:
                        self._check_and_land(candidate, place)
                        return place.merge
                except _MergeAgain:
                    continue
                except _TargetMoved:
                    if (moves := moves + 1) == MOST_TARGET_MOVES:
                        raise Held(f"the target moved {moves} times while it was being checked") from None
                    self._say(f"{candidate.queued['id']}: the target has moved, so it is merged and checked again")
        raise Held(f"it was merged {_MOST_MERGES} times, on top of work that did not land")

    @contextlib.contextmanager
    def turn(self, cancel: threading.Event) -> Iterator[None]:
        """One process lands at a time: two would keep moving the target under each other's checks."""
        wait_until(lambda: self._turn_lock.acquire(blocking=False), cancel)
        try:
            if not self._turn_holders:
                files = [Path(self._ledger.state_dir, _LOCK_FILE)]
                lock = first_free_lock(files, cancel, lambda: self._say("Waiting for another `land` or the loop"))
                self._turn_exit.enter_context(lock)
            self._turn_holders += 1
        finally:
            self._turn_lock.release()
        try:
            yield
        finally:
            with self._turn_lock:
                self._turn_holders -= 1
                if not self._turn_holders:
                    self._turn_exit.close()

    @contextlib.contextmanager
    def _place(self, candidate: Candidate) -> Iterator[_Place]:
        """The last place in the queue, with the candidate merged on top of all ahead."""
        with self._joining:
            self._places = [place for place in self._places if not place.left.is_set() and place.can_land]
            ahead = self._places[-1] if self._places else None
            try:
                base = ahead.merge.commit if ahead else self._ledger.target()["commit"]
                self._places.append(place := _Place(self._merge(candidate, base), ahead))
            except Conflict:
                if not ahead:
                    raise
                place = None
        if not place:
            _wait_for(ahead, candidate.cancel)  # what it conflicts with may never land
            raise _MergeAgain
        try:
            yield place
        finally:
            if place.has_landed:
                place.ahead = None
            place.left.set()

    def _merge(self, candidate: Candidate, base: str) -> Merge:
        queued, message = candidate.queued, candidate.message
        try:
            merged = self._ledger._merge_submission(queued, base)
        except Refused as refusal:
            if refusal.code != "conflict":
                raise
            raise Conflict(refusal.message) from None
        if files := merged["kept_both"]:
            message = message.replace("\n\n", f"\n\n{_kept(files)}\n\n", 1)
        commit = merged["commit"] or self._repository.commit_merge(
            merged["tree"], base, queued["commit"] or "", message
        )
        return Merge(base, commit, files)

    def _check_and_land(self, candidate: Candidate, place: _Place) -> None:
        merge, checks = place.merge, self._ledger.target(fetch=False)["checks"]
        results = candidate.run_checks(checks, merge.commit)
        if not failed(results):
            candidate.examine(merge)
        _wait_for(place.ahead, candidate.cancel)
        if place.ahead and not place.ahead.has_landed:
            raise _MergeAgain
        target = self._ledger.target()
        if target["commit"] != merge.base or target["checks"] != checks:
            raise _TargetMoved
        _require_passed(candidate, merge, target, results)
        with candidate.landing(merge):
            if merge.kept_both:  # before the move, so that no kill can lose it
                self._ledger.note(candidate.queued["id"], f"{_kept(merge.kept_both)} Checks pass on {merge.commit}.")
            if merge.commit != merge.base and not self._move(target, merge):
                raise _TargetMoved
        place.has_landed = True
        candidate.finish(merge, results)

    def _move(self, target: Target, merge: Merge) -> bool:
        return self._repository.move_target(target, merge.commit, lambda: self._ledger.target()["commit"])


def _wait_for(ahead: _Place | None, cancel: threading.Event) -> None:
    if ahead:
        wait_until(ahead.left.is_set, cancel, ahead.left)


def _require_passed(candidate: Candidate, merge: Merge, target: Target, results: list[CheckResult]) -> None:
    names = ", ".join(result.name for result in failed(results))
    if merge.kept_both and (names or not results):
        why = f"with both kept the check {names} fails" if names else "there are no [checks] to show that both can stay"
        files = shorten(", ".join(merge.kept_both), 300)
        raise Conflict(f"it conflicts with the target in {files}: both add lines at one place, and {why}")
    if not names:
        return
    if is_builders_fault(
        results, candidate.queued["mends"], lambda: candidate.run_checks(target["checks"], merge.base)
    ):
        raise ChecksFailed(merge, results)
    raise Held(f"the check {names} fails on {target['name']} without it too: mend that first")


def _kept(files: list[str]) -> str:
    return f"Both sides added lines at one place in {shorten(', '.join(files), 1000)}, and the merge keeps both."
