"""An attempt from its lease to its submission. Each step may be run again after a kill."""

import threading
from typing import Any

from ...client.merging.repository import listed_files
from ...client.replies import Briefing, OutsideClaims
from ...protocol.errors import BadInput, NotFound, Refused
from ...protocol.text import command, option, shorten
from .asking import ask, record_reasoning
from .context import AttemptEnded, LoopContext
from .journal import Building, Built, Submitted, Task
from .replies import BuilderReply
from .run_state import run_view
from .scratch import check_out
from .settings import Agent

_FILES_NAMED = 10


def take(loop: LoopContext, agent: Agent, task: Task) -> int:
    """Takes the work and returns the attempt's number. It does so in the worktree, for the builder's own commands."""
    loop.scratch.add(task.workspace, loop.checked.commit or loop.target(fetch=False)["commit"])
    try:
        briefing = loop.ledger(agent.name, task.workspace).take(task.input.proposal, can=agent.can)
    except Refused as refusal:
        raise AttemptEnded(
            "stale" if refusal.code in ("taken", "not_ready") else "not_taken", refusal.message
        ) from None
    loop.say(f"{agent.name} builds {briefing['id']}, milestone {briefing['milestone']}")
    return briefing["attempt"]


def prepare(loop: LoopContext, task: Task) -> Building:
    base = loop.target()["commit"]
    check_out(task.workspace, base)
    return Building(base=base)


def build(loop: LoopContext, agent: Agent, task: Task, cancel: threading.Event, *, resumed: bool) -> Built:
    briefing = running_attempt(loop, task)
    request = attempt_request(loop, task, briefing) | {"resumed": resumed}
    try:
        reply = ask(loop, agent, BuilderReply, request, task.workspace, cancel)
    except BadInput as error:
        record_reasoning(loop, agent, briefing["id"], error.details.get("output") or error.message)
        raise
    return Built(commit=loop.scratch.commit_all(task.workspace, commit_message(briefing)), reply=reply)


def submit(loop: LoopContext, agent: Agent, task: Task, built: Built) -> Submitted:
    """Raises BadInput or Refused with the reason that the attempt fails."""
    id, reply, ledger = task.input.proposal, built.reply, loop.ledger(agent.name, task.workspace)
    record_reasoning(loop, agent, id, reply.reasoning)  # even with no reasons, for the model's name
    _report_gaps(loop, agent, task, reply)
    briefing = running_attempt(loop, task)
    if reply.amend and (changes := reply.amend.model_dump(exclude_defaults=True)):
        try:
            state = ledger.amend(id, attempt=task.attempt, **changes)["state"]
        except (Refused, BadInput, NotFound) as error:
            raise Refused(f"the amendment was refused: {error.message}", code=error.code) from None
        if state == "waiting":
            raise AttemptEnded("blocked", "it now waits for other work")
    if reply.status in ("failed", "blocked"):
        raise BadInput(f"{agent.name} gave up: {reply.reasoning or 'it gave no reason'}", code="gave_up")

    files = listed_files(task.workspace, "diff", f"{loop.target(fetch=False)['commit']}...{built.commit}")
    if not files and briefing["milestone"] > 0 and reply.status != "done":
        raise BadInput(f'{agent.name} changed nothing, and did not answer with the status "done"', code="no_change")
    _require_in_scope(ledger.outside_claims(id, files), id, built.commit)
    submission = ledger.submit(id, commit=built.commit, sources=reply.sources, attempt=task.attempt)["submission"]
    if not submission:
        raise AttemptEnded("stale", "it ended as it was submitted")
    return Submitted(commit=built.commit, submission=submission["hash"])


def running_attempt(loop: LoopContext, task: Task) -> Briefing:
    """Raises AttemptEnded unless the task's attempt is the proposal's present one."""
    briefing = loop.ledger().show(task.input.proposal)
    if briefing["attempt"] != task.attempt or not briefing["trailer"]:
        is_blocked = briefing["attempt"] == task.attempt and briefing["state"] == "waiting"
        raise AttemptEnded("blocked" if is_blocked else "stale", f"the proposal is now {briefing['state']}")
    return briefing


def attempt_request(loop: LoopContext, task: Task, briefing: Briefing) -> dict[str, Any]:
    return {
        "run": run_view(loop.ledger().run(task.input.run)),
        "proposal": {name: value for name, value in briefing.items() if name != "history"},
        "milestone": {"number": briefing["milestone"], "title": _milestone_title(briefing)},
    }


def commit_message(briefing: Briefing) -> str:
    title, milestone = briefing["title"], _milestone_title(briefing)
    subject = shorten(title if milestone == title else f"{title}: {milestone}", 200)
    return f"{subject}\n\nMilestone {briefing['milestone']} of {briefing['id']}.\n\n{briefing['trailer']}\n"


def _milestone_title(briefing: Briefing) -> str:
    return ["publish the interface", *briefing["milestones"]][briefing["milestone"]]


def _report_gaps(loop: LoopContext, agent: Agent, task: Task, reply: BuilderReply) -> None:
    """Reports the builder's gaps. Blocking ones become needs in one amendment, as the first would end the attempt."""
    ledger, id = loop.ledger(agent.name, task.workspace), task.input.proposal
    blocking = []
    for gap in reply.gaps:
        found = ledger.report_gap(gap.title, paths=gap.paths, body=gap.body, found_in=id, attempt=task.attempt)
        loop.say(f"{agent.name} reported {found['id']}: {shorten(found['title'])}")
        if gap.blocks or (reply.status == "blocked" and not any(other.blocks for other in reply.gaps)):
            blocking.append(found["id"])
    if blocking:
        ledger.amend(id, attempt=task.attempt, needs=blocking)
        raise AttemptEnded("blocked", f"it waits for {', '.join(blocking)}")


def _require_in_scope(outside: OutsideClaims, id: str, commit: str) -> None:
    if not (files := outside["forbidden"] or outside["unclaimed"]):
        return
    listed = ", ".join(files[:_FILES_NAMED]) + (
        f" and {len(files) - _FILES_NAMED:,} more" * (len(files) > _FILES_NAMED)
    )
    paths = [word for file in files[:_FILES_NAMED] for word in option("--path", file)]
    fault, amend = f"{id} does not claim {listed}", f"amend the proposal (`{command('amend', id, *paths)}`), or "
    if outside["forbidden"]:
        fault, amend = f"the Work Unit of {id} forbids changing {listed}", ""
    advice = f"{amend}report a gap (`{command('gap', 'report', 'TITLE', '--from', id, *paths)}`) and leave them alone"
    raise Refused(f"{fault}. For those files, {advice}. The work so far is in commit {commit}", code="out_of_scope")
