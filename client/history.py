"""Checking a ledger's history, saving it and moving it to this release."""

from __future__ import annotations

from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os

    from .replies import Anchor, Audit, Exported, Published, Restored, Upgraded


class History(Connection):
    def anchor(self) -> Anchor:
        """The latest block's number and hash. Kept elsewhere, it lets `audit` expose a rollback."""
        return self._call("anchor")

    def audit(self, *anchors: str) -> Audit:
        """Checks everything and mends nothing. Damage is not raised: see `ok` and `faults`."""
        return self._call("audit", anchors=anchors)

    def export(self, file: str | os.PathLike[str], *, force: bool = False) -> Exported:
        """Writes the signed transactions and bodies, never the keys. Only `force` replaces a file."""
        return self._call("export", file=file, force=force)

    def publish(self) -> Published:
        """Pushes what is new to the git remote, where anyone who can read the repository can read it."""
        return self._call("publish")

    def restore(self, file: str | os.PathLike[str], *, separate: bool = False) -> Restored:
        """Rebuilds a ledger from an export or a published ref. `separate` allows one that the settings do not name."""
        return self._call("restore", file=file, separate=separate)

    def upgrade(self) -> Upgraded:
        """Moves the contracts to this release's code, as the owner. Where they are current, it changes nothing."""
        return self._call("upgrade")
