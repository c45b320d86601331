"""Gives a builder a worktree."""

from contextlib import suppress
from pathlib import Path

from ....protocol.errors import BadInput, Failure
from ....protocol.git import GitError
from ....protocol.text import command
from ...git.builders_worktree import make_worktree
from ...git.target import Target, is_on_target, resolve_commit
from ...index.proposals import Proposal
from ..base.access import Reader, Writer
from ..base.binding import bind
from ..base.stacking import base_of
from ..reading.attempts import attempts_at


def fresh_target(reader: Reader) -> Target:
    if not (target := reader.target(fetch=True)):
        raise BadInput(f"--worktree needs a git repository with a commit, and {reader.worktree} is not one")
    return target


def give_worktree(writer: Writer, proposal: Proposal, target: Target) -> Path:
    place = writer.local.places.of(proposal.identity, proposal.attempt)
    if place and place.is_made and not place.is_gone:  # the request is a repeat
        return Path(place.path)
    try:
        folder = make_worktree(writer.home, proposal.name, proposal.record.title, _start(writer, proposal, target))
    except (GitError, OSError) as error:
        raise Failure(
            f"{proposal.name} is yours, but its worktree could not be made: {error}",
            code="git",
            next=[command("take", proposal.name, "--worktree"), command("release", proposal.name)],
        ) from None
    bind(writer, proposal, folder, is_made=True)
    return folder


def _start(reader: Reader, proposal: Proposal, target: Target) -> str:
    """The submission that it builds on, else the latest attempt that left unlanded work, else the target."""
    if (base := base_of(reader, proposal)) and base.commit:
        try:
            return resolve_commit(reader.worktree, base.commit)
        except BadInput:
            raise GitError(f"the commit of {base.name} is not in this clone: fetch its branch") from None
    for earlier in reversed(attempts_at(reader, proposal)[:-1]):
        if earlier["outcome"] == "accepted":
            break
        with suppress(BadInput):  # it is on another machine
            commit = earlier["commit"] and resolve_commit(reader.worktree, earlier["commit"])
            if commit and not is_on_target(reader.worktree, commit, target):
                return commit
    return target.commit
