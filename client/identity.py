"""Who is calling: a given name, else the agent program that this process runs under, else the login name."""

from __future__ import annotations

import os

from ..protocol.programs import PROGRAMS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_INTERPRETERS = ("node", "bun", "python", "sh", "bash", "dash", "zsh")
_DEEPEST_ANCESTRY = 64


def identify(given: str | None) -> tuple[str, bool]:
    """The caller's name, and whether it was made up for an agent program."""
    if name := given or os.environ.get("WORKLEDGER_AGENT"):
        return name, False
    ancestors = _ancestors()
    for pid, started, words in ancestors:
        if program := _agent_program(words):
            # A script's subshell looks just like the script, and is the same agent.
            while (parent := next(ancestors, None)) and parent[2] == words:
                pid, started = parent[:2]
            # The start time tells apart two programs that were given one process id in turn.
            return f"{program}-{pid}-{started[-3:]}", True
    return login_name(), False


def login_name() -> str:
    if name := os.environ.get("LOGNAME") or os.environ.get("USER"):
        return name
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"user-{os.getuid()}"


def _agent_program(words: list[str]) -> str | None:
    if not words:
        return None
    program = words[0]
    if os.path.basename(program).lower().startswith(_INTERPRETERS):
        at = next((at for at, word in enumerate(words) if at and not word.startswith("-")), 0)
        if any(flag.endswith("c") and not flag.startswith("--") for flag in words[1:at]):
            return None  # what follows is a command's text, not a program
        program = words[at]
    name = os.path.splitext(os.path.basename(program.strip()))[0]
    for known in PROGRAMS.values():
        if name == known.process or any(mark in program for mark in known.installed_as):
            return known.process
    return None


def _ancestors() -> Iterator[tuple[int, str, list[str]]]:
    """Each ancestor's process id, start time and command line, nearest first."""
    describe = _from_proc if os.path.exists("/proc/self/stat") else _from_ps
    pid = os.getppid()
    for _ in range(_DEEPEST_ANCESTRY):
        try:
            parent, started, words = describe(pid)
        except (OSError, ValueError, IndexError):
            return
        yield pid, started, words
        pid = parent
        if pid <= 0:
            return


def _from_proc(pid: int) -> tuple[int, str, list[str]]:
    with open(f"/proc/{pid}/stat", "rb") as stat, open(f"/proc/{pid}/cmdline", "rb") as command_line:
        fields = stat.read().rpartition(b")")[2].split()
        return int(fields[1]), fields[19].decode(), os.fsdecode(command_line.read(4096)).split("\0")


def _from_ps(pid: int) -> tuple[int, str, list[str]]:
    import subprocess

    arguments = ["ps", "-o", "ppid=,lstart=,command=", "-p", str(pid)]
    fields = subprocess.run(arguments, capture_output=True, env={**os.environ, "LC_ALL": "C"}).stdout.split()
    return int(fields[0]), fields[4].decode().replace(":", ""), [os.fsdecode(word) for word in fields[6:]]
