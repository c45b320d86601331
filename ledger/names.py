"""Titles and deliverable keys: their canonical spelling, and the hashes that the contract compares."""

import hashlib
import re
import unicodedata

from ..protocol import limits
from ..protocol.errors import BadInput
from ..protocol.identifiers import GapId
from ..protocol.text import shorten

DELIVERABLE, INTERFACE, GAP = "01", "02", "03"  # a key's first byte

_SEPARATORS = re.compile(r"[\s_-]+")


def fold_case(text: str) -> str:
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def fold_name(name: str) -> str:
    """As checks, validators, capabilities and key results are compared."""
    return fold_case(name.strip())


def normalise(text: str) -> str:
    """Without case, and without the spaces, hyphens and underscores that stand beside a letter."""
    folded = fold_case(text).strip()

    def kept(run: re.Match[str]) -> str:
        neighbours = folded[max(run.start() - 1, 0) : run.start()] + folded[run.end() : run.end() + 1]
        if any(unicodedata.category(character)[0] in "LM" for character in neighbours):
            return ""
        return re.sub(r"\s+", " ", run[0])

    return _SEPARATORS.sub(kept, folded)


def clean_title(text: str, what: str = "a title") -> str:
    title = unicodedata.normalize("NFC", text).strip()
    limits.require_at_most(len(title), limits.TITLE_CHARACTERS, f"characters in {what}", "put the rest in the body")
    if not title:
        raise BadInput(f"{what} cannot be empty")
    return title


def title_hash(title: str) -> str:
    return hashlib.sha256(normalise(title).encode()).hexdigest()


def clean_key(text: str) -> str:
    """`kind:name`, spelled as typed. A bare name is of the kind `work`."""
    limits.require_at_most(len(text), limits.KEY_CHARACTERS, "characters in a key", "shorten it")
    kind, colon, name = (" ".join(part.split()) for part in unicodedata.normalize("NFC", text).partition(":"))
    if not colon:
        kind, name = "work", kind
    if not kind or not name or not (kind + name).isprintable():
        raise BadInput(f"{shorten(text)!r} is not a key: write kind:name, as in interface:Wallet or issue:123")
    return f"{normalise(kind)}:{name}"


def key_hash(key: str) -> str:
    """For a clean key. A gap's key is made by the contract instead."""
    kind, _, name = key.partition(":")
    digest = hashlib.sha256(f"{kind}:{normalise(name)}".encode()).hexdigest()
    return (INTERFACE if kind == "interface" else DELIVERABLE) + digest[2:]


def gap_number(key: str) -> GapId | None:
    return GapId(int(key[-8:], 16)) if key.startswith(GAP) else None
