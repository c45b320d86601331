"""Moving the target branch from one commit to a descendant, without touching anything that is not committed."""

import time
from pathlib import Path

from ...protocol.git import GitError, git
from ...protocol.text import shorten
from ...protocol.worktrees import CHECKOUT_SECONDS, UNHOOKED
from .context import Held, LoopContext, Target
from .scratch import NO_UPKEEP, is_ancestor, names, worktrees

_PAUSES_SECONDS = (0.1, 0.4, 1.0)  # an editor or a prompt holds git's locks for a moment


def move_target(loop: LoopContext, target: Target, folder: Path, merged: str) -> bool:
    """False if the branch is no longer at `target.commit`. Raises Held if it is, and cannot be moved."""
    complaint = ""
    for pause_seconds in _PAUSES_SECONDS:
        try:
            _move(loop, target, folder, merged)
            return True
        except GitError as error:
            complaint = error.message
        tip = loop.target().commit
        if tip != target.commit:
            return is_ancestor(folder, merged, tip)  # a push may arrive and its answer be lost
        time.sleep(pause_seconds)
    raise Held(f"it cannot land on {target.name}: {shorten(' '.join(complaint.split()), 500)}")


def _move(loop: LoopContext, target: Target, folder: Path, merged: str) -> None:
    branch = f"refs/heads/{target.branch}"
    if target.remote:
        # `merged` descends from the leased commit, so this forces nothing: it only refuses a branch that has moved.
        push = ("push", "--quiet", f"--force-with-lease={branch}:{target.commit}", "--no-follow-tags")
        # From the user's checkout, to which a remote's address or the hooks' folder may be relative.
        git(loop.root, *push, "--", target.remote, f"{merged}:{branch}", timeout_seconds=CHECKOUT_SECONDS)
        return
    with loop.scratch.registry:
        holders = [place for place, facts in worktrees(loop.root).items() if f"branch {branch}" in facts]
        if not holders:
            # Unlike update-ref, a fetch leaves alone a branch that is being rebased. It too only goes forward.
            only_this = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            git(folder, *UNHOOKED, *NO_UPKEEP, "fetch", *only_this, ".", f"{merged}:{branch}")
            return
    checkout = holders[0]
    # Git itself would bring back a file that the user has deleted.
    if mine := {*names(checkout, "diff", "HEAD")} & {*names(folder, "diff", target.commit, merged)}:
        raise Held(f"it changes {shorten(', '.join(sorted(mine)), 300)}, where {checkout} has uncommitted changes")
    forward = ("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", merged)
    git(checkout, *UNHOOKED, *NO_UPKEEP, *forward, timeout_seconds=CHECKOUT_SECONDS)
