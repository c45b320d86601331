"""The team's workledger.toml, read again whenever it changes."""

from functools import lru_cache
from pathlib import Path

from ...protocol.location import SETTINGS_FILE
from ...schemas.settings import Settings, read_settings


def load_settings(*roots: Path) -> Settings:
    """From the first of `roots` that has the file."""
    for root in roots:
        try:
            return _parse((root / SETTINGS_FILE).read_bytes(), str(root / SETTINGS_FILE))
        except FileNotFoundError:
            continue
    return Settings()


_parse = lru_cache(maxsize=8)(read_settings)
