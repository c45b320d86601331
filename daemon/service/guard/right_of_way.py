"""Who goes on when two want the same lines, or the same file in one checkout."""

import math
from collections.abc import Sequence

from ....protocol.names import parent_of
from ...index import claims
from ...index.proposals import Proposal
from ..base.access import Reader
from ..gate.drafts import DEFAULT_PRIORITY
from ..reading.sides import AttemptSide


def goes_first(reader: Reader, own: Sequence[Proposal], other: Proposal, files: Sequence[str]) -> bool:
    """The more urgent has right of way, then whoever claimed the file first."""
    priority = min((it.priority for it in own), default=DEFAULT_PRIORITY)
    return (priority, _first_claim(reader, own, files)) < (other.priority, _first_claim(reader, [other], files))


def resolver(own: Sequence[Proposal], other: Proposal) -> Proposal | None:
    """The one that has said, with `--resolves`, that it will put their conflict right."""
    promised = [*((it, other) for it in own), *((other, it) for it in own)]
    return next((one for one, opposite in promised if opposite.id in one.record.resolves), None)


def is_writer_here(reader: Reader, own: Sequence[Proposal], other: AttemptSide, file: str) -> bool:
    """Whether `other`, which is in the caller's checkout, is the file's one writer there."""
    write = reader.local.activity.last_write(str(reader.worktree), file)
    if write and write.time // 10**9 >= other.proposal.created_at - 1:
        builder = reader.keyring.name_with(other.proposal.builder or "")
        return write.agent != reader.agent and builder in (write.agent, parent_of(write.agent))
    is_changed = bool(other.side and file in other.side.by_path)  # and no hook saw by whom
    return is_changed and _first_claim(reader, [other.proposal], [file]) < _first_claim(reader, own, [file])


def _first_claim(reader: Reader, proposals: Sequence[Proposal], files: Sequence[str]) -> float:
    ids = {it.id for it in proposals}
    held = (it for file in files for it in claims.overlapping(reader.index, reader.rules.hashed(file)))
    return min((it.since for it in held if it.proposal in ids), default=math.inf)
