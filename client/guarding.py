"""The guard's verdict, and the briefing that an agent starts with."""

from __future__ import annotations

import os

from .connection import Connection
from .identity import login_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .replies import Guarded, Primer


class Guarding(Connection):
    def guard(
        self, *paths: str | os.PathLike[str], staged: bool = False, range: str | None = None, claim: bool = True
    ) -> Guarded:
        """Raises Refused unless this agent may write `paths`, commit what is staged, or push or merge `range`.

        Free paths are claimed for an agent, unless `claim` is false or the settings are strict.
        """
        arguments = {}
        if staged:
            from .staging import read_staging

            arguments = read_staging(self._location)
        person = self.agent == login_name()
        return self._call("guard", paths=paths or None, range=range, person=person, claim=claim, **arguments)

    def prime(self) -> Primer:
        """How to work here, the agent's own work, and what is ready, unclaimed and held. Under 3 KB."""
        return self._call("prime")

    def _guard_edit(self, paths: list[str]) -> Guarded:
        return self._call("guard", paths=paths, hook=True)

    def _guard_push(self, range: str) -> Guarded:
        return self._call("guard", range=range, pushing=True, person=self.agent == login_name())

    def _leave(self) -> None:
        self._call("leave")
