"""Running the target's checks on a submission, before or after its merge, and telling whose fault a failure is."""

from collections.abc import Mapping

from ....protocol.checks import CheckResult, CheckRunner, failed, is_builders_fault
from ....protocol.durations import parse_duration
from ....protocol.errors import Refused
from ....protocol.text import command
from ....protocol.waiting import Stopped
from ....schemas.settings import Settings
from ...git.merging import arrival, commit_to_check, has_merges
from ...git.target import Target
from ...state.bodies import shown
from ..base.access import Reader
from .check_results import checks_to_mend
from .landing import Submitted
from .merging import merge_onto, submitted_commit

Checked = tuple[str, list[CheckResult]]  # the commit, and the results on it


class SubmissionChecks:
    """Failing results are returned only if the builder is to blame. Any other failure is a refusal."""

    def __init__(
        self, reader: Reader, submitted: Submitted, target: Target, settings: Settings, environment: Mapping[str, str]
    ) -> None:
        self._reader = reader
        self._submitted = submitted
        self._target = target
        self._commands = settings.checks
        slots, silence_seconds = reader.settings.parallel_checks, parse_duration(settings.check_silence)
        self._runner = CheckRunner(reader.state, slots, silence_seconds, environment, cancel=reader.request.hung_up)
        self.notices: list[str] = []

    def on_merge(self) -> Checked:
        reader, onto = self._reader, self._target.commit
        own = submitted_commit(reader, self._submitted)
        try:
            merged = merge_onto(reader, self._submitted, onto)
        except Refused as conflict:
            raise self._cannot_merge(conflict.message) from None
        commit = merged.commit or commit_to_check(reader.worktree, merged.tree or "", onto, own)
        results = self._run(commit)
        if failed(results) and merged.kept_both:
            files = ", ".join(merged.kept_both)
            raise self._cannot_merge(f"it conflicts with the target in {files}, and with both sides kept a check fails")
        if failed(results) and not self._is_builders_fault(results, onto):
            raise self._target_fails(results)
        return commit, results

    def after_landing(self, landed: str, commit: str) -> Checked:
        """Later commits may be what breaks a check on `commit`, so the one that brought the work in then decides."""
        results = self._run(commit)
        if not failed(results):
            return commit, results
        worktree, change = self._reader.worktree, self._submitted.change
        merge, before = arrival(worktree, landed, self._target.commit)
        is_fast_forward = change is not None and merge == change.commit
        if change and is_fast_forward and change.base != merge:
            before = change.base
        at_merge = results if merge == commit else self._run(merge)
        if failed(at_merge):
            if self._is_builders_fault(at_merge, before):
                return merge, at_merge
        # If the target was merged into the branch, the branch alone looks like a commit of the target.
        elif not (is_fast_forward and has_merges(worktree, merge, commit)):
            self.notices.append(
                f"the check {_names(results)} passed where it landed, and fails on {self._target.name} now"
            )
            return merge, at_merge
        raise self._target_fails(results)

    def _is_builders_fault(self, results: list[CheckResult], without: str | None) -> bool:
        mends = checks_to_mend(self._reader, self._submitted, self._commands)
        return is_builders_fault(results, mends, lambda: self._run(without) if without else [])

    def _run(self, commit: str) -> list[CheckResult]:
        try:
            return self._runner.run_on(self._commands, self._reader.worktree, commit)
        except Stopped:
            raise Refused("the checks were stopped, as nobody waits for their verdict") from None

    def _cannot_merge(self, why: str) -> Refused:
        id = self._submitted.proposal.name
        advice = "its builder merges the target and submits again. If it landed changed, name that commit with --commit"
        return Refused(f"{id} cannot be checked, as {why}: {advice}", code="not_landed", next=[command("show", id)])

    def _target_fails(self, results: list[CheckResult]) -> Refused:
        return Refused(
            f"the check {_names(results)} fails on {self._target.name}, and nothing shows that "
            f"{self._submitted.proposal.name} is the cause: it stays submitted until the target is mended",
            code="target_fails",
            next=[command("cat", shown(self._reader.bodies.put(result.output))) for result in failed(results)],
        )


def _names(results: list[CheckResult]) -> str:
    return ", ".join(result.name for result in failed(results))
