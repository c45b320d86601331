"""Tells a builder whose worktree is older than what its work builds on."""

from contextlib import suppress
from pathlib import Path

from ....ledger.paths import SYMBOL
from ....protocol.errors import WorkLedgerError
from ....protocol.text import few
from ...git.builders_worktree import lacking_from_target
from ...index import claims, proposals
from ...index.proposals import Proposal
from ..base.access import Reader

_FILES_NAMED = 3


def out_of_date(reader: Reader, proposal: Proposal, worktree: Path) -> list[str]:
    """A notice if the worktree lacks what the target has done to the work's files, or to those that it waited for."""
    needed = (claims.key_state(reader.index, key) for key in proposal.claims["needs"])
    earlier = [*proposal.claims["predecessors"], *filter(None, (key.holder or key.delivered_by for key in needed))]
    related = [proposal, *proposals.among(reader.index, reader.now, earlier)]
    paths = sorted({path.partition(SYMBOL)[0] for it in related for path in it.record.paths})
    with suppress(WorkLedgerError):  # the work is taken by now, so a fault here must not lose the reply
        if paths and (target := reader.target(fetch=False)) and (files := lacking_from_target(worktree, target, paths)):
            return [
                f"{worktree} is behind {target.name}, which has changed {few(files, _FILES_NAMED)}. "
                f"Update it before you edit: `git rebase {target.name}`"
            ]
    return []
