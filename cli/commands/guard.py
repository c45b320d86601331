"""`guard`. It runs before every edit, so it has a module of its own."""

from __future__ import annotations

import json
import os
import sys

from ...agents.hooks import running
from ...agents.hooks.answers import as_json, passed
from ...agents.hooks.events import LONGEST_INPUT_BYTES, Event
from ...agents.hooks.unreachable import CHOICES, warn_or_block, when_unreachable
from ...protocol.errors import BadInput, Failure, Refused, WorkLedgerError
from ...protocol.programs import GIT_HOOKS, HOOK_FILES
from ...protocol.variables import VERDICT
from .. import views
from ..command import Call, Reply, argument, command, switch
from ..screen import Styled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...client.replies import Guarded

_BLOCKS_A_TOOL = 2


@command(
    "guard",
    argument("paths", nargs="*", metavar="PATH", help="files that you are about to change"),
    switch("--staged", "check what the next commit would hold"),
    argument("--range", metavar="A..B", help="check these commits, before a push or a merge"),
    argument("--hook", choices=(*HOOK_FILES, *GIT_HOOKS), metavar="TOOL", help="run as a hook that setup wrote"),
    switch("--no-claim", "only give the verdict: claim nothing"),
    argument("--unreachable", choices=CHOICES, help="what to do without the ledger (default: the setting)"),
    examples=["guard src/fees.py", "guard --staged", "guard --range origin/main..HEAD --unreachable block"],
)
def guard(call: Call) -> Reply:
    """It refuses writes to paths that other work holds, and branches from a stale attempt.
    For an agent it claims a free path, unless the settings are strict."""
    given = call.arguments
    if not given.hook and sum(map(bool, (given.paths, given.staged, given.range))) != 1:
        raise BadInput("give one of: paths, --staged or --range A..B", code="usage")
    if given.hook in HOOK_FILES and os.environ.get(VERDICT) == "json":
        return running.main(given.hook, given.agent, given.unreachable)
    try:
        return _program_hook(call) if given.hook in HOOK_FILES else _verdict(call)
    except WorkLedgerError as error:
        if not given.hook or error.code == "bad_hook_input":
            raise
        call.exit_code = _BLOCKS_A_TOOL if given.hook in HOOK_FILES else Refused.exit_code
        try:
            views.error(call.err, error.to_json(), given.agent)
        except OSError:  # as in `git commit 2>&1 | head -1`: any other exit code would let the change through
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        return {"error": error.to_json()}


def _program_hook(call: Call) -> Reply:
    """As format 1's `setup` wrote it: a refusal is an exit code, with its reason on standard error."""
    given = call.arguments
    try:
        event = Event(given.hook, sys.stdin.buffer.read(LONGEST_INPUT_BYTES + 1))
    except Failure as failure:
        warn_or_block(failure, given.unreachable or when_unreachable("."))
        raise
    answer = running.Hook(
        event, given.agent, given.unreachable, claim=not given.no_claim, knows_subagents=False
    ).answer()
    if (reply := as_json(event, answer)) and (event.program.name == "cursor" or not answer.refusal):
        call.out.line(json.dumps(reply))
    for words in filter(None, [answer.warning, *(answer.for_model if answer.refusal else answer.verdict["notices"])]):
        call.err.block(f"workledger: {words}")
    if answer.refusal:
        raise answer.refusal
    return passed([answer.warning]) if answer.warning else answer.verdict


def _verdict(call: Call) -> Reply:
    given = call.arguments
    try:
        if given.hook:
            replies = _git_hook(call)
        else:
            ledger = call.connect(None if given.range else running.PATIENCE_SECONDS)  # a new clone may need minutes
            replies = [ledger.guard(*given.paths, staged=given.staged, range=given.range, claim=not given.no_claim)]
        for stale in filter(None, (reply.get("stale") for reply in replies)):
            if (given.unreachable or when_unreachable(".")) == "block":
                raise Failure(str(stale))
    except Exception as error:
        # A hook cannot mend its input, so only a refusal may stop the work.
        is_callers_fault = isinstance(error, BadInput) or getattr(error, "code", "git") == "git"
        if isinstance(error, Refused) or (is_callers_fault and not given.hook):
            raise
        if (choice := given.unreachable or when_unreachable(".")) is None and not given.hook:
            raise
        call.err.line(Styled("workledger: ", "yellow"), warning := warn_or_block(error, choice))
        return passed([warning])
    if not given.hook:
        _report(call, replies[0])
    is_repeat = given.hook == "commit-msg"  # of what pre-commit has just said
    for notice in (notice for reply in replies for notice in reply["notices"] if not is_repeat):
        call.err.line(Styled("workledger: ", "yellow"), notice)
    return replies[-1] if replies else passed([])


def _git_hook(call: Call) -> list[Guarded]:
    from ...agents.hooks import git

    given = call.arguments
    if given.hook == "pre-push":
        return git.check_push(running.connect(".", given.agent), sys.stdin.read(LONGEST_INPUT_BYTES))
    reply = git.check_commit(lambda agent: running.connect(".", agent), given.agent)
    for message_file in given.paths[:1] if given.hook == "commit-msg" else []:
        git.add_trailers(".", message_file, reply["trailers"] or git.amended_trailers("."))
    return [reply]


def _report(call: Call, reply: Guarded) -> None:
    call.out.line(f"Allowed: {views.count(reply['checked'], 'path')} checked.")
    call.out.fields([("claimed", reply["claimed"]), ("part of", ", ".join(reply["proposals"]))])
