"""Keeps each proposal's dependency rows, and what follows from them, in step with the events."""

from typing import Any

from ...ledger.calls import Terms
from . import claims, graph
from .index import Index


class Dependencies:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._changed: set[Any] = set()  # both ends of each dependency that was added, changed or removed

    def replace(self, id: int, terms: Terms | None) -> None:
        """Sets what proposal `id` waits for; with None, nothing."""
        index = self._index
        if blockers := index.column("DELETE FROM dependencies WHERE proposal = ? RETURNING blocker", id):
            self._changed |= {id, *blockers}
        for target in [*(f"P{other}" for other in terms["predecessors"]), *terms["needs"]] if terms else []:
            self._settle(id, target)
        self._mark_blocked(id)

    def reconsider(self, target: str) -> list[int]:
        """After `target`, a key or P<id>, changed. Gives the proposals that depend on it."""
        dependents = self._index.column("SELECT proposal FROM dependencies WHERE target = ?", target)
        for id in dependents:
            self._settle(id, target)
            self._mark_blocked(id)
        return dependents

    def recount(self) -> None:
        """Once for each batch of events, as it reads all that is linked to a changed dependency."""
        if changed := self._changed - {None}:
            counted = graph.count_unblocked(self._index, changed)
            update = "UPDATE proposals SET unblocks = ?2 WHERE id = ?1 AND unblocks != ?2"
            self._index.connection.executemany(update, counted.items())
        self._changed = set()

    def _settle(self, id: int, target: str) -> None:
        index = self._index
        if target.startswith("P"):
            blocker = int(target[1:])
            # A follower is ordered just before the event that admits its predecessor, so there may be no row yet.
            met = bool(index.value("SELECT phase IN ('done', 'withdrawn') FROM proposals WHERE id = ?", blocker))
        else:
            blocker = claims.key_state(index, target).holder
            met = blocker == id or claims.is_available(index, target)
        before = index.value("SELECT blocker FROM dependencies WHERE proposal = ? AND target = ?", id, target)
        index.insert("dependencies", proposal=id, target=target, met=met, blocker=blocker)
        self._changed |= {id, before, blocker}

    def _mark_blocked(self, id: int) -> None:
        index = self._index
        blocked = index.value("SELECT count(*) > 0 FROM dependencies WHERE proposal = ? AND NOT met", id)
        if index.column("UPDATE proposals SET blocked = ?1 WHERE id = ?2 AND blocked != ?1 RETURNING 1", blocked, id):
            index.insert("blockings", proposal=id, event=index.last_event_number(), blocked=blocked)
