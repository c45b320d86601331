"""The token that `serve` asks for and `join` presents. It is kept with the keys, which are never exported."""

import re
import secrets
from pathlib import Path

from ...protocol.errors import BadInput
from ...protocol.files import write_durably
from ...protocol.variables import TOKEN
from ..state.config import KEYS_FOLDER
from ..state.environment import variable

_SHORTEST_TOKEN = 8


def token_file(state: Path) -> Path:
    return state / KEYS_FOLDER / "token"


def token_to_present(state: Path) -> str | None:
    return variable(TOKEN) or _kept(state)


def token_to_require(state: Path) -> tuple[str, Path | None]:
    """The token, and its file unless it comes from the environment. It is made on first use."""
    given = variable(TOKEN)
    if not given and not _kept(state):
        keep_token(state, secrets.token_hex(24))
    token, file = (given or _kept(state) or "").strip(), None if given else token_file(state)
    if not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        raise BadInput(f"the token in {file or TOKEN} must be at least {_SHORTEST_TOKEN} visible ASCII characters")
    return token, file


def keep_token(state: Path, token: str) -> None:
    write_durably(token_file(state), f"{token.strip()}\n".encode())


def _kept(state: Path) -> str | None:
    try:
        return token_file(state).read_text("utf-8-sig", "replace").strip()
    except FileNotFoundError:
        return None
