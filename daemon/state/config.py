"""ledger.json: which chain and store a state folder uses. A folder holds a ledger once this file exists."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...protocol.errors import Failure
from ...protocol.files import write_durably
from ...protocol.location import LEDGER_FILE

STATE_FORMAT = 1
CHAIN_FILE = "chain.sqlite"
INDEX_FILE = "index.sqlite"
LOCAL_FILE = "local.sqlite"
BODIES_FOLDER = "bodies"
KEYS_FOLDER = "keys"
SYNCED_FILE = "synced"
FOUNDING_MARK = "founding"  # present while `init` or `restore` is at work


class _Versioned(BaseModel):
    format: int = STATE_FORMAT


class Config(_Versioned):
    chain_id: int
    core: str
    first_block: int = 0
    home: str  # the worktree in which it was made
    rpc: str | None = None  # None for the embedded chain
    ipfs: str | None = None
    served: bool = False  # whether `rpc` is another machine's `workledger serve`
    follows: bool = False  # whether the embedded chain is only a copy of a published one


def read_config(state: Path) -> Config:
    file = state / LEDGER_FILE
    try:
        content = file.read_bytes()
        require_known_format(_Versioned.model_validate_json(content).format, STATE_FORMAT, f"the ledger in {state}")
        return Config.model_validate_json(content)
    except ValidationError as error:
        message = f"{file} is damaged ({error.errors()[0]['msg']}): delete it, and `workledger init` writes it again"
        raise Failure(message, code="damaged") from None


def has_lost_config(state: Path) -> bool:
    """Whether a whole embedded chain is here without its ledger.json."""
    return (state / CHAIN_FILE).exists() and not any((state / name).exists() for name in (LEDGER_FILE, FOUNDING_MARK))


def require_config(state: Path) -> None:
    if has_lost_config(state):
        message = f"{state} holds a chain, and its {LEDGER_FILE} is missing: `workledger init` writes that file again"
        raise Failure(message, code="damaged", next=["workledger init"])


def write_config(state: Path, config: Config) -> None:
    write_durably(state / LEDGER_FILE, config.model_dump_json(indent=2).encode() + b"\n")


def require_known_format(found: int, known: int, what: str) -> None:
    if found > known:
        message = f"{what} has format {found}, and this WorkLedger reads up to {known}: upgrade WorkLedger"
        raise Failure(message, code="newer_format")
