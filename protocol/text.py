"""Keeps users' text harmless in a terminal and in a suggested command."""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would slow every command
if TYPE_CHECKING:
    from collections.abc import Sequence

_REORDERING = [*range(0x202A, 0x202F), *range(0x2066, 0x206A), 0x2028, 0x2029]
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *_REORDERING]
_IN_A_LINE = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}
_IN_A_BLOCK = {code: shown for code, shown in _IN_A_LINE.items() if chr(code) not in "\n\t"}
_HARMLESS_IN_A_SHELL = dict.fromkeys(b"-_./")


def one_line(text: str) -> str:
    """`text` with every control character spelled out."""
    return text if text.isprintable() else text.translate(_IN_A_LINE)


def block(text: str) -> str:
    """As `one_line`, but keeps line breaks and tabs."""
    return text.replace("\r\n", "\n").translate(_IN_A_BLOCK)


def shorten(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def few(values: Sequence[str], most: int = 2) -> str:
    """Such as `a, b and 3 more`."""
    return ", ".join(values[:most]) + (f" and {len(values) - most:,} more" if len(values) > most else "")


def command(*words: str) -> str:
    """A `workledger` command that a shell reads back as exactly these words."""
    return " ".join(map(quoted, ["workledger", *words]))


def quoted(word: str) -> str:
    if word.isascii() and word.translate(_HARMLESS_IN_A_SHELL).isalnum():
        return word
    import shlex

    return shlex.quote(word)


def option(flag: str, value: str) -> list[str]:
    """A flag and its value, joined where the value would be read as another flag."""
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]
