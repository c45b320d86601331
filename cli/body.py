"""Reads `--body FILE` and `-m TEXT`."""

import codecs

from ..protocol.errors import BadInput
from ..protocol.limits import BODY_BYTES
from .command import Arguments

_MOST_BYTES = BODY_BYTES + len(codecs.BOM_UTF8)


def read_body(file: str | None, flag: str = "--body") -> str | None:
    """The text of a file, or for `-` of standard input, the same however an editor saved it."""
    if file is None:
        return None
    place = "standard input" if file == "-" else file
    try:
        with open(0 if file == "-" else file, "rb", closefd=file != "-") as stream:
            content = stream.read(_MOST_BYTES + 1)
    except OSError as error:
        advice = f"{flag} takes a file, or - for standard input"
        raise BadInput(f"{place[:200]}: cannot be read: {error.strerror} ({advice})") from None
    if len(content.removeprefix(codecs.BOM_UTF8)) > BODY_BYTES:
        advice = "shorten it, or commit it and name its path"
        raise BadInput(f"{place}: is past the limit of {BODY_BYTES >> 20} MiB a body: {advice}", code="too_large")
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{place}:{line}: is not UTF-8 text: save it as UTF-8") from None


def body_terms(arguments: Arguments) -> dict[str, str | None]:
    """The Python API's argument for `-m` or `--body`: its text, or the hash of one that is stored already."""
    given = arguments.body
    if arguments.message is None:
        return {"body_hash": given} if given and given.startswith("sha256:") else {"body": read_body(given)}
    if given is not None:
        raise BadInput("give -m TEXT or --body FILE, not both", code="usage")
    return {"body": arguments.message}
