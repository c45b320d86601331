"""Whether a repository holds work on some files that has not reached the target."""

from pathlib import Path

from ...protocol.git import git
from ...protocol.identifiers import CommitId
from .landing import describe_change, find_landing
from .target import Target


def has_unlanded_work(folder: Path, files: list[str], since: int, target: Target, trailer: str) -> bool:
    """Looks in the stash, at HEAD and on every local branch, at what was made after the time `since`."""

    def about_files(*arguments: str) -> str:
        return git(folder, "--literal-pathspecs", *arguments, "--", *files)

    recent = f"--max-age={since}"
    for stash in git(folder, "stash", "list", recent, "--format=%H %P").splitlines():
        tracked, base, _, *untracked = stash.split()
        changes = [(base, tracked), *(("--root", "--no-commit-id", commit) for commit in untracked)]
        if any(about_files("diff-tree", "-r", "--name-only", *change) for change in changes):
            return True
    commits = about_files("rev-list", "--ignore-missing", recent, "--branches", "HEAD", f"^{target.commit}").split()
    return any(
        about_files("diff-tree", "-r", "--name-only", tip, target.commit)
        and not find_landing(folder, describe_change(folder, CommitId(tip), target, None), target, trailer)
        for tip in (git(folder, "merge-base", "--independent", *commits).split() if commits else [])
    )
