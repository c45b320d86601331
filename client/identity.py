"""Who is calling: a given name, else a conversation, else the agent program's process, else the login name.

The state folder has one small file for each conversation and for each process of a program, which holds its agent's
name. They are plain files so that a command in a sandbox, which cannot ask the daemon, can still read them.
"""

from __future__ import annotations

import os

from ..protocol.location import CONVERSATIONS_FOLDER, LEDGER_FILE
from ..protocol.names import conversation_name, parent_of, subagent_name
from ..protocol.programs import PROGRAMS
from ..protocol.variables import AGENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..protocol.programs import Program

    Identity = tuple[str, bool]  # the name, and whether it was made up for an agent program


class Conversation:
    """By the ids that its program gives. `subagent` is set while one of its sub-agents is speaking."""

    def __init__(self, program: Program, id: str | None, subagent: str | None = None) -> None:
        self.program = program
        self.id = id
        self.subagent = subagent if subagent != id else None

    @classmethod
    def in_environment(cls, program: Program) -> Conversation:
        variables = (program.conversation_variable, program.subagent_variable)
        return cls(program, *(os.environ.get(name) if name else None for name in variables))


def identify(given: str | None, state: str) -> Identity:
    """For a command or a script, which has only its environment and its ancestors to go by."""
    if given:
        return given, bool(parent_of(given))
    in_environment = [it for it in map(Conversation.in_environment, PROGRAMS.values()) if it.id]
    if name := os.environ.get(AGENT):
        return _speaker(state, name, False, next((it for it in in_environment if it.subagent), None))
    if found := _nearest_program():  # it settles whose variables count, when one program has started another
        return _identify(Conversation.in_environment(found[0]), state, found[1])
    # A sandbox hides the ancestors. Claude Code is listed first, and starts other programs more often than they it.
    return _identify(in_environment[-1], state, None) if in_environment else (login_name(), False)


def identify_conversation(given: str | None, state: str, conversation: Conversation, *, is_new: bool) -> Identity:
    """For a hook. Unless the conversation `is_new` to its process, a known one is named with no look at ancestors."""
    if name := given or os.environ.get(AGENT):
        return _speaker(state, name, False, conversation)
    if not conversation.id:
        return identify(None, state)
    if not is_new and (name := _recall(state, conversation_name(conversation.program.process, conversation.id))):
        return _speaker(state, name, True, conversation)
    found = _nearest_program()
    return _identify(conversation, state, found[1] if found and found[0] is conversation.program else None)


def identify_mcp_caller(given: str | None, state: str, told: Conversation | None) -> Identity:
    """A server outlives `/clear` and may serve many conversations, so its own variables are the last thing to trust."""
    if told:
        return identify_conversation(given, state, told, is_new=False)
    if not (given or os.environ.get(AGENT)) and (found := _nearest_program()) and (name := _recall(state, found[1])):
        return name, True
    return identify(given, state)


def introduce_subagent(state: str, subagent: str) -> None:
    """Until then it has its parent's name: the hooks of format 1 would never hand its claims back."""
    if not _recall(state, key := _subagent_key(subagent)):
        _remember(state, key, subagent)


def login_name() -> str:
    if name := os.environ.get("LOGNAME") or os.environ.get("USER"):
        return name
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"user-{os.getuid()}"


def _identify(conversation: Conversation, state: str, process: str | None) -> Identity:
    in_process = _recall(state, process) if process else None
    if not conversation.id:
        return in_process or process or login_name(), process is not None
    own = conversation_name(conversation.program.process, conversation.id)
    if not (name := _recall(state, own)):
        # A new id in a process that holds one conversation at a time is what `/clear` gives.
        name = in_process if in_process and conversation.program.has_one_conversation else own
        _remember(state, own, name)
    if process and in_process != name:
        _remember(state, process, name)
    return _speaker(state, name, True, conversation)


def _speaker(state: str, name: str, is_made_up: bool, conversation: Conversation | None) -> Identity:
    if conversation and conversation.subagent and _recall(state, _subagent_key(conversation.subagent)):
        return subagent_name(name, conversation.subagent), True
    return name, is_made_up


def _subagent_key(subagent: str) -> str:
    return conversation_name("sub-agent", subagent)


def _nearest_program() -> tuple[Program, str] | None:
    from .ancestry import nearest_program

    return nearest_program()


def _recall(state: str, key: str) -> str | None:
    try:
        with open(os.path.join(state, CONVERSATIONS_FOLDER, key), "rb") as file:
            return file.read().decode(errors="replace") or None
    except OSError:
        return None


def _remember(state: str, key: str, name: str) -> None:
    folder = os.path.join(state, CONVERSATIONS_FOLDER)
    draft = os.path.join(folder, f".partial-{os.urandom(8).hex()}")
    try:
        if os.path.exists(os.path.join(state, LEDGER_FILE)):
            os.makedirs(folder, exist_ok=True)
            with open(draft, "wb") as file:
                file.write(name.encode())
            os.replace(draft, os.path.join(folder, key))
    except OSError:
        return  # a sandbox may forbid it, and the hooks, which run outside, do the same
