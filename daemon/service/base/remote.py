"""Where the ledger is published, and how this machine stands with that."""

from pathlib import Path

from ....protocol import replies
from ....protocol.durations import spoken_age
from ....schemas.settings import Settings
from ...git.remote.ref import RemoteRef
from ...git.target import remote_of
from ...state.publication import read_publication, update_publication
from .access import Reader
from .views import iso

_READERS = (
    "Anyone who can read the repository can now read this ledger's titles, bodies and notes, and the output of "
    "its checks. Keys and saved edits stay on this machine."
)


def published_ref(worktree: Path, settings: Settings) -> RemoteRef | None:
    """On the target's remote. None without a remote."""
    remote = remote_of(worktree, settings.target)
    return RemoteRef(worktree, remote, settings.publish_ref) if remote else None


def warn_of_readers(reader: Reader) -> list[str]:
    """Once, after the first `publish` that worked."""
    last = read_publication(reader.state)
    if last.has_warned or not last.commit or reader.config.follows:
        return []
    update_publication(reader.state, has_warned=True)
    return [_READERS]


def publication_view(reader: Reader) -> replies.Publication | None:
    """None where this machine has never tried to publish, and is not asked to."""
    last, config = read_publication(reader.state), reader.config
    if config.rpc or config.follows or not (last.commit or last.error or reader.settings.publish):
        return None
    behind = reader.scanner.cursor - last.block
    message = "The ledger is not published yet."
    if last.checked_at:
        message = f"Last published {spoken_age(reader.now - last.checked_at)} ago, to {last.place}."
        message += f" {behind:,} newer {'write is' if behind == 1 else 'writes are'} not." if behind > 0 else ""
    return {
        "at": iso(last.checked_at) if last.checked_at else None,
        "unpublished_blocks": max(behind, 0),
        "error": last.error,
        "message": message + (f" The last try failed: {last.error}" if last.error else ""),
    }
