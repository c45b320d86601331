"""What git's hooks do."""

from __future__ import annotations

import os

from ...client.connection import Connection
from ...client.identity import login_name
from ...client.staging import read_staging
from ...protocol import commit_verdicts
from ...protocol.errors import Failure, Refused
from ...protocol.git import git, git_bytes
from ...protocol.location import SAVED_REFS, locate
from ...protocol.names import family_of, parent_of
from ...protocol.variables import AGENT
from .answers import passed, with_name_taken

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ...protocol.replies import Guarded


def check_commit(connect: Callable[[str | None], Connection], agent: str | None) -> Guarded:
    """Where the daemon is out of reach, a verdict that the shell hook has just given for these files stands."""
    location, ledger = locate("."), connect(agent)
    staging = read_staging(location)
    staged = set(staging["staged"])
    left = commit_verdicts.left_for(location.state, location.root or "")
    left = [it for it in left if ledger.agent in (it["agent"], family_of(it["agent"]))]
    verdict = max(left, key=lambda it: (len(staged.intersection(it.get("files", ()))), it["agent"]), default={})
    if parent_of(verdict.get("agent", "")):
        ledger = connect(verdict["agent"])
    try:
        return ledger._call("guard", person=ledger.agent == login_name(), **staging)
    except Refused as refusal:
        raise refusal if agent or os.environ.get(AGENT) else with_name_taken(refusal, ledger.agent, "commit") from None
    except Failure:
        if "files" not in verdict or staging["merging"] or staging["copied"] or not staged <= set(verdict["files"]):
            raise
    return {**passed([]), "checked": len(staged), "trailers": verdict["trailers"]}


def check_push(ledger: Connection, listing: str) -> list[Guarded]:
    """`listing` is what git gives a pre-push hook."""
    if any(line.startswith(SAVED_REFS) for line in listing.splitlines()):
        raise Refused(
            f"the saved edits under {SAVED_REFS} stay on this machine: push branches and tags by name or with "
            "--all and --tags, and not with --mirror",
            code="not_allowed",
        )
    person = ledger.agent == login_name()
    return [ledger._call("guard", range=it, pushing=True, person=person) for it in pushed_ranges(".", listing)]


def pushed_ranges(root: str, listing: str) -> list[str]:
    """From what git gives a pre-push hook. A branch that is new to the remote is set against the target."""
    ranges = []
    for line in listing.splitlines():
        fields = line.rsplit(" ", 3)
        if len(fields) == 4 and fields[1].strip("0") and fields[2].startswith("refs/heads/"):
            _, new, _, old = fields
            is_known = git(root, "rev-list", "--ignore-missing", "--max-count=1", "--end-of-options", old)
            ranges.append(f"{old}..{new}" if is_known else new)
    return ranges


def amended_trailers(root: str) -> list[str]:
    """Those that `commit --amend -m` would drop. Git tells a hook of an amendment only by keeping the author's date."""
    shown = "--format=@%ad%n%(trailers:key=WorkLedger-Attempt)"
    date, *trailers = git(root, "log", "-1", "--ignore-missing", "--date=raw", shown, "HEAD", "--").split("\n")
    return trailers if date == os.environ.get("GIT_AUTHOR_DATE") else []


def add_trailers(root: str, message_file: str, trailers: list[str]) -> None:
    """An empty message or an untouched template is how a person calls a commit off, so it stays as it is."""
    if not trailers:
        return
    with open(message_file, "rb") as file:
        message = file.read().partition(b"------------------------ >8")[0]
    message = git_bytes(root, "stripspace", "--strip-comments", input=message)
    if message and message != _template(root):
        options = ["--in-place", "--no-divider", "--if-exists=addIfDifferent", *(f"--trailer={it}" for it in trailers)]
        git(root, "interpret-trailers", *options, os.path.abspath(message_file))


def _template(root: str) -> bytes:
    name = git(root, "config", "--type=path", "--default=", "commit.template")
    if not os.path.isfile(path := os.path.join(root, name)):
        return b""
    with open(path, "rb") as file:
        return git_bytes(root, "stripspace", "--strip-comments", input=file.read())
