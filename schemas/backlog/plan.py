"""Reads a file of proposals as gaps, each after those that it waits for."""

import re
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from ...protocol.errors import BadInput
from ..faults import quoted
from ..proposal import folded_title, read_requests

_AN_ID = re.compile(r"(?i)\s*(?:[GP][0-9]+|\w\S*-\S+)\s*")
_FIELDS_OF_A_GAP = ("title", "body", "body_hash", "paths", "priority", "labels", "type")
_ORDERING = ("after", "before", "parent")
_STARTING = ("take", "lease", "can")


@dataclass
class PlanItem:
    """A number stands for another item, by its place in the file, and a text for what the ledger has already."""

    number: int
    place: str
    fields: dict[str, Any]
    terms: dict[str, Any]  # the rest, for the proposal that will take it
    after: list[int | str] = field(default_factory=list)
    parent: int | str | None = None


def read_plan(path: Path) -> list[PlanItem]:
    """An item waits for those that it names in `after`, that name it in `before`, or that provide what it needs."""
    requests = read_requests(path)
    items: list[PlanItem] = []
    by_title: dict[str, int] = {}
    providers: dict[str, int] = {}
    for number, (place, request) in enumerate(requests):
        if (first := by_title.setdefault(folded_title(request.title), number)) != number:
            raise BadInput(f"{place}: has the title of {requests[first][0]}, so the two would be one gap")
        providers |= dict.fromkeys(map(_folded_key, request.provides), number)
        stated = request.model_dump(exclude_defaults=True, exclude={*_ORDERING, *_STARTING})
        fields = {name: stated.pop(name) for name in _FIELDS_OF_A_GAP if name in stated}
        items.append(PlanItem(number, place, fields, stated))

    def named(item: PlanItem, term: str, name: str) -> int | str:
        if (number := by_title.get(folded_title(name))) is not None:
            return number
        if term == "before" or not _AN_ID.fullmatch(name):
            raise BadInput(f"{item.place}: {term}: {quoted(name)} is not the title of an item in this file")
        return name

    for item, (_, request) in zip(items, requests, strict=True):
        item.parent = named(item, "parent", request.parent) if request.parent else None
        item.after += [named(item, "after", name) for name in request.after]
        item.after += {providers.get(_folded_key(key), item.number) for key in request.needs} - {item.number}
        for name in request.before:
            items[int(named(item, "before", name))].after.append(item.number)
    return _in_order(items)


def _in_order(items: list[PlanItem]) -> list[PlanItem]:
    """The file's own order, as far as it can be kept."""
    earlier = {item.number: [it for it in (item.parent, *item.after) if isinstance(it, int)] for item in items}
    waits = TopologicalSorter[tuple[int, str]]()
    for item in items:  # a child starts after its parent's blockers, and ends before its parent does
        waits.add((item.number, "end"), (item.number, "start"))
        waits.add((item.number, "start"), *((it, "end") for it in item.after if isinstance(it, int)))
        if isinstance(item.parent, int):
            waits.add((item.number, "start"), (item.parent, "start"))
            waits.add((item.parent, "end"), (item.number, "end"))
    try:
        waits.prepare()
    except CycleError as error:
        cycle = [items[number] for number in dict.fromkeys(number for number, _ in reversed(error.args[1]))]
        titles = " -> ".join(quoted(item.fields["title"]) for item in [*cycle, cycle[0]])
        raise BadInput(f"{cycle[0].place}: these would wait for each other: {titles}") from None
    ordered: dict[int, PlanItem] = {}
    pending = list(reversed(earlier))
    while pending:
        if missing := [number for number in earlier[pending[-1]] if number not in ordered]:
            pending += reversed(missing)
        else:
            number = pending.pop()
            ordered.setdefault(number, items[number])
    return list(ordered.values())


def _folded_key(key: str) -> str:
    return re.sub(r"[\s_-]+", "", key.casefold()).removeprefix("work:")
