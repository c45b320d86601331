"""Name commits, and find the branch that work must land on."""

import contextlib
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...protocol.errors import BadInput
from ...protocol.git import GitError, git
from ...protocol.identifiers import CommitId
from ...protocol.location import common_git_folder
from .file_times import recall_until_written
from .objects import common_folder_of, memory_of, read_objects

FETCH_SECONDS = 10.0
FETCH_QUIETLY = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
_REST_SECONDS = 120  # after a fetch that ran out of time, so that each command does not wait again
USUAL_NAMES = ("main", "master", "trunk")
_LOCAL = "refs/heads/"
_REMOTE = "refs/remotes/"
_STASH = "refs/stash"


@dataclass(frozen=True)
class Target:
    name: str
    commit: CommitId
    fetch_error: str | None = None  # set if a fetch failed: `commit` is then the last one known
    # What the same look at the clone showed: each branch's commit by its full name, local ones first, and the stash.
    branches: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    stash: str | None = field(default=None, compare=False, repr=False)
    shallow_roots: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    @cached_property
    def references(self) -> tuple[str, str, int]:
        """Differs whenever a branch, the stash or a shallow clone's boundary has moved."""
        return self.name, self.commit, hash((self.stash, self.shallow_roots, *self.branches.items()))

    @property
    def heads(self) -> set[str]:
        return set(self.branches.values())

    @property
    def branch(self) -> str:
        """Its name without the remote's."""
        return self.short_name(_REMOTE + self.name) if _REMOTE + self.name in self.branches else self.name

    def pushed(self, branch: str | None) -> list[str]:
        """That branch's commit on each remote."""
        return [
            id for name, id in self.branches.items() if name.startswith(_REMOTE) and self.short_name(name) == branch
        ]

    @staticmethod
    def short_name(reference: str) -> str:
        return reference.split("/", 3 if reference.startswith(_REMOTE) else 2)[-1]


class _FailedFetch(NamedTuple):
    message: str
    retry_at: float


_failed_fetches: dict[str | None, _FailedFetch] = {}  # by repository


def ask(worktree: Path, *arguments: str) -> str | None:
    """Git's answer, or None where git says no or does not know an object."""
    try:
        return git(worktree, *arguments)
    except GitError as error:
        if error.status == 1 or "not a valid" in error.message.lower():
            return None
        raise


def resolve_commit(worktree: Path, revision: str) -> CommitId:
    try:
        commit = _commit_of(worktree, revision)
    except GitError as error:
        if error.status is None:
            raise
        raise BadInput(f"{revision!r} names no commit: {error.message}", code="unknown_commit") from error
    if commit is None:
        raise BadInput(f"{revision!r} names no commit in {worktree}", code="unknown_commit")
    return commit


def _commit_of(worktree: Path, revision: str) -> CommitId | None:
    commit = ask(worktree, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return CommitId(commit) if commit and commit.isalnum() else None  # `^main` verifies too, as `^` and an id


def is_on_target(worktree: Path, commit: CommitId, target: Target) -> bool:
    if commit == target.commit:
        return True
    return ask(worktree, "merge-base", "--is-ancestor", "--end-of-options", commit, target.commit) is not None


def file_at(worktree: Path, commit: str, path: str) -> bytes | None:
    """A file as it was committed, by its path from the repository's root."""
    if "\n" in commit + path:
        return None
    [file] = read_objects(worktree, [f"{commit}:{path}"], "--follow-symlinks")
    return file.content if file and file.kind == "blob" else None


def find_target(worktree: Path, setting: str | None, *, fetch: bool) -> Target | None:
    """The setting, else the remote's default branch, else the local one. None with no commits, or outside git."""
    try:
        remote = _chosen_remote(worktree, setting)
    except GitError as error:
        if error.outside_repository:
            return None
        raise
    named = bool(remote and _names_remote(setting, remote))
    listing = _Listing(worktree, remote)
    if setting and not named and (commit := listing.resolve(setting)):
        return listing.target(setting, commit)

    fetch_error = _fetch(worktree, remote) if fetch and remote else None
    listing = _Listing(worktree, remote) if fetch and remote else listing
    if setting:
        name = setting if named or not remote else f"{remote}/{setting}"
        if commit := listing.resolve(name):
            return listing.target(name, commit, fetch_error)
        if not listing.candidates:
            return None
        raise BadInput(f"the target {setting!r} names no branch: correct it in workledger.toml", code="unknown_target")

    if fetch and remote and not fetch_error and not listing.default:
        # Recorded as a clone records it, so that calls which do not fetch give the same answer.
        with contextlib.suppress(GitError):
            git(worktree, "remote", "set-head", "--auto", "--", remote, timeout_seconds=FETCH_SECONDS)
            listing = _Listing(worktree, remote)
    if branch := listing.default or _default_branch(worktree, listing, remote):
        return listing.target(branch.removeprefix(_LOCAL).removeprefix(_REMOTE), listing.commits[branch], fetch_error)
    return None


def remote_of(worktree: Path, setting: str | None) -> str | None:
    """The remote that the target's `setting` names, else the usual one. None without any, or outside git."""
    return _chosen_remote(worktree, setting) if _is_top(worktree) else None


def target_branch(worktree: Path, target: Target) -> tuple[str | None, str]:
    """The remote, if it has one, and the branch to which work is pushed or merged."""
    full_name = git(worktree, "rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", target.name)
    remotes = {_LOCAL: None}
    if full_name.startswith(_REMOTE):
        remotes = {f"{_REMOTE}{remote}/": remote for remote in git(worktree, "remote").splitlines()}
    if not (prefix := max(filter(full_name.startswith, remotes), key=len, default=None)):
        raise BadInput(f"the target {target.name!r} is not a branch, so nothing can land on it", code="unknown_target")
    return remotes[prefix], full_name.removeprefix(prefix)


def last_fetch_error(worktree: Path) -> str | None:
    failed = _failed_fetches.get(common_git_folder(str(worktree)))
    return failed and failed.message


def _fetch(worktree: Path, remote: str) -> str | None:
    repository = common_git_folder(str(worktree))
    if (failed := _failed_fetches.get(repository)) and time.monotonic() < failed.retry_at:
        return failed.message
    try:
        git(worktree, "fetch", *FETCH_QUIETLY, "--", remote, timeout_seconds=FETCH_SECONDS)
    except GitError as error:
        rest_seconds = _REST_SECONDS if error.status is None else 0
        _failed_fetches[repository] = _FailedFetch(error.message, time.monotonic() + rest_seconds)
        return error.message
    _failed_fetches.pop(repository, None)
    return None


def _chosen_remote(worktree: Path, setting: str | None) -> str | None:
    def rank(remote: str) -> tuple[bool, ...]:
        return not _names_remote(setting, remote), remote != "origin", remote != "upstream"

    return min(_remotes(worktree), key=rank, default=None)


def _is_top(folder: Path) -> bool:
    """Whether it is a worktree's root, and not a folder inside one or outside git."""
    return common_folder_of(folder) != str(folder)


def _names_remote(setting: str | None, remote: str) -> bool:
    return (setting or "").removeprefix(_REMOTE).startswith(f"{remote}/")


def _remotes(worktree: Path) -> list[str]:
    """Asked again only when the clone's configuration has been written."""
    if not _is_top(worktree):
        return git(worktree, "remote").splitlines()
    written = os.stat(os.path.join(common_folder_of(worktree), "config"))
    key = ("remotes", written.st_ino, written.st_size, written.st_ctime_ns)
    return memory_of(worktree).recall(key, lambda: git(worktree, "remote").splitlines())


class _References(NamedTuple):
    commits: dict[str, str]  # by branch
    aliases: dict[str, str]
    stash: str | None


class _Listing:
    """The clone's branches, read in one process, and again only when one has moved."""

    def __init__(self, worktree: Path, remote: str | None) -> None:
        self._worktree, self._remote = worktree, remote

    @cached_property
    def _references(self) -> _References:
        if not _is_top(self._worktree):
            return self._read()
        return recall_until_written(self._worktree, "references", self._places, self._read)

    def _places(self) -> list[str]:
        """Git moves a reference by replacing a file, which shows in the time of its folder."""
        common = common_folder_of(self._worktree)
        folders = (folder for top in (_LOCAL, _REMOTE) for folder, _, _ in os.walk(os.path.join(common, top)))
        return [
            *(os.path.join(common, name) for name in (_LOCAL, _REMOTE, _STASH, "packed-refs", "reftable")),
            *folders,
        ]

    def _read(self) -> _References:
        shape = "--format=%(refname) %(objectname) %(symref)"
        listing = git(self._worktree, "for-each-ref", shape, _LOCAL, _REMOTE, _STASH)
        rows = [line.split(" ") for line in listing.split("\n") if line]
        commits = {name: commit for name, commit, alias in rows if not alias}
        stash = commits.pop(_STASH, None)
        return _References(commits, {name: alias for name, _, alias in rows if alias in commits}, stash)

    @property
    def commits(self) -> dict[str, str]:
        return self._references.commits

    @property
    def candidates(self) -> dict[str, str]:
        """The local branches and the chosen remote's."""
        folders = (_LOCAL, f"{_REMOTE}{self._remote}/")
        return {name: commit for name, commit in self.commits.items() if name.startswith(folders)}

    @property
    def default(self) -> str | None:
        """The remote's default branch."""
        return self._references.aliases.get(f"{_REMOTE}{self._remote}/HEAD")

    def resolve(self, name: str) -> str | None:
        known = (self.commits.get(folder + name) for folder in ("", _LOCAL, _REMOTE))
        return next(filter(None, known), None) or _commit_of(self._worktree, name)

    def target(self, name: str, commit: str, fetch_error: str | None = None) -> Target:
        roots = memory_of(self._worktree).shallow_roots
        return Target(name, CommitId(commit), fetch_error, self.commits, self._references.stash, roots)


def _default_branch(worktree: Path, listing: _Listing, remote: str | None) -> str | None:
    places = [f"{_REMOTE}{remote}/", _LOCAL] if remote else [_LOCAL]
    usual = [place + name for place in places for name in USUAL_NAMES if place + name in listing.commits]
    if usual:
        return usual[0]
    commits = listing.candidates
    local = [branch for branch in commits if branch.startswith(_LOCAL)]
    if not local:
        return next(iter(commits), None)
    first = local[0] if len(local) == 1 else _first_branch(worktree, local)
    pushed = places[0] + first.removeprefix(_LOCAL)
    return pushed if pushed in commits else first


def _first_branch(worktree: Path, local: list[str]) -> str:
    """The branch that the repository began on; once its log has expired, the one in the main worktree."""
    beginnings = ("--grep-reflog=^commit (initial)", "--grep-reflog=^clone:", "--basic-regexp")
    entries = git(worktree, "log", "--walk-reflogs", "--branches", *beginnings, "--format=%gD").split()
    begun = [_LOCAL + entry.rpartition("@{")[0].removeprefix(_LOCAL) for entry in reversed(entries)]
    checked_out = git(worktree, "worktree", "list", "--porcelain").partition("\n\n")[0].split()
    return next((branch for branch in (*begun, *checked_out) if branch in local), local[0])
