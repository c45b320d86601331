"""Reporting and listing gaps."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from ....ledger import calls
from ....ledger.abi import Call
from ....ledger.names import clean_title, title_hash
from ....offchain.store import EMPTY
from ....protocol import limits, replies
from ....protocol.errors import BadInput, NotFound, Refused
from ....protocol.text import command, option
from ....schemas.faults import parse
from ....schemas.fields import Priority, Text, Texts
from ....schemas.records import GapRecord
from ...index import gaps, graph, proposals, runs
from ...index.proposals import Proposal
from ...state.bodies import hash_of, shown
from ..base.access import Reader, Records, Writer
from ..base.classifying import classified, filter_of, portable_id, refuse_cycle
from ..base.gap_views import current_gap, gap_detail, gap_view
from ..base.lookups import body_text, known_gap
from ..base.operation import Json, operation
from ..base.request import AttemptNumber, Limit
from ..base.views import names, page, similar_hints
from ..gate.drafts import DEFAULT_PRIORITY
from ..gate.forms import ProposalForm, read_arguments
from ..gate.gap_titles import announce_title


class Report(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    title: Text
    paths: Texts = []
    from_root: bool = False
    body: Text | None = None
    body_hash: str | None = None
    priority: Priority = DEFAULT_PRIORITY
    labels: Texts = []
    type: Text | None = None
    parent: Text | None = None
    after: Texts = []
    terms: dict[str, Any] = {}
    found_in: str | None = None
    blocks: bool = False
    attempt: AttemptNumber | None = None


@operation("gap_report")
def report(writer: Writer, **arguments: Any) -> replies.ReportedGap:
    given = read_arguments(Report, arguments)
    record, body = _drafted(writer, given)

    def plan() -> Call:
        reporter = (
            writer.proposal(given.found_in) if given.found_in else _work_in_hand(writer) if given.blocks else None
        )
        writer.bodies.put(body)
        if reporter and given.blocks:
            _refuse_blocking_cycle(writer, reporter, record, given.paths)
        run_ids = [reporter.run] if reporter else runs.open_ids(writer.index)
        return calls.report_gap(
            title_hash(record.title),
            writer.bodies.put(record),
            run_ids[0] if len(run_ids) == 1 else 0,
            reporter.ref if reporter else calls.NO_PROPOSAL,
            _running_attempt(writer, reporter, given.attempt) if reporter else 0,
            given.blocks,
        )

    announce_title(writer, record.title)
    first = writer.write("gap", plan)[0]
    gap = current_gap(writer, first.fields["gap"])
    asked = {"paths", "labels", "type", "parents", "blockers"} | (given.model_fields_set & {"priority"})
    differs = any(getattr(record, name) not in ([], "", getattr(gap.record, name)) for name in asked)
    return {
        **gap_view(writer, gap),
        "created": first.name == "GapOpened",
        "similar": similar_hints(writer, record.title, body, gap.name),
        "notices": [f"{gap.name} keeps its own fields: change them with `workledger amend {gap.name}`"] * differs,
    }


@operation("check_gaps", is_activity=False)
def check_gaps(reader: Reader, requests: list[Json], places: list[str]) -> Json:
    """Finds a plan's bad input before any of it is filed."""
    for request, place in zip(requests, places, strict=False):
        given = parse(Report, request, place)
        try:
            _drafted(reader, given)
        except (BadInput, NotFound, Refused) as error:
            raise type(error)(f"{place}: {error.message}", code=error.code) from None
    return {}


@operation("gap_list")
def list_gaps(
    records: Records, state: gaps.State | None = None, ready: bool = False, limit: Limit = 50, only: Json | None = None
) -> replies.Page[replies.Gap]:
    index, wanted = records.index, filter_of(records, only)
    if ready and state not in (None, "open"):
        raise BadInput(f"no {state} gap is ready: give --ready or --state, not both")
    with index.lock:
        if ready:
            found, total = gaps.ready(index, records.now, limit, wanted), gaps.count_ready(index, records.now, wanted)
        else:
            found, total = gaps.listed(index, state, wanted, limit)
    return page([gap_view(records, gap) for gap in found], total)


@operation("gap_show")
def show_gap(records: Records, id: str) -> replies.GapDetail:
    return gap_detail(records, known_gap(records, id))


def _drafted(reader: Reader, given: Report) -> tuple[GapRecord, str]:
    """The gap's record and its body, neither of them stored yet."""
    title, body = clean_title(given.title), body_text(reader, given.body, given.body_hash)
    limits.require_at_most(len(body.encode()), limits.BODY_BYTES, "bytes in a body", "shorten it, or link to the rest")
    limits.require_at_most(len(given.paths), limits.PATHS, "paths", "name their folders")
    limits.require_at_most(len(given.after), limits.AFTER, "blockers", "give them a parent, and wait for that")
    if given.terms:
        ProposalForm.read(given.terms | {"title": title, "fixes": ["G1"]}).check_shape()
    record = GapRecord(
        title=title,
        body=hash_of(body),
        paths=[*reader.rules.distinct(it.path for it in reader.canonical(given.paths, from_root=given.from_root))],
        priority=given.priority,
        blockers=list(dict.fromkeys(portable_id(reader, id) for id in given.after)),
        terms=given.terms,
    ).model_copy(update=classified(reader, given.labels, given.type, given.parent).over())
    refuse_cycle(reader, "the new gap", GapRecord(title=title, body=record.body), record)
    return record, body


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


def _refuse_blocking_cycle(records: Records, reporter: Proposal, gap: GapRecord, paths: list[str]) -> None:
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
