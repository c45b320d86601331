"""Leaving: open work goes to a Markdown file, so that nothing depends on WorkLedger any more."""

import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..client import Ledger
from ..client.replies import Advice
from ..protocol.errors import BadInput
from ..protocol.files import write_for_user
from ..protocol.location import OUTSIDE_GIT_FOLDER
from ..protocol.text import block, one_line

_HEADING = "# Open work from WorkLedger"
_FIELDS = (
    *("state", "source", "author", "builder", "reporters", "assignee", "priority", "type", "labels", "parent"),
    *("deferred_until", "paths", "provides", "needs", "after", "depends_on", "fixes"),
)


def write_open_work(ledger: Ledger, file: Path) -> int:
    """Gives the number of proposals and gaps written."""
    if file.exists() and not file.read_bytes().startswith(_HEADING.encode()):
        raise BadInput(f"{file} exists and holds something else: name another file with --output")
    proposals = [ledger.show(item["id"]) for item in ledger.list("live", limit=0)["items"]]
    gaps = [ledger.gap(gap["id"]) for state in ("open", "claimed") for gap in ledger.gaps(state, limit=0)["items"]]
    lines = [_HEADING, ""]
    for run in (run for run in ledger.runs(limit=0)["items"] if run["state"] == "open"):
        lines += [f"## {run['id']}: {_plain(run['objective'])}", ""]
        for result in run["key_results"]:
            lines.append(f"- [{'x' if result['met'] else ' '}] {_plain(result['id'])}: {_plain(result['description'])}")
        lines.append("")
    for proposal in proposals:
        notes = [f"{note['agent']}: {note['text']}" for note in (*proposal["notes"], *proposal["rejections"])]
        lines += _item(proposal, [proposal["body_text"] or "", *notes, *proposal["problems"]])
    for gap in gaps:
        blockers = [_blocker(link) for link in gap["depends_on"] if link["type"] == "blocks"]
        notes = [f"{note['agent']}: {note['text']}" for note in gap["notes"]]
        state = gap["state"] + (f" ({gap['why_not_ready']})" if gap["why_not_ready"] else "")
        shown = {**gap, "state": state, "depends_on": blockers}
        lines += _item(shown, [gap["body_text"] or "", *notes, *gap["problems"]])
    write_for_user(file, "\n".join(lines).encode())  # the ledger may be deleted next
    return len(proposals) + len(gaps)


def require_deletable(state: Path) -> None:
    if state.name not in ("workledger", OUTSIDE_GIT_FOLDER) or (state / ".git").exists():
        raise BadInput(f"{state} was named by WORKLEDGER_DIR and may hold other files: delete it yourself")


def delete_ledger(state: Path) -> None:
    require_deletable(state)
    shutil.rmtree(state)


def _item(item: Mapping[str, Any], texts: list[str]) -> Iterator[str]:
    yield from (f"## {item['id']}: {_plain(item['title'])}", "")
    for name in _FIELDS:
        if (value := item.get(name)) not in (None, []):
            yield f"- {name.replace('_', ' ')}: {_plain(', '.join(value) if isinstance(value, list) else str(value))}"
    yield ""
    for text in filter(str.strip, texts):
        yield from (*(f"    {line}".rstrip() for line in block(text).strip("\n").split("\n")), "")


def _blocker(link: Advice) -> str:
    return " ".join(filter(None, (link["id"], link["source"], f"({link['state']})")))


def _plain(text: str) -> str:
    """Escapes what Markdown would take for a tag, a link or emphasis."""
    return re.sub(r"[\\`*<\[]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
