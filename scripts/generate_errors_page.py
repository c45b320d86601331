"""Writes docs/errors.md from the catalogue in protocol/codes.py."""

from pathlib import Path

from workledger.protocol.codes import CODES

PAGE = Path(__file__).resolve().parents[1] / "docs/errors.md"
_HEADINGS = {1: "Failures", 2: "Bad input", 3: "Refusals", 4: "Not found"}
_OPENING = """\
# Error codes

Every error has a `code`: `error.code` with `--json` and over MCP, and the exception's `code` in Python. Branch on the
code, since a message may change. A later release may add codes, so treat an unknown one as its exit code says.
"""


def page() -> str:
    sections = (
        f"\n## {_HEADINGS[exit_code]} (exit {exit_code})\n\n| Code | Meaning |\n|---|---|\n"
        + "".join(f"| `{code}` | {meaning} |\n" for code, meaning in meanings.items())
        for exit_code, meanings in CODES.items()
    )
    return _OPENING + "".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
