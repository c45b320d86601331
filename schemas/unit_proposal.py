"""How a Work Unit becomes a proposal."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from ..protocol.errors import BadInput
from .faults import parse
from .fields import Filled, Names, Priority, Texts
from .work_unit import WorkUnit

NAMESPACE = "workledger"
PROPOSAL_EXTENSION = f"{NAMESPACE}.proposal"
MIGRATION_EXTENSION = f"{NAMESPACE}.migrated_from"
_TITLE_CHARACTERS = 120


class _Ours(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class ProposalExtension(_Ours):
    """What a proposal can say and a Work Unit's core cannot."""

    title: Filled | None = None
    provides: Names = []
    needs: Names = []
    after: Names = []
    fixes: Names = []
    supersedes: Names = []
    key_results: Names = []
    milestones: Texts = []
    priority: Priority | None = None
    run: Filled | None = None
    queue: bool = False


class _Extensions(_Ours):
    proposal: ProposalExtension = Field(default_factory=ProposalExtension, alias=PROPOSAL_EXTENSION)
    migrated_from: dict[str, Any] = Field(default_factory=dict, alias=MIGRATION_EXTENSION)


class OurExtensions(_Ours):
    """Shaped like the unit around it, so that a fault's JSON path is the unit's."""

    extensions: _Extensions


def our_extensions(extensions: dict[str, Any] | None) -> dict[str, Any]:
    """The input of `OurExtensions`: our keys alone, so that a misspelt one is caught and others' are left alone."""
    ours = {key: value for key, value in (extensions or {}).items() if key.lower().split(".")[0] == NAMESPACE}
    return {"extensions": ours}


def unit_key(unit_id: str) -> str:
    return f"unit:{unit_id}"


def require_current_unit(value: Any, place: str) -> WorkUnit:
    if isinstance(value, dict) and value.get("schema_version") == "0.1":
        raise BadInput(
            f"{place}: $.schema_version: only a Work Unit 0.2 can be proposed: "
            "convert a 0.1 unit with `workledger migrate`"
        )
    from .formats import require_short_lists  # it brings every format, which a read need not wait for

    require_short_lists(value, place)
    return parse(WorkUnit, value, place)


def request_fields(value: dict[str, Any], place: str) -> dict[str, Any]:
    unit = require_current_unit(value, place)
    extra = parse(OurExtensions, our_extensions(unit.extensions), place).extensions.proposal
    required = [unit_key(other.work_unit_id) for other in unit.dependencies if other.relationship == "requires"]
    return extra.model_dump() | {
        "title": extra.title or _title(unit),
        "body": _body(unit),
        "paths": unit.permissions.filesystem_write,
        "provides": list(dict.fromkeys([unit_key(unit.id), *extra.provides])),
        "needs": list(dict.fromkeys([*required, *extra.needs])),
        "checks": [validator.id for validator in unit.validators if validator.required],
        "max_attempts": unit.failure_semantics.max_attempts if unit.failure_semantics.retryable else 1,
        # The ledger never lets a builder accept its own work, whatever the unit allows.
        "verifiers": max(1, unit.verification_policy.minimum_independent_verifiers),
        "unit": value,
    }


def _title(unit: WorkUnit) -> str:
    # A title is a claim: the id keeps apart two units whose objectives begin alike.
    objective = " ".join(unit.objective.split())
    shortened = objective if len(objective) <= _TITLE_CHARACTERS else objective[:_TITLE_CHARACTERS].rstrip() + "..."
    return f"{unit.id}: {shortened}"


def _body(unit: WorkUnit) -> str:
    context, security, permissions, policy = unit.context, unit.security, unit.permissions, unit.verification_policy
    paragraphs = [
        f"# {unit.id} ({unit.kind}, version {unit.version})",
        unit.objective.strip(),
        context and context.summary,
        _section("Inputs", (f"{item.id} ({item.type}): {item.locator}" for item in unit.inputs)),
        _section("References", (context and context.references) or []),
        _section("Outputs", (f"{item.id} ({item.type}): {item.description}" for item in unit.outputs)),
        _section(
            "Acceptance criteria",
            [
                *(_demand(f"Check {item.id}", item.required, item.description) for item in unit.validators),
                *(
                    _demand(f"Evidence {item.type}", item.required, item.description)
                    for item in unit.evidence_requirements
                ),
                policy.acceptance_rule,
            ],
        ),
        _section(
            "Constraints",
            [
                _listed("Write only in", permissions.filesystem_write),
                _listed("Stay within", unit.constraints.allowed_paths),
                _listed("Never touch", unit.constraints.forbidden_paths),
                _listed("Network", [permissions.network, *(permissions.network_allowlist or [])]),
                _listed("Capabilities", unit.requirements.capabilities),
                f"Risk: {security.risk_class}; data: {security.data_classification}",
                "Run in a sandbox" if security.sandbox_required else None,
                None if permissions.process_execution else "Start no process",
                _listed("Budget", [f"{key} {json.dumps(value)}" for key, value in unit.budget if value is not None]),
                *unit.constraints.policies,
            ],
        ),
        _section("Related units", (f"{other.relationship} {other.work_unit_id}" for other in unit.dependencies)),
        _section("Uncertain", (item.statement for item in unit.uncertainty)),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _demand(name: str, required: bool, description: str | None) -> str:
    return f"{name} ({'required' if required else 'optional'})" + (f": {description}" if description else "")


def _listed(label: str, items: list[str]) -> str | None:
    return f"{label}: {', '.join(items)}" if items else None


def _section(heading: str, items: Iterable[str | None]) -> str | None:
    lines = ["- " + item.strip().replace("\n", "\n  ") for item in items if item]
    return "\n".join([f"## {heading}", "", *lines]) if lines else None
