"""The environment variables that name a caller, and those that reach or unlock a network, which requests carry."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # importing `typing` would slow every command
if TYPE_CHECKING:
    from collections.abc import Mapping

AGENT = "WORKLEDGER_AGENT"
VERDICT = "WORKLEDGER_VERDICT"  # `json` has a hook give its verdict so, and not as an exit code
RPC_URL = "WORKLEDGER_RPC_URL"
IPFS_URL = "WORKLEDGER_IPFS_URL"
TOKEN = "WORKLEDGER_TOKEN"
PRIVATE_KEY = "WORKLEDGER_PRIVATE_KEY"
KEY_FILE = "WORKLEDGER_KEY_FILE"
KEYSTORE = "WORKLEDGER_KEYSTORE"
KEYSTORE_PASSWORD = "WORKLEDGER_KEYSTORE_PASSWORD"
SECRET_VARIABLES = (RPC_URL, IPFS_URL, TOKEN, PRIVATE_KEY, KEY_FILE, KEYSTORE, KEYSTORE_PASSWORD)


def for_strangers(environment: Mapping[str, str]) -> dict[str, str]:
    """For a program that we start: with no name, key, ledger or repository of the caller's."""
    from .git import REPOSITORY_VARIABLES
    from .programs import CONVERSATION_VARIABLES

    dropped = REPOSITORY_VARIABLES | CONVERSATION_VARIABLES
    return {name: it for name, it in environment.items() if not name.startswith("WORKLEDGER_") and name not in dropped}


def own_secrets() -> dict[str, str]:
    """Those that this process has. Paths are made absolute, since the daemon runs elsewhere."""
    found = {name: value for name in SECRET_VARIABLES if (value := os.environ.get(name))}
    files = [name for name in (KEY_FILE, KEYSTORE) if name in found]
    return found | {name: os.path.abspath(os.path.expanduser(found[name])) for name in files}
