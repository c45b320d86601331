"""An automatic proposal gives up its paths when they are asked for by name, or when its agent has gone quiet."""

from collections.abc import Iterable

from ....ledger import calls
from ....protocol.identifiers import ProposalId
from ...index import proposals
from ..base.access import Reader, Writer
from .drafts import draft_amendment
from .forms import AmendmentForm


def own_automatic(reader: Reader, ids: Iterable[ProposalId]) -> set[ProposalId]:
    """Those of `ids` that give way when the caller asks for their paths by name."""
    return {proposal.id for proposal in proposals.own_automatic(reader.index, reader.now, reader.address, ids)}


def give_up(writer: Writer, id: ProposalId, wanted: Iterable[str] = (".",)) -> None:
    """Drops the claims that overlap `wanted`, and withdraws the proposal if that leaves none."""
    proposal, wanted = writer.proposal(id), list(wanted)
    if not (author := writer.as_author(proposal, f"give up {proposal.revision}")):
        return
    dropped = [held for held in proposal.record.paths if writer.rules.overlap_any(wanted, held)]
    if len(dropped) == len(proposal.record.paths):
        author.write("withdraw", lambda: calls.withdraw(proposal.ref, "abandoned", proposal.claims["paths"]))
    elif dropped:
        form = AmendmentForm(id=proposal.name, drop_paths=[str(writer.worktree / path) for path in dropped])
        draft = draft_amendment(author, form)
        draft.store(author)
        author.write("amend", lambda: draft.call(author))
