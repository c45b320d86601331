"""After an agent's shell command: claims the free files that it changed, and tells both agents of held ones."""

import os
from pathlib import Path

from ....ledger.paths import SYMBOL
from ....protocol import commit_verdicts
from ....protocol.errors import Refused
from ....protocol.location import common_git_folder, locate
from ....protocol.names import family_of
from ....protocol.text import command as workledger_command
from ....protocol.text import few, one_line
from ...git.uncommitted import Status, interruption, read_status
from ...index.proposals import Proposal
from ...workspace.shell import UNKNOWN, Line
from ..base.access import Reader, Writer
from ..base.messages import tell, tell_agent
from ..base.operation import Json, operation
from ..base.saved_edits import latest_saved, restore_command
from ..guard.guard import guard
from ..guard.steps import uncommitted_blobs
from .before_shell import is_idle, line_of
from .clock import NANOSECONDS, changed_at, disk_time
from .edits import save_work_here, work_here
from .listening import heard

_MOST_CLAIMED = 500
_MOST_PLACES = 32
_FILES_NAMED = 10
_LONGEST_COMMAND_SECONDS = 1800  # one that has not ended by then was never run


@operation("after_shell")
def after_shell(writer: Writer, command: str, call: str = "") -> Json:
    line = line_of(writer, command)
    if is_busy := not is_idle(line):
        activity = writer.local.activity
        started = activity.end_shell_call(writer.agent, call, disk_time(writer))
        commit_verdicts.withdraw(str(writer.state), writer.agent)
        for worktree in _worktrees(writer, line):
            _look(writer.at(worktree), command, started or activity.last_shell_end(writer.agent))
    return {"news": heard(writer, asks_git=is_busy and any(it.program == "git" for it in line.commands))}


def _worktrees(reader: Reader, line: Line) -> set[Path]:
    """The caller's, and any other of the repository's that the line names."""
    words = (os.path.join(it.cwd, word) for it in line.commands for word in it.words[1:] if "/" in word)
    places = {it for it in (*(it.cwd for it in line.commands), *line.written, *words) if UNKNOWN not in it}
    located = map(locate, sorted(places - {str(reader.worktree)})[:_MOST_PLACES])
    others = {Path(it.root) for it in located if it.root and it.state == os.path.realpath(reader.state)}
    return {worktree for worktree in (reader.worktree, *others) if common_git_folder(str(worktree))}


def _look(writer: Writer, command: str, started: int) -> None:
    status = read_status(writer.worktree)
    touched = [file for file in status.files if changed_at(writer.worktree / file) >= started]
    changed = _by_caller(writer, touched, command, started)
    # Halfway through a merge or a rebase, the changed files are other people's commits.
    if changed and not interruption(writer.worktree):
        _claim(writer, changed, status)
    for proposal in work_here(writer):
        if family_of(writer.name_of(proposal.answerable)) != family_of(writer.agent):
            _report_vanished(writer, proposal, status, command, started)
    if touched:
        save_work_here(writer, status)


def _by_caller(reader: Reader, files: list[str], command: str, started: int) -> list[str]:
    """Without those that another agent's edit or command, at the same time, explains better."""
    if not files:
        return []
    activity, oldest = reader.local.activity, started - _LONGEST_COMMAND_SECONDS * NANOSECONDS
    others = [it for it in activity.shell_calls_running_since(started) if it.agent != reader.agent]
    others = [it for it in others if it.started >= oldest]

    def is_callers(file: str) -> bool:
        write, name = activity.last_write(str(reader.worktree), file), os.path.basename(file)
        if write and write.agent != reader.agent and write.time >= changed_at(reader.worktree / file):
            return False
        if name in command:
            return True
        if write and write.agent != reader.agent and write.time >= started:
            return False
        return not any(name in it.command or (write and write.agent == it.agent) for it in others)

    return list(filter(is_callers, files))


def _claim(writer: Writer, files: list[str], status: Status) -> None:
    def say(text: str) -> None:
        tell_agent(writer, writer.agent, text, f"{writer.request.id} {text}")

    if len(files) > _MOST_CLAIMED:
        return say(f"Your shell command changed {len(files):,} files, too many to check. Your commit will be checked.")
    while files:
        paths = [str(writer.worktree / file) for file in files]
        blobs = uncommitted_blobs(status, set(files))
        try:
            reply = guard(writer.acting(f"claim {len(files)}"), paths=paths, hook=True, blobs=blobs)
        except Refused as refusal:
            named = {it.get("claim", "").partition(SYMBOL)[0]: it.get("proposal") for it in refusal.conflicts}
            held = {file: named[file] for file in files if file in named}
            refused = set(held) or set(refusal.details.get("paths", [])).intersection(files) or set(files)
            ways_on = "".join(f"\n  {step}" for step in refusal.next)
            say(f"Your shell command changed {_listed(refused)}, which an edit may not: {refusal.message}.{ways_on}")
            for id in sorted({id for id in held.values() if id}):  # a sub-agent holds a file with no proposal
                _tell_holder(writer, writer.proposal(id), [file for file in held if held[file] == id], "changed")
            files = [file for file in files if file not in refused]
        else:
            writer.local.activity.record_writes(writer.agent, str(writer.worktree), files, disk_time(writer))
            for notice in reply["notices"]:
                say(notice)
            return None
    return None


def _report_vanished(writer: Writer, proposal: Proposal, status: Status, command: str, started: int) -> None:
    """Edits that were there before the command, and are now neither in the worktree nor committed."""
    if not (saved := latest_saved(writer, proposal)) or saved.attempt != proposal.attempt:
        return
    gone = [it for it in saved.edits if it not in status.files and changed_at(writer.worktree / it) >= started]
    if gone := _by_caller(writer, gone, command, started):
        save_work_here(writer, status)  # which forgets those that were committed
        still_saved = (saved := latest_saved(writer, proposal)) and [file for file in gone if file in saved.edits]
        if saved and still_saved:
            holder, restore = writer.name_of(proposal.answerable), restore_command(saved.commit[:12], still_saved)
            text = f"Your shell command discarded the uncommitted edits of {holder} ({proposal.name}) to "
            key = f"discarded {saved.commit} {still_saved}"
            tell_agent(writer, writer.agent, f"{text}{_listed(still_saved)}. To put them back: `{restore}`", key)
            _tell_holder(writer, proposal, still_saved, "discarded your edits to", key)


def _tell_holder(writer: Writer, proposal: Proposal, files: list[str], deed: str, key: str | None = None) -> None:
    text = (
        f"A shell command of {writer.agent} in {writer.worktree} {deed} {_listed(files)}, which {proposal.name} holds."
    )
    saved = latest_saved(writer, proposal) if proposal in work_here(writer) else None
    if saved and (restorable := [file for file in files if file in saved.edits]):
        text += f" To get your version back: `{restore_command(saved.commit[:12], restorable)}`"
    else:
        text += f" See `{workledger_command('show', proposal.name)}`."
    tell(writer, proposal, text, key or f"{writer.request.id} {proposal.name} {files[0]}")


def _listed(files: list[str] | set[str]) -> str:
    return one_line(few(sorted(files), _FILES_NAMED))
