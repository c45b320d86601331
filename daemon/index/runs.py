"""Runs and their key results."""

import json
from typing import NamedTuple

from ...protocol.identifiers import ProposalId
from .index import Index


class Run(NamedTuple):
    id: int
    task_id: str
    objective: str
    started_at: int
    ended_at: int | None


class KeyResult(NamedTuple):
    position: int
    name: str
    description: str
    command: str | None
    met: int
    evidence: str | None


class Serving(NamedTuple):
    proposal: ProposalId
    positions: list[int]
    is_live: bool


def by_id(index: Index, id: int) -> Run | None:
    row = index.row("SELECT id, task_id, objective, started_at, ended_at FROM runs WHERE id = ?", id)
    return Run(*row) if row else None


def all_ids(index: Index) -> list[int]:
    return index.column("SELECT id FROM runs ORDER BY id")


def open_ids(index: Index) -> list[int]:
    return index.column("SELECT id FROM runs WHERE ended_at IS NULL ORDER BY id")


def key_results(index: Index, run: int) -> list[KeyResult]:
    """In the order of their positions."""
    columns = "position, name, description, command, met, evidence"
    return [KeyResult(*row) for row in index.rows(f"SELECT {columns} FROM key_results WHERE run = ? ORDER BY 1", run)]


def serving(index: Index, run: int) -> list[Serving]:
    """The run's proposals that were not withdrawn, with the key results that each serves."""
    rows = index.rows(
        "SELECT id, key_results, phase FROM proposals WHERE run = ? AND run != 0 AND phase != 'withdrawn'", run
    )
    return [Serving(id, json.loads(positions), phase != "done") for id, positions, phase in rows]
