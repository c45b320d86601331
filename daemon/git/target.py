"""Name commits, and find the branch that work must land on."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from ...protocol.errors import BadInput
from ...protocol.git import GitError, git, git_bytes
from ...protocol.identifiers import CommitId

FETCH_SECONDS = 10.0
_USUAL_NAMES = ("main", "master", "trunk")
_LOCAL = "refs/heads/"
_REMOTE = "refs/remotes/"


@dataclass(frozen=True)
class Target:
    name: str
    commit: CommitId
    fetch_error: str | None = None  # set if a fetch failed: `commit` is then the last one known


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
    reply = git_bytes(worktree, "cat-file", "--batch", "--follow-symlinks", input=f"{commit}:{path}\n".encode())
    header, _, content = reply.partition(b"\n")
    return content[:-1] if content and header.split()[1] == b"blob" else None


def find_target(worktree: Path, setting: str | None, *, fetch: bool) -> Target | None:
    """The setting, else the remote's default branch, else the local one. None with no commits, or outside git."""
    try:
        remotes = git(worktree, "remote").splitlines()
    except GitError as error:
        if error.outside_repository:
            return None
        raise
    named = [remote for remote in remotes if setting and setting.removeprefix(_REMOTE).startswith(f"{remote}/")]
    remote = next(iter(named or sorted(remotes, key=lambda name: (name != "origin", name != "upstream"))), None)
    if setting and not named and (commit := _commit_of(worktree, setting)):
        return Target(setting, commit)

    fetch_error = _fetch(worktree, remote) if fetch and remote else None
    commits, aliases = _branches(worktree, remote)
    if setting:
        name = setting if named or not remote else f"{remote}/{setting}"
        if commit := _commit_of(worktree, name):
            return Target(name, commit, fetch_error)
        if not commits:
            return None
        raise BadInput(f"the target {setting!r} names no branch: correct it in workledger.toml", code="unknown_target")

    if fetch and remote and not fetch_error and f"{_REMOTE}{remote}/HEAD" not in aliases:
        # Recorded as a clone records it, so that calls which do not fetch give the same answer.
        with contextlib.suppress(GitError):
            git(worktree, "remote", "set-head", "--auto", "--", remote, timeout_seconds=FETCH_SECONDS)
            commits, aliases = _branches(worktree, remote)
    branch = aliases.get(f"{_REMOTE}{remote}/HEAD") or _default_branch(worktree, commits, remote)
    if branch:
        return Target(branch.removeprefix(_LOCAL).removeprefix(_REMOTE), CommitId(commits[branch]), fetch_error)
    return None


def target_branch(worktree: Path, target: Target) -> tuple[str | None, str]:
    """The remote, if it has one, and the branch to which work is pushed or merged."""
    full_name = git(worktree, "rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", target.name)
    remotes = {_LOCAL: None}
    if full_name.startswith(_REMOTE):
        remotes = {f"{_REMOTE}{remote}/": remote for remote in git(worktree, "remote").splitlines()}
    if not (prefix := max(filter(full_name.startswith, remotes), key=len, default=None)):
        raise BadInput(f"the target {target.name!r} is not a branch, so nothing can land on it", code="unknown_target")
    return remotes[prefix], full_name.removeprefix(prefix)


def _fetch(worktree: Path, remote: str) -> str | None:
    only_branches = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
    try:
        git(worktree, "fetch", "--quiet", *only_branches, "--", remote, timeout_seconds=FETCH_SECONDS)
    except GitError as error:
        return error.message
    return None


def _branches(worktree: Path, remote: str | None) -> tuple[dict[str, str], dict[str, str]]:
    """Each branch's commit, and the branch that each symbolic reference stands for."""
    folders = [_LOCAL, f"{_REMOTE}{remote}/"] if remote else [_LOCAL]
    listing = git(worktree, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *folders)
    rows = [line.split(" ") for line in listing.split("\n") if line]
    commits = {name: commit for name, commit, _ in rows}
    return commits, {name: alias for name, _, alias in rows if alias in commits}


def _default_branch(worktree: Path, commits: dict[str, str], remote: str | None) -> str | None:
    places = [f"{_REMOTE}{remote}/", _LOCAL] if remote else [_LOCAL]
    usual = [place + name for place in places for name in _USUAL_NAMES if place + name in commits]
    if usual:
        return usual[0]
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
