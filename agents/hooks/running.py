"""Answers one event of an agent program."""

from __future__ import annotations

import os
import sys

from ...client.connection import Connection
from ...client.identity import identify_conversation, introduce_subagent
from ...protocol import wire
from ...protocol.errors import BadInput, Failure, Refused, WorkLedgerError
from ...protocol.location import SETTINGS_FILE, locate
from ...protocol.names import parent_of
from ...protocol.programs import SPEAKER_ARGUMENT
from ...protocol.variables import AGENT
from .answers import Answer, as_json, listens_before_tools, with_name_taken
from .events import LONGEST_INPUT_BYTES, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Under the minute after which the programs give up on a hook, and let the edit through unannounced.
PATIENCE_SECONDS = 50


def connect(folder: str, agent: str | None) -> Connection:
    return Connection(folder, agent, timeout_seconds=PATIENCE_SECONDS)


def main(program: str, agent: str | None = None, unreachable: str | None = None) -> None:
    """Reads the event from standard input and writes the verdict as JSON, whatever goes wrong."""
    payload = sys.stdin.buffer.read(LONGEST_INPUT_BYTES + 1)
    try:
        event = Event(program, payload)
        answer = Hook(event, agent, unreachable).answer()
    except Failure as failure:
        answer = Hook(event := Event(program, b"{}"), agent, unreachable).without_verdict(failure)
    if (reply := as_json(event, answer)) or event.program.name == "cursor":
        sys.stdout.buffer.write(wire.encode(reply))
        sys.stdout.flush()


class Hook:
    def __init__(
        self,
        event: Event,
        agent: str | None = None,
        unreachable: str | None = None,
        *,
        claim: bool = True,
        knows_subagents: bool = True,
        connect: Callable[[str, str | None], Connection] = connect,
    ) -> None:
        self._event, self._agent, self._unreachable = event, agent, unreachable
        self._claim, self._knows_subagents, self._connect = claim, knows_subagents, connect
        self._answer, self._folder = Answer(), event.folder

    def answer(self) -> Answer:
        """Never raises: any fault follows the `unreachable` setting."""
        try:
            self._run()
        except Refused as refusal:
            if self._event.moment != "before":
                return self.without_verdict(refusal)
            self._refuse(refusal)
        except Exception as error:
            return self.without_verdict(error)
        return self._answer

    def without_verdict(self, error: Exception) -> Answer:
        from .unreachable import warn_or_block, when_unreachable

        event = self._event
        may_pass = event.moment != "before" or event.tool == "ours" or _may_mend(event, error)
        try:
            choice = None if may_pass else self._unreachable or when_unreachable(self._folder)
            if locate(self._folder).has_ledger or _uses_a_ledger(self._folder, event):
                self._answer.warning = warn_or_block(error, choice)
        except WorkLedgerError as refusal:
            self._answer.refusal = refusal
        return self._answer

    def _run(self) -> None:
        event, answer = self._event, self._answer
        if event.tool == "edit" and event.moment in ("before", "after"):
            for self._folder, paths in event.by_worktree().items():
                if event.moment == "before":
                    self._before_edit(paths)
                else:
                    self._ask("after_edit", paths=paths)
        elif event.tool == "shell" and event.moment == "before":
            self._before_shell()
        elif event.tool == "shell" and event.moment == "after":
            self._ask("after_shell", command=event.command, call=event.call)
        elif event.tool == "ours" and event.moment == "before":
            if parent_of(agent := self._ledger().agent):
                answer.new_input = {**event.input, SPEAKER_ARGUMENT: agent}
        elif event.moment == "start":
            answer.for_model.insert(0, self._ask("start_conversation")["briefing"])
        elif event.moment == "prompt":
            self._ask("start_turn")
        elif event.moment == "stop":
            answer.reminder = self._ask("end_turn")["reminder"]
        elif event.moment == "end":
            self._ask("leave")
        elif event.moment is None and event.name.lower() == "sessionend":
            self._ledger()  # which notes the process's name, for the conversation that follows

    def _before_edit(self, paths: list[str]) -> None:
        from ..edit_text import texts_after

        event, answer = self._event, self._answer
        texts = {path: text for path, text in texts_after(event.input, event.cwd).items() if path in paths}
        started_in = locate(event.folder).root if self._folder != event.folder else None
        listens = listens_before_tools(event)
        reply = self._ask(
            "before_edit", paths=paths, texts=texts, started_in=started_in, claim=self._claim, listens=listens
        )
        self._require_fresh(reply)
        answer.for_model += [f"WorkLedger: {notice}" for notice in reply["notices"] if listens]
        answer.verdict = reply

    def _before_shell(self) -> None:
        event = self._event
        names = bool(event.conversation.subagent and not event.program.subagent_variable)
        listens = listens_before_tools(event)
        reply = self._ask("before_shell", command=event.command, call=event.call, listens=listens, names=names)
        if reply["commits"]:
            self._require_fresh(reply)
        if "command" in reply:
            self._answer.new_input = {**event.input, "command": reply["command"]}

    def _require_fresh(self, reply: dict[str, Any]) -> None:
        """While a network is down, the daemon answers from what it last knew."""
        if stale := reply.get("stale"):
            from .unreachable import when_unreachable

            if (self._unreachable or when_unreachable(self._folder)) == "block":
                raise Failure(stale)

    def _refuse(self, refusal: Refused) -> None:
        is_edit = self._event.tool == "edit"
        is_named = self._agent or os.environ.get(AGENT) or f"{AGENT}=" in self._event.command
        if not is_named and (is_edit or refusal.code == "overlap"):
            with_name_taken(refusal, self._ledger().agent, "edit" if is_edit else "commit")
        self._answer.refusal = refusal
        try:
            self._ask("listen")  # a cancellation may be why
        except WorkLedgerError:
            return

    def _ask(self, operation: str, **arguments: Any) -> Any:
        reply = self._ledger()._call(operation, **arguments)
        self._answer.for_model.append(reply.pop("news", ""))
        return reply

    def _ledger(self) -> Connection:
        event, ledger = self._event, self._connect(self._folder, "unknown")
        if event.conversation.subagent and self._knows_subagents:
            introduce_subagent(ledger.state_dir, event.conversation.subagent)
        is_new = event.tool != "shell"  # finding the process is too slow for every command, without /proc
        return ledger._as(identify_conversation(self._agent, ledger.state_dir, event.conversation, is_new=is_new))


def _may_mend(event: Event, error: Exception) -> bool:
    """An edit of faulty settings, or a plain workledger command, which may be what brings the ledger back."""
    if event.tool == "shell":
        return event.command.split()[:1] == ["workledger"] and set(event.command).isdisjoint(";&|<>`$(\n")
    return isinstance(error, BadInput) and {os.path.basename(path) for path in event.paths} == {SETTINGS_FILE}


def _uses_a_ledger(folder: str, event: Event) -> bool:
    """Hooks in a person's own settings run in every folder."""
    from ...protocol.hooks import guards_in

    root = locate(folder).root
    return bool(root) and (
        os.path.exists(os.path.join(root, SETTINGS_FILE)) or event.program.name in guards_in(root, None)
    )
