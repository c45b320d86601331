"""Before an agent's shell command: git commands that would harm others, and the commit that it would make."""

import os

from ....protocol import commit_verdicts
from ....protocol.limits import require_at_most
from ....protocol.location import locate
from ....protocol.text import option
from ....protocol.variables import AGENT
from ...git.coming_commit import coming_files
from ...git.command_line import GitCommand, read_git_command
from ...git.effects import may_harm
from ...git.uncommitted import read_status
from ...state.keyring import clean_agent_name
from ...workspace.shell import LONGEST_LINE_BYTES, UNKNOWN, Command, Line, only_reads, read_line, with_option
from ..base.access import Reader, Writer
from ..base.operation import Json, operation
from ..guard.guard import guard
from ..guard.steps import uncommitted_blobs
from .clock import disk_time
from .edits import save_if_edited, save_work_here
from .git_guard import neighbours_of, require_harmless
from .listening import heard

_DEEPEST_ALIAS = 4


@operation("before_shell")
def before_shell(writer: Writer, command: str, call: str = "", listens: bool = True, names: bool = False) -> Json:
    """With `names`, it gives the command back with `--as` in each call of workledger, for a shell that cannot tell."""
    line, found = line_of(writer, command), []
    if not is_idle(line):
        save_if_edited(writer)
        found = [pair for at, it in enumerate(line.commands) for pair in _git_commands(writer, it, line.commands[:at])]
        if harmful := [git for _, git in found if may_harm(git)]:
            if neighbours := neighbours_of(writer):
                require_harmless(writer, harmful, neighbours)
            for worktree in {git.worktree for git in harmful if git.name not in ("commit", "fetch", "push", "branch")}:
                save_work_here(writer.at(worktree))
        _judge_commits(writer, line, found)
        writer.local.activity.begin_shell_call(writer.agent, call, command, disk_time(writer))
    reply: Json = {
        "news": heard(writer, asks_git=False) if listens else "",
        "commits": any(git.name == "commit" for _, git in found),
    }
    if names and (unnamed := [it for it in read_line(command, writer.request.cwd).commands if _is_unnamed(it)]):
        reply["command"] = with_option(command, unnamed, option("--as", writer.agent))
    return reply


def line_of(reader: Reader, command: str) -> Line:
    require_at_most(len(command.encode()), LONGEST_LINE_BYTES, "bytes in a shell command", "split it")
    return read_line(command.replace("\\\n", ""), reader.request.cwd)


def is_idle(line: Line) -> bool:
    """Whether it is sure to write nothing."""
    return not line.written and all(map(only_reads, line.commands))


def _git_commands(
    reader: Reader, command: Command, earlier: list[Command], depth: int = 0
) -> list[tuple[Command, GitCommand]]:
    """What this command has git do in the ledger's repository. A program that is unknown may be git."""
    is_git, words = command.program == "git" or UNKNOWN in command.program, command.words[1:]
    if command.program.startswith("git-"):
        is_git, words = True, (command.program.removeprefix("git-"), *words)
    if not is_git or (not command.is_cwd_sure and any(map(_makes_a_checkout, earlier))):
        return []
    git = read_git_command(words, command.cwd, command.variables)
    if not git or (UNKNOWN in command.program and UNKNOWN in git.name):
        return []
    if git.worktree != reader.worktree and locate(str(git.worktree)).state != os.path.realpath(reader.state):
        return []
    if git.script is None:
        return [(command, git)]
    inner = read_line(git.script, str(git.worktree)).commands if depth < _DEEPEST_ALIAS else []
    return [pair for it in inner for pair in _git_commands(reader, it, earlier, depth + 1)]


def _makes_a_checkout(command: Command) -> bool:
    return command.program == "git" and not {"init", "clone", "worktree"}.isdisjoint(command.words)


def _judge_commits(writer: Writer, line: Line, found: list[tuple[Command, GitCommand]]) -> None:
    """Git's own hook may run in a sandbox, or as another agent of the conversation, so it is left the verdict."""
    for at, (command, git) in enumerate(found):
        if git.name != "commit" or git.has("--dry-run"):
            continue
        name = clean_agent_name(given) if (given := command.variables.get(AGENT, "").strip(UNKNOWN)) else writer.agent
        committer = writer.acting(f"commit {at}", name).at(git.worktree)
        may_claim_first = any(it.program == "workledger" for it in line.commands[: line.commands.index(command)])
        files = None if may_claim_first else coming_files(git, [it for _, it in found[:at]], line.written)
        blobs = uncommitted_blobs(read_status(committer.worktree), set(files)) if files else None
        reply = guard(committer, staged=files, blobs=blobs, claim=not writer.staleness) if files is not None else None
        is_judged = not writer.staleness
        verdict = {"files": files, "trailers": reply["trailers"]} if reply and is_judged else {}
        commit_verdicts.leave(str(writer.state), str(git.worktree), name, verdict)


def _is_unnamed(command: Command) -> bool:
    has_name = AGENT in command.variables or any(word.partition("=")[0] == "--as" for word in command.words)
    return command.program == "workledger" and len(command.words) > 1 and not has_name and command.words[1] != "exec"
