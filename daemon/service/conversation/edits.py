"""Around an agent's edit tool."""

from ....protocol.location import common_git_folder
from ...git.file_times import let_settle
from ...git.uncommitted import Status, read_status
from ...index import news
from ...index.proposals import Proposal
from ..base.access import Reader, Writer
from ..base.lookups import worktree_of
from ..base.messages import tell_agent
from ..base.operation import Json, operation
from ..base.saved_edits import save_edits
from ..guard.guard import edited_files, guard
from .clock import disk_time
from .family import require_no_relative_writes
from .listening import heard

_unsaved: set[str] = set()  # worktrees where an edit was allowed, and no hook has come since


@operation("before_edit")
def before_edit(
    writer: Writer,
    paths: list[str],
    claim: bool = True,
    listens: bool = True,
    texts: dict[str, str | None] | None = None,
    started_in: str | None = None,
) -> Json:
    """The guard's verdict. For a program that `listens` only later, its notices wait."""
    files = sorted(edited_files(writer, paths, are_real_names=True))
    save_if_edited(writer)
    require_no_relative_writes(writer, files)
    reply = guard(writer, paths=paths, hook=True, claim=claim, started_in=started_in, texts=texts)
    if claim:
        with writer.turn():  # of two sub-agents that reach for one file, the second must see the first
            require_no_relative_writes(writer, files)
            writer.local.activity.record_writes(writer.agent, str(writer.worktree), files, disk_time(writer))
        _unsaved.add(str(writer.worktree))
    for number, notice in enumerate([] if listens else reply["notices"]):
        tell_agent(writer, writer.agent, notice, f"{writer.request.id} {number}")
    return {**reply, "news": heard(writer) if listens else ""}


@operation("after_edit")
def after_edit(reader: Reader, paths: list[str]) -> Json:
    files = edited_files(reader, paths, are_real_names=True)
    reader.local.activity.record_writes(reader.agent, str(reader.worktree), files, disk_time(reader))
    let_settle(reader.worktree / file for file in files)
    save_work_here(reader)
    return {"news": heard(reader)}


def work_here(reader: Reader) -> list[Proposal]:
    """Every attempt in the caller's worktree, whoever's it is and whether or not it has lapsed."""
    return [it for it in news.running(reader.index, reader.now) if worktree_of(reader, it) == str(reader.worktree)]


def save_if_edited(reader: Reader) -> None:
    """The hooks of format 1 say nothing after an edit, so it is saved before the next."""
    if str(reader.worktree) in _unsaved:
        save_work_here(reader)


def save_work_here(reader: Reader, status: Status | None = None) -> None:
    _unsaved.discard(str(reader.worktree))
    for proposal in work_here(reader) if common_git_folder(str(reader.worktree)) else []:
        status = status or read_status(reader.worktree)
        save_edits(reader, proposal, proposal.attempt, status)
