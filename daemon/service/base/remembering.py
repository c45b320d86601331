"""Answers that stand until the ledger is written or a branch moves. They keep a busy ledger quick."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from ...git.target import Target
from ...index.index import Index
from .access import Reader

Answer = TypeVar("Answer")

_LONGEST_SECONDS = 300  # a body or a commit that was missing may have come

_known: WeakKeyDictionary[Index, tuple[object, dict[Hashable, Any]]] = WeakKeyDictionary()


def remembered(reader: Reader, target: Target | None, key: Hashable, work_out: Callable[[], Answer]) -> Answer:
    """`key` names all else that the answer rests on. Callers share the answer, and must not change it."""
    state = reader.index.last_event_number(), reader.applied_settings, time.monotonic() // _LONGEST_SECONDS
    known = _known.get(reader.index)
    if not known or known[0] != state:
        known = _known[reader.index] = state, {}
    key = key, target and target.references
    if key not in known[1]:
        known[1][key] = work_out()
    return known[1][key]
