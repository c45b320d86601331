"""Questions to the ledger. A `limit` of 0 means all."""

from __future__ import annotations

from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os

    from .replies import Coming, Detail, Event, Gap, Holder, Interface, Page, Proposal, Similar, Status, Unclaimed


class Reading(Connection):
    def status(self) -> Status:
        return self._call("status")

    def list(self, state: str | None = None, *, run: str | None = None, limit: int = 50) -> Page[Proposal]:
        """Proposals by id. `state` is one of the states, or `live`."""
        return self._call("list", state=state, run=run, limit=limit)

    def show(self, id: str) -> Detail:
        return self._call("show", id=id)

    def ready(self, *, limit: int = 50) -> Page[Proposal]:
        """What can be taken now: by priority, then by how much it unblocks, then by age."""
        return self._call("ready", limit=limit)

    def unclaimed(self, *, limit: int = 50) -> Page[Unclaimed]:
        """Unmet key results, open gaps and needed keys that no live proposal serves."""
        return self._call("unclaimed", limit=limit)

    def who(self, *paths: str | os.PathLike[str], limit: int = 50) -> Page[Holder]:
        """The live claims that overlap these paths."""
        return self._call("who", paths=paths, limit=limit)

    def conflicts(self, id: str | None = None, *, limit: int = 50) -> Page[Coming]:
        """What would go wrong in a merge of the work under way, or of this work, with the rest or with the target."""
        return self._call("conflicts", id=id, limit=limit)

    def log(self, subject: str | None = None, *, since: int | None = None, limit: int = 50) -> Page[Event]:
        """The latest events, oldest first. With `since`, the first ones after that event number."""
        return self._call("log", subject=subject, since=since, limit=limit)

    def wait(self, since: int, timeout_seconds: float = 30) -> int:
        """Returns the latest event's number as soon as it is past `since`, or when the time is up."""
        return self._call("wait", since=since, timeout_seconds=timeout_seconds)["number"]

    def cat(self, hash: str) -> bytes:
        """A stored body, checked against its hash."""
        import binascii

        return binascii.a2b_base64(self._call("cat", hash=hash)["base64"])

    def interface(self, name: str) -> Interface:
        """The published interface with this name, or the version with this hash."""
        return self._call("interface", name=name)

    def gaps(self, state: str | None = None, *, limit: int = 50) -> Page[Gap]:
        """Gaps by id. `state` is `open`, `claimed` or `closed`; only the last lists imported history."""
        return self._call("gap_list", state=state, limit=limit)

    def gap(self, id: str) -> Gap:
        return self._call("gap_show", id=id)

    def similar(self, text: str, *, limit: int = 10) -> Page[Similar]:
        """The nearest live, open or finished work."""
        return self._call("similar", text=text, limit=limit)
