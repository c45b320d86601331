"""Labels, a type, a parent and blockers, from what a caller typed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from ....ledger.names import fold_name
from ....protocol import limits
from ....protocol.errors import BadInput, Refused
from ....protocol.text import shorten
from ....schemas.fields import Priority, Texts
from ....schemas.records import GapRecord, ProposalRecord
from ...index import gaps
from .access import Records
from .lookups import known_gap, known_item

_NONE = ("", "none")
_Moment = tuple[str, str]  # a gap's or a proposal's name, and "start" or "end"


class _Only(BaseModel):
    model_config = ConfigDict(extra="forbid")

    labels: Texts = []
    type: str | None = None
    parent: str | None = None
    priority: Priority | None = None
    agent: str | None = None


class Classified(NamedTuple):
    """None for what was not given, and empty for what is to be taken away."""

    labels: list[str]
    type: str | None
    parents: list[str] | None

    def over(self, *earlier: GapRecord | ProposalRecord) -> dict[str, object]:
        """As a record's fields: the earlier labels too, and the first earlier type and parent where it has none."""
        labels = distinct_labels([*(label for record in earlier for label in record.labels), *self.labels])
        type = next((record.type for record in earlier if record.type), "")
        parents = next((record.parents for record in earlier if record.parents), [])
        return {
            "labels": labels,
            "type": type if self.type is None else self.type,
            "parents": parents if self.parents is None else self.parents,
        }


def classified(records: Records, labels: Sequence[str], type: str | None, parent: str | None) -> Classified:
    limits.require_at_most(len(labels), limits.LABELS, "labels", "give fewer")
    for word in (*labels, type or "none"):
        limits.require_at_most(len(word), limits.KEY_CHARACTERS, "characters in a label or type", "shorten it")
        if not word.strip() or not word.strip().isprintable():
            raise BadInput(f"{shorten(word)!r} is not a label or type: write a word, as in payments or bug")
    if comma := next((label for label in labels if "," in label), None):
        raise BadInput(f"{shorten(comma)!r} may be one label or several: give each by itself, without a comma")
    parents = None
    if parent is not None:
        parents = [] if parent.strip().lower() in _NONE else [known_gap(records, parent).portable_id]
    type = None if type is None else "" if type.strip().lower() in _NONE else type.strip().lower()
    return Classified(distinct_labels(labels), type, parents)


def distinct_labels(labels: Sequence[str]) -> list[str]:
    """Case is ignored, and the first spelling is kept."""
    spellings: dict[str, str] = {}
    for label in labels:
        spellings.setdefault(fold_name(label), label.strip())
    return list(spellings.values())


def portable_id(records: Records, typed: str) -> str:
    """Of a gap or a proposal."""
    item = known_item(records, typed)
    return item.portable_id if isinstance(item, gaps.Gap) else gaps.own_id(item.name, item.hash)


def filter_of(records: Records, only: dict[str, Any] | None) -> gaps.Filter:
    given = _Only.model_validate(only or {})
    parent = None if given.parent is None else known_gap(records, given.parent).name
    return gaps.Filter(given.labels, given.type, parent, given.priority, given.agent)


def refuse_cycle(records: Records, name: str, before: GapRecord, after: GapRecord) -> None:
    """Of the links that a gap gains. A gap starts after its blockers and its parent, and ends after its children."""
    index = records.index

    def targets(references: Sequence[str]) -> list[str]:
        return [target for reference in references if (target := gaps.named(index, reference))]

    def waits(item: str, moment: str) -> Iterator[_Moment]:
        if moment == "end":
            children = set(gaps.linked_to(index, item, "parent", only_live=True)) - {name}
            yield from ((child, "end") for child in sorted(children | ({name} if item in parents else set())))
            yield item, "start"
        elif item == name:
            yield from [*((it, "end") for it in targets(after.blockers)), *((it, "start") for it in parents)]
        else:
            live = (link for link in gaps.links(index, item) if link.target and link.target_live)
            yield from ((link.target or "", "end" if link.kind == "blocker" else "start") for link in live)

    def way(start: _Moment, goal: _Moment) -> list[str]:
        came_from: dict[_Moment, _Moment | None] = {start: None}
        pending = [start]
        while pending and goal not in came_from:
            current = pending.pop()
            for following in waits(*current):
                if following not in came_from:
                    came_from[following] = current
                    pending.append(following)
        steps, step = [], goal if goal in came_from else None
        while step:
            steps, step = [step[0], *steps], came_from[step]
        return [goal[0], *steps] if steps else []

    parents = targets(after.parents)
    gained = [((it, "end"), (name, "start")) for it in targets([*set(after.blockers) - set(before.blockers)])]
    for parent in targets([*set(after.parents) - set(before.parents)]):
        gained += [((parent, "start"), (name, "start")), ((name, "end"), (parent, "end"))]
    for start, goal in gained:
        if found := way(start, goal):
            cycle = list(dict.fromkeys(found))
            message = f"these would wait for each other: {' -> '.join([*cycle, cycle[0]])}"
            raise Refused(message, code="cycle", cycle=cycle)
