"""guard: may this agent write these files, before an edit, at a commit, or over a range of commits?"""

import os
import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress

from ....ledger.contracts import Rejection
from ....ledger.paths import SYMBOL
from ....protocol import replies
from ....protocol.errors import BadInput, Refused
from ....protocol.identifiers import ProposalId
from ....protocol.location import SETTINGS_FILE
from ...git.graph import TRAILER
from ...git.worktree import ignored
from ...workspace.canonical import OutsideRepository
from ..acceptance.landing import finish_own_automatic, retry_after_landings, would_end
from ..acceptance.undoing import require_commit_undoes_nothing
from ..base.access import Reader, Writer
from ..base.binding import require_not_stray
from ..base.changes import trailer_value
from ..base.operation import operation
from ..base.views import names
from ..gate.giving_way import give_up
from ..reading.rejections import explain
from . import steps
from .branches import Branch, read_copied, read_range
from .claims import claim_paths, note_work_here, resume
from .meetings import notes, tell_others
from .merging import Trial, try_merges
from .outside import outside_notes
from .steps import Stage
from .verdict import Verdict, held_refusal, judge, require_not_forbidden, scope_refusal

# A real file's name may hold what a claim reads as a glob, a symbol or a separator.
_UNCLAIMABLE = re.compile(r"[*?\\\x00-\x1f\x7f-\x9f]|::")


@operation("guard", is_activity=lambda arguments: bool(arguments.get("claim", True)))
def guard(
    writer: Writer,
    paths: list[str] | None = None,
    staged: list[str] | None = None,
    merging: list[str] | None = None,
    copied: list[str] | None = None,
    range: str | None = None,
    pushing: bool = False,
    person: bool = False,
    hook: bool = False,
    claim: bool = True,
    started_in: str | None = None,
    texts: dict[str, str | None] | None = None,
    blobs: steps.Blobs | None = None,
) -> replies.Guarded:
    """Without `claim` it writes nothing.

    With `hook`, an agent's tool is about to write `paths`, which are then real names and not globs. `started_in` is
    the worktree that the agent runs in, if that is another. `texts` is what the edit would leave in each file, and
    `blobs` is each file that is written already, as committed and as it is now.
    """
    if sum(given is not None for given in (paths, staged, range)) != 1:
        raise BadInput("the guard checks one thing at a time: paths, what is staged, or a range")
    stage: Stage = "edit" if paths is not None else "commit" if staged is not None else "range"
    is_member = writer.keyring.has_member and writer.keyring.is_member(writer.agent)
    is_person = not hook and (person or (is_member and stage != "edit"))

    branch = Branch(edited_files(writer, paths or [], hook))
    for commit in merging or []:
        read_range(writer, f"HEAD..{commit}", branch, skips_landed=True)
    read_copied(writer, copied or [], branch)
    if range is not None:
        read_range(writer, range, branch, skips_landed=pushing)
    branch.files, branch.built = _claimable({*branch.files, *(staged or [])}, stage), _claimable(branch.built, "range")

    is_new_work = stage != "range" and not (merging or copied)
    if range is not None:
        step = steps.of_range(writer, range)
    elif texts:
        step = steps.of_edit(writer, texts)
    else:  # in a merge, a squash or a cherry-pick, git itself meets the conflicts
        step = steps.of_blobs(writer, stage, blobs if blobs and is_new_work else {})
    claim = claim and not writer.config.follows
    may_write = claim and is_new_work and not writer.staleness
    if writer.applied_settings.fault:  # nothing can be claimed until it is mended
        branch.files.discard(SETTINGS_FILE)

    if may_write and stage == "edit":
        finish_own_automatic(writer)

    def judged(ended: Collection[ProposalId] = ()) -> Verdict:
        return judge(writer, branch, step, is_person=is_person, is_new_work=is_new_work, ended=ended)

    first = judged()
    if stage == "edit" and (not_own := [*first.free, *(block.file for block in first.blocks)]):
        branch.files -= ignored(writer.worktree, [file.partition(SYMBOL)[0] for file in not_own])
    require_not_stray(writer, started_in, branch.files, first.in_hand)
    if stage == "commit" and is_new_work and not first.is_bystander:  # before the files are added to its claims
        require_commit_undoes_nothing(writer, first.in_hand, staged or [])
    ended = set() if claim else would_end(writer, {block.holder.id: block.holder for block in first.blocks}.values())

    def answer() -> replies.Guarded:
        verdict = judged(ended)
        if not (may_write and verdict.free):
            return conclude(verdict)
        with writer.turn():  # of two agents that reach for one free file, the second must see the first's claim
            return conclude(judged())

    def conclude(verdict: Verdict) -> replies.Guarded:
        _require_allowed(writer, branch, verdict, stage)
        trial = Trial() if merging or copied else try_merges(writer, branch, verdict, step, is_person=is_person)
        reply: replies.Guarded = {
            "ok": True,
            "checked": len(branch.files),
            "claimed": [],
            "proposals": [],
            "trailers": [],
            "notices": _setting_faults(writer),
        }
        holders = list(verdict.own)
        if may_write:
            holders += _claim(writer, verdict, reply, may_open=stage == "edit" and not is_person, may_take=hook)
        running = [it for it in map(writer.proposal, holders) if it.phase in ("building", "submitted")]
        reply["notices"] += [
            *notes(writer, trial.meetings, running),
            *trial.notices,
            *outside_notes(writer, step, branch.files),
        ]
        if claim:
            tell_others(writer, trial.meetings, running)
        for proposal in running if may_write else []:
            reply["notices"] += note_work_here(writer, proposal)
        return {
            **reply,
            "proposals": names(sorted(set(holders))),
            "trailers": sorted({f"{TRAILER}: {trailer_value(proposal)}" for proposal in running}),
        }

    return retry_after_landings(writer, answer, in_a_hurry=True) if claim else answer()


def _require_allowed(reader: Reader, branch: Branch, verdict: Verdict, stage: Stage) -> None:
    require_not_forbidden(reader, branch, verdict)
    if verdict.blocks:
        raise held_refusal(reader, verdict, stage)
    outside = [file for file in verdict.free if not verdict.is_bystander or file in branch.built]
    if outside and reader.settings.strict:
        raise scope_refusal(reader, verdict, outside)


def _claim(
    writer: Writer, verdict: Verdict, reply: replies.Guarded, *, may_open: bool, may_take: bool
) -> list[ProposalId]:
    """Claims the free files, and gives the proposals that now hold them. A claim that fails does not stop the edit."""
    try:
        for proposal in verdict.own.values():
            if proposal in verdict.in_hand or proposal.author == writer.address:
                resume(writer, proposal, may_take=may_take)
        if not verdict.free or not (may_open or verdict.in_hand):
            return []
        for id in verdict.inherited:
            give_up(writer, id, verdict.free)
        holders = claim_paths(writer, verdict.free, names(sorted(verdict.beside)), verdict.in_hand, may_open=may_open)
        reply["claimed"] = verdict.free if holders else []
        for proposal in map(writer.proposal, holders):
            resume(writer, proposal, may_take=False)
        return holders
    except (Rejection, BadInput, Refused) as error:
        cause = explain(writer, error) if isinstance(error, Rejection) else error
        if cause.code in ("overlap", "taken", "stale_attempt"):  # another agent was quicker
            raise cause from None
        reply["notices"].append(f"not claimed: {cause.message}")
        return []


def _setting_faults(reader: Reader) -> list[str]:
    """A wrong [guard] setting. It applies only when the daemon is unreachable, so it is reported beforehand."""
    if fault := reader.applied_settings.fault:
        return [f"{fault.message}. Until that is mended, the guard follows the last settings that it can read"]
    if reader.settings.guard in ({}, {"unreachable": "allow"}, {"unreachable": "block"}):
        return []
    return [f'{SETTINGS_FILE}: [guard] takes only unreachable = "allow" or "block"']


def edited_files(reader: Reader, paths: list[str], are_real_names: bool) -> set[str]:
    """The canonical form of `paths`, without those outside the repository or inside git's own folder."""
    files = set()
    for path in paths:
        if are_real_names:
            path = _UNCLAIMABLE.sub("_", os.path.relpath(os.path.join(reader.cwd, path), reader.cwd))
        with suppress(OutsideRepository):
            files.add(reader.canonical([path])[0].path)
    return {file for file in files if ".git" not in file.split("/")}


def _claimable(files: set[str], stage: Stage) -> set[str]:
    return files if stage == "edit" else {unicodedata.normalize("NFC", _UNCLAIMABLE.sub("_", file)) for file in files}
