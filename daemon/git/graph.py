"""A clone's commits and how they reached the target. Each is read once, for all worktrees and submissions."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ...protocol.git import git_bytes
from .objects import Edit, diffs, memory_of

TRAILER = "WorkLedger-Attempt"

_MOST_OLD_COMMITS = 10_000  # of the target, when it is first read
_MOST_TIPS = 500
# A squash quotes its commits' messages, so a trailer may be indented or in a list.
_MARK = re.compile(rf"^[ \t*>-]*{TRAILER}:[ \t]*(P\d{{1,9}}/\d{{1,9}}/[0-9a-f]{{8}})\b", re.MULTILINE | re.IGNORECASE)
_FIXES = re.compile(r"^[ \t*>-]*WorkLedger-Fixes:(.*)", re.MULTILINE | re.IGNORECASE)
_MOST_FIXES = 100


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    committed_at: int
    authorship: str  # the author's date and the subject, which a rebase keeps
    marks: frozenset[str]  # the values of its trailers: the attempts that it belongs to
    author: str
    fixes: tuple[str, ...]  # the gaps that its trailers name, as they were typed

    @property
    def subject(self) -> str:
        return self.authorship.partition(" ")[2]

    @property
    def parent(self) -> str | None:
        return self.parents[0] if self.parents else None


class Graph:
    def __init__(self) -> None:
        self.commits: dict[str, Commit] = {}
        self.children: dict[str, list[Commit]] = {}
        self.marked: dict[str, list[Commit]] = {}  # by attempt
        self.histories: dict[str, History] = {}
        self._tips: list[str] = []  # what these reach has been read, or is the target's distant past
        self._lock = threading.Lock()

    def load(self, worktree: Path, tips: Iterable[str]) -> None:
        """Reads what `tips` add. Those that the clone lacks are passed over."""
        wanted = set(tips)
        with self._lock:
            if new := [tip for tip in wanted if tip not in self.commits]:
                limit = [] if self._tips else [f"--max-count={_MOST_OLD_COMMITS}"]
                self._read(worktree, [*new, *(f"^{tip}" for tip in self._tips)], *limit)
                if old := [tip for tip in new if tip not in self.commits]:
                    self._read(worktree, old, "--no-walk")
                self._tips += [tip for tip in new if tip in self.commits]
                if len(self._tips) > _MOST_TIPS:
                    self._tips = [tip for tip in self._tips if tip not in self.children]

    def _read(self, worktree: Path, revisions: list[str], *options: str) -> None:
        shape = ("--ignore-missing", "--encoding=UTF-8", "--format=%P%n%ct%n%an%n%at %s%n%B%x00", *options, "--stdin")
        output = git_bytes(worktree, "rev-list", *shape, input="\n".join([*revisions, ""]).encode())
        read = {}
        for entry in output.decode(errors="replace").split("\0")[:-1]:
            header, parents, committed_at, author, authorship, message = entry.lstrip("\n").split("\n", 5)
            id, marks = header.split()[1], marks_in(message)
            fixes = tuple(" ".join(_FIXES.findall(message)).replace(",", " ").split()[:_MOST_FIXES])
            read[id] = Commit(id, tuple(parents.split()), int(committed_at or 0), authorship, marks, author, fixes)
        for commit in (commit for id, commit in read.items() if id not in self.commits):
            for parent in commit.parents:
                self.children.setdefault(parent, []).append(commit)
            for mark in commit.marks:
                self.marked.setdefault(mark, []).append(commit)
        self.commits.update(read)


class _Examined(NamedTuple):
    steps: range
    touches: dict[str, list[tuple[int, Edit]]]
    latest: dict[str, int]  # for each file and folder, with its case folded, the last step that changed it


class History:
    """The target as of one commit. Its *steps* are its first parents, oldest first: a merge is all that it brought."""

    def __init__(self, graph: Graph, tip: str | None) -> None:
        """It starts from what is known of an earlier tip, if the target has only moved forward since."""
        self.graph, self.tip = graph, tip
        new, known, commit = [], graph.histories, graph.commits.get(tip or "")
        while commit and commit.id not in known:
            new.append(commit)
            commit = graph.commits.get(commit.parent or "")
        earlier = known[commit.id] if commit else None
        self.steps: list[Commit] = [*(earlier.steps if earlier else ()), *reversed(new)]
        # For each commit on the target, the step that brought it.
        self.arrivals: dict[str, int] = dict(earlier.arrivals) if earlier else {}
        self.marked: dict[str, list[Commit]] = dict(earlier.marked) if earlier else {}  # by attempt, as they arrived
        for number in range(len(self.steps) - len(new), len(self.steps)):
            for commit in self.off_target(self.steps[number].id):
                self.arrivals[commit.id] = number
                for mark in commit.marks:
                    self.marked[mark] = [*self.marked.get(mark, ()), commit]
        self._examined = earlier._examined if earlier else _Examined(range(0), {}, {})
        self._lock = threading.Lock()

    def off_target(self, *heads: str) -> list[Commit]:
        """The commits that `heads` reach and the target does not, parents first. The heads must be loaded."""
        found: dict[str, Commit] = {}
        entered, pending = set(), list(heads)
        while pending:
            id = pending[-1]
            commit = self.graph.commits.get(id)
            if not commit or id in self.arrivals or id in found:
                pending.pop()
            elif id in entered:
                found[pending.pop()] = commit
            else:
                entered.add(id)
                pending += reversed(commit.parents)
        return list(found.values())

    def is_step(self, commit: Commit) -> bool:
        return commit.id in self.arrivals and self.steps[self.arrivals[commit.id]].id == commit.id

    def has_marked_elsewhere(self, mark: str | None) -> bool:
        return any(commit.id not in self.arrivals for commit in self.graph.marked.get(mark or "", ()))

    def first_step_after(self, commit: str | None) -> int:
        """The first step that can hold something which `commit` lacks. Zero if that is not known."""
        known = self.graph.commits.get(commit or "")
        while known and known.id not in self.arrivals:
            known = self.graph.commits.get(known.parent or "")
        if not known:
            return 0
        return self.arrivals[known.id] + self.is_step(known)

    def brought_beneath(self, commit: str | None) -> set[str]:
        """`commit` and those of its ancestors that reached the target in the same step."""
        step, found, pending = self.arrivals.get(commit or ""), set(), [commit or ""]
        while pending and step is not None:
            if (id := pending.pop()) not in found and self.arrivals.get(id) == step:
                found.add(id)
                pending += self.graph.commits[id].parents
        return found

    def touches(self, worktree: Path, since: int) -> dict[str, list[tuple[int, Edit]]]:
        """By path, the steps that changed it, in order. It holds those from `since` on, and perhaps earlier ones."""
        return self._examine(worktree, since).touches

    def last_touch(self, worktree: Path, since: int, paths: Iterable[str]) -> Commit | None:
        """The last step from `since` on that changed one of these files or folders, in any case of letters."""
        latest = self._examine(worktree, since).latest
        last = max(latest.get(path.casefold(), -1) for path in paths)
        return self.steps[last] if last >= since else None

    def _examine(self, worktree: Path, since: int) -> _Examined:
        with self._lock:
            known, end = self._examined, len(self.steps)
            start, stop = (known.steps.start, known.steps.stop) if known.steps else (end, end)
            if not (numbers := [*range(since, start), *range(stop, end)]):
                return known
            edits = diffs(worktree, [(self.steps[number].parent, self.steps[number].id) for number in numbers])
            found: dict[str, list[tuple[int, Edit]]] = {}
            for number in numbers:
                for edit in edits[self.steps[number].id]:
                    for path in {edit.old_path, edit.path}:
                        found.setdefault(path, []).append((number, edit))
            touches, latest = dict(known.touches), dict(known.latest)
            for file, steps in found.items():
                touches[file] = sorted([*touches[file], *steps], key=itemgetter(0)) if file in touches else steps
                path, last = unicodedata.normalize("NFC", file).casefold(), steps[-1][0]
                while latest.get(path, -1) < last:
                    latest[path], path = last, path.rpartition("/")[0] or "."
            self._examined = _Examined(range(min(since, start), end), touches, latest)
            return self._examined


def graph_of(worktree: Path) -> Graph:
    memory = memory_of(worktree)
    with memory.lock:
        return memory.recall("graph", Graph)


def history_of(worktree: Path, tip: str | None, *others: str) -> History:
    """Of the target at `tip`, or of none. The commits that `others` reach are loaded too."""
    graph = graph_of(worktree)
    graph.load(worktree, [tip] if tip else [])
    graph.load(worktree, others)
    if not (history := graph.histories.get(tip or "")):
        history = History(graph, tip)
        graph.histories = dict([*graph.histories.items()][-2:]) | {tip or "": history}
    return history


def marks_in(message: str) -> frozenset[str]:
    """The values of its trailers."""
    return frozenset(mark.capitalize() for mark in _MARK.findall(message))


def edits_of(worktree: Path, commits: Iterable[Commit]) -> dict[str, tuple[Edit, ...]]:
    """What each commit changed. A merge counts as nothing."""
    commits = list(commits)
    plain = diffs(worktree, [(commit.parent, commit.id) for commit in commits if len(commit.parents) < 2])
    return {commit.id: plain.get(commit.id, ()) for commit in commits}
