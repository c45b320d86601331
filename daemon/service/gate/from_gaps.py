"""What a request for a proposal takes over from the backlog."""

from typing import Any

from ....ledger.names import title_hash
from ....protocol import limits
from ....protocol.errors import BadInput
from ....protocol.terms import PROPOSAL_TERMS
from ...index import gaps, proposals, runs
from ...index.gaps import Gap
from ...state.bodies import shown
from ..base.access import Records
from ..base.lookups import known_gap
from .forms import AmendmentForm, ProposalForm

PLANNED_TERMS = {"unit", *(term.name for term in PROPOSAL_TERMS)} - {"take", "lease", "can"}


def proposal_form(records: Records, arguments: dict[str, Any]) -> ProposalForm:
    """With no title it is its first gap's, and gets whatever that says and the request does not."""
    form = ProposalForm.read({"title": ""} | arguments)
    if "title" in arguments:
        return form if form.automatic else form.changed(fixes=with_titled_gap(records, form))
    if not form.fixes:
        raise BadInput("a proposal needs a title, unless it fixes a gap")
    gap = known_gap(records, form.fixes[0])
    planned = {name: value for name, value in gap.record.terms.items() if name in PLANNED_TERMS}
    planned = ProposalForm.read(planned | {"title": ""}).model_dump(exclude_defaults=True)
    planned |= {"title": _free_title(records, gap), "priority": gap.priority}
    if form.body is None:
        planned["body_hash"] = shown(gap.record.body)
    if not form.paths:
        planned |= {"paths": gap.record.paths, "from_root": True}
    if len(runs.open_ids(records.index)) > 1 and not (form.key_results or planned.get("key_results")):
        planned.setdefault("run", "none")
    fixes = {"fixes": [*form.fixes, *planned.get("fixes", [])]}
    return ProposalForm.read(planned | form.model_dump(exclude_defaults=True, exclude={"title"}) | fixes)


def with_titled_gap(records: Records, form: ProposalForm | AmendmentForm) -> list[str]:
    """The gaps that it fixes. Work with an open gap's title is that gap's, unless it names such a gap itself."""
    hash = title_hash((form.title or "")[: limits.TITLE_CHARACTERS])
    if not form.title or not (titled := gaps.open_with_title(records.index, hash)):
        return form.fixes
    named = (title_hash(known_gap(records, id).record.title) for id in form.fixes)
    return form.fixes if hash in named else [*form.fixes, titled.name]


def _free_title(records: Records, gap: Gap) -> str:
    """Imported gaps may share a title, and live proposals may not."""
    hash = title_hash(gap.record.title)
    fixes = proposals.among(records.index, records.now, gaps.holders_of_title(records.index, hash, but=gap.id))
    if all(fix.claims["title"] != hash for fix in fixes):
        return gap.record.title
    ending = f" ({gap.name})"
    return gap.record.title[: limits.TITLE_CHARACTERS - len(ending)] + ending
