"""An attempt is bound to the worktree of its first edit or commit, and no other worktree may use it."""

from pathlib import Path

from ....protocol.errors import Refused
from ....protocol.names import family_of
from ....protocol.text import command
from ...index.proposals import Proposal
from ...state.worktrees import is_linked
from .access import Reader, Writer


def is_builder(reader: Reader, proposal: Proposal) -> bool:
    """Whether the caller, its parent or its sub-agent took the latest attempt, on this machine."""
    builder = proposal.builder and reader.keyring.name_with(proposal.builder)
    return bool(builder) and family_of(builder).casefold() == family_of(reader.agent).casefold()


def bound_anywhere(reader: Reader, proposal: Proposal) -> str | None:
    """The worktree that its latest attempt is bound to. One that is gone binds nothing."""
    place = reader.local.places.of(proposal.identity, proposal.attempt)
    return place.path if place and not place.is_gone else None


def bound_elsewhere(reader: Reader, proposal: Proposal) -> str | None:
    return path if (path := bound_anywhere(reader, proposal)) != str(reader.worktree) else None


def bind(writer: Writer, proposal: Proposal, worktree: Path | None = None, *, is_made: bool = False) -> None:
    """Makes this the worktree of its latest attempt, and notes the activity."""
    worktree = worktree or writer.worktree
    if taken := writer.local.attempt_numbered(proposal.identity, proposal.attempt):
        builder = writer.keyring.name_with(proposal.builder or "")  # it may be the caller's parent
        writer.local.remember_attempt(builder or writer.agent, str(worktree), proposal.identity, taken)
        writer.local.places.record(proposal.identity, proposal.attempt, worktree, writer.now, is_made=is_made)


def elsewhere_refusal(proposal: Proposal, worktree: str, subject: str, **details: object) -> Refused:
    return Refused(
        f"{subject} attempt {proposal.attempt} at {proposal.name}, which is being built in {worktree}. Work there; "
        "or, if that is your own attempt and you want it in this worktree, move it. Its edits stay where they are",
        code="other_worktree",
        worktree=worktree,
        next=[command("take", proposal.name, "--here"), command("show", proposal.name)],
        **details,
    )


def require_not_stray(reader: Reader, started_in: str | None, files: set[str], own: list[Proposal]) -> None:
    """Refuses an agent that runs in a worktree of its own and writes into another, where it builds nothing."""
    if not files or not started_in or started_in == str(reader.worktree) or not is_linked(Path(started_in)):
        return
    if not any(reader.local.worktree_of(it.identity, it.attempt) == str(reader.worktree) for it in own):
        file = min(files)
        raise Refused(
            f"{reader.worktree / file} is in another worktree than yours, {started_in}. "
            f"Edit {Path(started_in, file)}, or first change to that folder if you do mean to work there",
            code="other_worktree",
            worktree=started_in,
            conflicts=[],
            next=[command("who", file)],
        )
