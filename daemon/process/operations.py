"""Every use case, by the name that a request gives."""

from ...ledger import libraries  # noqa: F401 (first, as some use cases import what it does)
from ..service.acceptance import merge_queue, reopening, verdicts, verifying
from ..service.admin import (
    auditing,
    exporting,
    founding,
    joining,
    members,
    operating,
    publishing,
    restoring,
    serving,
    upgrading,
)
from ..service.attempts import leases, scope, submitting
from ..service.base.operation import operations_in
from ..service.conversation import after_shell, before_shell, edits, lifecycle, listening
from ..service.gate import ending
from ..service.guard import guard
from ..service.overview import board, priming, showing, status
from ..service.planning import gap_changes, gaps, importing, leaving, plans, proposing, records, results, runs
from ..service.reading import coming, interfaces, log, proposals, searching

_MODULES = (
    after_shell,
    auditing,
    before_shell,
    board,
    coming,
    edits,
    ending,
    exporting,
    founding,
    gap_changes,
    gaps,
    guard,
    importing,
    interfaces,
    joining,
    leases,
    leaving,
    lifecycle,
    listening,
    log,
    members,
    merge_queue,
    operating,
    plans,
    priming,
    proposals,
    proposing,
    publishing,
    records,
    reopening,
    restoring,
    results,
    runs,
    scope,
    searching,
    serving,
    showing,
    status,
    submitting,
    upgrading,
    verdicts,
    verifying,
)

OPERATIONS = operations_in(*_MODULES)
