"""Why a merge or passing checks are not enough for a submission, so that an agent must put its own name to it."""

from contextlib import suppress
from functools import lru_cache

from ....protocol.errors import BadInput
from ....protocol.location import SETTINGS_FILE
from ....protocol.text import shorten
from ....schemas.records import InterfaceRecord
from ....schemas.settings import read_settings
from ...git.landing.fingerprint import Fingerprint
from ...git.objects import files_at
from ...git.worktree import uncommitted
from ...index.proposals import Proposal
from ..base.access import Reader
from ..base.scope import covers
from ..base.units import forbidden_by


def doubts_about(reader: Reader, proposal: Proposal, change: Fingerprint | None) -> list[str]:
    if not change:
        return ["no commit was submitted"]
    doubts, paths = [], proposal.record.paths
    if not any(not paths or covers(reader, paths, file) for file in change.files):
        doubts.append(f"commit {change.commit[:10]} changes nothing that {proposal.name} claims, since it was taken")
    if forbidden := [file for file in change.files if forbidden_by(reader, proposal, file)]:
        doubts.append(f"it changes what the unit of {proposal.name} forbids: {shorten(', '.join(forbidden), 300)}")
    return doubts


def uncommitted_interfaces(reader: Reader, interfaces: list[str]) -> list[str]:
    """For interfaces that were read from the worktree."""
    records = [reader.bodies.record(InterfaceRecord, hash) for hash in interfaces]
    files = [file for record in records for file in (*record.sources, record.document_path) if file]
    dirty = uncommitted(reader.worktree, files, with_ignored=True) if files else []
    return [f"it publishes what is not committed: {shorten(', '.join(dirty), 300)}"] if dirty else []


def changed_checks(reader: Reader, change: Fingerprint | None, commit: str) -> list[str]:
    """Once `commit` has landed, the target's checks are those that it chose. Adding one weakens nothing."""
    before, after = _checks_at(reader, change and change.base), _checks_at(reader, commit)
    changed = [name for name, command in before.items() if after.get(name) != command]
    return [f"it changes its own checks: {shorten(', '.join(changed), 300)}"] if changed else []


def _checks_at(reader: Reader, commit: str | None) -> dict[str, str]:
    return _checks_in(files_at(reader.worktree, [commit], SETTINGS_FILE)[commit] or b"") if commit else {}


@lru_cache(maxsize=16)
def _checks_in(settings: bytes) -> dict[str, str]:
    with suppress(BadInput):  # settings that cannot be read name no checks
        return read_settings(settings, SETTINGS_FILE).checks
    return {}
