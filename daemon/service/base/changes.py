"""An attempt's change: where to look for it, and what the ledger knows of whose commits are whose."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

from ....ledger.events import Event
from ....ledger.paths import SYMBOL
from ....protocol.errors import Failure
from ....protocol.identifiers import ProposalId
from ....schemas.records import SubmissionRecord
from ...git.change import Change, Origin, of_commit, of_status
from ...git.graph import Commit, history_of
from ...git.landing.arrival import Landing, Unclear
from ...git.landing.unsubmitted import Attempt, find_unsubmitted
from ...git.target import Target
from ...git.uncommitted import Status, checked_out, is_checkout, read_status
from ...index import proposals
from ...index.index import Index
from ...index.proposals import Proposal
from .access import Reader, Records
from .lookups import worktree_of
from .remembering import remembered
from .scope import covers
from .units import forbidden_by

_MOST_REMEMBERED_REPORTS = 2000

_reports: WeakKeyDictionary[Index, dict[str, SubmissionRecord]] = WeakKeyDictionary()
_submissions: WeakKeyDictionary[Index, tuple[int, dict[str, list[Event]]]] = WeakKeyDictionary()


def change_of(
    reader: Reader,
    proposal: Proposal,
    target: Target | None,
    *,
    only: Sequence[str] | None = None,
    watch: Sequence[str] | None = None,
) -> Change | None:
    """What its latest attempt would add to the target: in its worktree, else on its branch, else as it was submitted.

    With None, nothing is known, and its files count as wholly changed. `only` and `watch` are as for `in_worktree`.
    """
    worktree = existing_worktree(reader, proposal)
    if worktree and proposal.phase == "submitted" and _has_moved_on(reader, proposal, worktree, target):
        worktree = None
    status = worktree and read_status(worktree, only, watch)
    key = ("change", proposal, worktree, status and status.looked_at)
    return remembered(reader, target, key, lambda: _find_change(reader, proposal, target, status))


def _has_moved_on(reader: Reader, submitted: Proposal, worktree: Path, target: Target | None) -> bool:
    """Whether its worktree is at other work now. Its files, which are slow to look through, then do not matter."""

    def holds(head: str) -> bool:
        return _holds_submission(reader, submitted, of_commit(worktree, head, target, origin_of(reader, submitted)))

    _, head = checked_out(worktree, target.branches if target else {})
    return not (head and remembered(reader, target, ("holds", submitted, worktree, head), lambda: holds(head)))


def _find_change(reader: Reader, proposal: Proposal, target: Target | None, status: Status | None) -> Change | None:
    origin = origin_of(reader, proposal)
    if status:
        return of_status(status, target, origin)
    if not target or not proposal.attempt:
        return None
    submitted = _submitted_commit(reader, proposal)
    history = history_of(reader.home, target.commit, *target.heads, *filter(None, [submitted]))
    branch = _branch_of(reader, proposal) or (read_report(reader, proposal.report or "").branch if submitted else None)
    for tip in filter(None, [target.branches.get(f"refs/heads/{branch}"), *target.pushed(branch)]):
        change = of_commit(reader.home, tip, target, origin, branch)
        if not submitted or _holds_submission(reader, proposal, change):
            return change
    for name, tip in target.branches.items() if history.has_marked_elsewhere(origin.mark) else ():
        if marked := [commit.id for commit in history.off_target(tip) if origin.mark in commit.marks]:
            return of_commit(reader.home, marked[-1], target, origin, branch=target.short_name(name))
    return of_commit(reader.home, submitted, target, origin) if submitted in history.graph.commits else None


def origin_of(reader: Reader, proposal: Proposal, attempt: int | None = None) -> Origin:
    """For its latest attempt, unless another is named."""
    taken = reader.local.attempt_numbered(proposal.identity, attempt or proposal.attempt)

    @cache
    def claims(file: str) -> bool:
        paths = proposal.record.paths
        return not paths or covers(reader, paths, file) or bool(forbidden_by(reader, proposal, file))

    def is_other_work(other: Proposal | None, its_attempt: int) -> bool:
        """Work that was given up, and the builder's own automatic claims, may have been adopted."""
        if not other:
            return True
        is_given_up = other.phase == "withdrawn" and not was_accepted(reader, other, its_attempt)
        is_adopted = is_given_up or (other.is_automatic and other.builder == proposal.builder)
        return other.id != proposal.id and not is_adopted

    @cache
    def is_others_mark(mark: str) -> bool:
        return is_other_work(marked_proposal(reader, mark), marked_attempt(mark))

    def is_others(commit: Commit) -> bool:
        if commit.marks:
            return all(map(is_others_mark, commit.marks))
        # One builder may submit one commit for two proposals that it builds at once.
        return any(
            is_other_work(reader.proposal(event.fields["id"]), event.fields["progress"]["attempt"])
            and (event.fields["progress"]["builder"] != proposal.builder or _began_after(reader, proposal, event))
            for event in submissions_by_commit(reader).get(commit.id, ())
        )

    return Origin(taken and taken.started_from, trailer_value(proposal), claims, is_others)


def attempt_of(reader: Reader, proposal: Proposal) -> Attempt:
    """Its latest attempt, as the search for work that nobody submitted needs it."""
    return Attempt(
        origin_of(reader, proposal),
        sorted({path.partition(SYMBOL)[0] for path in proposal.record.paths}),
        proposal.created_at,
        existing_worktree(reader, proposal),
        _branch_of(reader, proposal),
        is_local=bool(reader.local.attempt_numbered(proposal.identity, proposal.attempt)),
        is_at_work=proposal.state == "building",
        is_automatic=proposal.is_automatic,
    )


def landed_unsubmitted(reader: Reader, proposal: Proposal, target: Target) -> tuple[Change, Landing | Unclear] | None:
    """As `find_unsubmitted`. That nothing of it is on the target stays true until a branch moves."""

    def has_any_landed() -> bool:
        return bool(find_unsubmitted(reader.worktree, attempt_of(reader, proposal)._replace(is_at_work=False), target))

    if not remembered(reader, target, ("any landed", proposal), has_any_landed):
        return None
    return find_unsubmitted(reader.worktree, attempt_of(reader, proposal), target)


def trailer_value(proposal: Proposal) -> str:
    """With a part of the hash, as another ledger of the same repository has a P1 too."""
    return f"{proposal.name}/{proposal.attempt}/{proposal.hash[:8]}"


def marked_proposal(records: Records, mark: str) -> Proposal | None:
    """None if the trailer is from another ledger."""
    name, _, hash = mark.split("/")
    proposal = proposals.by_id(records.index, records.now, ProposalId(int(name[1:])))
    return proposal if proposal and proposal.hash.startswith(hash) else None


def marked_attempt(mark: str) -> int:
    return int(mark.split("/")[1])


def was_accepted(records: Records, proposal: Proposal, attempt: int) -> bool:
    accepted = records.index.history(proposal.name, ["MilestoneAccepted"])
    return any(event.fields["progress"]["attempt"] == attempt for event in accepted)


def existing_worktree(reader: Reader, proposal: Proposal) -> Path | None:
    place = worktree_of(reader, proposal)
    return Path(place) if place and is_checkout(place) else None


def read_report(records: Records, hash: str) -> SubmissionRecord:
    """Remembered, as every look at the target needs all that are waiting."""
    known = _reports.setdefault(records.index, {})
    if not (report := known.get(hash)):
        if len(known) >= _MOST_REMEMBERED_REPORTS:
            known.clear()
        report = known[hash] = records.bodies.record(SubmissionRecord, hash)
    return report


def submissions_by_commit(records: Records) -> dict[str, list[Event]]:
    """The submissions whose commits may not be on the target."""
    latest, known = records.index.last_event_number(), _submissions.get(records.index)
    if known and known[0] == latest:
        return known[1]
    found: dict[str, list[Event]] = {}
    for event in proposals.maybe_unlanded_submissions(records.index):
        try:
            found.setdefault(read_report(records, event.fields["report"]).commit or "", []).append(event)
        except Failure:
            continue  # a missing body spoils only itself
    _submissions[records.index] = latest, found
    return found


def _branch_of(reader: Reader, proposal: Proposal) -> str | None:
    place = reader.local.places.of(proposal.identity, proposal.attempt)
    return place.branch if place else None


def _submitted_commit(records: Records, proposal: Proposal) -> str | None:
    if proposal.phase != "submitted":
        return None
    found = submissions_by_commit(records).items()
    return next((commit for commit, events in found for it in events if it.fields["report"] == proposal.report), None)


def _holds_submission(records: Records, proposal: Proposal, change: Change) -> bool:
    submitted, mark = _submitted_commit(records, proposal), trailer_value(proposal)
    return not submitted or any(commit.id == submitted or mark in commit.marks for commit in change.commits)


def _began_after(records: Records, proposal: Proposal, event: Event) -> bool:
    began = records.index.history(proposal.name, ["AttemptBegan"])
    return bool(began) and began[-1].number > event.number
