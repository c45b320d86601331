"""A conversation starts, takes a turn, stops and ends."""

from contextlib import suppress
from pathlib import Path

from ....ledger import calls
from ....ledger.contracts import Rejection
from ....protocol.durations import parse_duration
from ....protocol.identifiers import AgentName
from ....protocol.location import CONVERSATIONS_FOLDER, private_path
from ....protocol.names import is_made_up, parent_of
from ....protocol.text import command
from ...index import proposals
from ..base.access import Reader, Writer
from ..base.changes import change_of
from ..base.operation import Json, operation
from ..base.saved_edits import KEPT_SECONDS, save_edits
from ..overview.priming import prime
from .clock import NANOSECONDS, disk_time
from .event_messages import follow_events
from .family import pass_to_parent, running_subagents
from .listening import heard

_NAMES_KEPT_SECONDS = 180 * 24 * 3600


@operation("start_conversation")
def start_conversation(writer: Writer) -> Json:
    """Gives the briefing. Whatever the agent paused and nobody took over is its own again."""
    resume_paused(writer)
    _forget_the_old(writer)
    parent = parent_of(writer.agent)
    kin = f"\nYou are a sub-agent of {parent}: its claims are open to you, and yours pass to it when you end."
    return {"briefing": prime(writer)["text"] + (kin if parent else ""), "news": heard(writer)}


@operation("start_turn")
def start_turn(writer: Writer) -> Json:
    writer.local.activity.drop_open_shell_calls(writer.agent)
    return {"news": heard(writer)}


@operation("end_turn")
def end_turn(writer: Writer) -> Json:
    """Gives a reminder, once for each attempt, of work that is committed and not submitted."""
    writer.local.activity.drop_open_shell_calls(writer.agent)
    if writer.worktree.is_relative_to(Path(private_path(str(writer.state), ".loop")).resolve()):
        return {"reminder": ""}  # the loop submits for its builders
    reminders = []
    for proposal in proposals.building(writer.index, writer.now, writer.address):
        key, steps = f"unsubmitted {proposal.identity} {proposal.attempt}", command("submit", proposal.name)
        is_committed = (
            not proposal.is_automatic
            and (change := change_of(writer, proposal, writer.target(fetch=False)))
            and change.committed
        )
        if is_committed and writer.local.inbox.is_first_time(writer.agent, key, writer.now):
            reminders.append(f"{proposal.name} has commits and is not submitted. If it is finished, run `{steps}`.")
    return {"reminder": " ".join(["WorkLedger:", *reminders, "If not, you may stop as you are."]) if reminders else ""}


@operation("leave", is_activity=False)
def leave(writer: Writer) -> Json:
    """A sub-agent's work passes to its parent. A conversation's is paused, or under a given name its automatic work."""
    writer.local.activity.drop_open_shell_calls(writer.agent)
    if parent := parent_of(writer.agent):
        follow_events(writer)
        pass_to_parent(writer, AgentName(parent))
        return {}
    for subagent in running_subagents(writer):
        pass_to_parent(writer.acting(subagent, subagent), writer.agent)
    for proposal in proposals.building(writer.index, writer.now, writer.address):
        save_edits(writer, proposal, proposal.attempt)
        if not proposal.is_paused and (writer.request.unnamed or is_made_up(writer.agent) or proposal.is_automatic):
            can_pause = writer.supports_format(2)
            call = (
                calls.pause(proposal.ref, proposal.attempt)
                if can_pause
                else calls.renew(proposal.ref, proposal.attempt, 1)
            )
            with suppress(Rejection):  # it was taken over meanwhile
                writer.write(f"leave {proposal.name}", lambda call=call: call)
    return {}


def resume_paused(writer: Writer) -> None:
    for proposal in proposals.building(writer.index, writer.now, writer.address):
        if proposal.is_paused and not writer.staleness:
            taken = writer.local.attempt_numbered(proposal.identity, proposal.attempt)
            seconds = taken.lease_seconds if taken else parse_duration(writer.settings.lease)
            call = calls.renew(proposal.ref, proposal.attempt, seconds)
            with suppress(Rejection):
                writer.write(f"resume {proposal.name}", lambda call=call: call)


def _forget_the_old(reader: Reader) -> None:
    now = disk_time(reader)
    reader.local.inbox.forget_before(reader.now - KEPT_SECONDS)
    reader.local.activity.forget_before(now - KEPT_SECONDS * NANOSECONDS)
    for file in (reader.state / CONVERSATIONS_FOLDER).glob("*"):
        with suppress(OSError):
            if max((times := file.stat()).st_atime, times.st_mtime) < now / NANOSECONDS - _NAMES_KEPT_SECONDS:
                file.unlink()
