"""One ref of a remote, whose commits hold files and share no history with the project's."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ....protocol.git import UNHOOKED, GitError, git
from ....protocol.text import one_line, shorten
from ..objects import read_blobs
from ..target import FETCH_QUIETLY, ask

# Under another name than the remote's, so that `push --mirror` from here cannot put an older one in its place.
_COPY = "refs/workledger/fetched"
_NO_BRANCH = "refs/workledger/unwritten"
_TRANSFER_SECONDS = 600
_BATCH_BYTES = 32 << 20
_ALONE = ("--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")

_fetching = threading.Lock()


@dataclass(frozen=True)
class RemoteRef:
    worktree: Path
    remote: str
    name: str

    def __str__(self) -> str:
        return f"{self.name} on {self.remote}"

    def fetch(self) -> str | None:
        """The id that it has now. None if the remote has no such ref."""
        with _fetching:
            try:
                self._transfer("fetch", *FETCH_QUIETLY, "--refmap=", "--", self.remote, f"+{self.name}:{_COPY}")
            except GitError as error:
                if "couldn't find remote ref" in error.message.lower():
                    return None
                raise
            return git(self.worktree, "rev-parse", "--verify", _COPY)

    def push(self, commit: str) -> None:
        """Never by force."""
        self._transfer("push", "--quiet", *_ALONE, "--", self.remote, f"{commit}:{self.name}")

    def _transfer(self, verb: str, *arguments: str) -> None:
        try:
            git(self.worktree, *UNHOOKED, verb, *arguments, timeout_seconds=_TRANSFER_SECONDS)
        except GitError as error:
            error.message = f"cannot {verb} {self}: {shorten(one_line(' '.join(error.message.split())), 400)}"
            raise


def commit_files(worktree: Path, parent: str | None, files: Iterable[tuple[str, bytes]], message: str) -> str:
    """A commit, on no branch, that adds `files` to those of `parent`."""
    stream = [
        f"commit {_NO_BRANCH}\nmark :1\ncommitter WorkLedger <workledger@localhost> now",
        f"data <<END\n{message}\nEND" + (f"\nfrom {parent}" if parent else ""),
        *(f"M 100644 {git(worktree, 'hash-object', '-w', '--stdin', input=content)} {path}" for path, content in files),
        f"\nget-mark :1\nreset {_NO_BRANCH}\n",
    ]
    return git(worktree, "fast-import", "--quiet", "--date-format=now", input="\n".join(stream).encode())


def entries_of(worktree: Path, commit: str) -> dict[str, str]:
    """Each file's and folder's id by its path. Git lists an object once, so a crafted tree cannot multiply."""
    if not (tree := ask(worktree, "rev-parse", "--verify", "--quiet", f"{commit}^{{tree}}")):
        return {}
    listing = git(worktree, "rev-list", "--objects", "--missing=allow-any", tree)
    return {path: id for id, _, path in (line.partition(" ") for line in listing.split("\n"))}


def read_files(worktree: Path, names: Sequence[str], most_bytes: int) -> Iterator[bytes | None]:
    """By their ids or as COMMIT:PATH, a few at a time. None stands for what is no file, or is too large."""
    request = "".join(f"{name}\n" for name in names).encode()
    batch: list[str | None] = []
    batch_bytes = 0
    rows = git(worktree, "cat-file", "--batch-check", input=request).split("\n") if names else []
    for number, row in enumerate(rows, 1):
        id, kind, *size = row.split(" ")
        is_read = kind == "blob" and int(size[0]) <= most_bytes
        batch.append(id if is_read else None)
        batch_bytes += int(size[0]) if is_read else 0
        if batch_bytes >= _BATCH_BYTES or number == len(rows):
            blobs = read_blobs(worktree, list(filter(None, batch)))
            yield from (blobs.get(it or "") for it in batch)
            batch, batch_bytes = [], 0
