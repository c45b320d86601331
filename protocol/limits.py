"""The largest input that the ledger takes. The contract enforces those that it can see."""

from .errors import BadInput

PATHS = 256
PATH_SEGMENTS = 32
PATH_BYTES = 1024
TOTAL_SEGMENTS = 4096
PATH_NODES = 640
AFTER = 64
BESIDE = 256
KEYS = 64
KEY_CHARACTERS = 256
KEY_RESULTS = 64
LABELS = 64
MILESTONES = 32
IMPORTED_GAPS = 64  # in one transaction
TITLE_CHARACTERS = 2000
NAME_BYTES = 128
BODY_BYTES = 2 * 1024 * 1024
MERGED_BYTES = 1024 * 1024  # a larger file is judged whole
SEARCHED_SOURCES = 200  # files of one change, for a broken use
TRANSACTION_GAS = 16_777_216


def require_at_most(size: int, limit: int, what: str, advice: str) -> None:
    if size > limit:
        raise BadInput(f"{size:,} {what} is past the limit of {limit:,}: {advice}", code="too_large")
