"""Shows how far a clone is with its first reading of a published ledger."""

import os
import sys
import time

from ..client.transport import check_while_waiting
from ..protocol.location import PROGRESS_FILE

_SECONDS_BETWEEN_LINES = 2


def show_progress(state: str) -> None:
    """On standard error, while this thread waits for the daemon. A short wait shows nothing."""
    shown_at = time.monotonic()

    def check() -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at >= _SECONDS_BETWEEN_LINES:
            shown_at = time.monotonic()
            try:
                with open(os.path.join(state, PROGRESS_FILE), encoding="utf-8") as file:
                    print(file.read(), end="", file=sys.stderr, flush=True)
            except OSError:
                return

    check_while_waiting(check)
