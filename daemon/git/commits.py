"""Commits, with the files that each changes."""

import re
from dataclasses import dataclass
from pathlib import Path

from ...protocol.git import git_bytes
from ...protocol.identifiers import CommitId
from .target import ask


@dataclass(frozen=True)
class Commit:
    id: CommitId
    authored_at: int
    message: str
    files: list[str]

    @property
    def authorship(self) -> str:
        """The author's date and the subject, which a rebase keeps."""
        return f"{self.authored_at} " + " ".join(self.message.strip().partition("\n\n")[0].splitlines())


def read_commits(worktree: Path, *revisions: str) -> list[Commit]:
    """A merge lists only the files that differ from all of its parents."""
    shape = ("--format=%x00%x00%H %at %B", "--name-only", "--no-renames", "-c", "-z", "--no-show-signature", "--root")
    output = git_bytes(worktree, "log", *shape, *revisions, "--").decode(errors="replace")
    commits = []
    for entry in re.split(r"\0\0(?=[0-9a-f]{40,64} \d+ )", output)[1:]:
        header, *files = entry.split("\0")
        id, authored_at, message = header.split(" ", 2)
        commits.append(
            Commit(CommitId(id), int(authored_at), message, [name for file in files if (name := file.lstrip("\n"))])
        )
    return commits


def merge_base(worktree: Path, *commits: str) -> str | None:
    return ask(worktree, "merge-base", *commits)
