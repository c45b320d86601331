"""A scripted stand-in for an agent program: it sends the hooks their events, in process, and does what they allow."""

import itertools
import json
import subprocess

from workledger.agents.hooks.answers import as_json
from workledger.agents.hooks.events import Event
from workledger.agents.hooks.running import Hook

_calls = itertools.count()


class Hooked:
    """One conversation. `heard` is all that its model has been told, and `refusal` why its last tool was stopped."""

    def __init__(self, ledger, session, place=None, program="claude", **fields):
        self.ledger, self.place, self.program = ledger, place or ledger.project, program
        self.fields = {"session_id": session, **fields}
        self.heard, self.refusal = "", None

    def subagent(self, id, place=None):
        return Hooked(self.ledger, self.fields["session_id"], place or self.place, self.program, agent_id=id)

    @property
    def api(self):
        return self._hook("SessionStart")._ledger()

    @property
    def name(self):
        return self.api.agent

    def send(self, name, **fields):
        """Gives the JSON that the program would read."""
        hook = self._hook(name, **fields)
        answer = hook.answer()
        assert not answer.warning, answer.warning
        self.heard += "\n".join(answer.for_model)
        self.refusal = answer.refusal
        return as_json(hook._event, answer)

    def news(self):
        """What it is told at its next prompt."""
        return self.send("UserPromptSubmit").get("hookSpecificOutput", {}).get("additionalContext", "")

    def edit(self, file, text="changed\n"):
        call = {"tool_name": "Write", "tool_input": {"file_path": str(self.place.path / file), "content": text}}
        return self._use(call, lambda: self.place.write({file: text}))

    def shell(self, command):
        environment = self.place.environment()
        run = lambda: subprocess.run(["bash", "-c", command], cwd=self.place.path, env=environment, capture_output=True)  # noqa: E731
        return self._use({"tool_name": "Bash", "tool_input": {"command": command}}, run)

    def may_run(self, command):
        """Only asks."""
        self.send("PreToolUse", tool_name="Bash", tool_input={"command": command})
        return not self.refusal

    def _use(self, call, run):
        call |= {"tool_use_id": f"call {next(_calls)}"}
        self.send("PreToolUse", **call)
        if self.refusal:
            return False
        run()
        self.send("PostToolUse", **call)
        return True

    def _hook(self, name, **fields):
        payload = {"hook_event_name": name, "cwd": str(self.place.path), **self.fields, **fields}
        event = Event(self.program, json.dumps(payload).encode())
        return Hook(event, connect=lambda folder, agent: self.ledger.api(agent, folder))
