"""prime: what an agent needs at the start of a session, in a fixed amount of text."""

import json

from ....protocol import replies
from ....protocol.text import one_line, shorten
from ...index import proposals
from ...index.proposals import Proposal
from ..base.access import Reader, Records
from ..base.operation import operation
from ..reading.attempts import attempts_at
from .status import unclaimed

_SHOWN = 4
_LINE_BYTES = 112
_HOW = """\
Other agents work in this repository; WorkLedger keeps you apart. Use its MCP tools or these commands.
- New work: `workledger propose TITLE --path P --take`. Or `workledger take --any` for the best ready work or gap.
- {edits}
- Share a held file from your own worktree: `--beside ID` for different work, `--share` for a sweep; `--after ID` waits.
  Only edits to the same lines are refused. Reserve a number with a key: `--provides migration:0002`.
- Committed: `workledger submit ID`. It is done once merged. To stop: `workledger release ID`.
- Work outside your claims: `workledger gap report TITLE`, and do not do it.
- A refusal names the holder and your next command. Never bypass the guard."""
_HOW_TO_FOLLOW = """\
Other agents work in this repository. This clone follows their ledger: it can read and guard, and cannot claim.
- Before you start: `workledger who PATH`, `workledger similar TITLE`, `workledger gap list --ready`.
- Push your branch early: that is how the others see your work.
- To fix a gap, put `WorkLedger-Fixes: G6` at the end of a commit's message. It closes once that lands.
- A refusal names the holder. Never bypass the guard."""
_FREE_EDITS = "A small edit needs no proposal: the guard claims a free file as you edit it."
_STRICT_EDITS = "Claim every file before you edit it: `workledger amend ID --path P` adds one."


@operation("prime")
def prime(reader: Reader) -> replies.Primer:
    index, now, me = reader.index, reader.now, reader.address or ""

    def section(title: str, more: str, *, own: bool) -> list[str]:
        found, total = proposals.live(index, now, me, _SHOWN, own=own)
        return _section(title, [_line(reader, proposal) for proposal in found], total, more)

    ready = [f"{it.name} {it.record.title}" for it in proposals.ready(index, now, _SHOWN)]
    wanted = unclaimed(reader, _SHOWN)
    how = _HOW.format(edits=_STRICT_EDITS if reader.settings.strict else _FREE_EDITS)
    lines = [
        _clipped(f"You are {reader.agent}."),
        _HOW_TO_FOLLOW if reader.config.follows else how,
        *section("Your work", "list --state live", own=True),
        *_sent_back(reader),
        *_section("Ready", ready, proposals.count_ready(index, now), "ready"),
        *_section("Unclaimed", [f"{it['id']} {it['title']}" for it in wanted["items"]], wanted["total"], "unclaimed"),
        *section("Held by others", "who PATH", own=False),
    ]
    return {"text": "\n".join(lines)}


def _sent_back(reader: Reader) -> list[str]:
    """The caller's latest attempt that was rejected or lapsed, while nobody else has taken the work."""
    for proposal in proposals.interrupted(reader.index, reader.now, _SHOWN, reader.address or ""):
        attempt = attempts_at(reader, proposal, with_tips=False)[-1]
        if attempt["outcome"] in ("rejected", "returned", "lapsed"):
            why = f": {attempt['reason']}" if attempt["reason"] else ""
            name = proposal.name
            return [_clipped(f"Your attempt at {name} ended, {attempt['outcome']} (`workledger show {name}`){why}")]
    return []


def _line(records: Records, proposal: Proposal) -> str:
    agent = records.index.name_of(proposal.answerable)
    claims = ", ".join((proposal.record.paths or proposal.record.keys)[:8])
    line = f"{proposal.name} {proposal.state} ({shorten(agent, 20)}) {shorten(proposal.record.title, 36)}"
    return f"{line}: {claims}" if claims else line


def _section(title: str, lines: list[str], total: int, more: str) -> list[str]:
    if not total:
        return [f"{title}: none."]
    rest = f"; see `workledger {more}`" if total > len(lines) else ""
    return [f"{title} ({total:,}{rest}):", *(f"  {_clipped(line)}" for line in lines)]


def _clipped(line: str) -> str:
    """Measured as JSON, which is the longest form that it takes."""
    line, length = one_line(line[:_LINE_BYTES]), _LINE_BYTES
    while len(json.dumps(shorten(line, length))) > _LINE_BYTES:
        length -= 1
    return shorten(line, length)
