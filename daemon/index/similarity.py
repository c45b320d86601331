"""Find work that says the same in other words.

FTS5 picks candidates, and a weighted overlap of words from 0 to 1 ranks them. Unlike bm25, that score means the
same in a ledger of two items as in one of thousands, so it can also say that nothing is close.
"""

import json
import math
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import accumulate, islice

SCHEMA = """
CREATE TABLE IF NOT EXISTS similar_items (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, title TEXT NOT NULL, body TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS similar_terms (term TEXT PRIMARY KEY, items INTEGER NOT NULL) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS similar_search USING fts5(
    title, body, content=similar_items, content_rowid=number, tokenize="ascii tokenchars '.'"
);
"""

# A hint is a strong match, or a match that stands out from the crowd: where many items look alike, as a project's
# do, resembling them is no news. A low score must also rest on enough words not to be chance.
_STRONG = 0.6
_CLOSE = 0.5
_CLOSE_ON_MANY_TERMS = 0.3
_MANY_TERMS = 3
_CROWD_RANK = 4  # the best match that has no room among three hints
_ABOVE_CROWD = 1.75
_TITLE_TERMS = 24
_BODY_TERMS = 48
_BODY_CHARACTERS = 2000
_CANDIDATES = 20
_RANKED_POSTINGS = 400  # bm25 reads every row that holds a term, so a hint ranks by the rarest terms alone
_EVERY_ITEM = ""  # the row of similar_terms that counts the items

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han have no spaces between words
_MARKS = "\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # vowel signs, which `\w` leaves out
_WORD = rf"([{UNSPACED}]+)|(\d+(?:\.\d+)+|(?:[^\W_{UNSPACED}]|[{_MARKS}])+)"  # too slow to compile at start
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|\b[vV](?=\d)")
_ACCENT = re.compile("[\u0300-\u036f]")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:at(?:ions?|ing|e[sd]?)|ions?|ings?|ie[sd]|e[sd]?|y|(?<!s)s)$")
_DOUBLED = re.compile(r"([a-z])\1$")
_EMPTY_WORD = re.compile(
    "a|add|an|and|are|as|at|be|but|by|can|do|does|fix|for|from|has|have|if|implement|in|into|is|it|its|make|not|of|"
    "on|or|s|should|so|t|that|the|then|this|to|was|we|when|which|will|with"
)


def remember(connection: sqlite3.Connection, id: str, title: str, body: str) -> None:
    """Insert or replace, within the caller's transaction."""
    forget(connection, id)
    title_terms, body_terms = _read(title, body)
    row = (" ".join(title_terms), " ".join(body_terms))
    number = connection.execute("INSERT INTO similar_items (id, title, body) VALUES (?, ?, ?)", (id, *row)).lastrowid
    connection.execute("INSERT INTO similar_search (rowid, title, body) VALUES (?, ?, ?)", (number, *row))
    _count(connection, title_terms + body_terms, 1)


def forget(connection: sqlite3.Connection, id: str) -> None:
    row = connection.execute("SELECT number, title, body FROM similar_items WHERE id = ?", (id,)).fetchone()
    if row is not None:
        number, title, body = row
        connection.execute(
            "INSERT INTO similar_search (similar_search, rowid, title, body) VALUES ('delete', ?, ?, ?)",
            (number, title, body),
        )
        connection.execute("DELETE FROM similar_items WHERE number = ?", (number,))
        _count(connection, title.split() + body.split(), -1)


def nearest(
    connection: sqlite3.Connection,
    title: str,
    body: str = "",
    *,
    limit: int,
    exclude: str | None = None,
    only_close: bool,
) -> list[tuple[str, float]]:
    """Ids with their scores, nearest first. A `limit` of 0 gives all that share a word."""
    title_terms, body_terms = _read(title, body)
    counts = _counts(connection, [_EVERY_ITEM, *title_terms, *body_terms])
    total = counts.pop(_EVERY_ITEM, 0)
    wanted = max(_CANDIDATES, min(limit + 1, total)) if limit else total
    numbers = _candidates(connection, title_terms, counts, wanted, _RANKED_POSTINGS if only_close else math.inf)
    rows = connection.execute(
        "SELECT id, title, body FROM similar_items WHERE number IN (SELECT value FROM json_each(?)) AND id IS NOT ?",
        (json.dumps(numbers), exclude),
    )
    others = [(id, set(other_title.split()), set(other_body.split())) for id, other_title, other_body in rows]

    terms = set(title_terms).union(body_terms, *(other_title for _, other_title, _ in others))
    counts |= _counts(connection, terms - counts.keys())
    # The floor keeps a word from counting for less merely because the two items being compared share it.
    weights = {term: math.log(1 + (total + 10) / max(counts.get(term, 0), 3)) for term in terms}
    own = set(title_terms), set(body_terms)
    scores = [(id, _score(*own, other_title, other_body, weights)) for id, other_title, other_body in others]
    scores.sort(key=lambda scored: (-scored[1], len(scored[0]), scored[0]))
    if only_close:
        crowd = scores[_CROWD_RANK - 1][1] if len(scores) >= _CROWD_RANK else 0
        shared = {id: len((own[0] | own[1]) & (other_title | other_body)) for id, other_title, other_body in others}
        scores = [(id, score) for id, score in scores if _is_close(score, shared[id], crowd)]
    return scores[: limit or None]


def _is_close(score: float, shared_terms: int, crowd: float) -> bool:
    least = _CLOSE_ON_MANY_TERMS if shared_terms >= _MANY_TERMS else _CLOSE
    return score > _STRONG or score > max(least, _ABOVE_CROWD * crowd)


def _candidates(
    connection: sqlite3.Connection, title_terms: list[str], counts: Mapping[str, int], wanted: int, postings: float
) -> list[int]:
    def search(query: str, order: str, limit: int) -> list[int]:
        statement = f"SELECT rowid FROM similar_search WHERE similar_search MATCH ? ORDER BY {order} LIMIT ?"
        return [number for (number,) in connection.execute(statement, (query, limit))]

    # A term holds no quotation mark, so between two of them it is never syntax.
    rarest = sorted(counts, key=lambda term: (counts[term] / (4 if term in title_terms else 1), term))
    spent = accumulate(counts[term] for term in rarest)
    ranked = [term for term, so_far in zip(rarest, spent, strict=True) if so_far <= postings]
    numbers = (
        search(" OR ".join(f'"{term}"' for term in ranked), "bm25(similar_search, 4, 1)", wanted) if ranked else []
    )

    # Common words can still be a rare combination: take the latest titles with all of them, then with fewer.
    known = [f'"{term}"' for term in rarest if term in title_terms]
    for size in sorted({len(known), len(known) // 2, min(len(known), 2)} - {0}):
        numbers += search(f"title: ({' '.join(known[:size])})", "rowid DESC", _CANDIDATES // 4)
    return numbers


def _score(
    title: set[str], body: set[str], other_title: set[str], other_body: set[str], weights: Mapping[str, float]
) -> float:
    def weight(terms: set[str]) -> float:
        return math.fsum(map(weights.__getitem__, terms))

    titles = (
        weight(title & other_title) / math.sqrt(weight(title) * weight(other_title)) if title and other_title else 0
    )
    text, other_text = title | body, other_title | other_body
    shared = text & other_text
    if body and other_body:
        texts = weight(shared) / weight(text) * min(1, math.sqrt(len(text) / len(other_text)))
    elif other_body:
        texts = weight(shared) / weight(text)
    elif body:
        texts = weight(shared) / weight(other_text)
    else:
        texts = titles
    return round((2 * titles + texts) / 3, 3)


def _read(title: str, body: str) -> tuple[list[str], list[str]]:
    """The first distinct terms of the title, and those that the body adds."""
    title_terms = _terms(title)[:_TITLE_TERMS]
    added = (term for term in _terms(body[:_BODY_CHARACTERS]) if term not in title_terms)
    return title_terms, list(islice(added, _BODY_TERMS))


def _terms(text: str) -> list[str]:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    folded = unicodedata.normalize("NFC", _WORD_BREAK.sub(" ", plain).casefold())
    terms: list[str] = []
    for run, word in dict.fromkeys(re.findall(_WORD, folded)):
        if run:
            terms += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
        elif stem := _stem(word[:40]):
            terms.append(stem)
    return list(dict.fromkeys(terms))


@lru_cache(maxsize=16384)  # a project's words recur
def _stem(word: str) -> str | None:
    if _EMPTY_WORD.fullmatch(word):
        return None
    stem = _ENDING.sub("", word)
    return stem[:-1] if _DOUBLED.search(stem) else stem


def _count(connection: sqlite3.Connection, terms: list[str], step: int) -> None:
    connection.executemany(
        "INSERT INTO similar_terms VALUES (?, ?) ON CONFLICT (term) DO UPDATE SET items = items + excluded.items",
        [(term, step) for term in (_EVERY_ITEM, *terms)],
    )


def _counts(connection: sqlite3.Connection, terms: Iterable[str]) -> dict[str, int]:
    statement = "SELECT term, items FROM json_each(?) CROSS JOIN similar_terms ON term = value WHERE items > 0"
    return dict(connection.execute(statement, (json.dumps(list(terms)),)))
