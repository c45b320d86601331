"""What a range of commits changes, and whose attempts it carries."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....protocol.errors import BadInput
from ....protocol.identifiers import ProposalId
from ...git.change import lost_past, of_commit
from ...git.commits import Commit, merge_base, read_commits
from ...git.patches import changed_files
from ...git.target import Target, is_on_target, resolve_commit
from ...git.worktree import heads
from ...index import proposals
from ...index.proposals import Proposal
from ..acceptance.carried import Mark, marks_of, require_none_stale
from ..acceptance.undoing import require_change_undoes_nothing
from ..base.access import Reader, Records
from ..base.lookups import worktree_of
from ..base.scope import covers

_NEVER = 1 << 63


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
        known += [target.commit, *(past := lost_past(worktree, tip, target))]
        if tip in past:
            message = f"this shallow clone lacks the history of {tip[:10]}, so nothing tells what it changes"
            raise BadInput(message, code="unknown_commit", next=["git fetch --unshallow"])
    commits = read_commits(worktree, tip, *(f"^{commit}" for commit in known))
    files = {file for commit in commits for file in commit.files}
    if files and known and (base := merge_base(worktree, tip, *known)):
        files.intersection_update(changed_files(worktree, base, tip))  # a change that was undone does no harm
    branch.files |= files
    if (carried := _weigh(reader, commits, tip, branch, target)) and target:
        require_change_undoes_nothing(reader, carried, of_commit(worktree, tip, target), target)
    if branch.carried and not skips_landed:  # a pull request: what follows an attempt's commit is part of that attempt
        later = commits[: max((at for at, commit in enumerate(commits) if commit.marks), default=0)]
        branch.built.update(file for commit in later for file in commit.files)


def read_copied(reader: Reader, revisions: list[str], branch: Branch) -> None:
    """For a squash or a cherry-pick: the changes are staged, and these commits say whose they are."""
    ids = [revision for revision in revisions if re.fullmatch(r"[0-9a-f]{40,64}", revision)]
    if commits := read_commits(reader.worktree, "--no-walk", "--ignore-missing", *ids) if ids else []:
        _weigh(reader, commits, ids[0], branch, reader.target(fetch=False))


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
                yield Mark(proposal, attempt, files, tip)


def _beginnings(records: Records, proposal: Proposal) -> dict[int, int]:
    events = records.index.history(proposal.name, ["AttemptBegan"])
    return {event.fields["progress"]["attempt"]: event.time for event in events}


def _weigh(reader: Reader, commits: list[Commit], tip: str, branch: Branch, target: Target | None) -> list[Proposal]:
    """Gives the live work that these commits carry."""
    marks = [*_worktree_marks(reader, commits, tip), *marks_of(reader, commits, target)]
    require_none_stale(reader, marks, target)
    live = [mark for mark in marks if mark.proposal.is_live]
    branch.carried.update(mark.proposal.id for mark in live)
    branch.built.update(file for mark in live for file in mark.files)
    return list({mark.proposal.id: mark.proposal for mark in live}.values())
