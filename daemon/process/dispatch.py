"""From a request to its use case, and from whatever that raises to an answer.

A new daemon's first read waits for all that this imports. So what is done around a request imports the code that
compares commits only once it has found something to compare.
"""

import logging
import sqlite3
import threading
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...ledger.contracts import Rejection
from ...ledger.rpc import RpcError
from ...protocol import wire
from ...protocol.errors import BadInput, Failure, NotFound, Refused, WorkLedgerError
from ...protocol.location import LOG_FILE
from ...protocol.text import command
from ...schemas.faults import parse
from ..chain.scanner import Staleness
from ..node.host import Host
from ..service.attempts.renewal import renew_on_activity
from ..service.attempts.spent_worktrees import remove_finished_worktrees
from ..service.automatic.lapsed import release_quiet
from ..service.base.access import GUARDING_OPERATIONS, Admin, Records
from ..service.base.operation import Operation, operations_in
from ..service.base.request import Request
from ..service.base.saved_edits import delete_expired
from ..service.conversation.event_messages import follow_events
from ..service.conversation.family import standing_for
from ..state.config import LOCAL_FILE
from ..state.database import is_damaged
from ..state.environment import using
from .outside import before_request

_log = logging.getLogger(__name__)


def answer(host: Host, message: Any, hung_up: threading.Event | None = None) -> dict[str, Any]:
    """Never raises."""
    try:
        return {"result": _serve(host, message, hung_up)}
    except WorkLedgerError as error:
        return as_reply(error)
    except (OSError, sqlite3.OperationalError) as error:
        return as_reply(Failure(f"cannot use the ledger in {host.state}: {error}", code="disk"))
    except sqlite3.DatabaseError as error:
        return as_reply(_damage(host.state, error))
    except RpcError as error:
        return as_reply(Failure(f"the chain answered with an error: {error}", code="chain_error"))
    except Exception as error:
        _log.exception("a request failed")
        return as_reply(Failure(f"{error!r} in the daemon: see {host.state / LOG_FILE}", code="internal"))


def as_reply(error: WorkLedgerError) -> dict[str, Any]:
    return {"error": error.to_json(), "exit_code": error.exit_code}


def _damage(state: Path, error: sqlite3.DatabaseError) -> Failure:
    """SQLite does not say which file it means. The chain's own faults never come this way."""
    message = f"the index is damaged ({error}): run `workledger reindex`"
    if is_damaged(state / LOCAL_FILE):
        message = (
            f"{state / LOCAL_FILE} is damaged ({error}): run `workledger reindex`, which starts a new one. "
            "No claim is lost, and builders then name their attempts with --attempt"
        )
    return Failure(message, code="damaged", next=["workledger reindex"])


def _serve(host: Host, message: Any, hung_up: threading.Event | None) -> Any:
    request = parse(Request, message, "the request")
    if hung_up:
        request._hung_up = hung_up
    _require_unicode(request)
    operation = _find_operation(request.operation)
    admin, access = Admin(host, request), operation.access(host, request)
    with using(request.secrets):
        if operation.needs_ledger:
            access.staleness = _catch_up(admin, operation)
        try:
            if (agent := standing_for(admin)) != admin.agent:
                request.agent, staleness = agent, access.staleness
                admin, access = Admin(host, request), operation.access(host, request)
                access.staleness = staleness
            result = _run(operation, access, admin)
        except NotFound as error:
            if access.staleness:  # it may be there by now
                raise NotFound(f"{error.message}. {access.staleness.words}", code=error.code, **error.details) from None
            raise
        except Refused as refusal:
            if access.staleness and admin.config.follows:  # the usual ways on are writes
                refusal.message += f". {access.staleness.words}"
                refusal.details["next"] = [command("show", it["proposal"]) for it in refusal.conflicts[:1]]
            raise
    return result | access.staleness.as_reply() if access.staleness and isinstance(result, dict) else result


def _catch_up(admin: Admin, operation: Operation) -> Staleness | None:
    host = admin.host
    if not (host.opened or host.has_ledger) or admin.config.follows:
        from ..service.admin import following

        following.reach_ledger(admin)
        if admin.config.follows:
            following.require_only_reads(operation)
            return following.update_view(admin)
    return admin.scanner.catch_up_for_reading()


@cache
def _find_operation(name: str) -> Operation:
    """A daemon that has just started answers an everyday read before it imports the other use cases."""
    if name in ("list", "ready", "who", "log"):
        from ..service.reading import log, proposals

        return operations_in(log, proposals)[name]
    if name in ("show", "status", "prime"):
        from ..service.overview import priming, showing, status

        return operations_in(priming, showing, status)[name]
    from .operations import OPERATIONS

    if name not in OPERATIONS:
        raise BadInput(f"the daemon has no operation {name!r:.80}")
    return OPERATIONS[name]


def _run(operation: Operation, access: Records, admin: Admin) -> Any:
    """The use case gets `access`. What is done around it uses `admin`."""
    arguments = admin.request.arguments
    if operation.is_activity(arguments):
        if not access.staleness:
            release_quiet(admin)
        admin.host.was_used = True
    admin.staleness = access.staleness
    notices = before_request(admin, operation)
    try:
        result = operation.run(access, **arguments)
    except Rejection as rejection:
        from ..service.reading.rejections import explain

        raise explain(admin, rejection) from None
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadInput(f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}") from None
    if operation.is_activity(arguments) and not access.staleness:
        renew_on_activity(admin)
        follow_events(admin)
        if operation.name not in GUARDING_OPERATIONS:  # they wait for no tidying
            remove_finished_worktrees(admin)
            delete_expired(admin)
    if notices and "notices" in result:
        result["notices"] += notices
    return result


def _require_unicode(request: Request) -> None:
    """Bytes that are not UTF-8 reach Python as lone surrogates, which no hash or index can take."""
    for name, value in {"agent": request.agent, **request.arguments}.items():
        if name != "environment" and not wire.is_unicode(value):
            raise BadInput(f"{name} is not valid UTF-8 text")
