"""The guard's notes on outside work."""

from ....ledger.paths import SYMBOL
from ...git.change import in_worktree
from ...workspace.trial_merge import trial_merges
from ..base.access import Reader
from ..reading.outside import described, outside_side, outside_work
from .steps import Step, sides_around

_MOST_TRIED = 8  # the newest of the branches that change the files: an edit must not wait for hundreds
_MOST_SHOWN = 3


def outside_notes(reader: Reader, step: Step, written: set[str]) -> list[str]:
    """Where this step newly stops the caller's change from merging with a branch. It never refuses."""
    files = {path for it in written if (path := it.partition(SYMBOL)[0]) in step.files}
    files = {path for path in files if not reader.rules.is_shared(path)}
    if not files or not (branches := outside_work(reader, files, _MOST_TRIED + 1)):
        return []
    target = reader.target(fetch=False)
    if not (change := step.change or in_worktree(reader.worktree, target, watch=sorted(files))):
        return []
    # The caller's own branch, as it was last pushed, is no other work.
    own = {commit.id for commit in change.commits} | {commit.authorship for commit in change.commits}
    branches = [
        it for it in branches if it.short_name != change.branch and own.isdisjoint((it.tip.id, it.tip.authorship))
    ]
    sides = {branch: outside_side(reader, branch) for branch in branches[:_MOST_TRIED]}
    before, after = sides_around(step, change, target, sides.values())
    notes = []
    for branch, found in zip(sides, trial_merges(reader.worktree, [(after, it) for it in sides.values()]), strict=True):
        if found := [it for it in found if it.one.path in files]:
            known = {it.identity for it in trial_merges(reader.worktree, [(before, sides[branch])])[0]}
            other = f"the branch {described(reader, branch)}"
            notes += [f"{it.kind}: {it.sentence('your change', other)}" for it in found if it.identity not in known]
    return [f"{note}. That is outside work, and refuses nothing" for note in notes[:_MOST_SHOWN]]
