"""The guard's trial merge: the caller's change, with this step applied, against the other attempts under way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....ledger.paths import SYMBOL
from ...git.change import Change, in_worktree
from ...git.target import Target
from ...index import claims, proposals, stances
from ...index.proposals import Proposal
from ...workspace.findings import Finding, unmergeable, unseen
from ...workspace.grammars import grammar_of
from ...workspace.sides import Side
from ...workspace.trial_merge import trial_merges
from ..base.access import Reader
from ..base.changes import change_of, existing_worktree
from ..base.scope import covers
from ..reading.sides import AttemptSide, attempt_sides
from .branches import Branch
from .meetings import Meeting, conflict_refusal, one_writer_refusal
from .right_of_way import goes_first, is_writer_here, resolver
from .steps import Step, sides_around
from .verdict import Verdict

# Besides the holders of the files. They are asked only for notes, and an edit must not wait for hundreds.
_MOST_BYSTANDERS = 32


@dataclass(frozen=True)
class Trial:
    meetings: Sequence[Meeting] = ()
    notices: Sequence[str] = ()


def try_merges(reader: Reader, branch: Branch, verdict: Verdict, step: Step, *, is_person: bool) -> Trial:
    """Raises `overlap` for a new conflict in which the caller has no right of way. Else gives what is new."""
    files = sorted({it.partition(SYMBOL)[0] for it in branch.files if not reader.rules.is_shared(it)})
    if not (others := _others(reader, branch, verdict, step, files)):
        return Trial()
    target = reader.target(fetch=False)
    attempts = attempt_sides(reader, others, target, watch=files if step.stage == "edit" else None)
    own = list(verdict.own.values()) or [it for it in verdict.in_hand if it.phase == "building"]
    here = [it for it in attempts if it.change and it.change.worktree == reader.worktree]
    elsewhere = [it for it in attempts if it not in here]

    def held_by(other: AttemptSide) -> list[str]:
        """Where the text is unknown, claims on different symbols pass as they are."""
        is_beside = any(stances.side_by_side(reader.index, it.id, other.proposal.id) for it in own)
        paths = other.proposal.record.paths
        return [file for file in files if (is_beside or file in step.files) and covers(reader, paths, file)]

    for other in here if step.stage == "edit" or (step.stage == "commit" and not is_person) else []:
        if file := next((it for it in held_by(other) if is_writer_here(reader, own, other, it)), None):
            raise one_writer_refusal(reader, own, other.proposal, file)

    found = [(other, finding) for other in elsewhere for finding in _by_file(other, held_by(other), step)]
    if not step.files.keys().isdisjoint(files) and (change := step.change or _change_here(reader, own, target, files)):
        sides = sides_around(step, change, target, [it.side for it in elsewhere if it.side])
        found += _new_findings(reader, sides, elsewhere, set(files))
    meetings = [_meeting(reader, own, other.proposal, finding) for other, finding in found]
    if refused := [it for it in meetings if it.is_refused]:
        raise conflict_refusal(reader, own, refused, step.stage)
    untried = (
        f"{other.proposal.name} has changed {file} too. The text of your edit is not known here, so its merge is not "
        "tried until you commit"
        for other in elsewhere
        for file in held_by(other)
        if step.stage == "edit" and file not in step.files and other.side and file in other.side.by_path
    )
    return Trial(meetings, list(untried))


def _others(reader: Reader, branch: Branch, verdict: Verdict, step: Step, files: list[str]) -> list[Proposal]:
    own = {*verdict.own, *branch.carried, *verdict.inherited, *(it.id for it in verdict.in_hand)}
    holders = {it.proposal for file in files for it in claims.overlapping(reader.index, reader.rules.hashed(file))}
    found = [it for it in proposals.among(reader.index, reader.now, holders - own) if it.is_under_way]
    changes = [file for path in files if (file := step.files.get(path))]
    if any(grammar_of(file.path) or not file.old or not file.new for file in changes):
        latest = proposals.under_way(reader.index, reader.now, _MOST_BYSTANDERS + len(own))
        rest = (it for it in latest if it.id not in own and it.id not in holders)
        found += [it for it in rest if existing_worktree(reader, it) != reader.worktree]
    return found


def _change_here(reader: Reader, own: list[Proposal], target: Target | None, files: list[str]) -> Change | None:
    work = next((it for it in own if it.phase == "building" and existing_worktree(reader, it) == reader.worktree), None)
    return change_of(reader, work, target, watch=files) if work else in_worktree(reader.worktree, target, watch=files)


def _by_file(other: AttemptSide, files: list[str], step: Step) -> Iterator[Finding]:
    """What can be said without lines."""
    for file in files:
        if not other.side:
            yield unseen(file)
        elif file not in step.files and (theirs := other.side.by_path.get(file)) and not theirs.is_text:
            yield unmergeable(file)


def _new_findings(
    reader: Reader, sides: tuple[Side, Side], others: list[AttemptSide], files: set[str]
) -> list[tuple[AttemptSide, Finding]]:
    """One that was there before has been told already, and must not stop work on the rest of the file."""

    def against(side: Side, asked: list[AttemptSide]) -> list[tuple[AttemptSide, Finding]]:
        seen = [(it, it.side) for it in asked if it.side and it.side.files]
        results = zip(seen, trial_merges(reader.worktree, [(side, theirs) for _, theirs in seen]), strict=True)
        return [(other, it) for (other, _), found in results for it in found if it.one.path in files]

    before, after = sides
    found = against(after, others)
    met = list({other.proposal.id: other for other, _ in found}.values())
    known = {(other.proposal.id, finding.identity) for other, finding in against(before, met)}
    return [(other, finding) for other, finding in found if (other.proposal.id, finding.identity) not in known]


def _meeting(reader: Reader, own: list[Proposal], other: Proposal, finding: Finding) -> Meeting:
    files = [finding.one.path, finding.other.path]
    own = [it for it in own if covers(reader, it.record.paths, files[0])] or own
    if finding.kind != "conflict":
        return Meeting(other, finding)
    if promised := resolver(own, other):
        return Meeting(other, finding, f"{promised.name} has said that it will resolve the conflict")
    is_behind = any(it.id in other.claims["predecessors"] for it in own)
    if is_behind or not any(covers(reader, other.record.paths, file) for file in files):
        return Meeting(other, finding, f"{other.name} {'comes later' if is_behind else 'does not claim the file'}")
    if goes_first(reader, own, other, files):
        return Meeting(other, finding, f"{other.name} gives way, and resolves the conflict when it merges", True)
    return Meeting(other, finding, is_refused=True)
