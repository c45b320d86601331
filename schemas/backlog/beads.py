"""Reads a Beads export: JSON Lines, one issue a line, with empty fields left out."""

import codecs
import io
import re

from ...protocol.errors import BadInput
from ..syntax import Malformed, load_json
from .issue import Fields
from .reading import NO_ISSUE, Export, collect

TRACKER = "Beads"
WRITER = "bd export -o FILE"
IS_PARTIAL = False  # a field that is left out is empty


def read_export(content: bytes) -> Export:
    content = content.removeprefix(codecs.BOM_UTF8)
    if re.match(rb"\s*\[\s*[{\]]", content):
        raise BadInput(
            f"is a JSON array, and a Beads export has one issue a line: write it with `{WRITER}`, "
            "or use `import github` for what `gh issue list --json` writes"
        )
    if re.match(rb"\s*\{[ \t]*[\r\n]", content):
        raise BadInput(f"is indented JSON, and a Beads export has one issue a line: write it with `{WRITER}`")
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="surrogateescape")
    return collect(((number, line) for number, line in enumerate(lines, 1) if line.strip()), _fields, "line")


def _fields(line: str) -> Fields:
    try:
        line.encode()
        fields = load_json(line.rstrip("\n"))
    except UnicodeEncodeError:
        raise BadInput("not UTF-8 text: save the file as UTF-8") from None
    except Malformed as error:
        raise BadInput(str(error)) from None
    if not isinstance(fields, dict):
        raise BadInput("not a JSON object")
    if (kind := fields.get("_type")) not in (None, "issue"):
        raise BadInput(f"a record of type {kind!r}, not an issue", code=NO_ISSUE)
    if fields.get("status") == "tombstone":
        raise BadInput("a tombstone: the issue was deleted", code=NO_ISSUE)
    return fields
