"""Claiming work, changing a claim and giving it up."""

from __future__ import annotations

from ..protocol.errors import BadInput, NotFound, Refused
from .connection import Connection

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os
    from collections.abc import Callable, Sequence
    from typing import Any, Literal, TypedDict, Unpack

    from .replies import Checked, Page, Proposal, Proposed

    # For editors and type checkers, which cannot read protocol/terms.py.
    class Terms(TypedDict, total=False):
        paths: Sequence[str | os.PathLike[str]]
        provides: Sequence[str]
        needs: Sequence[str]
        after: Sequence[str]
        before: Sequence[str]
        fixes: Sequence[str]
        supersedes: Sequence[str]
        queue: bool
        beside: Sequence[str]
        resolves: Sequence[str]
        share: bool
        exclusive: bool
        priority: int | None
        labels: Sequence[str]
        type: str | None
        parent: str | None  # a gap, or `none`
        body: str | None
        body_hash: str | None  # a body that is already stored

    class ProposalTerms(Terms, total=False):
        run: str | None
        key_results: Sequence[str]
        milestones: Sequence[str]
        interface_only: bool  # it is done once its interface is published
        max_attempts: int | None
        verifiers: int | None
        checks: Sequence[str]  # names of the settings' checks that must pass before it is accepted
        can: Sequence[str]  # with `take`: the builder's capabilities

    class Amendment(Terms, total=False):
        title: str | None
        drop_paths: Sequence[str | os.PathLike[str]]
        drop_labels: Sequence[str]
        drop_needs: Sequence[str]
        drop_after: Sequence[str]


class Proposing(Connection):
    def propose(
        self, title: str | None = None, *, take: bool = False, lease: str | None = None, **terms: Unpack[ProposalTerms]
    ) -> Proposed:
        """Registers a proposal, or raises Refused. Repeating a request returns the first id while that is live.

        With no title it has the title, text, priority and paths of the first gap in `fixes`.
        """
        return self._remember_attempt(self._call("propose", title=title, take=take, lease=lease, **terms))

    def check(self, title: str | None = None, **terms: Unpack[ProposalTerms]) -> Checked:
        """Gives `propose`'s verdict and writes nothing."""
        return self._call("check", title=title, **terms)

    def propose_file(
        self,
        file: str | os.PathLike[str],
        *,
        check_only: bool = False,
        unit: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        **defaults: Unpack[ProposalTerms],
    ) -> Page[dict[str, Any]]:
        """Proposes a file's items in turn, giving a proposal or an `error` for each. A malformed file writes nothing.

        Its paths start from the repository's root. `defaults` fill in what an item leaves out.
        `after`, `before` and `beside` may name an earlier item by its title.
        With `check_only`, an admitted item's `would_be` is the id by which the verdicts on later items name it.
        With `unit`, only the Work Unit of that id is proposed, and `defaults` replace what it says.
        `progress` gets the number of items done, and the total.
        """
        from pathlib import Path

        from ..schemas.proposal import EarlierItems, read_proposals

        places: list[str] = []
        requests: list[dict[str, Any]] = []
        for place, request in read_proposals(Path(file)):
            if unit is not None and (request.unit or {}).get("id") != unit:
                continue
            places.append(place)
            given = {name: value for name, value in defaults.items() if value or type(value) is int}
            stated = request.model_dump(exclude_defaults=True) | {"from_root": True}
            if request.unit:
                stated["unit_file"] = str(Path(file).absolute())
            requests.append(given | stated if unit is None else stated | given)
        if not requests:
            raise BadInput(f"{file}: holds no Work Unit with the id {unit!r:.200}")
        if check_only:
            verdicts = self._call("check_file", requests=requests, places=places)
            if progress:
                progress(len(requests), len(requests))
            return verdicts
        self._call("check_form", requests=requests, places=places)
        earlier = EarlierItems()
        items: list[dict[str, Any]] = []
        for place, request in zip(places, requests, strict=True):
            try:
                items.append(self._remember_attempt(self._call("propose", **earlier.with_ids(request))))
            except (Refused, NotFound, BadInput) as error:
                items.append({"title": request["title"], "place": place, "error": error.to_json()})
            earlier.add(request["title"], items[-1].get("id"))
            if progress:
                progress(len(items), len(requests))
        return {"items": items, "total": len(items)}

    def amend(self, id: str, *, attempt: int | None = None, **changes: Unpack[Amendment]) -> Proposed:
        """Adds to a proposal's or a gap's lists, drops from them, or replaces its other fields. A gap gives a Gap."""
        return self._call("amend", id=id, attempt=attempt, remembered_attempt=self._attempt(id, None), **changes)

    def note(self, id: str, text: str) -> Proposal:
        """Leaves a note for whoever builds the proposal, or a comment on a gap, which then gives a Gap."""
        return self._call("note", id=id, text=text)

    def withdraw(self, id: str, reason: Literal["duplicate", "unneeded", "abandoned"] = "abandoned") -> Proposal:
        return self._call("withdraw", id=id, reason=reason)

    def park(self, id: str) -> dict[str, Any]:
        """Withdraws a proposal and keeps it as a gap. The reply is the proposal, with that gap's id as `gap`."""
        return self._call("park", id=id)

    def mark(self, id: str, judgement: Literal["duplicate", "unneeded"]) -> Proposal:
        """Judges finished work, for the metrics."""
        return self._call("mark", id=id, judgement=judgement)
