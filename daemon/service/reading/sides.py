"""Live attempts and the target, as the sides of a trial merge."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ....ledger.paths import SYMBOL
from ....protocol.git import GitError
from ....protocol.location import main_worktree
from ....protocol.names import family_of
from ...git.change import Change
from ...git.file_times import recall_until_written
from ...git.gains import gains_since
from ...git.objects import Edit, common_folder_of, memory_of
from ...git.target import Target
from ...git.uncommitted import EVERY_FILE
from ...index.proposals import Proposal, building
from ...workspace.sides import Side, side_of
from ..base.access import Reader
from ..base.changes import change_of
from ..base.lookups import worktree_of
from ..base.scope import covers, scope_of


class AttemptSide(NamedTuple):
    """Without a change, as when its builder is on another machine and has pushed nothing, it has no side either."""

    proposal: Proposal
    change: Change | None
    side: Side | None


def attempt_sides(
    reader: Reader, proposals: Sequence[Proposal], target: Target | None, *, watch: Sequence[str] | None = None
) -> list[AttemptSide]:
    """With `watch`, a first edit is seen only in those files and in the ones that the attempt claims."""
    changes: list[Change | None] = [None] * len(proposals)
    for at, proposal in enumerate(proposals):
        with suppress(GitError):  # one damaged worktree must not stop everyone else
            changes[at] = change_of(reader, proposal, target, watch=_watched(reader, proposal, watch))
    if target:
        with suppress(GitError):  # then each is read by itself
            gains_since(reader.home, (it.fork for it in changes if it and it.fork), target.commit)
    crowds = Counter[Path | None](it.worktree for it in changes if it and it.worktree)

    def attempt_side(proposal: Proposal, change: Change | None) -> AttemptSide:
        with suppress(GitError):
            if change:
                is_alone = change.worktree != reader.home and crowds[change.worktree] < 2
                edits = _without_neighbours(reader, proposal, change)
                edits = edits if is_alone else _in_scope(reader, proposal, edits)
                return AttemptSide(proposal, change, side_from(change, edits, target))
        return AttemptSide(proposal, None, None)

    return list(map(attempt_side, proposals, changes))


def side_from(change: Change, edits: tuple[Edit, ...], target: Target | None) -> Side:
    def find_moved() -> tuple[tuple[str, str], ...]:
        return tuple((it.old_path, it.path) for it in _gained(change, target) if it.old_path != it.path)

    moved = memory_of(change.repository).recall(("moved", change.fork, target and target.commit), find_moved)
    return side_of(change.repository, change.head, edits, moved)


def target_side(change: Change, target: Target | None) -> Side | None:
    """What the target has gained since the change left it. None if that is nothing. All worktrees share it."""
    if not target or not change.fork:
        return None
    here, common = change.repository, common_folder_of(change.repository)

    def find_home() -> Path:
        return Path(main_worktree(common, str(here)) or here)

    home = recall_until_written(here, "main worktree", lambda: [f"{common}/config", f"{common}/worktrees"], find_home)
    return _target_side(home if home.is_dir() else here, change.fork, target.commit)


@lru_cache(maxsize=256)
def _target_side(repository: Path, fork: str, tip: str) -> Side | None:
    edits = gains_since(repository, [fork], tip)[fork]
    return side_of(repository, tip, edits) if edits else None


def _gained(change: Change, target: Target | None) -> tuple[Edit, ...]:
    fork = change.fork
    return gains_since(change.repository, [fork], target.commit)[fork] if target and fork else ()


def _without_neighbours(reader: Reader, proposal: Proposal, change: Change) -> tuple[Edit, ...]:
    """Less the uncommitted edits that another agent has made in the same checkout, for work of its own."""
    worktree, builder = str(change.worktree), family_of(reader.keyring.name_with(proposal.builder or "") or "")

    def is_neighbours(file: str) -> bool:
        write = reader.local.activity.last_write(worktree, file)
        if not write or family_of(write.agent).casefold() == builder.casefold():
            return False
        work = building(reader.index, reader.now, reader.keyring.address_of(write.agent))
        return any(worktree_of(reader, it) == worktree and covers(reader, it.record.paths, file) for it in work)

    if not (theirs := set(filter(is_neighbours, change.uncommitted))):
        return change.edits
    committed = (it for it in change.committed_edits if it.path in theirs)
    return (*(it for it in change.edits if it.path not in theirs), *committed)


def _in_scope(reader: Reader, proposal: Proposal, edits: tuple[Edit, ...]) -> tuple[Edit, ...]:
    """For a checkout in which others write too."""
    return tuple(
        it for it in edits if any(scope_of(reader, proposal, path) != "outside" for path in {it.path, it.old_path})
    )


def _watched(reader: Reader, proposal: Proposal, watch: Sequence[str] | None) -> Sequence[str]:
    """In a claimed folder, those files are watched that its builder's hooks have asked about."""
    if watch is None:
        return EVERY_FILE
    home, claimed = reader.home, (path.partition(SYMBOL)[0] for path in proposal.record.paths)
    builder = reader.keyring.name_with(proposal.builder or "")
    written = (it.file for it in reader.local.activity.writes_by_names_starting(builder)) if builder else ()
    return list({*watch, *written, *(path for path in claimed if not os.path.isdir(f"{home}/{path}"))})
