"""Patch ids: fingerprints of a change that survive a squash or a rebase.

They are stored with submissions, so the recipe must stay as it is. `git patch-id` will not do: it hashes context
lines, which change when the target moves, and ignores indentation, which can be the whole change.
"""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

from ...protocol.git import git, git_bytes
from .objects import empty_tree

_DIFF = ("--literal-pathspecs", "-c", "core.quotePath=true", "diff-tree", "-r")
_PATCH = ("--patch", "--unified=0", "--find-renames", "--full-index")
_COMMIT_LINE = re.compile(rb"^([0-9a-f]{40,64})\n", re.MULTILINE)
_FILE_START = re.compile(rb"^(?=diff --)", re.MULTILINE)
_MEANINGFUL = (b"diff --", b"+", b"-", b" +", b" -", b"new mode", b"new file mode", b"deleted file")
_MOST_NAMED_FILES = 500
_MOST_STAGES = 100


def changed_files(worktree: Path, base: str | None, commit: str) -> tuple[str, ...]:
    """Both names of a renamed file are listed. With no base, every file is new."""
    names = git_bytes(worktree, *_DIFF, "--name-only", "-z", base or empty_tree(commit), commit, "--")
    return tuple(names.decode(errors="replace").split("\0")[:-1])


def whole_patch_id(worktree: Path, base: str | None, commit: str, files: Sequence[str]) -> str:
    return _patch_id(git_bytes(worktree, *_DIFF, *_PATCH, base or empty_tree(commit), commit, *_limited_to(files)))


def patch_ids(worktree: Path, comparisons: Sequence[Sequence[str]], files: Sequence[str] = ()) -> dict[str, str]:
    """By commit, the id of each `(commit, what to compare it with...)` that changes any of `files`, in order.

    Compared with several parents, a merge shows only what it changed by itself.
    """
    if not comparisons:
        return {}
    request = "".join(" ".join(commits) + "\n" for commits in comparisons).encode()
    output = git_bytes(worktree, *_DIFF, "--stdin", "--root", "--cc", *_PATCH, *_limited_to(files), input=request)
    _, *parts = _COMMIT_LINE.split(output)
    pairs = zip(parts[::2], parts[1::2], strict=True)
    return {commit.decode(): _patch_id(patch) for commit, patch in pairs if patch.strip()}


def history(worktree: Path, base: str | None, tip: str, *options: str) -> list[list[str]]:
    """`[commit, parents...]` since `base`, oldest first. Nothing, if this clone lacks `tip`."""
    listing = git(worktree, "rev-list", "--parents", "--topo-order", "--reverse", *options, *span(base, tip))
    return [line.split() for line in listing.splitlines()]


def span(base: str | None, tip: str) -> list[str]:
    return ["--ignore-missing", "--end-of-options", tip, *([f"^{base}"] if base else []), "--"]


def last_landed_stage(worktree: Path, base: str, commit: str, started_from: str) -> str:
    """Where the new work starts on a branch whose earlier milestone was squashed or rebased onto the target."""
    earlier = history(worktree, base, started_from)
    files = changed_files(worktree, base, commit) if earlier else ()
    landed = set(patch_ids(worktree, [commits[:2] for commits in earlier], files).values()) if files else set()
    start = base
    while landed:
        commits = history(worktree, start, commit, "--first-parent", f"^{base}", f"--max-count={_MOST_STAGES}")
        stages = patch_ids(worktree, [(stage, start) for stage, *_ in commits], files)
        reached = [stage for stage, patch_id in stages.items() if patch_id in landed]
        if not reached:
            break
        start = reached[-1]
        landed.remove(stages[start])
    return start


def _patch_id(patch: bytes) -> str:
    digest = hashlib.sha256()
    for file in sorted(_FILE_START.split(patch)[1:]):
        meaningful = (*_MEANINGFUL, b"index ") if b"\nBinary files " in file else _MEANINGFUL
        # Sorted, because among other neighbours git may cut the same insertion at another line.
        digest.update(b"\n".join(sorted(line for line in file.split(b"\n") if line.startswith(meaningful))) + b"\0")
    return digest.hexdigest()[:40]


def _limited_to(files: Sequence[str]) -> list[str]:
    can_be_named = len(files) <= _MOST_NAMED_FILES and not any("\N{REPLACEMENT CHARACTER}" in file for file in files)
    return ["--", *files] if can_be_named else ["--"]
