"""A submitted change as it is stored: all that is needed to recognise it in a clone that never had its commits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ....schemas.records import EditRecord, SubmissionRecord
from ..change import Change
from ..objects import FULL_ID, memory_of, read_blobs
from ..patches import patch_ids, whole_patch_id
from .lines import Lines, lines_of, to_pieces

_BLOBS_AT_ONCE = 500
_MOST_STORED_EDITS = 2000
_MOST_STORED_PIECES = 40_000
_MOST_REMEMBERED_LINES = 5_000_000


@dataclass(frozen=True)
class Fingerprint:
    commit: str
    base: str | None  # where it left the target; None if they share no history
    patch_id: str | None  # None if it is empty
    commit_patch_ids: Sequence[str]
    files: Sequence[str]
    # Stored beside the rest, where earlier releases do not look. Their submissions have none.
    edits: Sequence[EditRecord] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        if not all(isinstance(id, str) and FULL_ID.fullmatch(id) for id in (self.commit, self.base or self.commit)):
            raise TypeError("a commit is named by its full id")
        # JSON gives lists back.
        object.__setattr__(self, "commit_patch_ids", tuple(self.commit_patch_ids))
        object.__setattr__(self, "files", tuple(self.files))

    @property
    def empty(self) -> bool:
        return not self.files

    @classmethod
    def of_report(cls, report: SubmissionRecord) -> "Fingerprint | None":
        """Raises TypeError if the report's `change` is something else."""
        return cls(**report.change, edits=report.edits) if report.change else None

    def as_report(self, **fields: Any) -> SubmissionRecord:
        change = {name: value for name, value in vars(self).items() if name != "edits"}
        return SubmissionRecord(commit=self.commit, change=change, edits=list(self.edits), **fields)


def fingerprint(change: Change) -> Fingerprint:
    worktree, files = change.repository, change.committed
    if not files:
        return Fingerprint(change.head, change.fork, None, (), ())
    each = patch_ids(worktree, [(commit.id, *commit.parents) for commit in change.commits], files)
    whole = whole_patch_id(worktree, change.base, change.head, files)
    return Fingerprint(change.head, change.fork, whole, tuple(each.values()), files, _records(change))


def read_lines(worktree: Path, blobs: Iterable[str | None]) -> dict[str, Lines]:
    """Those that this clone has, and perhaps others."""
    memory = memory_of(worktree)
    known: dict[str, Lines] = memory.recall("lines", dict)
    wanted = set(filter(None, blobs))
    if missing := sorted(wanted - known.keys()):
        if sum(map(len, list(known.values()))) > _MOST_REMEMBERED_LINES:
            known = memory.keep("lines", {blob: known[blob] for blob in wanted & known.keys()})
        for start in range(0, len(missing), _BLOBS_AT_ONCE):
            contents = read_blobs(worktree, missing[start : start + _BLOBS_AT_ONCE])
            known.update({blob: lines_of(content) for blob, content in contents.items()})
    return known


def _records(change: Change) -> list[EditRecord]:
    """Past the limits, a clone needs the submitted commit itself to see more than whole files."""
    edits = change.committed_edits
    if len(edits) > _MOST_STORED_EDITS:
        return []
    lines = read_lines(change.repository, [blob for it in edits if it.after for blob in (it.before, it.after)])
    records, room = [], _MOST_STORED_PIECES
    for edit in edits:
        pieces = (
            to_pieces(lines.get(edit.before or "", ()), lines[edit.after])
            if edit.after and edit.after in lines
            else None
        )
        if pieces is not None and len(pieces) > room:
            pieces = None
        room -= len(pieces or ())
        records.append(EditRecord(**edit._asdict(), lines=pieces))
    return records
