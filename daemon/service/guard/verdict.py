"""Sorts the files that someone would write into their own, free and held, and words the refusal."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ....ledger import calls
from ....ledger.contracts import Rejection
from ....ledger.paths import SYMBOL
from ....protocol import replies
from ....protocol.errors import Refused
from ....protocol.identifiers import ProposalId
from ....protocol.names import parent_of
from ....protocol.text import command, few, shorten
from ...index import claims, proposals, stances
from ...index.proposals import Proposal
from ..acceptance.carried import stale_refusal
from ..automatic.settling import is_quiet
from ..base.access import Reader, Records
from ..base.binding import bound_anywhere, bound_elsewhere, elsewhere_refusal
from ..base.lookups import worktree_of
from ..base.scope import covers
from ..base.units import forbidden_by, forbidden_paths
from ..base.views import conflict_view
from ..gate.refusals import is_abandoned
from ..reading.briefing import waits
from .branches import Branch
from .meetings import each, path_options, title_for
from .steps import Stage, Step, paths_written

_FILES_NAMED = 10
_CONFLICTS_LISTED = 50


@dataclass(frozen=True)
class Block:
    file: str
    held: str
    holder: Proposal


@dataclass
class Verdict:
    in_hand: list[Proposal]
    own: dict[ProposalId, Proposal] = field(default_factory=dict)  # those that let a file through
    free: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    beside: set[ProposalId] = field(default_factory=set)  # holders of free files, whom a claim must name
    inherited: set[ProposalId] = field(default_factory=set)  # automatic work that a quiet agent left in this worktree
    away: set[ProposalId] = field(default_factory=set)  # the caller's work that another worktree is building
    is_bystander: bool = False  # the caller is a person with no work in hand, whom unstarted work does not stop


def judge(
    reader: Reader,
    branch: Branch,
    step: Step,
    *,
    is_person: bool,
    is_new_work: bool,
    ended: Collection[ProposalId] = (),
) -> Verdict:
    """Sorts the branch's files. Proposals in `ended` count as holding nothing."""
    in_hand = _in_hand(reader)
    # A merge or a range may carry an attempt's commits anywhere. Only new work is tied to its worktree.
    away = {it.id for it in in_hand if is_new_work and bound_elsewhere(reader, it)}
    verdict = Verdict([it for it in in_hand if it.id not in away], away=away)
    verdict.is_bystander = is_person and not in_hand
    entitled = {proposal.id for proposal in (*verdict.in_hand, *_parents_work(reader))} | branch.carried
    holders: dict[ProposalId, Proposal] = {}

    def is_here(holder: Proposal) -> bool:
        return holder.is_automatic and worktree_of(reader, holder) == str(reader.worktree)

    def is_own(holder: Proposal) -> bool:
        if holder.id in entitled or (holder.author == reader.address and holder.state == "ready"):
            return True
        # A person commits what the agents in their checkout have edited.
        return step.stage != "edit" and is_here(holder) and (is_person or is_quiet(reader, holder))

    def stands_in_the_way(holder: Proposal) -> bool:
        if is_own(holder):
            return False
        if _is_own_waiting(reader, holder):
            return True
        if is_here(holder) and holder.phase != "submitted" and is_quiet(reader, holder):
            verdict.inherited.add(holder.id)
            return False
        return not verdict.is_bystander or holder.state in ("building", "submitted")

    def claims_on(path: str) -> list[Block]:
        found = [it for it in claims.overlapping(reader.index, reader.rules.hashed(path)) if it.proposal not in ended]
        for id in {it.proposal for it in found} - holders.keys():
            holders[id] = reader.proposal(id)
        return [Block(path, it.path, holders[it.proposal]) for it in found]

    def parts_of(file: str) -> Iterable[tuple[str, list[Block]]]:
        """The file and its claims or, where it is claimed by symbols, each symbol that is written."""
        found = claims_on(file)
        own = [it.held for it in found if is_own(it.holder)]
        if not any(SYMBOL in it.held for it in found) or any(SYMBOL not in held for held in own):
            return [(file, found)]
        if own and any(SYMBOL not in it.held for it in found):  # ordered with the caller's symbols, or beside them
            parts = [
                (path, [it for it in claims_on(path) if SYMBOL in it.held])
                for path in paths_written(reader, step, file)
            ]
            return [part for part in parts if part[1]] or [(file, found)]
        return [(path, claims_on(path)) for path in paths_written(reader, step, file)]

    for file in sorted(branch.files):
        for path, found in [] if reader.rules.is_shared(file) else parts_of(file):
            # Whoever else holds it is ordered after its owner, is beside it, or holds another symbol.
            if own := [it.holder for it in found if is_own(it.holder) and covers(reader, [it.held], path)]:
                verdict.own |= {proposal.id: proposal for proposal in own}
                continue
            in_the_way = [it for it in found if stands_in_the_way(it.holder)]
            sharing = {it.holder.id for it in in_the_way if _shares(reader, verdict, it.holder) and step.is_known(file)}
            if blocks := [it for it in in_the_way if it.holder.id not in sharing]:
                verdict.blocks += blocks
            elif all(it.holder.id in verdict.inherited | sharing for it in found):
                verdict.free.append(path)
                verdict.beside |= {id for id in sharing if holders[id].stance != "shared"}
    return verdict


def _shares(reader: Reader, verdict: Verdict, holder: Proposal) -> bool:
    """Whether the holder leaves it to the trial merge to judge the caller's edits of its paths."""
    is_callers = holder.id in verdict.away or reader.taken(holder) or _is_own_waiting(reader, holder)
    if is_callers or (holder.phase == "building" and bound_anywhere(reader, holder) == str(reader.worktree)):
        return False
    if holder.stance == "shared" or any(stances.side_by_side(reader.index, it.id, holder.id) for it in verdict.in_hand):
        return True
    is_open = holder.is_automatic and holder.stance == "default" and reader.settings.share is not False
    return is_open and reader.supports_format(2)


def held_refusal(reader: Reader, verdict: Verdict, stage: Stage) -> Refused:
    blocks = [block for block in verdict.blocks if not _is_own_waiting(reader, block.holder)]
    if not blocks:
        return _waiting_refusal(reader, verdict.blocks[0])
    first = {block.holder.id: block for block in reversed(blocks)}
    for block in (first[id] for id in sorted(verdict.away & first.keys())):
        worktree, conflicts = bound_elsewhere(reader, block.holder) or "", [_conflict_view(reader, block)]
        return elsewhere_refusal(block.holder, worktree, f"{block.file} belongs to", conflicts=conflicts)
    for holder in (block.holder for block in first.values()):
        if (taken := reader.taken(holder)) and taken.attempt != holder.attempt:
            return stale_refusal(reader, holder, taken.attempt, f"your change to {first[holder.id].file} is")
    files = list(dict.fromkeys(block.file for block in blocks))
    sentences = [_sentence(reader, first[id]) for id in sorted(first)[:_FILES_NAMED]]
    if len(files) > len(sentences):
        sentences.append(f"{len(files):,} files are held in all")
    undo = {"edit": "Leave it alone", "commit": "Take it out of this commit", "range": "Undo that change"}[stage]
    holders = [first[id].holder for id in sorted(first)]
    may_share = all(it.stance != "exclusive" for it in holders) and reader.supports_format(2)
    advice = f"{undo}, and queue your change behind the holder or report it as a gap"
    if may_share:
        advice += ". If your work is different, go beside it in a worktree of your own: only the same lines are refused"
    if any(SYMBOL in block.held and SYMBOL not in block.file for block in blocks):
        advice += f"; to work on another part of the file, claim that as FILE{SYMBOL}SYMBOL"
    if reader.config.follows:
        advice = f"{undo} until that work has landed, or ask its holder"
    paths, title = path_options(reader, files), title_for(files)
    steps = [command("take", block.holder.name) for block in first.values() if block.holder.state == "ready"][:1]
    steps.append(command("propose", title, *paths, "--queue"))
    if work := _named_work(verdict):
        steps.append(command("amend", work.name, *paths, "--queue"))
    if may_share:
        start, end = (("amend", work.name), ()) if work else (("propose", title), ("--take",))
        steps.append(command(*start, *paths, *each("--beside", holders), *end))
    steps.append(command("gap", "report", title, *paths))
    if verdict.is_bystander:
        steps += [command("cancel", f"P{id}") for id in sorted(first)[:1] if _may_cancel(reader, first[id].holder)]
    steps += [
        command("park", f"P{id}") for id in sorted(first)[:_FILES_NAMED] if is_abandoned(reader, first[id].holder)
    ]
    return Refused(
        f"{'; '.join(sentences)}. {advice}",
        code="overlap",
        conflicts=[_conflict_view(reader, block) for block in blocks[:_CONFLICTS_LISTED]],
        next=steps,
    )


def scope_refusal(reader: Reader, verdict: Verdict, files: list[str]) -> Refused:
    paths, title = path_options(reader, files), title_for(files)
    work = _named_work(verdict)
    return Refused(
        f"this repository is strict, so paths are claimed before they are changed, and "
        f"{work.name if work else 'your work'} does not claim {few(files, _FILES_NAMED)}",
        code="out_of_scope",
        conflicts=[],
        paths=files[:_CONFLICTS_LISTED],
        next=[
            command("amend", work.name, *paths) if work else command("propose", title, *paths, "--take"),
            command("gap", "report", title, *paths),
        ],
    )


def require_not_forbidden(reader: Reader, branch: Branch, verdict: Verdict) -> None:
    """A Work Unit's forbidden paths bind its builder, but for a file that the builder's other work claims."""
    building = [(it, branch.files) for it in verdict.in_hand if it.phase == "building" and not branch.carried]
    carried = [(reader.proposal(id), branch.files & branch.built) for id in sorted(branch.carried)]
    for unit, files in building + carried:
        others = [path for it in verdict.own.values() if it.id != unit.id for path in it.record.paths]
        for file in sorted(files) if forbidden_paths(reader, unit) else []:
            if (rule := forbidden_by(reader, unit, file)) and not covers(reader, others, file):
                raise Refused(
                    f"the Work Unit of {unit.name} forbids changing {file} ({rule}): report what is needed as a gap",
                    code="out_of_scope",
                    conflicts=[],
                    paths=[file],
                    next=[command("gap", "report", title_for([file]), *path_options(reader, [file]))],
                )


def _is_own_waiting(reader: Reader, holder: Proposal) -> bool:
    return holder.author == reader.address and holder.state == "waiting"


def _waiting_refusal(records: Records, block: Block) -> Refused:
    holder, reasons = block.holder, waits(records, block.holder)
    why = "; ".join(reason["message"] for reason in reasons[:_FILES_NAMED])
    return Refused(
        f"{block.file} belongs to your {holder.name}, which cannot start yet: {why}. Leave it alone until then",
        code="not_ready",
        conflicts=[_conflict_view(records, block)],
        waiting_on=reasons,
        next=[command("show", holder.name), command("take")],
    )


def _conflict_view(records: Records, block: Block) -> replies.Conflict:
    return conflict_view(records, block.holder, block.file, block.held)


def _in_hand(reader: Reader) -> list[Proposal]:
    """The caller's work, lapsed or not, less attempts that the same name has since begun in another worktree."""
    found = proposals.in_hand(reader.index, reader.now, reader.address)
    return [it for it in found if not (taken := reader.taken(it)) or taken.attempt == it.attempt]


def _parents_work(reader: Reader) -> list[Proposal]:
    parent = parent_of(reader.agent)
    return proposals.in_hand(reader.index, reader.now, reader.keyring.address_of(parent)) if parent else []


def _may_cancel(reader: Reader, holder: Proposal) -> bool:
    """Whether to advise a person to cancel the holder: only if its builder is one of this machine's agents."""
    keyring = reader.keyring
    if holder.state != "building" or reader.staleness or not keyring.name_with(holder.builder or ""):
        return False
    if not keyring.is_member(reader.agent):
        return holder.author == reader.address
    try:
        reader.simulate(calls.cancel(holder.ref))
    except Rejection:
        return False
    return True


def _named_work(verdict: Verdict) -> Proposal | None:
    work = [*verdict.own.values(), *reversed(verdict.in_hand)]
    return next((it for it in work if it.phase == "building" and not it.is_automatic), None)


def _sentence(records: Records, block: Block) -> str:
    holder = block.holder
    through = "" if block.held == block.file else f" through {block.held}"
    return (
        f"{block.file} is held{through} by {holder.name} "
        f"({records.index.name_of(holder.answerable)}, {holder.state}: {shorten(holder.record.title)!r})"
    )
