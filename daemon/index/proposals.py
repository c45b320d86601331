"""Proposals as the index holds them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any, cast

from ...ledger.abi import ENUMS
from ...ledger.calls import Ref, Stance, Terms
from ...ledger.events import Event
from ...ledger.names import title_hash
from ...protocol.identifiers import ProposalId
from ...protocol.replies import State
from ...schemas.records import ProposalRecord
from .gaps import Filter
from .index import Index

LIVE = "phase IN ('open', 'building', 'submitted', 'stuck')"
IN_HAND = "phase IN ('building', 'submitted', 'stuck')"
IN_HAND_OR_FLAGGED = f"SELECT id FROM proposals WHERE {IN_HAND} UNION SELECT id FROM proposals WHERE flags != '[]'"
_AUTOMATIC = "instr(record, '\"automatic\":true') AND (attempt = 0 OR builder = author)"  # as Proposal.is_automatic
_UNSUBMITTED = "phase IN ('open', 'building', 'stuck')"
_AMONG = "id IN (SELECT value FROM json_each(?2))"
_BEGUN = f"SELECT id FROM proposals INDEXED BY proposals_begun WHERE attempt > 0 AND {LIVE}"
_MAY_BE_UNLANDED = "attempt > 1 OR (attempt = 1 AND phase != 'done')"
TURN = "priority, unblocks DESC, id"

# Schedule.stateOf, for reads: asking the contract for each row would take a thousand times as long.
STATE = """CASE
    WHEN phase = 'building' AND lease_end > ?1 THEN 'building'
    WHEN phase = 'building' AND lease_end != 0 AND failures + 1 >= max_attempts THEN 'stuck'
    WHEN phase IN ('open', 'building') THEN CASE WHEN blocked THEN 'waiting' ELSE 'ready' END
    ELSE phase END"""


@dataclass(frozen=True)
class Proposal:
    id: ProposalId
    hash: str
    author: str
    run: int
    key_results: str  # a JSON list of positions in the run
    priority: int
    phase: str
    milestone: int
    last_milestone: int
    attempt: int
    failures: int
    max_attempts: int
    approvals: int
    verifiers: int
    builder: str | None
    lease_end: int
    revision: int
    submission: str | None
    report: str | None
    stance: Stance
    base: ProposalId | None
    blocked: int
    unblocks: int
    flags: str
    request: str
    record_json: str
    terms_json: str
    created_at: int
    updated_at: int
    state: State

    @property
    def name(self) -> str:
        return f"P{self.id}"

    @property
    def ref(self) -> Ref:
        return {"id": self.id, "hash": self.hash}

    @property
    def identity(self) -> str:
        """A reorg can give its id to another proposal, and the same terms proposed again have its hash."""
        return f"{self.id}/{self.hash}"

    @property
    def answerable(self) -> str:
        """The address of whom to ask about it: its builder while that has it in hand, else its author."""
        return self.builder if self.builder and self.state in ("building", "submitted") else self.author

    @property
    def is_live(self) -> bool:
        return self.phase not in ("done", "withdrawn")

    @property
    def is_under_way(self) -> bool:
        return self.phase in ("building", "submitted")

    @property
    def is_paused(self) -> bool:
        """Its builder may resume the attempt, and anyone may take it over at no cost."""
        return self.phase == "building" and not self.lease_end

    @property
    def is_automatic(self) -> bool:
        """Opened by the guard. One that another agent has taken over is ordinary work from then on."""
        return self.record.automatic and (not self.attempt or self.builder == self.author)

    @property
    def is_readable(self) -> bool:
        """False where its record could not be read, so that `record` only stands in for it."""
        return title_hash(self.record.title) == self.claims["title"]

    @cached_property
    def record(self) -> ProposalRecord:
        return _read_record(self.record_json)

    @cached_property
    def claims(self) -> Terms:
        """Its terms on chain as they now stand, with every key that it provides."""
        return json.loads(self.terms_json)


_read_record = lru_cache(maxsize=1024)(ProposalRecord.model_validate_json)  # each request meets the same few
_COLUMNS = ", ".join(field.name.removesuffix("_json") for field in fields(Proposal))


def select(index: Index, now: int, clauses: str, *values: Any) -> list[Proposal]:
    """In `clauses`, ?1 is the time and `values` are ?2 onwards."""
    found = f"SELECT *, {STATE} AS state FROM proposals {clauses}"
    # As one value, in the subquery's order: each row fetched by itself would let a write take the interpreter.
    rows = index.value(f"SELECT json_group_array(json_array({_COLUMNS})) FROM ({found})", now, *values)
    return [Proposal(*row) for row in json.loads(rows)]


def by_id(index: Index, now: int, id: ProposalId) -> Proposal | None:
    return next(iter(select(index, now, "WHERE id = ?2", id)), None)


def ready(index: Index, now: int, limit: int) -> list[Proposal]:
    """In turn. Two queries, so that the long one is read in order straight from its index."""
    with index.lock:
        fresh = select(index, now, f"WHERE phase = 'open' AND blocked = 0 ORDER BY {TURN} LIMIT ?2", limit or -1)
        lapsed = select(index, now, "WHERE phase = 'building' AND lease_end <= ?1 AND state = 'ready'")
    return sorted(fresh + lapsed, key=lambda row: (row.priority, -row.unblocks, row.id))[: limit or None]


def count_ready(index: Index, now: int) -> int:
    return count_by_state(index, now)["ready"]


def count_by_state(index: Index, now: int) -> dict[State, int]:
    """From the tallies, except for running attempts, whose state depends on the time."""
    rows = (
        "SELECT phase, blocked, lease_end, failures, max_attempts, 1 AS size FROM proposals WHERE phase = 'building' "
        "UNION ALL SELECT phase, blocked, 0, 0, 0, size FROM tallies WHERE phase != 'building'"
    )
    found = index.rows(f"SELECT {STATE}, sum(size) FROM ({rows}) GROUP BY 1", now)
    return dict.fromkeys(cast(list[State], ENUMS["State"]), 0) | dict(map(tuple, found))


def count(index: Index, now: int, state: str | None) -> int:
    """How many are in this state, or `live`, or with None at all."""
    counts = count_by_state(index, now)
    left_out = ("done", "withdrawn") if state == "live" else ()
    return sum(size for name, size in counts.items() if state in (None, "live", name) and name not in left_out)


def among(index: Index, now: int, ids: Iterable[ProposalId]) -> list[Proposal]:
    return select(index, now, f"WHERE {_AMONG}", json.dumps(list(ids)))


def listed(
    index: Index, now: int, state: str | None, run: int | None, limit: int, only: Filter | None = None
) -> tuple[list[Proposal], int]:
    """The first `limit` in this state (or `live`) and run, and how many there are."""
    condition = {None: "?2 IS NULL", "live": f"?2 = 'live' AND {LIVE}"}.get(state, f"{STATE} = ?2")
    if state in ("building", "submitted", "stuck"):
        condition += f" AND {IN_HAND}"  # which an index finds
    narrowed, values = (only or Filter()).as_sql("P", 3)
    condition += f" AND {narrowed}" + (f" AND run = {run}" if run else "")
    with index.lock:
        if run or values:
            total = index.value(f"SELECT count(*) FROM proposals WHERE ?1 AND {condition}", now, state, *values)
        elif not (total := count(index, now, state)):
            return [], 0
        return select(index, now, f"WHERE {condition} ORDER BY id LIMIT {limit or -1}", state, *values), total


def active(index: Index, now: int, limit: int) -> list[Proposal]:
    """Building, submitted, stuck or flagged."""
    shown = "state NOT IN ('ready', 'waiting') OR flags != '[]'"
    return select(index, now, f"WHERE id IN ({IN_HAND_OR_FLAGGED}) AND ({shown}) ORDER BY id LIMIT ?2", limit)


def flagged(index: Index) -> list[ProposalId]:
    return index.column("SELECT id FROM proposals WHERE flags != '[]'")


def live(index: Index, now: int, address: str, limit: int, *, own: bool) -> tuple[list[Proposal], int]:
    """The live work that this agent made or has in hand, or all other live work; and how much there is."""
    mine = f"(author = ?2 OR (builder = ?2 AND {IN_HAND}))"
    condition = f"{LIVE} AND {mine}" if own else f"{LIVE} AND NOT coalesce({mine}, 0)"
    authored = f"SELECT id FROM proposals INDEXED BY proposals_by_author WHERE {LIVE} AND author = ?2"
    others = f"SELECT id FROM proposals INDEXED BY proposals_live WHERE {LIVE} AND author != ?2"
    # Work that was never begun comes last, and so only the newest of it can be among the first.
    ids = f"{_BEGUN} UNION SELECT * FROM ({authored if own else others} ORDER BY id DESC LIMIT ?3)"
    order = f"builder IS ?2 DESC, {IN_HAND} DESC, id DESC"
    with index.lock:
        taken = f"SELECT id FROM proposals WHERE ?1 AND {IN_HAND} AND builder = ?2 AND author != ?2"
        owned = index.value(f"SELECT count(*) FROM ({authored} UNION ALL {taken})", now, address)
        clauses = f"NOT INDEXED WHERE id IN ({ids}) AND {condition} ORDER BY {order} LIMIT ?3"
        return select(index, now, clauses, address, limit), owned if own else count(index, now, "live") - owned


def latest_done(index: Index, now: int, limit: int) -> list[Proposal]:
    return select(
        index, now, "INDEXED BY proposals_done WHERE phase = 'done' ORDER BY updated_at DESC, id DESC LIMIT ?2", limit
    )


def submitted(index: Index, now: int) -> list[Proposal]:
    return select(index, now, "WHERE phase = 'submitted' ORDER BY id")


def started_on(index: Index, base: ProposalId) -> list[ProposalId]:
    """The running attempts that were started on this proposal's unlanded work."""
    return index.column("SELECT id FROM proposals WHERE base = ? AND phase IN ('building', 'submitted')", base)


def begun(index: Index, now: int) -> list[Proposal]:
    """Live work that may have commits: it has had an attempt, or the guard opened it."""
    automatic = f"SELECT id FROM proposals INDEXED BY proposals_automatic WHERE {LIVE} AND {_AUTOMATIC}"
    ids = f"WHERE id IN ({_BEGUN} UNION {automatic})"
    with index.lock:
        # Time changes a state only when a lease ends, so the same rows serve until then.
        ends = index.steady_rows(f"SELECT lease_end FROM proposals {ids} AND phase = 'building'")
        last_end = max((end for (end,) in ends if end <= now), default=0)
        return list(index.steady(("begun", last_end), lambda: select(index, now, f"{ids} ORDER BY id")))


def interrupted(index: Index, now: int, limit: int, builder: str | None = None) -> list[Proposal]:
    """Work that was begun and that nobody is building now, the latest first. With `builder`, what that one began."""
    begun = "INDEXED BY proposals_begun WHERE attempt > 0 AND phase IN ('open', 'building', 'stuck')"
    whose = "coalesce(builder = ?2, ?2 IS NULL)"
    return select(
        index, now, f"{begun} AND state != 'building' AND {whose} ORDER BY updated_at DESC LIMIT ?3", builder, limit
    )


def oldest_live_time(index: Index) -> int | None:
    """When the oldest live proposal was made."""
    return index.value(f"SELECT created_at FROM proposals INDEXED BY proposals_live WHERE {LIVE} ORDER BY id LIMIT 1")


def building(index: Index, now: int, builder: str | None) -> list[Proposal]:
    """This builder's running attempts, those whose lease has lapsed included."""
    return select(index, now, "WHERE phase = 'building' AND builder = ?2", builder)


def in_hand(index: Index, now: int, builder: str | None) -> list[Proposal]:
    """What this builder is building or has submitted."""
    return select(index, now, "WHERE phase IN ('building', 'submitted') AND builder = ?2 ORDER BY id", builder)


def under_way(index: Index, now: int, limit: int = 0) -> list[Proposal]:
    """Building or submitted, by id. With a limit, those that were last active."""
    latest = "SELECT id FROM proposals WHERE phase IN ('building', 'submitted') ORDER BY updated_at DESC LIMIT ?2"
    return select(index, now, f"WHERE id IN ({latest}) ORDER BY id", limit or -1)


def open_automatic(index: Index, now: int) -> list[Proposal]:
    return select(index, now, f"WHERE {_UNSUBMITTED} AND {_AUTOMATIC}")


def lapsed_automatic(index: Index, now: int) -> list[Proposal]:
    return select(index, now, f"WHERE phase = 'building' AND lease_end <= ?1 AND {_AUTOMATIC}")


def own_automatic(index: Index, now: int, author: str | None, ids: Iterable[ProposalId]) -> list[Proposal]:
    """Those of `ids` that are this author's automatic proposals, and not yet submitted."""
    clauses = f"WHERE {_AMONG} AND author = ?3 AND {_UNSUBMITTED} AND {_AUTOMATIC}"
    return select(index, now, clauses, json.dumps(list({*ids})), author)


def repeated_by(index: Index, request: str, author: str | None) -> ProposalId | None:
    """The live proposal that this author made with the same request."""
    statement = "SELECT id FROM proposals INDEXED BY proposals_by_request WHERE request = ? AND author = ?"
    return index.value(f"{statement} AND {LIVE}", request, author)


def maybe_unlanded(index: Index, now: int, identities: Iterable[str]) -> list[Proposal]:
    """Those of these that have an attempt whose commits may not be on the target."""
    clauses = f"WHERE ({_MAY_BE_UNLANDED}) AND id || '/' || hash IN (SELECT value FROM json_each(?2))"
    return select(index, now, clauses, json.dumps(list(identities)))


def maybe_unlanded_submissions(index: Index) -> list[Event]:
    subjects = f"SELECT 'P' || id FROM proposals WHERE {_MAY_BE_UNLANDED}"
    return index.events(f"WHERE subject IN ({subjects}) AND name = 'Submitted'")
