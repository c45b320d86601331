"""Turns a gap into the proposal that `take` then leases."""

from ....protocol.errors import BadInput, NotFound, Refused
from ....protocol.text import command, shorten
from ...index import claims, gaps
from ...index.gaps import Gap
from ...index.proposals import Proposal
from ..base.access import Reader, Writer
from ..base.gap_views import why_not_ready
from ..base.units import lacking
from ..gate.drafts import Draft, draft_proposal
from ..gate.from_gaps import proposal_form
from ..gate.gate import pass_gate

_MOST_TRIED = 50


def proposal_for(writer: Writer, gap: Gap) -> Proposal:
    """The live proposal that fixes the gap, made now if there is none. One in hand elsewhere may be taken by name."""
    if gap.holder:
        return writer.proposal(gap.holder)
    standing = gap.standing_at(writer.now)
    if standing == "closed":
        raise Refused(f"{gap.name} is closed", code="not_ready", next=[command("gap", "reopen", gap.name)])
    if standing not in ("ready", "in_hand"):
        ways_on = [command("gap", "list", "--ready", *(["--parent", gap.name] if standing == "parent" else []))]
        ways_on += [command("gap", "reopen", gap.name)] if gap.record.status != "open" or gap.record.defer_until else []
        blocked_by = gaps.blockers(writer.index, gap.name)
        message = f"{gap.name} is not ready: {why_not_ready(writer, gap)}"
        raise Refused(message, code="not_ready", standing=standing, blocked_by=blocked_by, next=ways_on)
    return writer.proposal(pass_gate(writer, f"propose {gap.name}", lambda: _draft(writer, gap))[0])


def proposal_for_best(writer: Writer, can: list[str], passed_over: dict[str, str]) -> Proposal | None:
    """For the most urgent ready gap that the gate admits. `passed_over` gets the reason for each that it does not."""
    for limit in (1, _MOST_TRIED):  # the rest is read only if the first will not do
        for gap in gaps.ready(writer.index, writer.now, limit):
            if gap.name in passed_over:
                continue
            try:
                proposal = proposal_for(writer, gap)
            except (Refused, BadInput, NotFound) as error:
                if error.code == "not_allowed":  # and so for every other gap
                    raise
                passed_over[gap.name] = f"{gap.name} ({error.message})"
                continue
            if not (missing := lacking(writer, proposal, can)):
                return proposal
            passed_over[gap.name] = f"{gap.name} needs {' '.join(f'--can {name}' for name in missing)}"
    return None


def _draft(reader: Reader, gap: Gap) -> Draft:
    """A plan may have given the gap needs. A proposal that had to wait for them would only lock its paths."""
    draft = draft_proposal(reader, proposal_form(reader, {"fixes": [gap.name]}))
    if unmet := [label for key, label in draft.needs.items() if not claims.is_available(reader.index, key)]:
        message = f"{gap.name} is not ready: it needs {', '.join(unmet)}"
        raise Refused(message, code="not_ready", next=[command("propose", "--fixes", gap.name)])
    return draft


def nothing_ready(reader: Reader, passed_over: dict[str, str], *, tried_gaps: bool) -> NotFound:
    others = f" by {reader.agent}: {shorten('; '.join(passed_over.values()), 300)}" if passed_over else ""
    ready = gaps.count_ready(reader.index, reader.now)
    if ready and not tried_gaps:
        message = f"no proposal is ready to take{others}, but {ready:,} {'gap is' if ready == 1 else 'gaps are'}"
        ways_on = [command("take", "--any"), command("gap", "list", "--ready")]
    else:
        message, ways_on = f"nothing is ready to take{others}", [command("unclaimed"), command("status")]
    return NotFound(message, code="nothing_ready", ready_gaps=ready, next=ways_on)
