"""The team's workledger.toml, read again whenever it changes."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ...protocol.location import SETTINGS_FILE
from ...schemas.settings import Settings, read_settings


def load_settings(*roots: Path) -> Settings:
    """From the first of `roots` that has the file. A ledger's rules come from git/settings.py instead."""
    file, content = working_copy(*roots)
    return _parse(content or b"", str(file))


def working_copy(*roots: Path) -> tuple[Path, bytes | None]:
    """The file in the first of `roots` that has one, and its content."""
    for file in (root / SETTINGS_FILE for root in roots):
        with suppress(FileNotFoundError):
            return file, file.read_bytes()
    return roots[0] / SETTINGS_FILE, None


_parse = lru_cache(maxsize=8)(read_settings)
