"""Refuses a git command that would discard, move or rewrite another live agent's work."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....protocol.errors import Refused
from ....protocol.names import family_of
from ....protocol.text import few, shorten
from ...git.command_line import UNKNOWN, GitCommand
from ...git.effects import EVERY_BRANCH, Effects, effects_of
from ...git.worktree import branch_of
from ...index import news
from ...index.proposals import Proposal
from ..base.access import Reader
from ..base.lookups import worktree_of
from ..base.scope import covers
from .family import running_relatives_writes

_FILES_NAMED = 5


@dataclass(frozen=True)
class Neighbour:
    """Another agent that is at work on this machine."""

    agent: str
    worktree: Path
    paths: Sequence[str]
    proposal: Proposal | None = None  # None for a sub-agent under its parent's claim

    def __str__(self) -> str:
        return f"{self.agent} ({self.proposal.name})" if self.proposal else self.agent


def neighbours_of(reader: Reader) -> list[Neighbour]:
    """A sub-agent counts its parent's work as its own."""
    own = {reader.address, reader.keyring.address_of(family_of(reader.agent))}
    found = [
        Neighbour(reader.name_of(it.builder), Path(worktree), it.record.paths, it)
        for it in news.running(reader.index, reader.now)
        if it.state == "building" and it.builder and it.builder not in own and (worktree := worktree_of(reader, it))
    ]
    return found + [Neighbour(it.agent, Path(it.worktree), [it.file]) for it in running_relatives_writes(reader)]


def require_harmless(reader: Reader, commands: list[GitCommand], neighbours: list[Neighbour]) -> None:
    pushed_stashes = 0
    for command in commands:
        effects = effects_of(command, pushed_stashes)
        pushed_stashes += effects.pushes_stash - (pushed_stashes > 0 and command.operands[:1] in (["pop"], ["drop"]))
        for neighbour in neighbours:
            if harm := _harm(reader, command, effects, neighbour, neighbours):
                what, safe_way, steps = harm
                doubt = "cannot be read before it runs, and may" if UNKNOWN in command.name else "would"
                proposal = neighbour.proposal and neighbour.proposal.name
                raise Refused(
                    f"`git {shorten(command.name.replace(UNKNOWN, '…'))}` {doubt} {what}. {safe_way}",
                    code="others_work",
                    conflicts=[{"proposal": proposal, "agent": neighbour.agent}],
                    next=steps,
                )


def _harm(
    reader: Reader, command: GitCommand, effects: Effects, neighbour: Neighbour, everyone: list[Neighbour]
) -> tuple[str, str, list[str]] | None:
    """What it would do to the neighbour, the safe way, and commands for that."""
    is_here = neighbour.worktree == command.worktree

    def theirs(files: list[str]) -> list[str]:
        return [file for file in files if covers(reader, neighbour.paths, file)]

    if is_here and effects.moves_head:
        what = f"change the branch under {neighbour}, who is at work in this checkout"
        return what, "Do it in a worktree of your own", [_own_worktree(reader, command.worktree)]
    if is_here and (files := theirs(effects.discarded)):
        held = [path for it in everyone if it.worktree == command.worktree for path in it.paths]
        own = [f":/{file}" for file in effects.discarded if not covers(reader, held, file)]
        what = f"take away the uncommitted edits of {neighbour} to {few(files, _FILES_NAMED)}"
        steps = [*_for_own_files(command, own), _own_worktree(reader, command.worktree)]
        return what, "Name only your own files, or work in a worktree of your own", steps
    if is_here and (files := theirs(effects.amended)):
        return f"rewrite a commit of {neighbour}, to {few(files, _FILES_NAMED)}", "Make a new commit instead", []
    if any(neighbour.worktree.is_relative_to(folder) for folder in effects.folders):
        return f"take away {neighbour.worktree}, where {neighbour} is at work", "Leave it until that work is done", []
    branch = branch_of(neighbour.worktree) if effects.branches or effects.stashes else None
    if branch and any(it in (branch, EVERY_BRANCH) or UNKNOWN in it for it in effects.branches):
        return f"rewrite or remove the branch {branch}, on which {neighbour} is at work", "Use a branch of your own", []
    for stash in effects.stashes:
        is_from_here = stash.branch == branch_of(command.worktree)
        if theirs(stash.files) if is_here else stash.branch == branch or (not is_from_here and theirs(stash.files)):
            what = f"take {stash.name}, which holds the edits of {neighbour}: all worktrees share one stash"
            return (
                what,
                "Name your own entry, as in `git stash pop 1`, and next time commit instead",
                ["git stash list"],
            )
    return None


def _for_own_files(command: GitCommand, files: list[str]) -> list[str]:
    """The same deed, for the files that no neighbour holds."""
    deeds = {"clean": ["clean", "-f"], "stash": ["stash", "push", *["-u"] * command.has("-u", "--include-untracked")]}
    restore = ["restore", "--source=HEAD", "--staged", "--worktree"] if command.name == "reset" else ["restore"]
    if command.name not in (*deeds, "reset", "restore", "checkout") or not 0 < len(files) <= 4 * _FILES_NAMED:
        return []
    return [shlex.join(["git", *deeds.get(command.name, restore), "--", *files])]


def _own_worktree(reader: Reader, beside: Path) -> str:
    name = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in reader.agent).strip("-")
    return shlex.join(["git", "worktree", "add", str(beside.with_name(f"{beside.name}-{name or 'own'}"))])
