"""Reporting, listing and closing gaps."""

from ....ledger import calls
from ....ledger.abi import Call
from ....ledger.names import clean_title, title_hash
from ....offchain.store import EMPTY
from ....protocol import limits, replies
from ....protocol.errors import BadInput, Refused
from ....protocol.text import command, option
from ....schemas.fields import Priority
from ....schemas.records import GapRecord
from ...index import gaps, graph, proposals, runs
from ...index.proposals import Proposal
from ...state.bodies import shown
from ..base.access import Reader, Records, Writer
from ..base.lookups import body_text, known_gap
from ..base.operation import operation
from ..base.request import AttemptNumber, Limit
from ..base.views import gap_view, names, page, similar_hints
from ..gate.drafts import DEFAULT_PRIORITY


@operation("gap_report")
def report(
    writer: Writer,
    title: str,
    paths: list[str] | None = None,
    body: str | None = None,
    body_hash: str | None = None,
    priority: Priority = DEFAULT_PRIORITY,
    found_in: str | None = None,
    blocks: bool = False,
    attempt: AttemptNumber | None = None,
) -> replies.ReportedGap:
    title, body = clean_title(title), body_text(writer, body, body_hash)
    limits.require_at_most(len(paths or []), limits.PATHS, "paths", "name their folders")
    places = writer.rules.distinct(found.path for found in writer.canonical(paths or []))

    def plan() -> Call:
        reporter = writer.proposal(found_in) if found_in else _work_in_hand(writer) if blocks else None
        record = GapRecord(title=title, body=writer.bodies.put(body), paths=list(places), priority=priority)
        if reporter and blocks:
            _refuse_cycle(writer, reporter, record, paths or [])
        run_ids = [reporter.run] if reporter else runs.open_ids(writer.index)
        return calls.report_gap(
            title_hash(title),
            writer.bodies.put(record),
            run_ids[0] if len(run_ids) == 1 else 0,
            reporter.ref if reporter else calls.NO_PROPOSAL,
            _running_attempt(writer, reporter, attempt) if reporter else 0,
            blocks,
        )

    first = writer.write("gap", plan)[0]
    id = first.fields["gap"]
    return {
        **gap_view(writer, id),
        "created": first.name == "GapOpened",
        "similar": similar_hints(writer, title, body, f"G{id}"),
    }


@operation("gap_list")
def list_gaps(records: Records, state: gaps.State | None = None, limit: Limit = 50) -> replies.Page[replies.Gap]:
    ids = gaps.ids(records.index, state)
    return page([gap_view(records, id) for id in ids[: limit or None]], len(ids))


@operation("gap_show")
def show_gap(records: Records, id: str) -> replies.Gap:
    return gap_view(records, known_gap(records, id)[0])


@operation("gap_close")
def close_gap(writer: Writer, id: str) -> replies.Gap:
    number, key = known_gap(writer, id)
    writer.write("close", lambda: calls.close_gap(key))
    return gap_view(writer, number)


def _work_in_hand(reader: Reader) -> Proposal:
    held = proposals.building(reader.index, reader.now, reader.address)
    here = [proposal for proposal in held if reader.taken(proposal)]
    if len(here) != 1:
        raise BadInput("say which proposal the gap blocks, with --from ID")
    return here[0]


def _running_attempt(reader: Reader, proposal: Proposal, given: int | None) -> int:
    """While nothing is being built there is no attempt to disturb, so an author's or owner's number is left out."""
    is_free_to = proposal.phase != "building" and reader.address in (proposal.author, reader.index.meta("owner"))
    return 0 if is_free_to and not given else reader.attempt(proposal, given)


def _refuse_cycle(records: Records, reporter: Proposal, gap: GapRecord, paths: list[str]) -> None:
    """The report may merge into a gap whose fix is already queued behind the reporter."""
    same = gaps.open_with_title(records.index, title_hash(gap.title))
    behind = graph.all_behind(records.index, graph.directly_behind(records.index, reporter.id), reporter.id)
    if same and same.holder and same.holder in behind:
        cycle = names([reporter.id, *graph.chain_from(behind, same.holder)])
        options = [word for path in paths for word in option("--path", path)]
        options += ["--body", shown(gap.body)] if shown(gap.body) != EMPTY else []
        raise Refused(
            f"G{same.id} is to be fixed by {cycle[1]}, so blocking on it would close a cycle: "
            + " -> ".join([*cycle, cycle[0]]),
            code="cycle",
            cycle=cycle,
            next=[command("gap", "report", "--from", reporter.name, *options, "--", gap.title)],
        )
