"""What nodes and providers mean by their errors. One code has many meanings, so the message decides."""

import re
from enum import Enum, auto
from typing import NamedTuple

from .rpc import INVALID_PARAMETERS, REVERTED, RpcError, from_hex


class Cause(Enum):
    REVERTED = auto()
    OUT_OF_GAS = auto()
    ALREADY_KNOWN = auto()
    NONCE_USED = auto()
    NONCE_HELD = auto()
    UNDERPRICED = auto()
    UNFUNDED = auto()
    OVERSIZED = auto()
    BUSY = auto()
    PRUNED = auto()
    UNKNOWN_BLOCK = auto()
    NO_FINALITY_TAG = auto()
    UNKNOWN = auto()


_FRAGMENTS = {
    Cause.OUT_OF_GAS: r"out ?of ?gas|oog\b|gas required exceeds|gas limit too high|gas limit cap exceeded"
    "|intrinsic gas|exceeds block gas limit",
    Cause.REVERTED: "revert",
    Cause.ALREADY_KNOWN: r"already ?known|\bknown transaction|already imported",
    Cause.NONCE_USED: "nonce too low|oldnonce",
    Cause.NONCE_HELD: "replacement transaction underpriced|replacementnotallowed|ownnoncealreadyused",
    Cause.UNDERPRICED: "underpriced|less than block base fee|gas price below|feetoolow",
    Cause.UNFUNDED: "insufficient ?funds|cost exceeds account balance|insufficient sender balance",
    Cause.OVERSIZED: "oversized data|maxtxsizeexceeded",
    Cause.BUSY: "indexing is in progress|rate limit|too many requests",
    Cause.PRUNED: "pruned|missing trie node|historical state",
    Cause.NO_FINALITY_TAG: "(finalized|safe) (header|block) not found|invalid block number params",
    Cause.UNKNOWN_BLOCK: "unknown block|(block|header) not found|beyond current head block|blockoutofrange",
}
_CODES = {REVERTED: Cause.REVERTED, 429: Cause.BUSY, 4444: Cause.PRUNED}
_VM_ERROR = -32015  # Nethermind's. Its message is always the same, and `data` has the cause
_REVERT_DATA = re.compile("(?:Reverted )?(0x(?:[0-9a-fA-F]{2})*)")


def classify(error: RpcError) -> Cause:
    # A revert's message can quote the contract, so its code goes first.
    if error.code in _CODES:
        return _CODES[error.code]
    words = error.message
    if error.code == _VM_ERROR and isinstance(error.data, str):
        if error.data.lower().startswith(("0x", "revert")):
            return Cause.REVERTED
        words += f" {error.data}"
    found = (cause for cause, pattern in _FRAGMENTS.items() if re.search(pattern, words, re.IGNORECASE))
    return next(found, Cause.UNKNOWN)


def revert_data(error: RpcError) -> bytes:
    found = isinstance(error.data, str) and _REVERT_DATA.fullmatch(error.data)
    return from_hex(found[1]) if found else b""


class Shrink(NamedTuple):
    """Ask again for at most `blocks`. A `lasting` limit is the provider's rule; another fits only these blocks."""

    blocks: int
    lasting: bool


_STATED_LIMIT = re.compile(r"(?:maximum block range:?|up to an?|exceeds limit of|limited to an?) (\d[\d,]*)")
_SUGGESTED_RANGE = re.compile(r"\[(0x[0-9a-f]+), ?(0x[0-9a-f]+)\]|retry with the range ([1-9]\d*|0)-([1-9]\d*|0)")
_TOO_MANY_LOGS = re.compile(
    r"response (size exceeded|too large)|more than [\d,]+ results|exceeds max results|query timeout"
)
_TOO_MANY_BLOCKS = re.compile("range limit|block range|range too large")


def log_query_advice(error: RpcError, span_blocks: int) -> Shrink | Cause:
    """What to do when eth_getLogs refuses `span_blocks` blocks, both ends counted.

    Shrink, always to fewer blocks than were tried; UNKNOWN_BLOCK (past the head) or BUSY: wait and keep the cursor;
    PRUNED: report the gap; anything else: give up.
    """
    message = error.message.lower()
    if error.code == INVALID_PARAMETERS and message == "invalid params":  # Besu, past the head
        return Cause.UNKNOWN_BLOCK
    if (cause := classify(error)) is not Cause.UNKNOWN or span_blocks <= 1:
        return cause
    if _TOO_MANY_LOGS.search(message):
        stated = None
    elif limit := _STATED_LIMIT.search(message):
        stated = int(limit[1].replace(",", ""))
    elif _TOO_MANY_BLOCKS.search(message):
        stated = None
    else:
        return Cause.UNKNOWN
    if stated and stated < span_blocks:
        return Shrink(stated, lasting=True)
    suggested = _suggested_blocks(error)
    return Shrink(suggested if 0 < suggested < span_blocks else span_blocks // 2, lasting=False)


def _suggested_blocks(error: RpcError) -> int:
    ends = f"[{error.data.get('from')}, {error.data.get('to')}]" if isinstance(error.data, dict) else ""
    found = _SUGGESTED_RANGE.search(f"{ends} {error.message}".lower())
    if not found:
        return 0
    first, last = (int(end, 0) for end in found.groups() if end)
    return last - first + 1
