"""A form made canonical and resolved against the ledger: what a proposal would be if the gate admits it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeVar

from ....ledger import calls
from ....ledger.abi import Call
from ....ledger.contracts import Rejection
from ....ledger.names import INTERFACE, clean_title, fold_case, fold_name, gap_number, normalise, title_hash
from ....ledger.paths import Hashed, split_claimed
from ....protocol import limits
from ....protocol.errors import BadInput
from ....protocol.identifiers import ProposalId
from ....protocol.text import shorten
from ....schemas.digest import canonical_json
from ....schemas.records import GapRecord, ProposalRecord
from ...index import claims
from ...index.proposals import Proposal
from ...state.bodies import bare, hash_of, shown
from ...workspace.symbol_claims import resolve_symbol
from ..base.access import Reader, Records
from ..base.classifying import classified
from ..base.lookups import body_text, chosen_run, key_result_position, known_gap, require_readable, resolve_keys
from ..base.request import proposal_id
from .forms import AmendmentForm, Form, ProposalForm

DEFAULT_PRIORITY = 2

K = TypeVar("K")
Label = TypeVar("Label", bound=str)


@dataclass(frozen=True)
class Draft:
    form: Form
    record: ProposalRecord
    body: str
    priority: int
    provides: dict[str, str]  # labels by key; for an amendment, only those to add
    needs: dict[str, str]
    after: list[ProposalId]
    before: list[ProposalId]
    supersedes: list[ProposalId]
    notices: list[str]
    plan: calls.Plan | None = None  # for a new proposal
    amended: Proposal | None = None  # for an amendment
    stance: calls.Stance = "default"
    beside: list[ProposalId] = field(default_factory=list)  # as it was asked for
    # What the contract is shown, once the draft is arranged.
    followers: list[ProposalId] = field(default_factory=list)
    named: list[ProposalId] = field(default_factory=list)

    @property
    def id(self) -> ProposalId:
        return self.amended.id if self.amended else ProposalId(0)

    @property
    def all_provides(self) -> list[str]:
        return [*(self.amended.claims["provides"] if self.amended else []), *self.provides]

    @property
    def changes_stance(self) -> bool:
        return self.stance != (self.amended.stance if self.amended else "default")

    @cached_property
    def held_paths(self) -> set[Hashed]:
        return {*split_claimed(self.amended.claims["paths"])} if self.amended else set()

    def terms(self, reader: Reader) -> calls.Terms:
        paths = self.record.paths
        limits.require_at_most(len(self.after), limits.AFTER, "proposals to come after", "claim narrower paths")
        return {
            "document": hash_of(self.record),
            "title": title_hash(self.record.title),
            "priority": self.priority,
            "sharedPaths": sum(map(reader.rules.is_shared, paths)),
            "paths": reader.rules.claimed(paths),
            "provides": list(self.provides),
            "needs": list(self.needs),
            "predecessors": sorted(self.after),
            "followers": self.followers,
            "supersedes": self.supersedes,
        }

    def call(self, reader: Reader) -> Call:
        terms, sharing = self.terms(reader), None
        if self.changes_stance or self.named:
            sharing = calls.Sharing(stance=self.stance, beside=list(self.named))
        if self.plan:
            return calls.propose(terms, self.plan, sharing)
        assert self.amended and isinstance(self.form, AmendmentForm)
        old, attempt = self.amended, reader.attempt(self.amended, self.form.attempt or self.form.remembered_attempt)
        return calls.amend(old.ref, old.revision, attempt, old.claims["paths"], terms, sharing)

    def store(self, records: Records) -> Self:
        """Stores its text before the chain hears of them. The form then has the body's hash, for advice to quote."""
        form = self.form
        if form.body is not None:
            form = form.changed(body=None, body_hash=shown(records.bodies.put(self.body)))
        if isinstance(form, ProposalForm) and form.unit:
            records.bodies.put(canonical_json(form.unit))
        records.bodies.put(self.record)
        return replace(self, form=form)


def draft_of(reader: Reader, form: Form) -> Draft:
    if isinstance(form, AmendmentForm):
        return draft_amendment(reader, form)
    assert isinstance(form, ProposalForm)
    return draft_proposal(reader, form)


def draft_proposal(reader: Reader, form: ProposalForm) -> Draft:
    form.check_shape()
    draft = _additions(reader, form, form.title)
    if form.interface_only and (form.milestones or not any(key.startswith(INTERFACE) for key in draft.provides)):
        raise BadInput("--interface-only goes with --provides interface:NAME, and with no --milestone")
    run = chosen_run(reader, form.run, form.key_results)
    positions = {key_result_position(reader, run, name) for name in form.key_results}
    max_attempts = form.max_attempts or reader.settings.max_attempts
    limits.require_at_most(max_attempts, 255, "attempts a milestone", "lower max_attempts")
    plan: calls.Plan = {
        "run": run,
        "keyResults": sum(1 << position for position in positions),
        "milestones": 0 if form.interface_only else len(form.milestones) or 1,
        "maxAttempts": max_attempts,
        "verifiers": form.verifiers or 1,
    }
    fields = {
        "milestones": [clean_title(title) for title in form.milestones],
        "checks": [name.strip() for name in form.checks],
        "unit": form.unit and hash_of(canonical_json(form.unit)),
        "automatic": form.automatic,
        **_classified(reader, form, draft.provides),
    }
    # Not the guard's own claims, which must go on in a ledger that is not upgraded yet.
    stance = _stance(form, "shared" if reader.settings.share and not form.automatic else "default")
    draft = replace(draft, plan=plan, stance=stance, record=draft.record.model_copy(update=fields))
    return replace(draft, record=draft.record.model_copy(update={"request": _fingerprint(reader, draft)}))


def draft_amendment(reader: Reader, form: AmendmentForm) -> Draft:
    form.check_shape()
    old = reader.proposal(form.id)
    if not form.model_dump(exclude_defaults=True, exclude={"id", "attempt", "remembered_attempt"}):
        raise BadInput(f"nothing to change in {old.name}: give --title, --body, --path or another option")
    if form.attempt and form.attempt != old.attempt:  # the contract asks no attempt of the author or the owner
        raise Rejection("StaleAttempt", {"id": old.id})
    require_readable(reader, old)  # else the amendment would give up the paths and checks that it cannot name
    new = _additions(reader, form, old.record.title if form.title is None else form.title)
    provides = {key: label for key, label in new.provides.items() if key not in old.claims["provides"]}
    if any(key.startswith(INTERFACE) for key in provides):
        raise BadInput("an interface needs a milestone 0, so it cannot be added by amendment: propose it separately")

    rules = reader.rules
    paths = {rules.hashed(path): path for path in old.record.paths}
    typed = reader.canonical(form.drop_paths)
    meant = (it if rules.hashed(it.path) in paths else resolve_symbol(reader.worktree, it) for it in typed)
    dropped = {rules.hashed(found.path): found.path for found in meant}
    paths = rules.distinct([*_without(paths, dropped, old, "the path").values(), *new.record.paths])
    limits.require_at_most(len(paths), limits.PATHS, "paths", "claim their folders, or split the work")
    needs = {key: claims.key_state(reader.index, key).label for key in old.claims["needs"]}
    needs = _without(needs, resolve_keys(reader, form.drop_needs), old, "the need") | new.needs
    earlier = {id: f"P{id}" for id in old.claims["predecessors"]}
    earlier = _without(earlier, {proposal_id(id): id for id in form.drop_after}, old, "an `after` on")
    after = sorted({*earlier, *new.after})
    if len(after) > limits.AFTER:
        after = [id for id in after if reader.proposal(id).is_live]

    if old.id in new.beside:
        raise BadInput(f"{old.name} cannot go beside itself")
    waited_for = [f"P{id}" for id in new.beside if id in after]
    notices = [f"{old.name} still waits for {name}: to end that, give --drop-after {name}" for name in waited_for]

    # Its first request counts as a repeat only while the proposal still has all that the request asked for.
    is_retitled = title_hash(new.record.title) != old.claims["title"]
    keeps_all = not (is_retitled or form.drop_paths or form.drop_needs or form.drop_after)
    has_body = form.body is not None or form.body_hash is not None
    fields = {
        "title": new.record.title,
        "body": new.record.body if has_body else old.record.body,
        "paths": paths,
        "request": old.record.request if keeps_all else "",
        "keys": list(dict.fromkeys([*old.record.keys, *new.record.keys])),
        "resolves": sorted({*old.record.resolves, *new.record.resolves}),
        **_classified(reader, form, provides, old),
    }
    return replace(
        new,
        record=old.record.model_copy(update=fields),
        priority=old.priority if form.priority is None else form.priority,
        provides=provides,
        needs=needs,
        after=after,
        notices=[*new.notices, *notices],
        stance=_stance(form, old.stance),
        amended=old,
    )


def _additions(reader: Reader, form: Form, title: str) -> Draft:
    found = [resolve_symbol(reader.worktree, it) for it in reader.canonical(form.paths, from_root=form.from_root)]
    provides = resolve_keys(reader, [*form.provides, *(f"gap:{known_gap(reader, id).name}" for id in form.fixes)])
    needs = resolve_keys(reader, form.needs)
    body = body_text(reader, form.body, form.body_hash)
    supersedes = _known(reader, form.supersedes)
    for id in supersedes:
        if (state := reader.proposal(id).state) != "done":
            raise BadInput(f"P{id} is {state}, and only done work can be superseded")
    record = ProposalRecord(
        title=clean_title(title),
        body=bare(form.body_hash) if form.body_hash else hash_of(body),
        paths=reader.rules.distinct(path.path for path in found),
        keys=[label for key, label in (needs | provides).items() if not gap_number(key)],
        resolves=_known(reader, form.resolves),
    )
    return Draft(
        form=form,
        record=record,
        body=body,
        priority=DEFAULT_PRIORITY if form.priority is None else form.priority,
        provides=provides,
        needs=needs,
        after=_known(reader, form.after),
        before=_known(reader, form.before),
        supersedes=supersedes,
        notices=[path.notice for path in found if path.notice],
        beside=[id for id in _known(reader, [*form.beside, *form.resolves]) if reader.proposal(id).is_live],
    )


def _stance(form: Form, otherwise: calls.Stance) -> calls.Stance:
    return "shared" if form.share else "exclusive" if form.exclusive else otherwise


def _classified(records: Records, form: Form, keys: Iterable[str], old: Proposal | None = None) -> dict[str, object]:
    """Its labels, type and parent: those that were given, over its own and those of the gaps that it comes to fix."""
    fixed = [known_gap(records, f"G{number}") for key in keys if (number := gap_number(key))]
    earlier: list[GapRecord | ProposalRecord] = [gap.record for gap in fixed]
    if old:
        labels = {fold_name(label): label for label in old.record.labels}
        labels = _without(labels, {fold_name(label): label for label in form.drop_labels}, old, "the label")
        earlier.insert(0, old.record.model_copy(update={"labels": list(labels.values())}))
    return classified(records, form.labels, form.type, form.parent).over(*earlier)


def _known(records: Records, ids: list[str]) -> list[ProposalId]:
    return sorted({records.proposal(id).id for id in ids})


def _without(held: dict[K, Label], dropped: dict[K, Label], proposal: Proposal, what: str) -> dict[K, Label]:
    for key, label in dropped.items():
        if key not in held:
            raise BadInput(f"{proposal.name} does not have {what} {shorten(label)}, so it cannot be dropped")
    return {key: label for key, label in held.items() if key not in dropped}


def _fingerprint(reader: Reader, draft: Draft) -> str:
    """Equal for requests that ask for the same thing, in whatever order or spelling."""
    record = draft.record
    parts = [
        normalise(record.title),
        record.body,
        sorted(map(reader.rules.hashed, record.paths)),
        sorted(draft.provides),
        sorted(draft.needs),
        [draft.after, draft.before, draft.supersedes, draft.form.queue, draft.priority, draft.plan],
        [record.milestones, sorted(map(fold_case, record.checks)), record.unit],
    ]
    beside = _known(reader, draft.form.beside)
    if draft.form.share or draft.form.exclusive or beside or record.resolves:  # else as format 1 had it
        parts.append([draft.stance, beside, record.resolves])
    if any(kinds := [sorted(map(fold_name, draft.form.labels)), draft.form.type, draft.form.parent]):
        parts.append(kinds)
    return hash_of(json.dumps(parts))[:32]
