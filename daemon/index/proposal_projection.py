"""Applies the events of a proposal's life to the index."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ...ledger.calls import Terms
from ...ledger.events import Event
from ...ledger.names import clean_key, key_hash, title_hash
from ...ledger.paths import PathRules, split_claimed
from ...offchain.store import EMPTY
from ...protocol.errors import BadInput
from ...schemas.records import ProposalRecord
from . import claims, proposals
from .body_reader import BodyReader
from .dependencies import Dependencies
from .index import Index, compact


class ProposalProjection:
    def __init__(self, index: Index, reader: BodyReader, dependencies: Dependencies) -> None:
        self._index = index
        self._reader = reader
        self._dependencies = dependencies
        self.handlers: dict[str, Callable[[Event], None]] = {
            "Proposed": self._proposed,
            "Amended": self._amended,
            "StanceSet": self._stance_set,
            "Ordered": self._dependency_added,
            "NeedAdded": self._dependency_added,
            "Withdrawn": self._withdrawn,
            "Reopened": self._reopened,
            "AttemptBegan": self._attempt_began,
            "StartedOn": self._attempt_began,
            "HandedOver": self._handed_over,
            "AttemptEnded": self._attempt_ended,
            "Reworked": self._attempt_ended,
            "Submitted": self._submitted,
            "InterfacePublished": self._published,
            "MilestoneAccepted": self._milestone_accepted,
            **dict.fromkeys(["Renewed", "Paused", "Retried", "Approved"], self._progressed),
        }

    def _proposed(self, event: Event) -> None:
        id, terms, plan = event.fields["id"], event.fields["terms"], event.fields["plan"]
        self._index.insert(
            "proposals",
            id=id,
            hash=event.fields["hash"],
            author=event.actor,
            run=plan["run"],
            key_results=compact([position for position in range(64) if plan["keyResults"] >> position & 1]),
            phase="open",
            milestone=event.fields["milestone"],
            last_milestone=plan["milestones"],
            max_attempts=plan["maxAttempts"],
            verifiers=plan["verifiers"],
            created_at=event.time,
        )
        self._set_terms(event, terms, {})

    def _amended(self, event: Event) -> None:
        id, terms = event.fields["id"], event.fields["terms"]
        held = self._terms(id)
        held_since = self._free_paths(id, held)
        self._index.update("proposals", id, revision=event.fields["revision"])
        kept = {name: list(dict.fromkeys(held[name] + terms[name])) for name in ("provides", "supersedes")}
        self._set_terms(event, terms | kept, held_since)

    def _stance_set(self, event: Event) -> None:
        id = event.fields["id"]
        self._index.update("proposals", id, stance=event.fields["stance"])
        for other in event.fields["beside"]:
            self._index.insert("beside", proposal=id, other=other)
            self._index.insert("beside", proposal=other, other=id)

    def _set_terms(self, event: Event, terms: Terms, held_since: Mapping[str, int]) -> None:
        index, id = self._index, event.fields["id"]
        record = self._reader.read(ProposalRecord, terms["document"])
        if not record or title_hash(record.title) != terms["title"]:
            record = ProposalRecord(title=BodyReader.placeholder(terms["document"]), body=EMPTY)
        record = record.model_copy(update={"paths": self._hold_paths(id, terms, record.paths, held_since)})
        self._name_keys(terms, record.keys)
        index.update(
            "proposals",
            id,
            priority=terms["priority"],
            request=record.request,
            record=record.encode().decode(),
            terms=compact(terms | {"followers": []}),
            updated_at=event.time,
        )
        for key in terms["provides"]:
            index.run("UPDATE keys SET holder = ? WHERE key = ?", id, key)
            self._dependencies.reconsider(key)
        self._dependencies.replace(id, terms)
        self._reader.make_searchable(f"P{id}", record, self._reader.text(record.body))

    def _hold_paths(self, id: int, terms: Terms, declared: Sequence[str], held_since: Mapping[str, int]) -> list[str]:
        """The chain says what is held. The record only lends names, and a claim that it leaves out still shows."""
        rules = PathRules(bool(self._index.meta("case_sensitive")))
        claimed = list(split_claimed(terms["paths"]))
        names = {rules.hashed_as_in(claimed, path): path for path in declared}
        now = self._index.last_event_number()
        for hashed in claimed:
            node = claims.node_of(hashed)
            path = names.setdefault(hashed, f"(unreadable)/{node}".removesuffix("/"))
            self._index.insert("path_claims", node=node, proposal=id, path=path, since=held_since.get(node, now))
        return list(names.values())

    def _free_paths(self, id: int, terms: Terms) -> dict[str, int]:
        """Gives since when each node was held."""
        statement = "DELETE FROM path_claims WHERE node = ? AND proposal = ? RETURNING since"
        nodes = map(claims.node_of, split_claimed(terms["paths"]))
        return {node: since for node in nodes for since in self._index.column(statement, node, id)}

    def _name_keys(self, terms: Terms, spellings: list[str]) -> None:
        """A key keeps the spelling of its latest provider or, until it has one, of the first to need it."""
        labels: dict[str, str] = {}
        for spelling in spellings:
            with suppress(BadInput):
                labels.setdefault(key_hash(clean_key(spelling)), clean_key(spelling))
        for key in [*terms["provides"], *terms["needs"]]:
            label = claims.key_state(self._index, key).label
            if key in terms["provides"] or label == claims.unreadable_key(key):
                label = labels.get(key, label)
            self._index.run(
                "INSERT INTO keys (key, label) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET label = ?2", key, label
            )

    def _dependency_added(self, event: Event) -> None:
        id = event.fields["id"]
        terms = self._terms(id)
        if event.name == "Ordered":
            terms["predecessors"] = sorted([*terms["predecessors"], event.fields["predecessor"]])
        else:
            terms["needs"].append(event.fields["key"])
        self._index.update("proposals", id, terms=compact(terms), revision=event.fields["revision"])
        self._dependencies.replace(id, terms)

    def _progressed(self, event: Event) -> None:
        progress = event.fields["progress"]
        self._index.update(
            "proposals",
            event.fields["id"],
            **{name: progress[name] for name in ("phase", "milestone", "attempt", "failures", "approvals", "builder")},
            lease_end=progress["leaseEnd"],
            updated_at=event.time,
        )

    def _attempt_began(self, event: Event) -> None:
        self._progressed(event)
        self._index.update("proposals", event.fields["id"], base=event.fields.get("base"))

    def _handed_over(self, event: Event) -> None:
        self._progressed(event)
        self._index.update("proposals", event.fields["id"], author=event.fields["author"])

    def _attempt_ended(self, event: Event) -> None:
        is_rejected = event.fields.get("outcome", "returned") in ("rejected", "returned")
        self._flag_started_on(event, "was rejected" if is_rejected else "is no longer submitted")
        self._progressed(event)

    def _submitted(self, event: Event) -> None:
        self._flag_started_on(event, "was submitted anew")
        self._progressed(event)
        fields = event.fields
        self._index.update("proposals", fields["id"], submission=fields["submission"], report=fields["report"])

    def _published(self, event: Event) -> None:
        id, key = event.fields["id"], event.fields["key"]
        version = 1 + self._index.value("SELECT count(*) FROM publications WHERE key = ?", key)
        self._index.insert("publications", key=key, version=version, proposal=id, document=event.fields["document"])
        dependents = self._dependencies.reconsider(key)
        if version > 1:
            self._flag(
                dependents, id, f"{claims.key_state(self._index, key).label} changed: it is at version {version}"
            )

    def _milestone_accepted(self, event: Event) -> None:
        self._progressed(event)
        self._index.update("proposals", event.fields["id"], flags="[]", base=None)
        self._index.run("UPDATE proposals SET base = NULL WHERE base = ?", event.fields["id"])
        if event.fields["progress"]["phase"] == "done":
            self._close(event.fields["id"], delivered=True)

    def _reopened(self, event: Event) -> None:
        """The `Amended` that follows holds its claims again."""
        id, index = event.fields["id"], self._index
        self._progressed(event)
        if event.fields["progress"]["milestone"] == 0:
            index.run("UPDATE publications SET taken_back = 1 WHERE proposal = ?", id)
        dependents = self._dependencies.reconsider(f"P{id}")
        for key in self._terms(id)["provides"]:
            index.run("UPDATE keys SET holder = ?, delivered_by = NULL WHERE key = ?", id, key)
            dependents += self._dependencies.reconsider(key)
        self._flag(dependents, id, f"P{id}, which it depends on, was reopened")

    def _withdrawn(self, event: Event) -> None:
        self._flag_started_on(event, "was withdrawn")
        self._index.update("proposals", event.fields["id"], phase="withdrawn", flags="[]", updated_at=event.time)
        self._close(event.fields["id"], delivered=False)

    def _close(self, id: int, *, delivered: bool) -> None:
        terms = self._terms(id)
        self._free_paths(id, terms)
        self._dependencies.replace(id, None)
        self._dependencies.reconsider(f"P{id}")
        for key in terms["provides"]:
            self._index.run(
                "UPDATE keys SET holder = NULL, delivered_by = coalesce(?, delivered_by) WHERE key = ?",
                id if delivered else None,
                key,
            )
            dependents = self._dependencies.reconsider(key)
            if not delivered:
                label = claims.key_state(self._index, key).label
                self._flag(dependents, id, f"P{id}, which was to provide {label}, was withdrawn")

    def _flag_started_on(self, event: Event, what: str) -> None:
        base = event.fields["id"]
        self._flag(proposals.started_on(self._index, base), base, f"P{base}, which it was started on, {what}")

    def _flag(self, dependents: Sequence[int], cause: int, text: str) -> None:
        is_new = "NOT EXISTS (SELECT 1 FROM json_each(flags) WHERE value = ?1)"
        statement = f"UPDATE proposals SET flags = json_insert(flags, '$[#]', ?1) WHERE id = ?2 AND {is_new}"
        for id in set(dependents) - {cause}:
            self._index.run(statement, text, id)

    def _terms(self, id: int) -> Terms:
        return json.loads(self._index.value("SELECT terms FROM proposals WHERE id = ?", id))
