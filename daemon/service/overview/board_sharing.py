"""The board's view of work that meets other work: coming conflicts, shared paths and outside work."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ....ledger.calls import Stance
from ....protocol import replies
from ....protocol.errors import WorkLedgerError
from ....protocol.identifiers import ProposalId
from ...index import board as queries
from ...index.stances import need_no_naming
from ..base.access import Reader
from ..base.operation import Json
from ..reading.coming import conflicts
from ..reading.outside import look_outside, outside_views, outside_work
from .board_cards import Query, cards, paged

_SHARERS_SHOWN = 6
_ROWS = 20


def sharing(reader: Reader, query: Query) -> Json:
    """With a state, a page of that list. Without, the top of each."""
    query = replace(query, size=_ROWS, page=query.page if query.state else 0)
    return {
        "conflicts": coming(reader, query),
        "shared": paged(_shared_paths(reader, query), query, lambda shown: _with_cards(reader, shown)),
        "outside": outside(reader, query),
    }


def coming(reader: Reader, query: Query, id: str | None = None) -> Json:
    """Where git or the settings fail it gives the `problem`, as an empty list would read as no conflict."""
    search = query.search

    def is_wanted(it: replies.Coming) -> bool:
        if search.path:
            return search.matches("", it["path"], paths=[it["path"]])
        return any(map(search.finds, it["between"])) or search.matches("", it["message"], it["kind"])

    try:
        return paged(list(filter(is_wanted, conflicts(reader, id, limit=0)["items"])), query)
    except WorkLedgerError as error:
        return paged([], query) | {"problem": error.message}


def outside(reader: Reader, query: Query) -> Json:
    """The remote is asked in the background, so a later look shows what it says."""
    search = query.search
    with suppress(WorkLedgerError):
        look_outside(reader, waits=False)
    changing = {it.name for it in outside_work(reader, [search.path])} if search.path else ()
    found = [
        it
        for it in outside_views(reader, 0)["items"]
        if it["branch"] in changing or search.matches("", it["branch"], it["author"], it["title"], *it["fixes"])
    ]
    return paged(found, query) | {"problem": "the remote cannot be reached" if reader.looking.error else None}


def _shared_paths(reader: Reader, query: Query) -> list[tuple[str, list[ProposalId]]]:
    """Each held path with those who are side by side on it, by holding it or a folder above it."""
    named, stances = queries.named_beside(reader.index), queries.stances(reader.index)
    if not named and "shared" not in stances.values():
        return []
    holders: dict[str, list[ProposalId]] = defaultdict(list)
    paths: dict[str, str] = {}
    for node, path, proposal in queries.path_claims(reader.index):
        holders[node].append(proposal)
        paths[node] = path

    def stance_of(id: ProposalId) -> Stance:
        return stances.get(id, "default")

    found, search = [], query.search
    wanted = {path for path, _ in search.claims} if search else None
    for node, own in holders.items():
        above = ["", *(node[: at + 1] for at, mark in enumerate(node) if mark == "/")]
        everyone = {it for folder in above for it in holders.get(folder, ())}
        together = {it for one in own for other in everyone & named.get(one, set()) for it in (one, other)}
        for one in {stance_of(it): it for it in own}.values():  # it stands for all that have its stance
            if met := {it for it in everyone if need_no_naming(stance_of(one), stance_of(it))}:
                together |= met | {it for it in own if stance_of(it) == stance_of(one)}
        if len(together) > 1 and (wanted is None or paths[node] in wanted):
            found.append((paths[node], sorted(together)))
    return sorted(found, key=lambda it: (-len(it[1]), it[0]))


def _with_cards(reader: Reader, shared: Sequence[tuple[str, list[ProposalId]]]) -> Iterator[Json]:
    for path, ids in shared:
        yield {"path": path, "total": len(ids), "items": cards(reader, ids[:_SHARERS_SHOWN])}
