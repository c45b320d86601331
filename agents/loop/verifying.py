"""From a submission to its verdict: check the merge result, land exactly that, then accept."""

import contextlib
import threading
from collections.abc import Callable
from dataclasses import dataclass

from ...client.replies import Briefing
from ...protocol.errors import BadInput, Refused
from ...protocol.text import command
from .asking import ask_twice, fill_in, record_reasoning
from .building import attempt_request, commit_message, running_attempt
from .checking import checks_of, record_key_results, run_checks
from .context import AttemptEnded, Held, LoopContext, Stopped
from .journal import Landing, Submitted, Task
from .landing import move_target
from .replies import VerifierReply
from .scratch import Conflict, check_out_clean, is_ancestor
from .settings import Agent
from .train import Car

_CANCEL_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Verification:
    loop: LoopContext
    builder: Agent
    task: Task
    submitted: Submitted | Landing
    cancel: threading.Event

    def run(self) -> str:
        """Gives the commit that landed."""
        loop, saved = self.loop, self.submitted
        if isinstance(saved, Landing):
            if is_ancestor(loop.root, saved.merged, loop.target().commit):
                self._accept(saved)
                return saved.merged
            self._save(saved.undone())
        if loop.setup.only("reviewer"):
            self._wait(lambda: self.task.input.proposal in loop.journal.reviewed(), self.cancel)
        self._require_verifiable(self._current())
        while True:
            car = self._join(self._current())
            try:
                if self._ride(car):
                    return car.merged
            finally:
                car.settle()

    def _require_verifiable(self, briefing: Briefing) -> None:
        """What only a person can vouch for must not land first."""
        if briefing["verifiers"] - briefing["approvals"] > 1:
            advice = f"review and merge commit {self.submitted.commit}, then run `{command('accept', briefing['id'])}`"
            raise Held(f"it needs {briefing['verifiers']} verifiers, and the loop is one: {advice} as each of them")
        if not briefing["unit"] and not briefing["required_checks"]:
            return
        if lacking := self.loop.ledger()._call("beyond_checks", id=briefing["id"])["lacking"]:
            advice = f"review and merge commit {self.submitted.commit}, then run `{command('verify', briefing['id'])}`"
            raise Held(f"no check committed under [checks] gives it {', '.join(lacking)}: {advice}")

    def _join(self, briefing: Briefing) -> Car:
        loop, message = self.loop, f"Merge {commit_message(briefing)}"
        while True:
            with loop.train.coupling:
                ahead = loop.train.last()
                base = ahead.merged if ahead else loop.target().commit
                try:
                    merged = loop.scratch.merge(self.task.workspace, base, self.submitted.commit, message)
                    return loop.train.add(Car(base, merged, ahead))
                except Conflict as conflict:
                    if not ahead:
                        raise self._rejected(f"it conflicts with the target in {conflict}: build it afresh") from None
            self._wait(ahead.settled.is_set, ahead.settled)  # what it conflicts with may never land

    def _ride(self, car: Car) -> bool:
        """False if the ground has shifted, and it must be merged and checked again."""
        loop, folder, briefing = self.loop, self.task.workspace, self._current()
        checks = loop.target(fetch=False).checks
        failures = self._check(checks, car.merged, briefing)
        unmet = {} if failures else self._check(checks_of(loop.ledger().run(self.task.input.run)), car.merged, briefing)
        opinion = None if failures else self._opinion(car, briefing)
        if ahead := car.ahead:
            self._wait(ahead.settled.is_set, ahead.settled)
            if not ahead.has_landed:
                return False
        target = loop.target()
        if target.commit != car.base:
            return False
        if failures := failures or self._required(car, briefing, unmet):
            raise self._rejected("\n".join(f"The check {name}: {output}" for name, output in failures.items()))
        if opinion and not opinion.accept:
            raise self._rejected(opinion.reasoning.strip() or "The verifier gave no reason.")

        landing = Landing(commit=self.submitted.commit, submission=self.submitted.submission, merged=car.merged)
        self._save(landing)
        try:
            self._current()
            car.has_landed = car.merged == car.base or move_target(loop, target, folder, car.merged)
        finally:
            if not car.has_landed:
                loop.journal.save(self.task.id, landing.undone())
        if car.has_landed:
            self._count_key_results(car, unmet, opinion)
            self._accept(landing)
        return car.has_landed

    def _check(self, checks: dict[str, str], commit: str, briefing: Briefing) -> dict[str, str]:
        """Checks run the builder's code, so they share its sandbox where the unit asks for one."""
        if not checks:
            return {}
        check_out_clean(folder := self.task.workspace, commit)  # earlier checks may have changed files
        sandbox = fill_in(self.loop, self.builder, self.builder.sandbox, folder) if needs_sandbox(briefing) else []
        return run_checks(self.loop, checks, folder, self.cancel, sandbox)

    def _required(self, car: Car, briefing: Briefing, unmet: dict[str, str]) -> dict[str, str]:
        """The failing key results that this change breaks, or that it was the last hope for."""
        loop, ledger = self.loop, self.loop.ledger()
        run = ledger.run(self.task.input.run)
        broken = {it["id"]: it["check"] or "" for it in run["key_results"] if it["met"] and it["id"] in unmet}
        if broken and loop.checked.commit != car.base:  # another's commit may be to blame
            broken = broken.keys() - self._check(broken, car.base, briefing).keys()
        owed: set[str] = set()
        if loop.setup.limits.require_key_results and briefing["milestone"] == len(briefing["milestones"]):
            live = ledger.list("live", limit=0)["items"]
            others = [it for it in live if it["run"] in loop.task_runs and it["id"] != briefing["id"]]
            owed = {*briefing["key_results"]} - {name for other in others for name in other["key_results"]}
        return {name: output for name, output in unmet.items() if name in broken or name in owed}

    def _opinion(self, car: Car, briefing: Briefing) -> VerifierReply | None:
        if not (agent := self.loop.setup.only("verifier")):
            return None
        check_out_clean(self.task.workspace, car.merged)
        request = attempt_request(self.loop, self.task, briefing) | {"base": car.base, "commit": car.merged}
        try:
            reply = ask_twice(self.loop, agent, VerifierReply, request, self.task.workspace, self.cancel)
        except BadInput as error:
            raise Held(f"the verifier gave no verdict: {error.message}") from None
        record_reasoning(self.loop, agent, briefing["id"], reply.reasoning)
        return reply

    def _count_key_results(self, car: Car, unmet: dict[str, str], opinion: VerifierReply | None) -> None:
        loop, agent = self.loop, self.loop.setup.only("verifier")
        if self.task.input.run == loop.run:
            record_key_results(loop, car.merged, unmet)
        if opinion and agent:
            unchecked = {it["id"] for it in loop.ledger().run(loop.run)["key_results"] if not it["check"]}
            for name in unchecked.intersection(opinion.met):
                with contextlib.suppress(Refused):
                    loop.ledger(agent.name).meet(name, run=loop.run, evidence=f"At {car.merged}: {opinion.reasoning}")

    def _accept(self, landing: Landing) -> None:
        ledger, id = self.loop.ledger(), self.task.input.proposal
        try:
            try:
                ledger.accept(id, commit=landing.merged, submission=landing.submission)
            except Refused as refusal:
                if refusal.code not in ("checks_not_passed", "no_evidence"):
                    raise
                # Only checks that the daemon has run count as a unit's validators, and it has no sandbox.
                if needs_sandbox(ledger.show(id)):
                    raise Held(f"it has landed: run `{command('verify', id)}` where its code may safely run") from None
                ledger.verify(id)
        except Refused as refusal:
            now = ledger.show(id)
            # Otherwise `sync` saw it land first, and accepted it.
            if now["state"] == "submitted" and now["attempt"] == self.task.attempt and not now["approvals"]:
                raise Held(f"it has landed, but {refusal.message}") from None

    def _current(self) -> Briefing:
        briefing = running_attempt(self.loop, self.task)
        if (briefing["submission"] or {}).get("hash") != self.submitted.submission:
            raise AttemptEnded("stale", "its submission was replaced")
        return briefing

    def _rejected(self, why: str) -> AttemptEnded:
        text = f"{why}\nThe rejected work is in commit {self.submitted.commit}."
        self.loop.ledger().reject(self.task.input.proposal, text, submission=self.submitted.submission)
        return AttemptEnded("rejected", why)

    def _save(self, checkpoint: Submitted | Landing) -> None:
        if not self.loop.journal.save(self.task.id, checkpoint):
            raise Stopped

    def _wait(self, is_over: Callable[[], bool], signal: threading.Event) -> None:
        while not is_over():
            if self.cancel.is_set():
                raise Stopped
            signal.wait(_CANCEL_POLL_SECONDS)


def needs_sandbox(briefing: Briefing) -> bool:
    return bool((briefing["unit"] or {}).get("security", {}).get("sandbox_required"))
