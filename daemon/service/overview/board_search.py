"""The board's one search. Every view narrows by it, so its counts and the views agree."""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from weakref import WeakKeyDictionary

from ....ledger.names import fold_case
from ....protocol.errors import BadInput, Failure
from ....protocol.identifiers import ProposalId
from ....schemas.records import RefusalRecord
from ...index import board as queries
from ...index import claims, gaps, history, members, search
from ...index.index import Index
from ...workspace.symbol_claims import resolve_symbol
from ..base.access import Reader
from ..reading.log import KINDS, whole_summary

_WITH_OWN_WORDS = {"RefusalRecorded", "Intervened", "AttemptEnded", "Reworked", "Reopened", "Reasoned", "RunStarted"}
_EVENT_CHARACTERS = 2000

# By event number and time, as reading a body for each event at each key press would be slow.
_event_words: WeakKeyDictionary[Index, dict[tuple[int, int], str]] = WeakKeyDictionary()


class Search:
    """False when nothing is searched for, and then everything matches."""

    def __init__(self, reader: Reader, text: str) -> None:
        self._reader, self._index = reader, reader.index
        self.text = text.strip()
        self._words = fold_case(text).split()

    def __bool__(self) -> bool:
        return bool(self._words)

    def matches(self, id: str, *texts: str | None, paths: Iterable[str] = ()) -> bool:
        """Whether every word is the id or a part of some text, or the search is a path that overlaps one of these."""
        if self._has_every_word(id.lower(), " ".join(filter(None, texts))):
            return True
        return bool(paths and self.path and self._reader.rules.overlap_any(paths, self.path))

    def finds(self, id: str) -> bool:
        return not self or id in self.items

    @cached_property
    def path(self) -> str | None:
        """The search as `who` would read it at the repository's root, if it looks like a path."""
        with suppress(BadInput, OSError):
            (found,) = self._reader.canonical([self.text], from_root=True)
            is_written_as_one = len(self._words) == 1 and any(mark in self.text for mark in "/\\.:")
            if self._serving is None and (is_written_as_one or (self._reader.worktree / found.path).exists()):
                return resolve_symbol(self._reader.worktree, found).path
        return None

    @cached_property
    def holders(self) -> set[tuple[str, ProposalId]]:
        """The claims that `who` gives for that path."""
        rules = self._reader.rules
        if not self.path or rules.is_shared(self.path):
            return set()
        return {(it.path, it.proposal) for it in claims.overlapping(self._index, rules.hashed(self.path))}

    @cached_property
    def items(self) -> set[str]:
        """The names of the proposals and gaps that it finds, whatever their state."""
        if self._serving is not None:
            return {f"P{id}" for id in self._serving}
        found = {f"P{id}" for _, id in self.holders} | search.matching(self._index, self.text)
        found.update(filter(None, [gaps.named(self._index, self.text)]))
        found.update(
            f"P{id}" for id, text in queries.proposal_texts(self._index) if self._has_every_word(f"p{id}", text)
        )
        for id, paths, *texts in queries.gap_texts(self._index):
            if self.matches(f"G{id}", paths, *texts, paths=json.loads(paths) if paths and self.path else ()):
                found.add(f"G{id}")
        return found

    @cached_property
    def claims(self) -> list[tuple[str, ProposalId]]:
        """For a path, its holders. For words, the paths that have them, and the other paths of what they find."""
        held = queries.held_paths(self._index)
        if self.path:
            return [claim for claim in held if claim in self.holders or self._has_every_word("", claim[0])]
        found = {int(name[1:]) for name in self.items if name[0] == "P"} if self else None
        return held if found is None else [claim for claim in held if claim[1] in found]

    @cached_property
    def events(self) -> list[queries.Told]:
        """Those of what it finds, and those whose agent, kind or own words match."""
        told = queries.timeline(self._index)
        if not self:
            return told
        names = members.names(self._index)

        @cache
        def matches(run: str, actor: str, name: str, own_words: str) -> bool:
            return self.matches(run, names.get(actor), KINDS[name], own_words)

        def is_found(it: queries.Told) -> bool:
            run = it.subject if it.subject and it.subject[0] == "R" else ""
            return it.subject in self.items or matches(run, it.actor, it.name, self._own_words(it))

        return list(filter(is_found, told))

    @cached_property
    def _serving(self) -> set[ProposalId] | None:
        return queries.serving_key_result(self._index, self.text)

    def _has_every_word(self, id: str, text: str) -> bool:
        folded = text.lower() if text.isascii() else fold_case(text)
        for word in self._words:  # noqa: SIM110 (it runs for every row, and a generator doubles its time)
            if word not in folded and word != id:
                return False
        return True

    def _own_words(self, told: queries.Told) -> str:
        if told.name not in _WITH_OWN_WORDS:
            return ""
        known, key = _event_words.setdefault(self._index, {}), (told.number, told.time)
        if key not in known:
            event = history.by_number(self._index, told.number)
            with suppress(Failure):
                words = whole_summary(self._reader, event)
                if told.name == "RefusalRecorded":  # its summary cuts the title
                    words += f" {self._reader.bodies.record(RefusalRecord, event.fields['document']).title}"
                known[key] = words[:_EVENT_CHARACTERS]
        return known.get(key, "")
