"""Questions to the ledger. A `limit` of 0 means all."""

from __future__ import annotations

from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Sequence
    from typing import TypedDict, Unpack

    from .replies import (
        Conflicts,
        Detail,
        Event,
        Found,
        Gap,
        GapDetail,
        Holders,
        Interface,
        Page,
        Proposal,
        ReadyWork,
        Similar,
        Status,
        Unclaimed,
    )

    class Filters(TypedDict, total=False):
        """All that are given must hold."""

        labels: Sequence[str]
        type: str | None
        parent: str | None
        priority: int | None
        agent: str | None  # an author or builder; of a gap, also a reporter or its assignee


class Reading(Connection):
    def status(self) -> Status:
        return self._call("status")

    def list(
        self, state: str | None = None, *, run: str | None = None, limit: int = 50, **only: Unpack[Filters]
    ) -> Page[Proposal]:
        """Proposals by id. `state` is one of the states, or `live`."""
        return self._call("list", state=state, run=run, limit=limit, only=only)

    def show(self, id: str) -> Detail:
        """A proposal in full. The id of a gap, or of its source, gives what `gap` does."""
        return self._call("show", id=id)

    def ready(self, *, limit: int = 50) -> ReadyWork:
        """What can be taken now: by priority, then by how much it unblocks, then by age."""
        return self._call("ready", limit=limit)

    def unclaimed(self, *, limit: int = 50) -> Page[Unclaimed]:
        """Unmet key results, ready gaps and needed keys that no live proposal serves."""
        return self._call("unclaimed", limit=limit)

    def who(self, *paths: str | os.PathLike[str], limit: int = 50) -> Holders:
        """The live claims that overlap these paths, and under `outside` the remote's branches that change them."""
        return self._call("who", paths=paths, limit=limit)

    def conflicts(self, id: str | None = None, *, limit: int = 50) -> Conflicts:
        """What would go wrong in a merge of the work under way, or of this work, with the rest or with the target."""
        return self._call("conflicts", id=id, limit=limit)

    def log(self, subject: str | None = None, *, since: int | str | None = None, limit: int = 50) -> Page[Event]:
        """The latest events, oldest first. With `since`, the first ones after that event number, date or `1d` ago."""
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

    def gaps(
        self, state: str | None = None, *, ready: bool = False, limit: int = 50, **only: Unpack[Filters]
    ) -> Page[Gap]:
        """Gaps by id. `state` is `open`, `claimed` or `closed`; only the last lists imported history.

        With `ready`, those that can be taken now, by priority and then by age.
        """
        return self._call("gap_list", state=state, ready=ready, limit=limit, only=only)

    def gap(self, id: str) -> GapDetail:
        return self._call("gap_show", id=id)

    def search(self, text: str, *, limit: int = 20) -> Found:
        """Proposals and gaps, closed ones too, whose id, title, body or notes hold every word and "quoted phrase"."""
        return self._call("search", text=text, limit=limit)

    def similar(self, text: str, *, limit: int = 10) -> Page[Similar]:
        """The nearest live, open or finished work."""
        return self._call("similar", text=text, limit=limit)
