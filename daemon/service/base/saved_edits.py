"""Saves an attempt's uncommitted edits to its claimed files, and says how to get them back."""

import logging
import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path

from ....protocol import replies
from ....protocol.errors import WorkLedgerError
from ....protocol.git import GitError
from ....protocol.location import SAVED_REFS, common_git_folder
from ...git import saved_edits
from ...git.objects import Edit
from ...git.uncommitted import Status, commit_edits, read_status
from ...index.proposals import Proposal
from ...state.saved import Saved
from .access import Reader
from .scope import covers
from .views import iso

KEPT_SECONDS = 14 * 24 * 3600
_FILES_NAMED = 20

_log = logging.getLogger(__name__)


def save_edits(reader: Reader, proposal: Proposal, attempt: int, status: Status | None = None) -> None:
    """`status` is of its worktree, if the caller has it. A fault is logged, and fails no request."""
    worktree = reader.local.worktree_of(proposal.identity, attempt)
    if not worktree or not proposal.record.paths or not common_git_folder(worktree):
        return
    try:
        status = status or read_status(Path(worktree))
        earlier = next((it.edits for it in reader.local.saved.of(proposal.identity) if it.attempt == attempt), {})
        earlier = {file: Edit(*edit) for file, edit in earlier.items()}
        if not status.head:
            return
        edits = saved_edits.edits_to_save(status, partial(covers, reader, proposal.record.paths), earlier)
        if edits != earlier:
            ref = f"{SAVED_REFS}{proposal.name}-{attempt}"
            commit = commit_edits(status.worktree, status.head, edits, ref) if edits else status.head
            listed = {file: list(edit) for file, edit in edits.items()}
            reader.local.saved.put(proposal.identity, Saved(attempt, ref, commit, reader.now, listed))
    except (WorkLedgerError, OSError) as error:
        _log.warning("could not save the edits of %s: %s", proposal.name, error)


def latest_saved(reader: Reader, proposal: Proposal) -> Saved | None:
    found = reader.local.saved.of(proposal.identity)
    return next((it for it in found if it.edits and it.time >= reader.now - KEPT_SECONDS), None)


def saved_edits_view(reader: Reader, proposal: Proposal) -> replies.SavedEdits | None:
    if not (saved := latest_saved(reader, proposal)):
        return None
    files = sorted(edit[0] for edit in saved.edits.values())
    return {
        "attempt": saved.attempt,
        "ref": saved.ref,
        "commit": saved.commit,
        "files": files,
        "until": iso(saved.time + KEPT_SECONDS),
        "restore": restore_command(saved.ref, files),
    }


def restore_command(source: str, files: list[str]) -> str:
    """It works in any folder of any worktree."""
    if len(files) > _FILES_NAMED:
        return f'git diff --binary {source}^ {source} | git -C "$(git rev-parse --show-toplevel)" apply --3way'
    pathspecs = [f":/{file}" if set(file).isdisjoint("*?[\\:!^") else f":(top,literal){file}" for file in files]
    return shlex.join(["git", "restore", f"--source={source}", "--", *pathspecs])


def delete_expired(reader: Reader) -> None:
    for ref in reader.local.saved.refs_before(reader.now - KEPT_SECONDS):
        with suppress(GitError):
            saved_edits.delete(reader.worktree, ref)
            reader.local.saved.forget(ref)
