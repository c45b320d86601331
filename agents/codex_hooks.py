"""Asks Codex which hooks it would run. It trusts each by a hash of its own, which is not ours to work out."""

import json
import subprocess
import threading
from collections.abc import Sequence
from typing import Any

from ..protocol.errors import Failure
from ..protocol.version import VERSION

_PATIENCE_SECONDS = 30
_LISTING = "listing"


def hooks_by_folder(folders: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    """The answer to the app server's `hooks/list`, which starts no conversation and runs no hook."""
    messages = [
        {
            "id": "greeting",
            "method": "initialize",
            "params": {"clientInfo": {"name": "workledger", "version": VERSION}},
        },
        {"method": "initialized"},
        {"id": _LISTING, "method": "hooks/list", "params": {"cwds": list(folders)}},
    ]
    try:
        reply = _ask("".join(json.dumps(message) + "\n" for message in messages).encode())
        if "error" in reply:
            raise ValueError(reply["error"]["message"])
        return {entry["cwd"]: entry["hooks"] for entry in reply["result"]["data"]}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise Failure(f"`codex app-server` did not list its hooks: {error}", code="cannot_run") from None


def _ask(requests: bytes) -> dict[str, Any]:
    pipe = subprocess.PIPE
    with subprocess.Popen(["codex", "app-server"], stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as server:
        assert server.stdin and server.stdout
        impatience = threading.Timer(_PATIENCE_SECONDS, server.terminate)
        impatience.start()
        try:
            server.stdin.write(requests)
            server.stdin.flush()  # and left open: once it closes, Codex leaves without answering
            for line in server.stdout:
                if (message := json.loads(line)).get("id") == _LISTING:
                    return message
            raise ValueError("it ended without an answer")
        finally:
            impatience.cancel()
            server.terminate()
