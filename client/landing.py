"""Putting submitted work on the target branch."""

from __future__ import annotations

from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .replies import LandResult, Page, Queued, Target, Verdict


class Landing(Connection):
    def land(self, *ids: str, progress: Callable[[str], object] = lambda _: None) -> Page[LandResult]:
        """Merges each submission onto the target, runs the checks on the result, lands that commit and accepts it.

        With no id it takes all that may land. Raises Refused, before anything is merged, if one of `ids` may not.
        `progress` gets a line for each step.
        """
        from .merging.command import land

        return land(self, ids, progress)  # pyright: ignore[reportArgumentType]

    def merge_queue(self, *ids: str) -> Page[Queued]:
        """Submitted work in the order in which `land` takes it, each with the `obstacle` that holds it back."""
        return self._call("merge_queue", ids=ids)

    def target(self, *, fetch: bool = True) -> Target:
        """The branch that work lands on, and the checks that work must pass first."""
        return self._call("landing_target", fetch=fetch)

    def _merge_submission(self, queued: Queued, onto: str) -> dict[str, Any]:
        return self._call("merge_submission", id=queued["id"], submission=queued["submission"], onto=onto)

    def _record_checks(self, queued: Queued, **merge: Any) -> Verdict:
        return self._call("record_checks", id=queued["id"], submission=queued["submission"], **merge)
