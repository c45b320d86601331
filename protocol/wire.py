"""One line of JSON each way, over a Unix socket.

A request holds `version`, `id`, `operation`, `arguments`, `agent`, `unnamed`, `cwd`, `root` and `secrets`.
A reply holds `result`, or `error` and `exit_code`.
"""

from __future__ import annotations

import _json  # the heart of `json`, which imports `re` and so takes as long as Python takes to start

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LONGEST_REQUEST_BYTES = 64 * 1024 * 1024
OTHER_VERSION = "other_version"


class _Decoding:
    """The defaults of `json.JSONDecoder`."""

    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


def encode(message: dict[str, Any]) -> bytes:
    pieces = _json.make_encoder(None, _refuse, _json.encode_basestring_ascii, None, ":", ",", False, False, True)
    return "".join(pieces(message, 0)).encode() + b"\n"


def spaced(value: object) -> str:
    """As `json.dumps(value, default=str)` gives it."""
    pieces = _json.make_encoder({}, str, _json.encode_basestring_ascii, None, ": ", ", ", False, False, True)
    return "".join(pieces(value, 0))


def decode(line: bytes | bytearray) -> Any:
    try:
        text = line.decode().rstrip()
        value, end = _json.make_scanner(_Decoding)(text, 0)  # pyright: ignore[reportArgumentType]
        if end == len(text):
            return value
    except (StopIteration, ValueError, SystemError):  # the last, as it words its errors with a class of `json`
        pass
    import json

    return json.loads(line)


def is_unicode(value: Any) -> bool:
    import json

    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        return False
    return True


def _refuse(value: object) -> None:
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")
