"""The Work Unit behind a proposal: who may build it, and what it may not touch."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from ....ledger.names import fold_case, fold_name
from ....ledger.paths import ROOT, SYMBOL, glob_pattern
from ....offchain.store import BodyUnavailable
from ....protocol.errors import BadInput, Refused
from ....protocol.location import SETTINGS_FILE
from ....protocol.text import command, option, shorten
from ....schemas.faults import parse
from ....schemas.syntax import load_json
from ...index.proposals import Proposal
from ...state.bodies import shown
from .access import Reader, Records
from .operation import Json

if TYPE_CHECKING:
    from ....schemas.work_unit import WorkUnit


def unit_of(records: Records, proposal: Proposal) -> WorkUnit | None:
    """Raises BodyUnavailable if the proposal has a unit and the store cannot give it."""
    return _parsed(hash, records.bodies.get(hash)) if (hash := proposal.record.unit) else None


def unit_document(records: Records, proposal: Proposal) -> Json | None:
    """The unit exactly as it was proposed."""
    return json.loads(records.bodies.get(proposal.record.unit or "")) if unit_of(records, proposal) else None


def capabilities_of(reader: Reader, can: Iterable[str]) -> set[str]:
    """Those that the caller gave, and those of its own table in the settings."""
    tables = {fold_case(name): table for name, table in reader.settings.agents.items()}
    table = tables.get(fold_case(reader.agent))
    listed = table.get("can", []) if isinstance(table, dict) else []
    if not isinstance(listed, list) or not all(isinstance(name, str) for name in listed):
        raise BadInput(f'{SETTINGS_FILE}: $.agents.{reader.agent}.can: give a list of names, as in can = ["python"]')
    return {fold_name(name) for name in (*can, *listed)}


def lacking(reader: Reader, proposal: Proposal, can: Iterable[str]) -> list[str]:
    """The capabilities that the proposal's unit asks for and the caller does not have."""
    unit = unit_of(reader, proposal)
    if not unit or not unit.requirements.capabilities:
        return []
    held = capabilities_of(reader, can)
    return [name for name in unit.requirements.capabilities if fold_name(name) not in held]


def require_capable(reader: Reader, proposal: Proposal, can: list[str]) -> None:
    if missing := lacking(reader, proposal, can):
        raise Refused(
            f"{proposal.name} needs a builder that can do {shorten(', '.join(missing), 300)}: if {reader.agent} can, "
            f"say so with --can, or with `can` under [agents.{reader.agent}] in {SETTINGS_FILE}",
            code="not_allowed",
            missing=missing,
            next=[command("take", proposal.name, *(word for it in (*can, *missing) for word in option("--can", it)))],
        )


def forbidden_paths(records: Records, proposal: Proposal) -> list[str]:
    """Paths and globs from the repository's root, as the unit spells them."""
    unit = unit_of(records, proposal)
    return list(unit.constraints.forbidden_paths) if unit else []


def forbidden_by(reader: Reader, proposal: Proposal, file: str) -> str | None:
    """The forbidden path that covers this canonical path, if any. It wins over claims and shared paths."""
    fold = str if reader.rules.case_sensitive else fold_case
    name = fold(file.partition(SYMBOL)[0])
    return next((path for path in forbidden_paths(reader, proposal) if _pattern(fold(path)).fullmatch(name)), None)


@lru_cache(maxsize=1024)
def _pattern(path: str) -> re.Pattern[str]:
    """A path covers all below it. A glob with no slash, such as *.pem, matches in any folder."""
    plain = posixpath.normpath(path.strip().replace("\\", "/") or "/").removesuffix("/**").lstrip("/")
    if plain == ROOT:
        return re.compile(".*")
    anywhere = "(?:.*/)?" if "/" not in path and re.search(r"[*?]", plain) else ""
    return re.compile(f"{anywhere}{glob_pattern(plain)}(?:/.*)?")


@lru_cache(maxsize=256)
def _parsed(hash: str, content: bytes) -> WorkUnit:
    from ....schemas.work_unit import WorkUnit  # slow to import, and most ledgers have none

    try:
        return parse(WorkUnit, load_json(content.decode()), "the unit")
    except (ValueError, BadInput):
        raise BodyUnavailable(f"the body {shown(hash)} is not a Work Unit", code="body_malformed") from None
