"""What the merge queue does with git: make a merge commit, and move the target to it."""

import threading
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from ...protocol.git import UNHOOKED, GitError, git
from ...protocol.text import shorten
from ...protocol.worktrees import CHECKOUT_SECONDS
from ..replies import Target

_NO_UPKEEP = ("-c", "gc.auto=0", "-c", "maintenance.auto=false")  # it would outlive the command
_PAUSES_SECONDS = (0.1, 0.4, 1.0)  # an editor or a prompt holds git's locks for a moment


class Held(Exception):
    """A submission cannot land until a person acts. It stays submitted."""


class Repository:
    """The user's checkout, to which a remote's address or the hooks' folder may be relative."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.worktrees_lock = threading.Lock()  # git trips over a worktree that another git is adding or removing

    @cached_property
    def committer(self) -> tuple[str, ...]:
        """Git's options for committing as the user, where git knows them, and with no hooks."""
        try:
            git(self.root, "var", "GIT_COMMITTER_IDENT")
            return (*UNHOOKED, *_NO_UPKEEP)
        except GitError:
            return (*UNHOOKED, *_NO_UPKEEP, "-c", "user.name=WorkLedger", "-c", "user.email=loop@workledger.invalid")

    def commit_merge(self, tree: str, base: str, commit: str, message: str) -> str:
        signs = git(self.root, "config", "--type=bool", "--default=false", "commit.gpgSign") == "true"
        options = ("-p", base, "-p", commit, *(["-S"] * signs))
        return git(self.root, *self.committer, "commit-tree", *options, tree, input=message.encode())

    def contains(self, tip: str, commit: str) -> bool:
        return not git(self.root, "rev-list", "--max-count=1", commit, f"^{tip}", "--")

    def worktrees(self) -> dict[Path, list[str]]:
        """Each worktree with git's lines about it, such as `branch refs/heads/main`."""
        listing = git(self.root, "worktree", "list", "--porcelain")
        entries = [entry.split("\n") for entry in listing.strip().split("\n\n")]
        return {Path(first.removeprefix("worktree ")): facts for first, *facts in entries}

    def move_target(self, target: Target, merged: str, fetch_tip: Callable[[], str]) -> bool:
        """Moves the branch forward to `merged`, and touches nothing that is not committed.

        False if the branch is no longer at the commit in `target`. Raises Held if it is, and cannot be moved.
        """
        complaint = ""
        for pause_seconds in _PAUSES_SECONDS:
            try:
                (self._push if target["remote"] else self._fast_forward)(target, merged)
                return True
            except GitError as error:
                complaint = error.message
            if (tip := fetch_tip()) != target["commit"]:
                return self.contains(tip, merged)  # a push may arrive and its answer be lost
            time.sleep(pause_seconds)
        raise Held(f"it cannot land on {target['name']}: {shorten(' '.join(complaint.split()), 500)}")

    def _push(self, target: Target, merged: str) -> None:
        branch = f"refs/heads/{target['branch']}"
        # `merged` descends from the leased commit, so this forces nothing: it only refuses a branch that has moved.
        push = ("push", "--quiet", f"--force-with-lease={branch}:{target['commit']}", "--no-follow-tags")
        git(self.root, *push, "--", target["remote"] or "", f"{merged}:{branch}", timeout_seconds=CHECKOUT_SECONDS)

    def _fast_forward(self, target: Target, merged: str) -> None:
        branch = f"refs/heads/{target['branch']}"
        with self.worktrees_lock:
            checkouts = [place for place, facts in self.worktrees().items() if f"branch {branch}" in facts]
            if not checkouts:
                # Unlike update-ref, a fetch leaves alone a branch that is being rebased. It too only goes forward.
                only_this = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
                git(self.root, *UNHOOKED, *_NO_UPKEEP, "fetch", *only_this, ".", f"{merged}:{branch}")
                return
        checkout = checkouts[0]
        # Git itself would bring back a file that the user has deleted.
        uncommitted = listed_files(checkout, "diff", "HEAD")
        if files := {*uncommitted} & {*listed_files(self.root, "diff", target["commit"], merged)}:
            raise Held(f"it changes {shorten(', '.join(sorted(files)), 300)}, where {checkout} has uncommitted changes")
        forward = ("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash", merged)
        git(checkout, *UNHOOKED, *_NO_UPKEEP, *forward, timeout_seconds=CHECKOUT_SECONDS)


def listed_files(folder: Path, command: str, *arguments: str) -> list[str]:
    """The files that `git diff` or `git ls-tree` lists."""
    options = ("--no-renames",) if command == "diff" else ()
    return git(folder, command, "--name-only", "-z", *options, *arguments, "--").split("\0")[:-1]
