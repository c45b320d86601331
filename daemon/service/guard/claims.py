"""What the guard writes for an agent that may go ahead: claims on free paths, and live leases."""

from ....ledger import calls
from ....protocol import limits
from ....protocol.durations import parse_duration
from ....protocol.errors import BadInput, Refused
from ....protocol.identifiers import ProposalId
from ....protocol.text import command, shorten
from ...index import proposals
from ...index.proposals import Proposal
from ..attempts.leases import take_proposal
from ..base.access import Reader, Writer
from ..base.binding import bind, bound_elsewhere, is_builder
from ..base.lookups import worktree_of
from ..gate.drafts import draft_amendment, draft_proposal
from ..gate.forms import AmendmentForm, ProposalForm
from ..gate.gate import pass_gate
from ..reading.freshness import out_of_date

# An amendment costs in step with the paths that are already held, and an edit waits for it.
_MOST_AUTOMATIC_PATHS = 32
_MOST_OVERFLOWING_PATHS = 1024  # for which the work in hand has no room
_BODY = "The guard opened this for edits that no proposal claimed. It is done when they land."


def claim_paths(
    writer: Writer, files: list[str], beside: list[str], in_hand: list[Proposal], *, may_open: bool
) -> list[ProposalId]:
    """Adds `files` to the work in hand, else opens automatic proposals. Gives the proposals that now hold them."""
    if work := _extensible(writer, in_hand, len(files)):
        form = AmendmentForm(id=work.name, attempt=work.attempt, paths=files, beside=beside, from_root=True)
        try:
            return [pass_gate(writer, "extend", lambda: draft_amendment(writer, form))[0]]
        except BadInput as error:
            if error.code != "too_large":
                raise
    if may_open:
        return _open(writer, files, beside)
    if not (building := [proposal for proposal in in_hand if proposal.phase == "building"]):
        return []
    advice = f"claim their folders with `workledger amend {building[-1].name} --path FOLDER`"
    limits.require_at_most(len(files), _MOST_OVERFLOWING_PATHS, "new files in one commit", advice)
    return _open(writer, files, beside)


def resume(writer: Writer, proposal: Proposal, *, may_take: bool) -> None:
    """An edit shows that the agent is at work on it, so nobody else should be offered it."""
    if proposal.phase == "building" and proposal.lease_end <= writer.now:
        taken = writer.local.attempt_numbered(proposal.identity, proposal.attempt)
        seconds = taken.lease_seconds if taken else parse_duration(writer.settings.lease)
        writer.write(f"resume {proposal.name}", lambda: calls.renew(proposal.ref, proposal.attempt, seconds))
    elif proposal.state == "ready" and may_take:
        _require_not_cancelled(writer, proposal)
        take_proposal(writer.acting(proposal.name), lambda: proposal, None)


def note_work_here(writer: Writer, proposal: Proposal) -> list[str]:
    """Binds the caller's attempt to this worktree. Gives a notice if that is new to it and out of date."""
    if not is_builder(writer, proposal):
        return []  # a person commits an agent's edits
    if bound_elsewhere(writer, proposal) and proposal.builder != writer.address:
        return []  # a sub-agent helps from a worktree of its own
    is_new_here = worktree_of(writer, proposal) != str(writer.worktree)
    bind(writer, proposal)
    return out_of_date(writer, proposal, writer.worktree) if is_new_here else []


def _require_not_cancelled(reader: Reader, proposal: Proposal) -> None:
    endings = reader.index.history(proposal.name, ["AttemptEnded"]) if proposal.attempt else []
    ended = next((it for it in endings if it.fields["progress"]["attempt"] == proposal.attempt), None)
    if ended and ended.fields["outcome"] == "cancelled":
        raise Refused(
            f"{reader.name_of(ended.actor)} cancelled your attempt at {proposal.name}, so an edit does not take it "
            "again. Stop, unless you know that the work is still wanted",
            code="stale_attempt",
            conflicts=[],
            next=[command("show", proposal.name), command("take", proposal.name)],
        )


def _extensible(reader: Reader, in_hand: list[Proposal], more: int) -> Proposal | None:
    """Named work before automatic work, and that of this worktree first."""

    def is_here(proposal: Proposal) -> bool:
        return worktree_of(reader, proposal) == str(reader.worktree)

    def has_room(proposal: Proposal) -> bool:
        size = len(proposal.record.paths) + more
        return size <= _MOST_AUTOMATIC_PATHS and is_here(proposal) if proposal.is_automatic else size <= limits.PATHS

    choices = [proposal for proposal in in_hand if proposal.phase == "building" and has_room(proposal)]
    return max(choices, key=lambda it: (not it.is_automatic, is_here(it), it.updated_at, it.id), default=None)


def _open(writer: Writer, files: list[str], beside: list[str]) -> list[ProposalId]:
    title = f"Edits by {writer.agent}, starting with {shorten(files[0], 200)}"
    if same := [
        other for other in proposals.open_automatic(writer.index, writer.now) if other.record.title.startswith(title)
    ]:
        title += f", after {same[-1].name}"
    # With one attempt, a lapse leaves it stuck for a person to see, and not ready for any builder to take.
    form = ProposalForm(
        title=title, body=_BODY, paths=files, beside=beside, from_root=True, run="none", automatic=True, max_attempts=1
    )
    own = writer.acting(f"open {len(files)} {files[0]}")
    try:
        id, _ = pass_gate(own, "open", lambda: draft_proposal(own, form))
    except BadInput as error:
        if error.code != "too_large" or len(files) == 1:
            raise
        return _open(writer, files[: len(files) // 2], beside) + _open(writer, files[len(files) // 2 :], beside)
    take_proposal(own, lambda: writer.proposal(id), None)
    return [id]
