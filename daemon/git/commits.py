"""Commits, with the files that each changes."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...protocol.git import git_bytes
from ...protocol.identifiers import CommitId
from .graph import History, edits_of, marks_in
from .objects import paths_of
from .target import ask


@dataclass(frozen=True)
class Commit:
    id: CommitId
    authored_at: int
    authorship: str  # the author's date and the subject, which a rebase keeps
    marks: frozenset[str]  # the values of its trailers
    files: list[str]


def read_commits(worktree: Path, *revisions: str) -> list[Commit]:
    """A merge lists only the files that differ from all of its parents."""
    shape = ("--format=%x00%x00%H %at %B", "--name-only", "--no-renames", "-c", "-z", "--no-show-signature", "--root")
    output = git_bytes(worktree, "log", *shape, *revisions, "--").decode(errors="replace")
    commits = []
    for entry in re.split(r"\0\0(?=[0-9a-f]{40,64} \d+ )", output)[1:]:
        header, *files = entry.split("\0")
        id, authored_at, message = header.split(" ", 2)
        authorship = f"{authored_at} " + " ".join(message.strip().partition("\n\n")[0].splitlines())
        names = [name for file in files if (name := file.lstrip("\n"))]
        commits.append(Commit(CommitId(id), int(authored_at), authorship, marks_in(message), names))
    return commits


def commits_off_target(worktree: Path, history: History, head: str) -> list[Commit]:
    """As `read_commits`, from what is remembered, and a merge lists no files. `head` must be loaded."""
    commits = history.off_target(head)
    edits = edits_of(worktree, commits)
    return [
        Commit(CommitId(it.id), int(it.authorship.split()[0]), it.authorship, it.marks, list(paths_of(edits[it.id])))
        for it in reversed(commits)
    ]


def merge_base(worktree: Path, *commits: str) -> str | None:
    return ask(worktree, "merge-base", *commits)
