"""One agent's line to one ledger."""

from __future__ import annotations

import os

from ..protocol.errors import BadInput, NotFound
from ..protocol.location import SETTINGS_FILE, locate
from ..protocol.variables import own_secrets
from ..protocol.version import VERSION
from . import transport
from .identity import identify, login_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from .identity import Identity

_FOUNDING_OPERATIONS = ("init", "join", "restore")


class Connection:
    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        agent: str | None = None,
        *,
        state_dir: str | os.PathLike[str] | None = None,
        timeout_seconds: float | None = None,
    ) -> None:
        """Opens the ledger of the repository around `path`. Relative paths in later calls start from `path`."""
        if not os.path.isdir(path):
            raise BadInput(f"{os.fspath(path)} is not a folder")
        self._given_state = os.path.abspath(state_dir) if state_dir else None
        self._location = locate(os.fspath(path), self._given_state)
        self.agent, self._unnamed = identify(agent, self._location.state)
        self._timeout_seconds = timeout_seconds
        self._attempts: dict[str, int] = {}

    @property
    def state_dir(self) -> str:
        return self._location.state

    @property
    def _person(self) -> str:
        """An agent program is gone tomorrow, so the person behind it owns or joins the ledger."""
        return login_name() if self._unnamed else self.agent

    def _as(self, identity: Identity) -> Self:
        """Another agent's line to the same ledger."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), agent=identity[0], _unnamed=identity[1], _attempts={})
        return other

    def _call(self, operation: str, /, **arguments: Any) -> Any:
        if operation in _FOUNDING_OPERATIONS:  # a submodule may have a ledger of its own
            self._location = locate(self._location.cwd, self._given_state, nearest=True)
        location = self._location
        if operation not in _FOUNDING_OPERATIONS and not location.has_ledger and not self._has_settings():
            raise NotFound(
                f"there is no ledger for {location.cwd}: run `workledger init`",
                code="no_ledger",
                next=["workledger init"],
            )
        request = {
            "version": VERSION,
            "id": os.urandom(16).hex(),
            "operation": operation,
            "arguments": {name: _plain(value) for name, value in arguments.items() if value is not None},
            "agent": self.agent,
            "unnamed": self._unnamed,
            "cwd": location.cwd,
            "root": location.root,
            "secrets": own_secrets(),
        }
        return self._exchange(request)

    def _exchange(self, request: dict[str, Any]) -> Any:
        return transport.exchange(self.state_dir, request, timeout_seconds=self._timeout_seconds)

    def _has_settings(self) -> bool:
        """A clone whose settings name a ledger may be able to join it; the daemon decides."""
        root = self._location.root
        return root is not None and os.path.exists(os.path.join(root, SETTINGS_FILE))

    def _attempt(self, id: str, given: int | None) -> int | None:
        return self._attempts.get(id.strip().upper()) if given is None else given

    def _remember_attempt(self, reply: Any) -> Any:
        if reply.get("trailer"):
            self._attempts[reply["id"]] = reply["attempt"]
        return reply


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return [_plain(item) for item in value] if isinstance(value, list | tuple | set | frozenset) else value
