"""Whose attempts some commits carry, and whether those may still reach the target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....ledger.events import Event
from ....protocol.errors import Refused
from ....protocol.text import command
from ...git.change import of_commit
from ...git.commits import Commit, commits_off_target
from ...git.graph import history_of
from ...git.landing.arrival import Landing, Sought, search
from ...git.target import Target
from ...index.proposals import Proposal
from ..base.access import Reader, Records
from ..base.changes import marked_attempt, marked_proposal, read_report, submissions_by_commit, was_accepted
from ..base.scope import covers

_CARRY_ON = "Only the builder of a running attempt can carry the work on, by committing on top of it or submitting it"
_PROPOSE_IT = "Leave those commits out; or propose the change anew, take it, and commit on top of them or submit them"
_DROP_IT = "Rebase onto its next submission, or leave that commit out"


@dataclass(frozen=True)
class Mark:
    """Evidence that `files` were changed in this attempt, up to `commit`."""

    proposal: Proposal
    attempt: int
    files: Sequence[str]
    commit: str
    submission: Event | None = None  # if that commit was submitted

    @property
    def is_running(self) -> bool:
        return self.attempt == self.proposal.attempt and self.proposal.phase in ("building", "submitted")


def require_may_merge(reader: Reader, commit: str, target: Target) -> None:
    """Refuses a commit that would bring work to the target which was withdrawn, rejected or replaced."""
    commits = commits_off_target(reader.worktree, history_of(reader.worktree, target.commit, commit), commit)
    require_none_stale(reader, list(marks_of(reader, commits, target)), target)


def marks_of(reader: Reader, commits: list[Commit], target: Target | None) -> Iterator[Mark]:
    """Oldest first. From trailers, and from the commits that were submitted, though a rebase has copied them."""
    submissions = submissions_by_commit(reader) if commits else {}
    graph = history_of(reader.worktree, target.commit, *submissions).graph if target and submissions else None
    copies = {graph.commits[id].authorship: id for id in submissions if id in graph.commits} if graph else {}

    def submitted_as(commit: Commit) -> str:
        original = copies.get(commit.authorship)
        if not (graph and original) or commit.id in submissions:
            return commit.id
        graph.load(reader.worktree, [commit.id])
        own = graph.commits[commit.id]
        # Two agents may commit with one subject in one second. A copy has a new parent, or was made later.
        is_copy = own.parents != graph.commits[original].parents or own.committed_at != commit.authored_at
        return original if is_copy else commit.id

    for commit in reversed(commits):
        for mark in sorted(commit.marks):
            if proposal := marked_proposal(reader, mark):
                yield Mark(proposal, marked_attempt(mark), commit.files, commit.id)
        for event in submissions.get(submitted_as(commit), ()):
            report = read_report(reader, event.fields["report"])
            files = (report.change or {}).get("files") or ()
            if files and (report.commit == commit.id or (commit.files and set(commit.files).issubset(files))):
                proposal = reader.proposal(event.fields["id"])
                yield Mark(proposal, event.fields["progress"]["attempt"], files, commit.id, event)


def require_none_stale(reader: Reader, marks: list[Mark], target: Target | None) -> None:
    """Only a proposal's latest mark counts: a later attempt or commit that builds on an earlier one has adopted it."""
    latest = {mark.proposal.id: mark for mark in sorted(marks, key=lambda mark: mark.attempt)}.values()
    running = [mark.proposal for mark in latest if mark.is_running]
    for mark in latest:
        proposal, files = (
            mark.proposal,
            {file for it in marks if it.proposal.id == mark.proposal.id for file in it.files},
        )
        if mark.is_running:
            if len(running) > 1 and _was_sent_back(reader, mark):
                raise _refusal(
                    reader,
                    proposal,
                    f"this branch holds {mark.commit[:10]}, which was rejected for {proposal.name}",
                    _DROP_IT,
                )
        elif not was_accepted(reader, proposal, mark.attempt):
            if not _may_outlive_its_attempt(reader, proposal) and not _is_adopted(reader, proposal, files, running):
                raise stale_refusal(reader, proposal, mark.attempt, "this branch is")
        elif target and _is_late(reader, mark, target) and not _is_adopted(reader, proposal, set(mark.files), running):
            raise _refusal(
                reader,
                proposal,
                f"{proposal.name} was finished without {mark.commit[:10]}, which has its trailer",
                _PROPOSE_IT,
            )


def stale_refusal(records: Records, proposal: Proposal, attempt: int, subject: str) -> Refused:
    builder = records.index.name_of(proposal.builder or "")
    since = "it has ended" if attempt == proposal.attempt else f"attempt {proposal.attempt} ({builder}) has replaced it"
    fault = f"{subject} from attempt {attempt} at {proposal.name}, and {since}; {proposal.name} is {proposal.state}"
    return _refusal(records, proposal, fault, _CARRY_ON if proposal.is_live else _PROPOSE_IT)


def _refusal(records: Records, proposal: Proposal, fault: str, advice: str) -> Refused:
    return Refused(
        f"{fault}. {advice}",
        code="stale_attempt",
        conflicts=[{"proposal": proposal.name, "agent": records.index.name_of(proposal.builder or "")}],
        next=[command("take", proposal.name)] * (proposal.state == "ready") + [command("show", proposal.name)],
    )


def _was_sent_back(records: Records, mark: Mark) -> bool:
    reworked = records.index.history(mark.proposal.name, ["Reworked"])
    return bool(mark.submission and reworked and reworked[-1].number > mark.submission.number)


def _may_outlive_its_attempt(records: Records, proposal: Proposal) -> bool:
    """An automatic claim ends by itself when its agent goes quiet or names the work. That is no verdict on it."""
    endings = records.index.history(proposal.name, ["Withdrawn"])
    return proposal.is_automatic and all(event.fields["reason"] == "abandoned" for event in endings)


def _is_adopted(reader: Reader, ended: Proposal, files: set[str], running: list[Proposal]) -> bool:
    """Whether the same commits carry new work that claims what ended work left."""
    heirs = [
        it
        for it in running
        if it.base != ended.id and (it.builder == ended.builder or it.created_at >= ended.updated_at)
    ]
    paths = [path for heir in heirs for path in heir.record.paths]
    is_claimed = all(reader.rules.is_shared(file) or covers(reader, paths, file) for file in files)
    return not ended.is_live and bool(heirs) and (is_claimed or not paths)


def _is_late(reader: Reader, mark: Mark, target: Target) -> bool:
    """Whether a commit of finished work was made after its submission, and never landed."""
    if mark.proposal.phase != "done" or mark.proposal.is_automatic:
        return False
    report = read_report(reader, reader.index.history(mark.proposal.name, ["Submitted"])[-1].fields["report"])
    history = history_of(reader.worktree, target.commit, mark.commit)
    commits = history.off_target(mark.commit)
    if report.commit == mark.commit or not any(report.commit in commit.parents for commit in commits):
        return False
    [finding] = search(reader.worktree, [Sought.of(of_commit(reader.worktree, mark.commit, target), None)], target)
    return not isinstance(finding, Landing) and not (finding and finding.once)
