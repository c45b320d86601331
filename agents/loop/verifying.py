"""A builder's submission in the merge queue: what the loop asks of it besides [checks], and its verdict."""

import contextlib
import threading
from collections.abc import Iterator, Mapping

from ...client.merging.queue import Candidate, ChecksFailed, Conflict, Merge
from ...client.merging.repository import Held
from ...client.replies import Briefing, Queued
from ...protocol.checks import CheckResult
from ...protocol.errors import BadInput, Refused
from ...protocol.text import command
from ...protocol.waiting import Stopped, wait_until
from .asking import ask_twice, fill_in, record_reasoning
from .building import attempt_request, commit_message, running_attempt
from .checking import checks_of, failures_of, record_key_results
from .context import AttemptEnded, LoopContext
from .journal import Landing, Submitted, Task
from .replies import VerifierReply
from .scratch import check_out_clean
from .settings import Agent


def verify_and_land(
    loop: LoopContext, builder: Agent, task: Task, saved: Submitted | Landing, cancel: threading.Event
) -> str:
    """Returns the commit that landed. Raises AttemptEnded after a rejection, and Held if a person must act."""
    if isinstance(saved, Landing):
        if loop.repository.contains(loop.target()["commit"], saved.merged):
            _accept(loop, task, saved)
            return saved.merged
        saved = saved.undone()
        if not loop.journal.save(task.id, saved):
            raise Stopped
    if loop.setup.only("reviewer"):
        wait_until(lambda: task.input.proposal in loop.journal.reviewed(), cancel)
    briefing = _present_submission(loop, task, saved)
    queued = loop.ledger().merge_queue(briefing["id"])["items"][0]
    _require_no_other_verifier(briefing, queued)
    try:
        return loop.queue.land(_Submission(loop, builder, task, saved, briefing, queued, cancel)).commit
    except Conflict as conflict:
        raise _reject(loop, task, saved, f"{conflict}: build it afresh", counts=False) from None
    except ChecksFailed as failure:
        raise _reject(loop, task, saved, str(failure)) from None


def needs_sandbox(briefing: Briefing) -> bool:
    return bool((briefing["unit"] or {}).get("security", {}).get("sandbox_required"))


class _Submission(Candidate):
    def __init__(
        self,
        loop: LoopContext,
        builder: Agent,
        task: Task,
        saved: Submitted,
        briefing: Briefing,
        queued: Queued,
        cancel: threading.Event,
    ) -> None:
        super().__init__(queued, f"Merge {commit_message(briefing)}", cancel)
        self._loop = loop
        self._task = task
        self._saved = saved
        self._briefing = briefing
        # Checks run the builder's code, so they share its sandbox where the unit asks for one.
        sandbox = fill_in(loop, builder, builder.sandbox, task.workspace) if needs_sandbox(briefing) else []
        self._runner = loop.check_runner(cancel, sandbox)
        self._unmet: dict[str, str] = {}  # each key result whose check fails on the merge, with its output
        self._opinion: VerifierReply | None = None

    def run_checks(self, checks: Mapping[str, str], commit: str) -> list[CheckResult]:
        if checks:
            check_out_clean(self._task.workspace, commit)  # earlier checks may have changed files
        return self._runner.run(checks, self._task.workspace)

    def examine(self, merge: Merge) -> None:
        """Runs the key results' checks, and asks the verifier agent if there is one."""
        _present_submission(self._loop, self._task, self._saved)
        run = self._loop.ledger().run(self._task.input.run)
        self._unmet = failures_of(self.run_checks(checks_of(run), merge.commit))
        self._opinion = self._ask_verifier(merge)

    @contextlib.contextmanager
    def landing(self, merge: Merge) -> Iterator[None]:
        loop, task, saved = self._loop, self._task, self._saved
        if failures := self._key_results_owed(merge):
            raise _reject(loop, task, saved, "\n".join(failures))
        if self._opinion and not self._opinion.accept:
            raise _reject(loop, task, saved, self._opinion.reasoning.strip() or "The verifier gave no reason.")
        if not loop.journal.save(task.id, saved.landing(merge.commit)):
            raise Stopped
        try:
            _present_submission(loop, task, saved)
            yield
        except BaseException:
            loop.journal.save(task.id, saved)
            raise

    def finish(self, merge: Merge, results: list[CheckResult]) -> None:
        self._mark_key_results(merge)
        _accept(self._loop, self._task, self._saved.landing(merge.commit))

    def _key_results_owed(self, merge: Merge) -> list[str]:
        """The output of each failing key result that the change breaks, or that no other live proposal serves."""
        loop, ledger, briefing = self._loop, self._loop.ledger(), self._briefing
        run = ledger.run(self._task.input.run)
        broken = {it["id"]: it["check"] or "" for it in run["key_results"] if it["met"] and it["id"] in self._unmet}
        if broken and loop.checked.commit != merge.base:  # another's commit may be to blame
            broken = broken.keys() - failures_of(self.run_checks(broken, merge.base)).keys()
        last_served: set[str] = set()
        if loop.setup.limits.require_key_results and briefing["milestone"] == len(briefing["milestones"]):
            live = ledger.list("live", limit=0)["items"]
            others = [it for it in live if it["run"] in loop.task_runs and it["id"] != briefing["id"]]
            last_served = {*briefing["key_results"]} - {name for other in others for name in other["key_results"]}
        return [output for name, output in self._unmet.items() if name in broken or name in last_served]

    def _ask_verifier(self, merge: Merge) -> VerifierReply | None:
        loop, folder = self._loop, self._task.workspace
        if not (agent := loop.setup.only("verifier")):
            return None
        check_out_clean(folder, merge.commit)
        request = attempt_request(loop, self._task, self._briefing) | {"base": merge.base, "commit": merge.commit}
        try:
            reply = ask_twice(loop, agent, VerifierReply, request, folder, self.cancel)
        except BadInput as error:
            raise Held(f"the verifier gave no verdict: {error.message}") from None
        record_reasoning(loop, agent, self._briefing["id"], reply.reasoning)
        return reply

    def _mark_key_results(self, merge: Merge) -> None:
        """By their checks or, for those that have none, by the verifier agent's answer."""
        loop, opinion, agent = self._loop, self._opinion, self._loop.setup.only("verifier")
        if self._task.input.run == loop.run:
            record_key_results(loop, merge.commit, self._unmet)
        if opinion and agent:
            unchecked = {it["id"] for it in loop.ledger().run(loop.run)["key_results"] if not it["check"]}
            evidence = f"At {merge.commit}: {opinion.reasoning}"
            for name in unchecked.intersection(opinion.met):
                with contextlib.suppress(Refused):
                    loop.ledger(agent.name).meet(name, run=loop.run, evidence=evidence)


def _present_submission(loop: LoopContext, task: Task, saved: Submitted) -> Briefing:
    """Raises AttemptEnded unless the task's attempt and submission are still the proposal's."""
    briefing = running_attempt(loop, task)
    if (briefing["submission"] or {}).get("hash") != saved.submission:
        raise AttemptEnded("stale", "its submission was replaced")
    return briefing


def _require_no_other_verifier(briefing: Briefing, queued: Queued) -> None:
    """Raises Held for work that the loop could land and then not accept."""
    id, review = briefing["id"], f"review and merge commit {queued['commit']}, then run"
    if briefing["verifiers"] - briefing["approvals"] > 1:
        step = f"{review} `{command('accept', id)}` as each of them"
        raise Held(f"it needs {briefing['verifiers']} verifiers, and the loop is one: {step}")
    if queued["lacking"]:
        lacking = ", ".join(queued["lacking"])
        raise Held(f"no check committed under [checks] gives it {lacking}: {review} `{command('verify', id)}`")


def _accept(loop: LoopContext, task: Task, landing: Landing) -> None:
    ledger, id = loop.ledger(), task.input.proposal
    try:
        try:
            ledger.accept(id, commit=landing.merged, submission=landing.submission)
        except Refused as refusal:
            if refusal.code not in ("checks_not_passed", "no_evidence"):
                raise
            # `verify` records the checks that the proposal requires, and it has no sandbox.
            if needs_sandbox(ledger.show(id)):
                raise Held(f"it has landed: run `{command('verify', id)}` where its code may safely run") from None
            ledger.verify(id, commit=landing.merged)
    except Refused as refusal:
        now = ledger.show(id)
        # Otherwise `sync` saw it land first, and accepted it.
        if now["state"] == "submitted" and now["attempt"] == task.attempt and not now["approvals"]:
            raise Held(f"it has landed, but {refusal.message}") from None


def _reject(loop: LoopContext, task: Task, saved: Submitted, why: str, *, counts: bool = True) -> AttemptEnded:
    text = f"{why}\nThe rejected work is in commit {saved.commit}."
    try:
        loop.ledger().reject(task.input.proposal, text, submission=saved.submission, counts=counts)
    except Refused as refusal:
        if counts or refusal.code != "needs_upgrade":
            raise
        return _reject(loop, task, saved, why)
    return AttemptEnded("rejected", why, is_free=not counts)
