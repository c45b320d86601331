"""The names that are made up for conversations and their sub-agents."""

from __future__ import annotations

from .limits import NAME_BYTES

_SUBAGENT = ".sub-"
_DIGITS = 8


def digest(text: str) -> str:
    """Short enough to read in a name. `hashlib` is slow to import, and nothing here is secret."""
    import binascii

    return f"{binascii.crc32(text.encode(errors='surrogateescape')):0{_DIGITS}x}"


def conversation_name(program: str, conversation: str) -> str:
    return f"{program}-{digest(conversation)}"


def subagent_name(parent: str, subagent: str) -> str:
    """A parent whose name leaves no room lends it whole."""
    name = subagent_prefix(family_of(parent)) + digest(subagent)
    return name if len(name.encode(errors="surrogateescape")) <= NAME_BYTES else parent


def subagent_prefix(parent: str) -> str:
    return parent + _SUBAGENT


def parent_of(name: str) -> str | None:
    parent, _, ending = name.rpartition(_SUBAGENT)
    return parent if parent and len(ending) == _DIGITS and not ending.strip("0123456789abcdef") else None


def is_made_up(name: str) -> bool:
    """Whether it looks like the name of a conversation, a sub-agent or a program's process."""
    import re

    return bool(re.search(r"-([0-9a-f]{8}|\d+-\d{1,3})$", name))


def family_of(name: str) -> str:
    """The name that a conversation and its sub-agents have in common."""
    return parent_of(name) or name
