"""conflicts: what is coming, between live changes and against the target."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations
from typing import get_args

from ....ledger.paths import SYMBOL
from ....protocol import replies
from ....protocol.git import GitError
from ...git.graph import history_of
from ...git.target import Target
from ...git.uncommitted import checked_out
from ...index import claims, proposals
from ...index.proposals import Proposal
from ...workspace.findings import Finding, unseen
from ...workspace.sides import Side
from ...workspace.trial_merge import trial_merges
from ..base.access import Reader
from ..base.changes import existing_worktree
from ..base.messages import tell
from ..base.operation import operation
from ..base.request import Limit
from ..base.views import page
from .outside import described, outside_side, outside_work
from .sides import AttemptSide, attempt_sides, target_side

TARGET = "target"

_GRAVITY = get_args(replies.ConflictKind)
_MOST_TOLD = 3

Meeting = tuple[str, str, Side, Side]


@operation("conflicts")
def conflicts(reader: Reader, id: str | None = None, limit: Limit = 50) -> replies.Conflicts:
    asked, target = id and reader.proposal(id).name, reader.target(fetch=False)
    if target:  # one process reads every branch's commits, in place of one for each attempt
        history_of(reader.home, target.commit, *target.heads)
    attempts = attempt_sides(reader, proposals.under_way(reader.index, reader.now), target)
    meetings = [it for it in (*_pairs(attempts), *_with_target(attempts, target)) if not asked or asked in it[:2]]
    unseen_ones = (it for it in _with_unseen(reader, attempts) if not asked or asked in it["between"])
    outside = _with_outside(reader, [it for it in attempts if not asked or asked == it.proposal.name])
    found = _gravest_first([*_tried(reader, meetings), *unseen_ones, *outside])
    return {**page(found, len(found), limit), "notices": []}


def with_target(reader: Reader, asked: Sequence[Proposal], *, is_exact: bool = True) -> list[replies.Coming]:
    """What would go wrong if these were merged now. Work that merges and changes one function is left out."""
    if not (under_way := [it for it in asked if it.is_under_way]):
        return []
    target = reader.target(fetch=False)
    if is_exact and target:  # that spares a look through its files
        under_way = [it for it in under_way if not _is_built_on(reader, it, target)]
    attempts = attempt_sides(reader, under_way, target, watch=None if is_exact else ())
    found = _tried(reader, list(_with_target(attempts, target)))
    for item in found:
        item.pop("sides")  # `status` and `show` stay short
    return _gravest_first([it for it in found if it["kind"] != "same_symbol"])


def tell_of_target(reader: Reader, in_hand: Sequence[Proposal]) -> None:
    """Tells each builder, once for a file, that the target has changed its lines."""
    for proposal in in_hand:
        for item in with_target(reader, [proposal], is_exact=False)[:_MOST_TOLD]:
            key = f"target {proposal.identity} {proposal.attempt} {item['kind']} {item['path']} {item['symbol']}"
            tell(reader, proposal, f"{item['message']}. Merge or rebase on the target now, while that is easy", key)


def _is_built_on(reader: Reader, proposal: Proposal, target: Target) -> bool:
    """Whether its worktree holds all of the target."""
    with suppress(GitError):
        if proposal.phase == "building" and (worktree := existing_worktree(reader, proposal)):
            head = checked_out(worktree, target.branches)[1]
            if not head or head == target.commit:
                return bool(head)
            own = history_of(worktree, target.commit, head).off_target(head)
            return any(target.commit in commit.parents for commit in own)
    return False


def _pairs(attempts: list[AttemptSide]) -> Iterator[Meeting]:
    for one, other in combinations([it for it in attempts if it.side and it.side.files], 2):
        assert one.change and other.change and one.side and other.side
        if not one.change.worktree or one.change.worktree != other.change.worktree:
            yield one.proposal.name, other.proposal.name, one.side, other.side


def _with_target(attempts: list[AttemptSide], target: Target | None) -> Iterator[Meeting]:
    for it in attempts:
        if it.change and it.side and it.side.files and (gained := target_side(it.change, target)):
            yield it.proposal.name, TARGET, it.side, gained


def _with_outside(reader: Reader, attempts: list[AttemptSide]) -> Iterator[replies.Coming]:
    for it in attempts:
        if it.side and (branches := outside_work(reader, it.side.by_path)):
            results = trial_merges(reader.worktree, [(it.side, outside_side(reader, branch)) for branch in branches])
            for branch, findings in zip(branches, results, strict=True):
                for finding in findings:
                    view = _view(finding, it.proposal.name, f"the branch {described(reader, branch)}")
                    view["between"][1] = branch.name
                    yield view


def _with_unseen(reader: Reader, attempts: list[AttemptSide]) -> Iterator[replies.Coming]:
    hidden = {it.proposal.id: it.proposal for it in attempts if not it.side}
    for it in attempts if hidden else []:
        for path in [file.path for file in it.side.files] if it.side else it.proposal.record.paths:
            holders = {held.proposal for held in claims.overlapping(reader.index, reader.rules.hashed(path))}
            for id in sorted(holders.intersection(hidden)):
                if it.side or id > it.proposal.id:
                    yield _view(unseen(path.partition(SYMBOL)[0]), it.proposal.name, hidden[id].name)


def _tried(reader: Reader, meetings: list[Meeting]) -> list[replies.Coming]:
    results = trial_merges(reader.worktree, [(one, other) for _, _, one, other in meetings])
    return [_view(it, *meeting[:2]) for meeting, found in zip(meetings, results, strict=True) for it in found]


def _view(finding: Finding, one: str, other: str) -> replies.Coming:
    return {
        "kind": finding.kind,
        "path": finding.path,
        "between": [one, other],
        "symbol": finding.symbol,
        "message": finding.sentence(one, "the target" if other == TARGET else other),
        "sides": [{"place": str(place), "lines": place.quoted()} for place in (finding.one, finding.other)],
    }


def _gravest_first(items: list[replies.Coming]) -> list[replies.Coming]:
    return sorted(items, key=lambda it: (_GRAVITY.index(it["kind"]), it["path"]))
