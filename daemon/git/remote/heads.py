"""The remote's branches as they are now. Looking moves no ref, so it disturbs no fetch and no `--force-with-lease`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ....protocol.git import UNHOOKED, GitError, git
from ....protocol.identifiers import CommitId
from ....protocol.location import common_git_folder
from ..objects import memory_of
from ..target import FETCH_QUIETLY, Target

_LOOK_SECONDS = 120
_BRANCHES = "refs/heads/"
_TRACKED = "refs/remotes/"


@dataclass(frozen=True)
class _Look:
    remote: str
    heads: dict[str, str]  # by the name that a fetch would give each
    before: Mapping[str, str]  # the clone's own branches at that time


_looks: dict[str | None, _Look] = {}  # by repository
_latest: dict[str | None, tuple[Target, _Look | None, Target]] = {}


def look_at_remote(worktree: Path, remote: str, target: Target) -> None:
    """Fetches the commits that the clone lacks. A shallow clone would get whole histories, so it gets none."""
    listing = git(worktree, "ls-remote", "--heads", "--", remote, timeout_seconds=_LOOK_SECONDS)
    heads = {name: id for id, _, name in (line.partition("\t") for line in listing.split("\n") if line)}
    lacking = _lacking(worktree, set(heads.values()) - target.heads)
    if lacking and not memory_of(worktree).shallow_roots:
        names = "".join(f"{name}\n" for name, id in heads.items() if id in lacking).encode(errors="surrogateescape")
        fetch = ("fetch", *FETCH_QUIETLY, "--refmap=", "--stdin", "--", remote)
        with suppress(GitError):  # a branch that was deleted meanwhile fails them all, until the next look
            git(worktree, *UNHOOKED, *fetch, input=names, timeout_seconds=_LOOK_SECONDS)
        lacking = _lacking(worktree, lacking)
    tracked = {f"{_TRACKED}{remote}/{name.removeprefix(_BRANCHES)}": id for name, id in heads.items()}
    found = {name: target.branches.get(name) if id in lacking else id for name, id in tracked.items()}
    look, repository = _Look(remote, {name: id for name, id in found.items() if id}, target.branches), _key(worktree)
    if _looks.get(repository) != look:
        _looks[repository] = look


def as_last_seen(worktree: Path, target: Target) -> Target:
    """With only the remotes' branches, each as of the last look or fetch. The same object while none has moved."""
    look, known = _looks.get(repository := _key(worktree)), _latest.get(repository)
    if known and known[0].branches is target.branches and known[0] == target and known[1] is look:
        return known[2]
    heads = {name: id for name, id in target.branches.items() if name.startswith(_TRACKED)}
    if look:
        looked_at = f"{_TRACKED}{look.remote}/"
        moved = {
            name: id for name, id in heads.items() if not name.startswith(looked_at) or look.before.get(name) != id
        }
        heads = {name: id for name, id in look.heads.items() if name in heads or name not in look.before} | moved
    seen = replace(target, commit=CommitId(heads.get(_TRACKED + target.name, target.commit)), branches=heads)
    if known and (known[2], known[2].branches) == (seen, heads):
        seen = known[2]
    _latest[repository] = target, look, seen
    return seen


def _key(worktree: Path) -> str | None:
    return common_git_folder(str(worktree))


def _lacking(worktree: Path, ids: set[str]) -> set[str]:
    """`rev-list` never fetches what it cannot find, as `cat-file` does in a partial clone."""
    asking = ("rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
    return ids - set(git(worktree, *asking, input="\n".join([*ids, ""]).encode()).split()) if ids else set()
