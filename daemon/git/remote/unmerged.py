"""The remotes' branches that hold something which the target lacks."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..change import Change
from ..graph import Commit, History, history_of
from ..landing.arrival import Finding, Sought, Unclear, search
from ..objects import diffs
from ..target import Target


@dataclass(frozen=True, eq=False)
class Unmerged:
    name: str  # with its remote's, as in origin/fix
    change: Change

    @property
    def tip(self) -> Commit:
        return self.change.commits[-1]

    @property
    def short_name(self) -> str:
        return self.name.partition("/")[2]

    @cached_property
    def fixes(self) -> list[str]:
        """What its trailers name, as they were typed."""
        return list(dict.fromkeys(id for commit in self.change.commits for id in commit.fixes))


def unmerged_branches(worktree: Path, target: Target, since: int) -> list[Unmerged]:
    """Those with a commit after `since`, newest first. A thousand take about as many git processes as one."""
    history = history_of(worktree, target.commit, *target.heads)
    own_name = target.branch
    ahead: dict[str, tuple[str, str, list[Commit]]] = {}  # by tip, so that a branch on two remotes counts once
    for name, tip in target.branches.items():
        is_new = tip not in ahead and Target.short_name(name) != own_name
        if is_new and (last := history.graph.commits.get(tip)) and last.committed_at >= since:
            commits = history.off_target(tip)
            if fork := _fork(history, commits):
                ahead[tip] = name.split("/", 2)[2], fork, commits
    edits = diffs(worktree, [(fork, tip) for tip, (_, fork, _) in ahead.items()])
    found = [
        Unmerged(name, Change(worktree, tip, fork, fork, tuple(commits), edits[tip]))
        for tip, (name, fork, commits) in ahead.items()
    ]
    changing = [it for it in found if it.change.committed_edits]
    findings = search(worktree, [Sought.of(it.change, None) for it in changing], target)
    kept = [it for it, finding in zip(changing, findings, strict=True) if not _has_arrived(finding)]
    kept += [it for it in found if it.fixes and not it.change.committed_edits]  # an empty commit that says "mine"
    return sorted(kept, key=lambda it: (-it.tip.committed_at, it.name))


def _fork(history: History, commits: list[Commit]) -> str | None:
    """The latest commit of the target that they stand on. None for an unrelated history, such as published pages."""
    parents = (parent for commit in commits for parent in commit.parents if parent in history.arrivals)
    return max(parents, key=history.arrivals.__getitem__, default=None)


def _has_arrived(finding: Finding) -> bool:
    return bool(finding.once or finding.reverted_by) if isinstance(finding, Unclear) else bool(finding)
