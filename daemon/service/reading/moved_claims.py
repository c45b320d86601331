"""Claims on paths that the target has renamed, which no longer protect anything."""

import os
from contextlib import suppress
from typing import NamedTuple

from ....protocol import replies
from ....protocol.errors import WorkLedgerError
from ....protocol.identifiers import ProposalId
from ....protocol.text import command, few, option
from ...git.renames import renames_since
from ...index import claims, proposals
from ...index.proposals import Proposal
from ..base.access import Reader

_EARLIER_SECONDS = 24 * 3600  # a rename may be committed some time before it lands


class Moved(NamedTuple):
    why: str
    remedy: str  # the `amend` that mends the claims


def moved_claims(reader: Reader, only: Proposal | None = None) -> dict[ProposalId, Moved]:
    """For each live proposal that has such claims."""
    oldest = only.created_at if only else proposals.oldest_live_time(reader.index)
    moved: dict[ProposalId, dict[str, str]] = {}
    with suppress(WorkLedgerError):  # a fault in git or the settings is reported by what needs the target
        target = reader.target(fetch=False) if oldest else None
        for rename in renames_since(reader.worktree, target, oldest - _EARLIER_SECONDS) if target and oldest else []:
            for held in claims.overlapping(reader.index, reader.rules.hashed(rename.old)):
                if (not only or held.proposal == only.id) and reader.rules.contains(rename.old, held.path):
                    holder, new = reader.proposal(held.proposal), rename.new + held.path[len(rename.old) :]
                    is_followed = any(reader.rules.contains(path, new) for path in holder.record.paths)
                    if not is_followed and holder.created_at - _EARLIER_SECONDS <= rename.committed_at:
                        moved.setdefault(holder.id, {})[held.path] = new
    return {id: _moved(reader, id, paths) for id, paths in sorted(moved.items())}


def flagged(view: replies.Proposal, moved: Moved | None) -> replies.Proposal:
    return {**view, "flags": [*view["flags"], f"{moved.why}: run `{moved.remedy}`"]} if moved else view


def _moved(reader: Reader, id: ProposalId, moved: dict[str, str]) -> Moved:
    def typed(flag: str, path: str) -> list[str]:
        return option(flag, os.path.relpath(reader.worktree / path, reader.cwd))

    options = (word for old, new in moved.items() for word in (*typed("--drop-path", old), *typed("--path", new)))
    renamed = few([f"{old} to {new}" for old, new in moved.items()])
    return Moved(f"the target has renamed {renamed}", command("amend", f"P{id}", *options))
