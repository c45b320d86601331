"""The verdict on a coming commit, which the shell hook leaves in the state folder for git's hook.

Git's hook may run in a sandbox that hides the daemon, and its environment does not name a sub-agent.
"""

from __future__ import annotations

import os
import time

from . import wire
from .names import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FOLDER = "commits"
_VALID_SECONDS = 900


def leave(state: str, worktree: str, agent: str, verdict: dict[str, Any]) -> None:
    """`verdict` has the `files` that may be committed and their `trailers`, or nothing if they could not be told."""
    os.makedirs(folder := os.path.join(state, _FOLDER), exist_ok=True)
    with open(os.path.join(folder, f"{digest(agent)}-{digest(worktree)}"), "wb") as file:
        file.write(wire.encode({"agent": agent, "worktree": worktree, **verdict}))


def withdraw(state: str, agent: str) -> None:
    for entry in _entries(state):
        if entry.name.startswith(digest(agent)):
            try:
                os.unlink(entry.path)
            except FileNotFoundError:
                continue


def left_for(state: str, worktree: str) -> list[dict[str, Any]]:
    found = []
    for entry in _entries(state):
        try:
            if entry.stat().st_mtime > time.time() - _VALID_SECONDS:
                with open(entry.path, "rb") as file:
                    found.append(wire.decode(file.read()))
        except (OSError, ValueError):
            continue  # it is being written or withdrawn
    return [verdict for verdict in found if verdict["worktree"] == worktree]


def _entries(state: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(os.path.join(state, _FOLDER)))
    except OSError:
        return []
