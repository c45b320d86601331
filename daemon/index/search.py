"""Finds exact words in ids, titles, bodies and notes.

Each item has two rows, one of its heading and one of all its text. Their numbers put headings above texts and proposals
above gaps, so the best matches are the first that FTS5 gives, and it need not read the others.
"""

import re
from typing import NamedTuple

from .index import Index
from .similarity import UNSPACED

MOST_COUNTED = 1000

_PROPOSAL, _HEADING = 1 << 32, 1 << 33
_BREAK = "\u200b"  # parts the characters of a script that has no spaces, which then match as a phrase
_MATCHING = "FROM text_search WHERE text_search MATCH ?1"


class Match(NamedTuple):
    item: str
    excerpt: str | None  # None where the heading matches


def remember(index: Index, item: str, heading: str, text: str) -> None:
    """Replaces what was known of the item."""
    statement = "INSERT OR REPLACE INTO text_search (rowid, text) VALUES (?, ?)"
    index.run(statement, _number(item), _parted(f"{item} {heading}\n{text}"))
    index.run(statement, _number(item) + _HEADING, _parted(f"{item} {heading}"))


def add(index: Index, item: str, text: str) -> None:
    """Unless it has that text already, as a gap has its first report's."""
    is_new = "NOT instr(text || char(10), char(10) || ?1 || char(10))"
    statement = f"UPDATE text_search SET text = text || char(10) || ?1 WHERE rowid = ?2 AND {is_new}"
    index.run(statement, _parted(text), _number(item))


def find(index: Index, words: str, limit: int) -> tuple[list[Match], int]:
    """The items that hold every word, or phrase in double quotes, and their number as far as MOST_COUNTED."""
    query = _query(words)
    with index.lock:
        rows = index.rows(
            f"SELECT rowid, iif(rowid < {_HEADING}, snippet(text_search, 0, '', '', '…', 12), NULL) {_MATCHING} "
            "ORDER BY rowid DESC LIMIT ?2",
            query,
            2 * limit or -1,
        )
        counted = f"SELECT count(*) FROM (SELECT 1 {_MATCHING} AND rowid < {_HEADING} LIMIT {MOST_COUNTED})"
        total = index.value(counted, query)
    matches: dict[str, Match] = {}
    for number, excerpt in rows:
        item = _item(number)
        matches.setdefault(item, Match(item, excerpt and " ".join(excerpt.replace(_BREAK, "").split())))
    found = list(matches.values())[: limit or None]
    return found, max(total, len(found))


def matching(index: Index, words: str) -> set[str]:
    """The names of all that `find` finds."""
    return set(map(_item, index.column(f"SELECT rowid {_MATCHING} AND rowid < {_HEADING}", _query(words))))


def _query(words: str) -> str:
    phrases = re.findall(r'"([^"]+)"|([^\s"]+)', words.replace("\0", " "))
    return " ".join(f'"{_parted(quoted or word)}"' for quoted, word in phrases) or '""'


def _item(number: int) -> str:
    return f"{'P' if number & _PROPOSAL else 'G'}{number % _PROPOSAL}"


def _number(item: str) -> int:
    return int(item[1:]) + (_PROPOSAL if item.startswith("P") else 0)


def _parted(text: str) -> str:
    return re.sub(f"[{UNSPACED}]", rf"{_BREAK}\g<0>{_BREAK}", text)
