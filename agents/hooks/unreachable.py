"""What becomes of a change that the guard could not judge."""

from __future__ import annotations

import os

from ...protocol.errors import BadInput, Failure, WorkLedgerError
from ...protocol.location import BLOCK_FILE, SETTINGS_FILE, locate

CHOICES = ("allow", "block")


def when_unreachable(folder: str) -> str | None:
    """The `unreachable` setting. None where the repository has no settings, and so does not use a ledger.

    Where this worktree's file does not say, as in an old checkout, it is what the daemon last applied.
    """
    import re
    import tomllib

    location = locate(folder)
    applied = "block" if os.path.exists(os.path.join(location.state, BLOCK_FILE)) else "allow"
    try:
        with open(os.path.join(location.root or folder, SETTINGS_FILE), encoding="utf-8-sig", errors="replace") as file:
            text = file.read()
    except FileNotFoundError:
        return applied if location.has_ledger else None
    except OSError:
        return "block"  # it may say so
    try:
        choice = tomllib.loads(text).get("guard", {}).get("unreachable", applied)
    except (ValueError, AttributeError):  # a fault elsewhere in the file must not switch the guard off
        return "block" if re.search(r"^[^#\n]*unreachable\W+block", text, re.MULTILINE) else applied
    if choice not in CHOICES:
        raise BadInput(f'{SETTINGS_FILE}: guard.unreachable must be "allow" or "block", not {choice!r:.40}')
    return choice


def warn_or_block(error: Exception, choice: str | None) -> str:
    """Gives the warning, unless the choice is to block. A daemon that is only busy lets nothing through."""
    if choice and isinstance(error, Failure) and error.details.get("busy"):
        message = "the ledger's daemon is too busy to check this change: try again, and if it lasts, stop the daemon"
        raise Failure(message, code="unreachable", next=["workledger daemon stop"])
    cause = error.message if isinstance(error, WorkLedgerError) else f"{type(error).__name__}: {error}"
    if choice == "block":
        raise Failure(f'the ledger cannot be reached, and guard.unreachable is "block": {cause}', code="unreachable")
    return f"the ledger cannot be reached, so this change is not checked: {cause}"
