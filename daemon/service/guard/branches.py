"""What a range of commits changes, and whose attempts it carries."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ....protocol.errors import Failure, Refused
from ....protocol.identifiers import ProposalId
from ....protocol.text import command
from ....schemas.records import SubmissionRecord
from ...git.commits import Commit, merge_base, read_commits
from ...git.graph import TRAILER
from ...git.patches import changed_files
from ...git.target import is_on_target, resolve_commit
from ...git.worktree import heads
from ...index import proposals
from ...index.proposals import Proposal
from ..base.access import Reader, Records
from ..base.lookups import worktree_of
from ..base.scope import covers

_MARK = re.compile(rf"^[ \t*>-]*{TRAILER}:[ \t]*P(\d{{1,9}})/(\d{{1,9}})/([0-9a-f]{{8}})\b", re.M | re.I)
_NEVER = 1 << 63


@dataclass(frozen=True)
class Mark:
    """Evidence that `files` were changed in this attempt."""

    proposal: Proposal
    attempt: int
    files: Sequence[str]


@dataclass
class Branch:
    files: set[str] = field(default_factory=set)
    carried: set[ProposalId] = field(default_factory=set)  # proposals whose running attempt made some of it
    built: set[str] = field(default_factory=set)  # the files that those attempts changed


def read_range(reader: Reader, text: str, branch: Branch, *, skips_landed: bool = False) -> None:
    """Adds `A..B` to `branch`. A single revision stands for all that it adds to the target."""
    worktree = reader.worktree
    start, dots, end = re.split(r"(\.\.\.?)", text, maxsplit=1) if ".." in text else ("", "", text)
    tip = resolve_commit(worktree, end or "HEAD")
    known = [resolve_commit(worktree, start or "HEAD")] if dots else []
    target = reader.target(fetch=False)
    # What the branch only took from the target is not its own doing.
    if target and (skips_landed or not known or not is_on_target(worktree, tip, target)):
        known.append(target.commit)
    commits = read_commits(worktree, tip, *(f"^{commit}" for commit in known))
    files = {file for commit in commits for file in commit.files}
    if files and known and (base := merge_base(worktree, tip, *known)):
        files.intersection_update(changed_files(worktree, base, tip))  # a change that was undone does no harm
    branch.files |= files
    _weigh(reader, [*_marks(reader, commits), *_worktree_marks(reader, commits, tip)], branch)
    if branch.carried and not skips_landed:  # a pull request: what follows an attempt's commit is part of that attempt
        later = commits[: max((at for at, commit in enumerate(commits) if _MARK.search(commit.message)), default=0)]
        branch.built.update(file for commit in later for file in commit.files)


def read_copied(reader: Reader, revisions: list[str], branch: Branch) -> None:
    """For a squash or a cherry-pick: the changes are staged, and these commits say whose they are."""
    ids = [revision for revision in revisions if re.fullmatch(r"[0-9a-f]{40,64}", revision)]
    if commits := read_commits(reader.worktree, "--no-walk", "--ignore-missing", *ids) if ids else []:
        _weigh(reader, [*_marks(reader, commits), *_worktree_marks(reader, commits, ids[0])], branch)


def stale_refusal(records: Records, proposal: Proposal, attempt: int, subject: str) -> Refused:
    builder = records.index.name_of(proposal.builder or "")
    since = "it has ended" if attempt == proposal.attempt else f"attempt {proposal.attempt} ({builder}) has replaced it"
    return Refused(
        f"{subject} from attempt {attempt} at {proposal.name}, and {since}; {proposal.name} is {proposal.state}. "
        "Only the builder of a running attempt can carry the work on, by committing on top of it or submitting it",
        code="stale_attempt",
        conflicts=[{"proposal": proposal.name, "agent": builder}],
        next=[command("take", proposal.name)] * (proposal.state == "ready") + [command("show", proposal.name)],
    )


def _marks(records: Records, commits: list[Commit]) -> Iterator[Mark]:
    """From trailers, and from the commits that were submitted."""
    for commit in commits:
        for id, attempt, hash in _MARK.findall(commit.message):
            proposal = proposals.by_id(records.index, records.now, ProposalId(int(id)))
            if proposal and proposal.hash.startswith(hash.lower()):
                yield Mark(proposal, int(attempt), commit.files)
    ids = {commit.id for commit in commits}
    for event in proposals.maybe_unlanded_submissions(records.index) if ids else []:
        try:
            report = records.bodies.record(SubmissionRecord, event.fields["report"])
        except Failure:
            continue  # a missing body spoils only itself
        if report.commit in ids and report.change and (files := report.change.get("files")):
            yield Mark(records.proposal(event.fields["id"]), event.fields["progress"]["attempt"], files)


def _worktree_marks(reader: Reader, commits: list[Commit], tip: str) -> Iterator[Mark]:
    """Without a trailer: commits to a proposal's paths, made during an attempt in a worktree of that attempt's own."""
    for place in (place for place, head in heads(reader.worktree).items() if head == tip and commits):
        attempts = dict(reader.local.attempts_in(place))
        for proposal in proposals.maybe_unlanded(reader.index, reader.now, attempts):
            attempt = attempts[proposal.identity]
            if place == (str(reader.worktree) if attempt == proposal.attempt else worktree_of(reader, proposal)):
                continue  # a shared checkout does not say who committed
            began = _beginnings(reader, proposal)
            start, end = began.get(attempt, _NEVER), began.get(attempt + 1, _NEVER)
            files = [file for commit in commits if start <= commit.authored_at <= end for file in commit.files]
            if any(covers(reader, proposal.record.paths, file) for file in files):
                yield Mark(proposal, attempt, files)


def _beginnings(records: Records, proposal: Proposal) -> dict[int, int]:
    events = records.index.history(proposal.name, ["AttemptBegan"])
    return {event.fields["progress"]["attempt"]: event.time for event in events}


def _weigh(records: Records, marks: list[Mark], branch: Branch) -> None:
    """Only a proposal's latest mark counts: a later attempt that builds on an earlier one has adopted it."""
    for mark in {mark.proposal.id: mark for mark in sorted(marks, key=lambda mark: mark.attempt)}.values():
        proposal = mark.proposal
        accepted = records.index.history(proposal.name, ["MilestoneAccepted"])
        was_accepted = any(event.fields["progress"]["attempt"] == mark.attempt for event in accepted)
        is_running = mark.attempt == proposal.attempt and proposal.phase in ("building", "submitted")
        was_withdrawn = mark.attempt == proposal.attempt and proposal.phase == "withdrawn"
        if not (is_running or was_accepted or was_withdrawn or proposal.is_automatic):
            raise stale_refusal(records, proposal, mark.attempt, "this branch is")
        if proposal.is_live:
            branch.carried.add(proposal.id)
            branch.built.update(file for it in marks if it.proposal.id == proposal.id for file in it.files)
