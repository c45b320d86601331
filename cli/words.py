"""The words of a command line."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def split_at_dashes(words: list[str]) -> tuple[list[str], list[str]]:
    """The words that may hold flags, and those after the first `--`."""
    end = words.index("--") if "--" in words else len(words)
    return words[:end], words[end + 1 :]


def suggestion(word: str, known: Iterable[str]) -> str:
    import difflib

    # The dashes that all flags share would make any two short ones look alike.
    spellings = {name.lstrip("-"): name for name in known}
    nearest = difflib.get_close_matches(word[:100].lower().lstrip("-"), spellings, n=1)
    return f" (did you mean {spellings[nearest[0]]}?)" if nearest else ""
