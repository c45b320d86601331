"""An attempt's change: its worktree, branch, base, head and uncommitted edits.

What the builder merely pulled, merged or rebased over lies beneath the base. Git is asked once for each state of the
tree, so callers ask again and keep nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...protocol.git import GitError, git
from .graph import Commit, History, edits_of, history_of
from .objects import Edit, diff, memory_of, net_edits, path_text, paths_of
from .patches import last_landed_stage
from .target import Target, ask
from .uncommitted import Status, commit_edits, interruption, last_move, read_status, uncommitted_edits

_MOST_LOGGED_MOVES = 500
_COMMITTER = ("-c", "user.name=WorkLedger", "-c", "user.email=workledger@localhost")
_REBASE_STEP = r"[^:]* \((pick|reword|edit|squash|fixup|continue)\)"
_MAKES_A_COMMIT = rf"^(commit( \((amend|initial|cherry-pick)\))?|cherry-pick|revert|am|{_REBASE_STEP}):"


class Origin(NamedTuple):
    """What the ledger knows of an attempt, to tell its commits from other people's."""

    started_from: str | None = None  # the commit that it began on
    mark: str | None = None  # the value of its trailer
    claims: Callable[[str], bool] = lambda file: True
    is_others: Callable[[Commit], bool] = lambda commit: False
    log: str | None = "HEAD"  # whose log lists the commits that it made: its branch's, if its worktree is gone


NO_ORIGIN = Origin()


@dataclass(frozen=True)
class Change:
    repository: Path  # any worktree of the clone
    head: str
    base: str | None  # what `head` is compared with. None if the change holds the very first commit
    fork: str | None  # where it left the target: `base`, unless other work lies between
    commits: tuple[Commit, ...]  # its own, parents first
    committed_edits: tuple[Edit, ...]
    branch: str | None = None
    status: Status | None = field(default=None, compare=False)

    @property
    def worktree(self) -> Path | None:
        """None where only its commits are known."""
        return self.status and self.status.worktree

    @property
    def interrupted(self) -> str | None:
        """The git command that has stopped halfway in its worktree, such as `rebase`."""
        return self.worktree and interruption(self.worktree)

    @cached_property
    def committed(self) -> tuple[str, ...]:
        return paths_of(self.committed_edits)

    @cached_property
    def uncommitted(self) -> tuple[str, ...]:
        """Untracked files count, and ignored ones never."""
        return tuple(sorted(map(path_text, self.status.files))) if self.status else ()

    @cached_property
    def files(self) -> tuple[str, ...]:
        return tuple(sorted({*self.committed, *self.uncommitted}))

    @cached_property
    def edits(self) -> tuple[Edit, ...]:
        """From the base to the files as they are now. A rename is known once it is committed."""
        return net_edits([*self.committed_edits, *(uncommitted_edits(self.status).values() if self.status else ())])

    def snapshot(self, within: Callable[[str], bool] = lambda file: True) -> str:
        """A commit of the uncommitted edits `within`, on no branch. With none, the commit that is checked out."""
        if not self.status or not (head := self.status.head):
            return self.head
        edits = {name: edit for name, edit in uncommitted_edits(self.status).items() if within(edit.path)}
        key = ("snapshot", head, *edits.values())
        return (
            memory_of(self.repository).recall(key, lambda: commit_edits(self.repository, head, edits))
            if edits
            else head
        )


def in_worktree(
    worktree: Path,
    target: Target | None,
    origin: Origin = NO_ORIGIN,
    *,
    only: Sequence[str] | None = None,
    watch: Sequence[str] | None = None,
) -> Change | None:
    """None before the first commit.

    `only` narrows the search for uncommitted edits to those paths. With `watch`, no process is started until git, a
    file that was already changed or a watched file is touched, so a first edit to another file may be missed.
    """
    return of_status(read_status(worktree, only, watch), target, origin)


def of_status(status: Status, target: Target | None, origin: Origin = NO_ORIGIN) -> Change | None:
    if not status.head:
        return None
    return replace(of_commit(status.worktree, status.head, target, origin, status.branch), status=status)


def of_commit(
    worktree: Path, commit: str, target: Target | None, origin: Origin = NO_ORIGIN, branch: str | None = None
) -> Change:
    """What `commit`, a full id, would add to the target. It is empty once the target has that commit."""
    return replace(_off_target(worktree, commit, _history(worktree, commit, target, origin), origin), branch=branch)


def of_step(worktree: Path, commit: str, target: Target) -> Change:
    """What one commit brought, against its first parent."""
    found = history_of(worktree, target.commit, commit).graph.commits[commit]
    return Change(worktree, commit, found.parent, found.parent, (found,), diff(worktree, found.parent, commit))


def as_built(worktree: Path, commit: str, target: Target | None, origin: Origin) -> Change:
    """As `of_commit`, with the attempt's commits that the target already has.

    History does not tell whose those are, so trailers and the worktree's log of commits do.
    """
    history = _history(worktree, commit, target, origin)
    change, own = _off_target(worktree, commit, history, origin), _recorded(worktree, history, origin)
    if not change.commits:
        change = _left_behind(worktree, own, history, origin) or change
    arrived = sorted((it for it in own if it.id in history.arrivals), key=lambda it: history.arrivals[it.id])
    if not arrived:
        return change
    earlier = of_commits(worktree, arrived, origin)
    # What arrived after the branch left the target, in the same files, is a copy of its commits and not their start.
    since, files = history.first_step_after(change.fork), set(change.committed)
    stands_on = history.brought_beneath(change.fork)
    beneath = [it for it in arrived if history.arrivals[it.id] < since or it.id in stands_on]
    starts = of_commits(worktree, beneath, origin).committed_edits if beneath else ()
    apart = [it for it in earlier.committed_edits if it.path not in files]
    edits = net_edits([*apart, *(it for it in starts if it.path in files), *change.committed_edits])
    base = change.base if change.commits else earlier.base
    fork = min(earlier.fork, change.fork, key=history.first_step_after) if change.commits else earlier.fork
    return Change(worktree, change.head, base, fork, (*arrived, *change.commits), edits)


def as_named(worktree: Path, commit: str, target: Target, origin: Origin) -> Change:
    """For a commit on the target that its builder names by its id, with no trailer and made elsewhere."""
    change, history = of_step(worktree, commit, target), history_of(worktree, target.commit)
    is_new = history.arrivals.get(commit, -1) >= history.first_step_after(origin.started_from)
    is_own = is_new and not origin.is_others(change.commits[0])
    return replace(
        change, committed_edits=tuple(it for it in change.committed_edits if is_own and origin.claims(it.path))
    )


def lost_past(worktree: Path, head: str, target: Target) -> list[str]:
    """In a shallow clone, the commits beneath `head` that were the target's, before a fetch cut it off from them."""
    if not (roots := memory_of(worktree).shallow_roots):
        return []
    history = history_of(worktree, target.commit, head)
    if roots.isdisjoint(commit.id for commit in history.off_target(head)):
        return []
    return _boundary(worktree, own_commits(worktree, head, history)) or [head]


def of_commits(worktree: Path, commits: Sequence[Commit], origin: Origin = NO_ORIGIN) -> Change:
    """What these commits, oldest first, change between them. Of one without the trailer, only claimed files count."""
    edits, base = edits_of(worktree, commits), commits[0].parent
    counted = [
        edit
        for commit in commits
        for edit in edits[commit.id]
        if origin.mark in commit.marks or origin.claims(edit.path) or origin.claims(edit.old_path)
    ]
    return Change(worktree, commits[-1].id, base, base, tuple(commits), net_edits(counted))


def was_made_by(change: Change, origin: Origin) -> bool:
    """Whether the attempt's log lists any of its commits to claimed files."""
    return bool(_made_in(change.repository, list(change.commits), origin))


def own_commits(worktree: Path, head: str, history: History, origin: Origin = NO_ORIGIN) -> list[Commit]:
    """Those of `head` that are not on the target, less the ones that it only stands on."""
    commits = history.off_target(head)
    began_on = {commit.id for commit in history.off_target(origin.started_from or "")}
    cut = memory_of(worktree).shallow_roots.intersection(commit.id for commit in commits)
    others = {commit.id for commit in commits if origin.mark not in commit.marks and origin.is_others(commit)}
    if not (began_on or cut or others):
        return commits
    made = [it for it in commits if it.id not in others and it.id not in began_on]
    made = _made_in(worktree, made, origin) if cut or others else []
    has_own = {commit.id for commit in made} | {commit.id for commit in commits if origin.mark in commit.marks}
    if (
        cut
    ):  # the target's link to its past is lost, so what precedes the first commit known to be made here is its past
        has_own |= {it.id for it in commits if it.marks and it.id not in cut and it.id not in others}
    for commit in commits:
        if has_own.intersection(commit.parents):
            has_own.add(commit.id)
    pulled = began_on | others | ({commit.id for commit in commits} if cut and has_own else cut)
    beneath = {commit.id for commit in history.off_target(*(pulled - has_own))}
    return [commit for commit in commits if commit.id not in beneath]


def _history(worktree: Path, commit: str, target: Target | None, origin: Origin) -> History:
    tip = target.commit if target else origin.started_from
    return history_of(worktree, tip, commit, *filter(None, [origin.started_from]))


def _off_target(worktree: Path, head: str, history: History, origin: Origin) -> Change:
    commits = own_commits(worktree, head, history, origin)
    if not commits:
        return Change(worktree, head, head, head, (), ())
    bases, fork = _boundary(worktree, commits), next(iter(_boundary(worktree, history.off_target(head))), None)
    base = _merged(worktree, bases)
    if base and origin.started_from and _may_have_landed(worktree, commits, history, base, origin.started_from):
        key = (base, head, origin.started_from)
        base = memory_of(worktree).recall(("stage", *key), lambda: last_landed_stage(worktree, *key))
        earlier = {commit.id for commit in history.off_target(base)}
        commits = [commit for commit in commits if commit.id not in earlier]
    return Change(worktree, head, base, fork or base, tuple(commits), diff(worktree, base, head))


def _may_have_landed(worktree: Path, commits: list[Commit], history: History, base: str, started_from: str) -> bool:
    """Whether the target changed any of their files between `base` and the attempt's start."""
    first, end = history.first_step_after(base), history.first_step_after(started_from)
    if first >= end:
        return False
    touches = history.touches(worktree, first)
    files = {edit.path for edits in edits_of(worktree, commits).values() for edit in edits}
    return any(first <= step < end for file in files for step, _ in touches.get(file, ()))


def _recorded(worktree: Path, history: History, origin: Origin) -> list[Commit]:
    """The commits on the target with its trailer, and those to its claims made here since it began, oldest first."""
    since, start = history.first_step_after(origin.started_from), history.graph.commits.get(origin.started_from or "")
    history.graph.load(worktree, logged := _logged(worktree, origin.log))

    def is_recent(commit: Commit) -> bool:
        if commit.id in history.arrivals:
            return history.arrivals[commit.id] >= since
        return not start or (commit.id != start.id and commit.committed_at >= start.committed_at)

    made = [it for it in map(history.graph.commits.get, logged) if it and is_recent(it)]
    edits = edits_of(worktree, made := [it for it in made if origin.mark in it.marks or not origin.is_others(it)])
    own = [it for it in made if origin.mark in it.marks or any(map(origin.claims, paths_of(edits[it.id])))]
    return [*(it for it in history.marked.get(origin.mark or "", ()) if it not in own), *own]


def _left_behind(worktree: Path, own: list[Commit], history: History, origin: Origin) -> Change | None:
    """A commit that a switch of branch or a rebase left behind is still the change, unless later ones replace it."""
    edits, replayed, covered = edits_of(worktree, own), set(), set()
    for commit in reversed(own):
        files = set(filter(origin.claims, paths_of(edits[commit.id])))
        if commit.id in history.arrivals:
            replayed.add(commit.authorship)
            covered |= files
        elif commit.authorship not in replayed and files - covered:
            change = _off_target(worktree, commit.id, history, origin)
            return change if change.committed_edits else None
    return None


def _made_in(worktree: Path, commits: list[Commit], origin: Origin) -> list[Commit]:
    logged = set(_logged(worktree, origin.log)) if commits else set()
    edits = edits_of(worktree, made := [commit for commit in commits if commit.id in logged])
    return [commit for commit in made if any(map(origin.claims, paths_of(edits[commit.id])))]


def _logged(worktree: Path, log: str | None) -> list[str]:
    """The commits that were made in this worktree, oldest first."""

    def read() -> list[str]:
        search = ("--extended-regexp", f"--grep-reflog={_MAKES_A_COMMIT}", f"--max-count={_MOST_LOGGED_MOVES}")
        listing = git(worktree, "rev-list", "--walk-reflogs", *search, "--ignore-missing", str(log), "--")
        return list(dict.fromkeys(reversed(listing.split())))

    return memory_of(worktree).recall(("logged", worktree, log, last_move(worktree, log)), read) if log else []


def _boundary(worktree: Path, commits: Iterable[Commit]) -> list[str]:
    """The commits that these stand on, less those that another of them holds."""
    by_id = {commit.id: commit for commit in commits}
    parents = sorted({parent for commit in by_id.values() for parent in commit.parents} - by_id.keys())
    if len(parents) < 2:
        return parents
    independent = ("merge-base", "--independent", *parents)
    return memory_of(worktree).recall(independent, lambda: git(worktree, *independent).split())


def _merged(worktree: Path, commits: list[str]) -> str | None:
    """One commit that holds all of them. One that does not merge is left out, and so counts as part of the change."""

    def merge() -> str:
        merged = commits[0]
        for other in commits[1:]:
            try:
                tree = ask(worktree, "merge-tree", "--write-tree", merged, other)
            except GitError:  # unrelated histories, or git before 2.38
                continue
            if tree:
                parents = ("-p", merged, "-p", other)
                merged = git(worktree, *_COMMITTER, "commit-tree", "--no-gpg-sign", *parents, "-m", "Base", tree)
        return merged

    return memory_of(worktree).recall(("merged", *commits), merge) if commits else None
