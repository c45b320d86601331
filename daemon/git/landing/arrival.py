"""Whether a change is on the target, by the target's content: merged, squashed, rebased, in part, or taken back."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from ....protocol.git import git
from ..change import Change
from ..graph import Commit, History, edits_of, history_of
from ..objects import Edit, diff, memory_of
from ..patches import patch_ids
from ..target import Target
from .fingerprint import Fingerprint, read_lines
from .lines import Lines, Piece, distance
from .trace import GONE, Part, Touches, halves

# So many new lines in the right places are this change, whoever brought them. Fewer could be a coincidence.
_TELLING_LINES = 3


class Landing(NamedTuple):
    how: Literal["merged", "squashed", "rebased", "trailer"]
    commit: str


class Unclear(NamedTuple):
    """Something of it reached the target with `commit`, and only a person can say whether that is the work."""

    why: str
    commit: str
    reverted_by: str | None = None  # the commit that took it back, if no more than half is left
    once: Landing | None = None  # set if all of it landed, and later work has only rewritten it


Finding = Landing | Unclear | None


@dataclass(frozen=True)
class Sought:
    commit: str
    fork: str | None
    edits: tuple[Edit, ...]
    mark: str | None
    pieces: dict[str, Sequence[Piece] | None] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, change: Change, mark: str | None) -> "Sought":
        return cls(change.head, change.fork, change.committed_edits, mark)


def search_stored(worktree: Path, submitted: Sequence[tuple[Fingerprint, str]], target: Target) -> list[Finding]:
    """As `search`, for submissions with their trailers' values."""
    history = history_of(worktree, target.commit, *(it.commit for it, _ in submitted if it.files and not it.edits))
    sought = {(it, mark): _sought(worktree, history, it, mark) for it, mark in submitted}
    found = iter(search(worktree, [it for it in sought.values() if it], target))
    findings = {key: next(found) if it else _by_patch_id(worktree, history, key[0]) for key, it in sought.items()}
    return [findings[key] for key in submitted]


def search(worktree: Path, changes: Sequence[Sought], target: Target) -> list[Finding]:
    """A change is measured again only after a step that touches its files."""
    history, memory = history_of(worktree, target.commit), memory_of(worktree)
    lines: dict[str, Lines] = {}
    starts = [history.first_step_after(change.fork) for change in changes]
    touches = history.touches(worktree, min(starts, default=len(history.steps)))
    searches = [_Search(worktree, history, *it, lines) for it in zip(changes, starts, strict=True)]
    for each in searches:
        each.follow(touches)
    known = {it: memory.answers.get(it.key, it) for it in searches}
    fresh = [it for it in searches if known[it] is it and it.touched]
    lines |= read_lines(worktree, (blob for it in fresh for blob in it.quietest.blobs()))
    fresh = [it for it in fresh if it.is_named or it.quietest.leaves_a_trace() or (len(it.touched) > 1 and it.is_close)]
    lines |= read_lines(worktree, (blob for it in fresh for part in it.parts for blob in part.blobs()))
    for each in (it for it in searches if known[it] is it):
        known[each] = each.conclude() if each in fresh or not each.touched else None
        if each not in fresh or all(part.is_legible for part in each.parts):  # else a fetch may tell more
            memory.keep(each.key, known[each])
    return [known[it] for it in searches]


class _Search:
    def __init__(self, worktree: Path, history: History, change: Sought, since: int, lines: dict[str, Lines]) -> None:
        self.worktree, self.history, self.change, self.since = worktree, history, change, since
        self.parts = [Part(half, change.pieces.get(half.path), lines) for it in change.edits for half in halves(it)]
        self.is_merged = change.commit in history.arrivals
        named = [it.id for it in history.marked.get(change.mark or "", ())]
        # A submitted commit that is itself a step may be anybody's, which its builder has only pulled.
        if self.is_merged and not history.is_step(history.graph.commits[change.commit]):
            named.append(change.commit)
        # The steps that say that they bring it.
        self.carriers = sorted({step for id in named if (step := history.arrivals[id]) >= since})

    def follow(self, touches: Touches) -> None:
        paths = {part.edit.path for part in self.parts}
        is_cut = not self.since and self.history.steps[0].id in memory_of(self.worktree).shallow_roots
        for part in self.parts:
            if is_cut:  # a shallow clone's first commit adds every file that there is
                part.versions[0] = GONE
            part.follow(touches, self.since, paths)

    @property
    def is_named(self) -> bool:
        """Whether the target has its commit or its trailer."""
        return self.is_merged or bool(self.carriers)

    @cached_property
    def touched(self) -> list[Part]:
        return [part for part in self.parts if part.versions]

    @cached_property
    def steps(self) -> list[int]:
        return sorted({step for part in self.parts for step in part.versions})

    @property
    def quietest(self) -> Part:
        return min(self.touched, key=lambda part: len(part.versions))

    @property
    def is_close(self) -> bool:
        """Whether one step touched most of its files, as a squash with a late fix would."""
        return any(
            2 * sum(step in it.versions for it in self.parts) > len(self.parts) for step in self.quietest.versions
        )

    @cached_property
    def key(self) -> tuple[object, ...]:
        last = (self.history.steps[step].id for step in (*self.steps[-1:], *self.carriers))
        return ("finding", self.change, self.is_merged, *last)

    @cached_property
    def size(self) -> int:
        return sum(part.change.size for part in self.parts)

    def held(self, step: int) -> int:
        """How much of the change the target had after that step, from none to `size`."""
        return self._totals[bisect_right(self.steps, step)]

    @cached_property
    def _totals(self) -> list[int]:
        gains = dict.fromkeys(self.steps, 0)
        for part in self.parts:
            for step, version in part.versions.items():
                gains[step] += part.held(version) - part.held(part.at(step - 1))
        return [0, *accumulate(gains.values())]

    def conclude(self) -> Finding:
        if not self.parts:
            return Landing("merged", self.change.commit) if self.is_merged else None
        if not self.steps:
            step = self.history.arrivals.get(self.change.commit)
            return None if step is None else self._unclear("none of its change came with it", step)
        whole = [step for step in self.steps if self.held(step) == self.size and self.held(step - 1) < self.size]
        if whole:
            arrival, landing = whole[-1], self._whole_landing(whole[-1])
        elif self.carriers and self._was_edited_on_arrival(self.carriers[-1]):
            arrival = self.carriers[-1]
            landing = self._landing("trailer", arrival)
        else:
            return self._partial()
        return self._taken_back(arrival, landing) or landing

    def _whole_landing(self, arrival: int) -> Finding:
        gains = [step for step in self.steps if step <= arrival and self.held(step) > self.held(step - 1)]
        is_exact = all(part.at(arrival) == part.wanted for part in self.parts) or all(map(self._only_adds_it, gains))
        if not is_exact and arrival in self.carriers:
            return self._landing("trailer", arrival)
        if is_exact or self.is_merged or sum(len(part.change.new_lines) for part in self.parts) >= _TELLING_LINES:
            commit = self.history.graph.commits.get(self.change.commit)
            is_replayed = commit and commit.authorship == self.history.steps[arrival].authorship
            return self._landing("rebased" if is_replayed or len(gains) > 1 else "squashed", arrival)
        return self._unclear("its few lines are there among other changes, which may be a coincidence", arrival)

    def _only_adds_it(self, step: int) -> bool:
        moved = sum(distance(part.lines_at(step - 1), part.lines_at(step)) for part in self.parts)
        return moved == self.held(step) - self.held(step - 1)

    def _was_edited_on_arrival(self, step: int) -> bool:
        """Whether the step has, wherever some of the change is missing, lines that were written for the occasion."""
        lacking = [part for part in self.parts if part.held(part.at(step)) < part.change.size]
        if not all(step in part.versions and part.is_legible for part in lacking):
            return False
        drafts = self._drafts(step)
        if drafts is None or (not self.is_merged and self._is_not_the_last_version(step)):
            return False
        for part in lacking:
            written = set(part.lines_at(step)).difference(part.lines_at(step - 1), part.change.before, drafts)
            if len(written - part.change.new_lines) < max(1, len(part.change.new_lines - set(part.lines_at(step))) / 2):
                return False
        return True

    @cached_property
    def _own_commits(self) -> list[Commit] | None:
        """The attempt's commits that the clone remembers, amended ones too. None if it lacks the submitted one."""
        if self.is_merged:
            return []
        search = ("--all", "--reflog", "--fixed-strings", "--regexp-ignore-case", f"--grep={self.change.mark}")
        heads = [self.change.commit, *git(self.worktree, "rev-list", *search, f"^{self.history.tip}", "--").split()]
        self.history.graph.load(self.worktree, heads)
        return self.history.off_target(*heads) if self.change.commit in self.history.graph.commits else None

    def _drafts(self, step: int) -> set[int] | None:
        """The lines of the attempt's earlier versions, and of other work that the step may have brought with it."""
        if self._own_commits is None:
            return None
        graph = self.history.graph
        if self.is_merged:
            others = [id for id, arrival in self.history.arrivals.items() if arrival == step]
        else:
            built_on_it = ("rev-list", "--all", "--reflog", "--ancestry-path", f"^{self.change.commit}", "--")
            graph.load(self.worktree, others := git(self.worktree, *built_on_it).split())
        commits = [*self._own_commits, *filter(None, map(graph.commits.get, others))]
        blobs = [edit.after for edits in edits_of(self.worktree, commits).values() for edit in edits]
        lines = read_lines(self.worktree, blobs)
        return {line for blob in blobs for line in lines.get(blob or "", ())}

    def _is_not_the_last_version(self, step: int) -> bool:
        """A merge or a copy of some of its commits, or what it was built on, names the attempt as a squash does."""
        commit, own = self.history.steps[step], self._own_commits or []
        if len(commit.parents) > 1 or len(commit.marks) > 1:
            return True
        is_beneath = any(self.history.arrivals.get(parent, -1) >= step for it in own for parent in it.parents)
        is_older = commit.committed_at < self.history.graph.commits[self.change.commit].committed_at
        return is_beneath or is_older or any(it.authorship == commit.authorship for it in own)

    def _partial(self) -> Finding:
        best = max(self.steps, key=self.held)
        if not all(part.is_legible for part in self.parts):
            for part in self.parts:
                new = {piece for piece in part.pieces or () if isinstance(piece, int)}
                if not part.versions or not new.issubset(part.lines_at(self.steps[-1])):
                    break
            else:
                return self._unclear("this clone lacks the commits to compare it with: fetch them", self.steps[-1])
        has_new_lines = any(part.change.new_lines.intersection(part.lines_at(best)) for part in self.touched)
        if self.is_named or (has_new_lines and 2 * self.held(best) > self.size):
            lacking = [part.edit.path for part in self.parts if part.held(part.at(best)) < part.change.size]
            others = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
            step = self.carriers[-1] if self.carriers else best
            return self._unclear(f"not all of its change to {lacking[0]}{others} is there", step)
        return None

    def _taken_back(self, arrival: int, landing: Finding) -> Unclear | None:
        """Later work may rewrite some of it. If that undid any of it, or left no more than half, it is in doubt.

        The attempt's own later commits are fixes, unless they undo most of it.
        """
        arrived, last = self.held(arrival), self.steps[-1]
        if self.held(last) >= arrived:
            return None
        losses = [
            (step, part)
            for part in self.parts
            if part.held(part.at(last)) < part.held(part.at(arrival))
            for step in part.versions
            if step > arrival and part.held(part.at(step)) < part.held(part.at(step - 1))
        ]
        commit, is_mostly_gone = self.history.steps[arrival].id, 2 * self.held(last) <= arrived
        for step, part in losses:
            if (is_mostly_gone or step not in self.carriers) and self._is_taken_back(part, step):
                undoer = self.history.steps[step].id
                return Unclear(
                    f"{undoer[:10]} took back its change to {part.edit.path}",
                    commit,
                    undoer if is_mostly_gone else None,
                )
        if is_mostly_gone and (others := [step for step, _ in losses if step not in self.carriers]):
            why = f"{self.history.steps[others[-1]].id[:10]} has replaced most of it"
            return Unclear(why, commit, once=landing if isinstance(landing, Landing) else None)
        return None

    def _is_taken_back(self, part: Part, step: int) -> bool:
        return self.history.steps[step].subject.startswith('Revert "') or part.is_taken_back_at(step)

    def _landing(self, how: Literal["squashed", "rebased", "trailer"], step: int) -> Landing:
        return Landing("merged", self.change.commit) if self.is_merged else Landing(how, self.history.steps[step].id)

    def _unclear(self, why: str, step: int) -> Unclear:
        return Unclear(why, self.history.steps[step].id)


def _sought(worktree: Path, history: History, submitted: Fingerprint, mark: str) -> Sought | None:
    """None if its edits were not stored and its commit is not in this clone."""
    edits: Iterable[Edit] = [Edit(*(getattr(record, name) for name in Edit._fields)) for record in submitted.edits]
    if submitted.files and not edits:
        if submitted.commit not in history.graph.commits:
            return None
        files = set(submitted.files)
        edits = (edit for edit in diff(worktree, submitted.base, submitted.commit) if edit.path in files)
    return Sought(submitted.commit, submitted.base, tuple(edits), mark, {it.path: it.lines for it in submitted.edits})


def _by_patch_id(worktree: Path, history: History, submitted: Fingerprint) -> Finding:
    """A patch id does not say where in a file the lines stand, so a match is only a reason to ask."""
    since = history.first_step_after(submitted.base)
    touches = history.touches(worktree, since)
    numbers = sorted({step for file in submitted.files for step, _ in touches.get(file, ()) if step >= since})
    steps = [(step.id, *step.parents[:1]) for step in map(history.steps.__getitem__, numbers)]
    key = ("patch ids", submitted, *steps[-1:])
    for commit, id in reversed(
        memory_of(worktree).recall(key, lambda: patch_ids(worktree, steps, submitted.files)).items()
    ):
        if id in (submitted.patch_id, *submitted.commit_patch_ids[-1:]):
            return Unclear(f"this clone lacks its commit {submitted.commit[:10]} to compare it with", commit)
    return None
