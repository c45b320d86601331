"""The words for what the guard's trial merge has found: a refusal, or a note to each side."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from ....protocol import replies
from ....protocol.errors import Refused
from ....protocol.text import command, few, option, shorten
from ...index.proposals import Proposal
from ...workspace.findings import Finding
from ..base.access import Reader
from ..base.messages import tell
from ..base.scope import covers
from ..base.views import conflict_view
from .steps import Stage

_MOST_SHOWN = 5
_FILES_NAMED = 10


@dataclass(frozen=True)
class Meeting:
    """A finding between the caller's change, which is its first side, and the work `other`."""

    other: Proposal
    finding: Finding
    outcome: str = ""  # why a conflict does not stop the caller
    has_right_of_way: bool = False
    is_refused: bool = False

    def sentence(self, own: str, other: str) -> str:
        return self.finding.sentence(own, other) + (f". {self.outcome}" if self.outcome else "")


def notes(reader: Reader, meetings: Sequence[Meeting], own: Sequence[Proposal]) -> list[str]:
    name = own[0].name if own else "your change"
    lines = [f"{it.finding.kind}: {it.sentence(name, _named(reader, it.other))}" for it in meetings[:_MOST_SHOWN]]
    return lines + [f"`{command('conflicts')}` lists {len(meetings) - len(lines):,} more"] * (
        len(meetings) > len(lines)
    )


def tell_others(reader: Reader, meetings: Sequence[Meeting], own: Sequence[Proposal]) -> None:
    name = _named(reader, own[0]) if own else f"a change by {reader.agent}"
    for meeting in meetings:
        finding, other = meeting.finding, meeting.other
        text = f"{finding.kind}: {meeting.sentence(name, f'your {other.name}')}"
        if meeting.has_right_of_way and own:
            text += f". Go on elsewhere; to keep your version of those lines: {_resolves(other, own[0])}"
        lines = finding.one.quoted() if finding.kind == "conflict" else []
        key = f"meeting {name} {other.identity} {other.attempt} {finding.kind} {finding.path} {finding.symbol}"
        tell(reader, other, "\n".join([text, *lines]), key)


def conflict_refusal(reader: Reader, own: Sequence[Proposal], meetings: Sequence[Meeting], stage: Stage) -> Refused:
    shown, others = meetings[:_MOST_SHOWN], list({it.other.id: it.other for it in meetings}.values())
    files = list(dict.fromkeys(it.finding.one.path for it in meetings))
    sentences = [it.sentence(f"this {stage}", _named(reader, it.other)) for it in shown]
    sentences += [f"there are {len(meetings):,} conflicts in all"] * (len(meetings) > len(shown))
    conflicts: list[replies.Conflict] = [
        {
            **conflict_view(reader, it.other, it.finding.one.path, it.finding.other.path),
            "kind": it.finding.kind,
            "lines": it.finding.other.quoted(),
        }
        for it in shown
    ]
    return Refused(
        f"{'; '.join(sentences)}. Right of way is with {few([it.name for it in others], _MOST_SHOWN)}. "
        "Leave those lines alone, wait for that work, or go on and resolve the conflict when it has landed",
        code="overlap",
        conflicts=conflicts,
        next=_ways_on(reader, own, others, files),
    )


def one_writer_refusal(reader: Reader, own: Sequence[Proposal], other: Proposal, file: str) -> Refused:
    return Refused(
        f"{_named(reader, other)} is writing {file} in this checkout, and a commit could not tell your changes apart. "
        "Work in a worktree of your own, or wait for it",
        code="overlap",
        conflicts=[conflict_view(reader, other, file, file)],
        next=[
            *(command("take", it.name, "--worktree") for it in own[:1]),
            *(command("amend", it.name, "--after", other.name) for it in own[:1]),
        ],
    )


def path_options(reader: Reader, files: Sequence[str]) -> list[str]:
    typed = (os.path.relpath(reader.worktree / file, reader.cwd) for file in files[:_FILES_NAMED])
    return [word for path in typed for word in option("--path", path)]


def title_for(files: Sequence[str]) -> str:
    return f"Change {shorten(files[0], 200)}"


def each(flag: str, proposals: Sequence[Proposal]) -> list[str]:
    return [word for it in proposals for word in (flag, it.name)]


def _ways_on(reader: Reader, own: Sequence[Proposal], others: list[Proposal], files: list[str]) -> list[str]:
    work = next((it for it in own if covers(reader, it.record.paths, files[0])), own[0] if own else None)
    unclaimed = path_options(reader, [it for it in files if not (work and covers(reader, work.record.paths, it))])
    if not work:
        start = ("propose", title_for(files), *unclaimed)
        going_on = (*each("--beside", others), *each("--resolves", others), "--take")
        return [command(*start, *going_on), command(*start, *each("--after", others))]
    beside = each("--beside", others) if unclaimed else []
    return [
        command("amend", work.name, *unclaimed, *beside, *each("--resolves", others)),
        command("amend", work.name, *unclaimed, *each("--after", others)),
        *(
            command("take", work.name, "--on", it.name)
            for it in others[:1]
            if it.phase == "submitted" and not unclaimed
        ),
    ]


def _resolves(own: Proposal, other: Proposal) -> str:
    return command("amend", own.name, "--resolves", other.name)


def _named(reader: Reader, proposal: Proposal) -> str:
    return f"{proposal.name} ({reader.name_of(proposal.answerable)}: {shorten(proposal.record.title, 60)!r})"
