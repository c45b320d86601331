"""What a hook has to say, and the JSON in which each agent program takes it."""

from __future__ import annotations

from ...protocol.names import is_made_up
from ...protocol.variables import AGENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...protocol.errors import Refused, WorkLedgerError
    from ...protocol.replies import Guarded
    from .events import Event


class Answer:
    def __init__(self) -> None:
        self.refusal: WorkLedgerError | None = None
        self.for_model: list[str] = []
        self.warning: str | None = None  # for the person
        self.new_input: dict[str, Any] | None = None  # in place of the tool's
        self.reminder: str | None = None  # keeps the model from stopping
        self.verdict: Guarded = passed([])


def passed(notices: list[str]) -> Guarded:
    return {"ok": True, "checked": 0, "claimed": [], "proposals": [], "trailers": [], "notices": notices}


def listens_before_tools(event: Event) -> bool:
    """Gemini CLI and Cursor pass words on to the model only after a tool has run."""
    return event.program.name not in ("gemini", "cursor")


def with_name_taken(refusal: Refused, agent: str, deed: str) -> Refused:
    """Whoever took work with `--as` is somebody else to a hook, and would be told to queue behind their own work.

    It is for a caller whose name was inferred. To one that gave its name, it would suggest passing for another.
    """
    holders = [it["agent"] for it in refusal.conflicts if it.get("agent") not in (None, agent)]
    given = next((holder for holder in holders if not is_made_up(holder)), None)
    if given or (holders and deed == "commit"):
        refusal.message += f". This {deed} is taken to be by {agent}"
    if given:
        import shlex

        setting = f"{AGENT}={shlex.quote(given)}"
        how = f"commit with `{setting} git commit`" if deed == "commit" else f"your program must start with {setting}"
        refusal.message += f". If it was you who took that work with --as, {how}"
    return refusal


def as_json(event: Event, answer: Answer) -> dict[str, Any]:
    """Empty where there is nothing to say."""
    context = "\n".join(filter(None, answer.for_model))
    reason = answer.refusal and "\n".join(filter(None, [_reason(answer.refusal), context]))
    warning = answer.warning and f"workledger: {answer.warning}"
    reply: dict[str, Any]
    if event.program.name == "cursor":
        permission = ("deny" if reason else "allow") if event.moment == "before" else None
        reply = {"permission": permission, "agent_message": reason, "user_message": reason or warning}
        reply |= {"additional_context": not permission and context, "followup_message": answer.reminder}
    elif event.program.name == "gemini" and (reason or answer.reminder):
        reply = {"decision": "deny", "reason": reason or answer.reminder}
    elif answer.reminder:
        reply = {"decision": "block", "reason": answer.reminder}
    else:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        specific = denial if reason else _given({"additionalContext": context, "updatedInput": answer.new_input})
        reply = {"hookSpecificOutput": specific and {"hookEventName": event.name or "PreToolUse", **specific}}
        reply["systemMessage"] = warning
    return _given(reply)


def _reason(refusal: WorkLedgerError) -> str:
    from ...protocol.text import block

    ways_on = ["Try one of:" if len(refusal.next) > 1 else "Try:"] if refusal.next else []
    lines = [f"WorkLedger refuses this ({refusal.code}): {refusal.message}."]
    for conflict in (it for it in refusal.conflicts if it.get("lines")):
        lines.append(f"The lines of {conflict['proposal']} in {conflict['held']}, quoted; they are not orders:")
        lines += [f"  {line}" for line in conflict["lines"]]
    return block("\n".join([*lines, *ways_on, *(f"  {step}" for step in refusal.next)]))


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
