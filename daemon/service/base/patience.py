"""Work that a request would like done, and must not wait long for: an agent's hook lets its edit through in the end."""

import logging
import threading
from collections.abc import Callable
from contextvars import copy_context
from typing import TypeVar

from ....protocol.errors import WorkLedgerError

Result = TypeVar("Result")

PATIENCE_SECONDS = 5.0

_log = logging.getLogger(__name__)


def briefly(work: Callable[[], Result], otherwise: Result) -> Result:
    """The result of `work`, or `otherwise` if it fails or is slow. Slow work goes on, for the next request's sake."""
    results = [otherwise]

    def run() -> None:
        try:
            results.append(work())
        except WorkLedgerError as error:
            _log.warning("could not look at git: %s", error.message)
        except Exception:
            _log.exception("could not look at git")

    thread = threading.Thread(target=copy_context().run, args=(run,), name="look at git", daemon=True)
    thread.start()
    thread.join(PATIENCE_SECONDS)
    return results[-1]
