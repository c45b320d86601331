"""Unmet dependencies between live proposals: who waits for whom."""

import json
from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from graphlib import CycleError, TopologicalSorter

from ...protocol.identifiers import ProposalId
from .index import Index

Waiters = dict[ProposalId, ProposalId | None]


def waiting_for_key(index: Index, key: str) -> list[ProposalId]:
    return index.column("SELECT proposal FROM dependencies WHERE target = ? AND NOT met ORDER BY 1", key)


def depending_on(index: Index, target: str) -> list[ProposalId]:
    """The live proposals that depend on a key or P<id>, whether or not they wait for it."""
    return index.column("SELECT proposal FROM dependencies WHERE target = ? ORDER BY 1", target)


def unmet(index: Index, id: ProposalId) -> list[tuple[str, ProposalId | None]]:
    """What this proposal waits for (a key or P<id>), each with who must move first."""
    return list(map(tuple, index.rows("SELECT target, blocker FROM dependencies WHERE proposal = ? AND NOT met", id)))


def unclaimed_needs(index: Index) -> list[str]:
    return index.column("SELECT DISTINCT target FROM dependencies WHERE NOT met AND blocker IS NULL")


def directly_behind(index: Index, id: ProposalId) -> list[ProposalId]:
    return index.column("SELECT DISTINCT proposal FROM dependencies WHERE blocker = ? AND NOT met ORDER BY 1", id)


def all_behind(index: Index, first: Iterable[ProposalId], excluding: ProposalId) -> Waiters:
    """`first` and all that wait for them, each with the one that it waits for, which comes earlier in the result."""
    waiters: Waiters = {id: None for id in first if id != excluding}
    queue = deque(waiters)
    while queue:
        ahead = queue.popleft()
        for id in directly_behind(index, ahead):
            if id not in waiters and id != excluding:
                waiters[id] = ahead
                queue.append(id)
    return waiters


def chain_from(waiters: Waiters, id: ProposalId) -> list[ProposalId]:
    """`id`, the one that it waits for, and so on."""
    chain = [id]
    while ahead := waiters[chain[-1]]:
        chain.append(ahead)
    return chain


def cycles(index: Index) -> list[list[ProposalId]]:
    """Each as the proposals in it, every one waiting for the next."""
    # Ids cannot fall all the way round, so in each cycle one waits for a later one.
    starts = index.column("SELECT proposal FROM dependencies WHERE NOT met AND blocker >= proposal")
    return _order(_behind(index, starts))[1]


def count_unblocked(index: Index, ids: Collection[ProposalId]) -> dict[ProposalId, int]:
    """For these proposals and all that are linked to them, how many wait for each, directly or not."""
    behind = _behind(index, ids)
    order, _ = _order(behind)
    bit = {id: 1 << position for position, id in enumerate(order)}
    reach: dict[ProposalId, int] = {}
    for id in order:
        reach[id] = 0
        for waiter in behind.get(id, ()):
            reach[id] |= bit[waiter] | reach[waiter]
    return {id: waiters.bit_count() for id, waiters in (dict.fromkeys(ids, 0) | reach).items()}


def _behind(index: Index, ids: Iterable[ProposalId]) -> dict[ProposalId, set[ProposalId]]:
    """The part of the graph that is linked to `ids`, in either direction."""
    statement = """
        WITH RECURSIVE linked (id) AS (
            SELECT value FROM json_each(?)
            UNION SELECT blocker FROM linked CROSS JOIN dependencies ON proposal = id WHERE NOT met
            UNION SELECT proposal FROM linked CROSS JOIN dependencies ON blocker = id WHERE NOT met
        ) SELECT blocker, proposal FROM linked CROSS JOIN dependencies ON blocker = id WHERE NOT met"""
    behind: dict[ProposalId, set[ProposalId]] = defaultdict(set)
    for blocker, proposal in index.rows(statement, json.dumps([*ids])):
        behind[blocker].add(proposal)
    return behind


def _order(behind: dict[ProposalId, set[ProposalId]]) -> tuple[list[ProposalId], list[list[ProposalId]]]:
    """Waiters first, and the cycles that had to be cut out of `behind` to get there."""
    found: list[list[ProposalId]] = []
    while True:
        try:
            return list(TopologicalSorter({id: sorted(behind[id]) for id in sorted(behind)}).static_order()), found
        except CycleError as error:
            cycle = error.args[1]
            behind[cycle[1]].remove(cycle[0])
            found.append(cycle[:-1])
