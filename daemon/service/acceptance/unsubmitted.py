"""Work that reached the target although nobody ran `submit`."""

from ....ledger import calls
from ....ledger.abi import Call
from ....protocol.identifiers import AgentName
from ....schemas.records import SubmissionRecord
from ...git.change import Change, of_step
from ...git.landing.arrival import Landing, Unclear
from ...git.landing.fingerprint import fingerprint
from ...git.target import Target
from ...index.proposals import Proposal
from ..base.access import Reader, Records, Writer
from ..base.changes import landed_unsubmitted, marked_proposal, read_report
from .doubts import doubts_about
from .undoing import undone_by


def unsubmitted_landing(reader: Reader, proposal: Proposal, target: Target) -> tuple[Change, Landing | Unclear] | None:
    """For work that was begun and is not submitted: its change, if that has landed or may have."""
    if not (found := landed_unsubmitted(reader, proposal, target)):
        return None
    change, finding = found
    if _was_judged(reader, proposal, change):
        return None
    if isinstance(finding, Landing) and (undone := undone_by(reader, [proposal], change, target)):
        return change, Unclear(f"it takes back other work in {undone[0].path}", finding.commit)
    if isinstance(finding, Landing) and (
        why := _needs_its_builder(proposal) or _other_purpose(reader, proposal, change)
    ):
        return None if proposal.state == "building" else (change, Unclear(why, finding.commit))
    return found


def report_of(reader: Reader, proposal: Proposal, change: Change) -> SubmissionRecord:
    stored = fingerprint(change)
    return stored.as_report(doubts=doubts_about(reader, proposal, stored), by_builder=False)


def submit_for_builder(writer: Writer, proposal: Proposal, change: Change, agent: AgentName | None = None) -> None:
    def plan() -> Call:
        report = writer.bodies.put(report_of(writer, proposal, change))
        return calls.submit_landed(proposal.ref, proposal.attempt, report, [])

    writer.write(f"submit {proposal.name} {change.head}", plan, agent=agent)


def submit_named(writer: Writer, proposal: Proposal, commit: str, target: Target) -> None:
    """On a verifier's word that the work is `commit`, which is on the target."""
    submit_for_builder(writer, proposal, of_step(writer.worktree, commit, target))


def _needs_its_builder(proposal: Proposal) -> str | None:
    if proposal.phase != "building":
        return "its attempt ended without a submission"
    if proposal.record.unit:
        return "its Work Unit needs a result"
    if proposal.milestone == 0:
        return "its interface has yet to be published"
    return None


def _other_purpose(records: Records, proposal: Proposal, change: Change) -> str | None:
    """Only its builder can say that the commits of work which was given up are this work now."""
    named = [marked_proposal(records, mark) for commit in change.commits for mark in commit.marks]
    others = [it for it in named if it and it.id != proposal.id and not it.is_automatic]
    is_all = others and len(others) == len(named) and all(commit.marks for commit in change.commits)
    return f"its commits were made for {others[0].name}" if is_all else None


def _was_judged(records: Records, proposal: Proposal, change: Change) -> bool:
    """Whether this attempt has submitted since its last commit, so that a verdict already covers what landed."""
    events = records.index.history(proposal.name, ["Submitted"])
    own = [it for it in events if it.fields["progress"]["attempt"] == proposal.attempt]
    if not own or proposal.phase != "building":
        return bool(own)
    judged = {(edit.path, edit.after) for it in own for edit in read_report(records, it.fields["report"]).edits}
    return not judged or judged.issuperset((edit.path, edit.after) for edit in change.committed_edits)
