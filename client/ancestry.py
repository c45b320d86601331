"""Finds the agent program that this process runs under."""

from __future__ import annotations

import os

from ..protocol.programs import PROGRAMS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..protocol.programs import Program

_INTERPRETERS = ("node", "bun", "python", "sh", "bash", "dash", "zsh")
_DEEPEST_ANCESTRY = 64


def nearest_program() -> tuple[Program, str] | None:
    """The program, and a name for this one process of it."""
    ancestors = _ancestors()
    for pid, started, words in ancestors:
        if program := program_of(words):
            # A script's subshell looks just like the script, and is the same agent.
            while (parent := next(ancestors, None)) and parent[2] == words:
                pid, started = parent[:2]
            # The start time tells apart two programs that were given one process id in turn.
            return program, f"{program.process}-{pid}-{started[-3:]}"
    return None


def program_of(words: list[str]) -> Program | None:
    """By its command line."""
    if not words:
        return None
    file = words[0]
    if os.path.basename(file).lower().startswith(_INTERPRETERS):
        at = next((at for at, word in enumerate(words) if at and not word.startswith("-")), 0)
        if any(flag.endswith("c") and not flag.startswith("--") for flag in words[1:at]):
            return None  # what follows is a command's text, not a program
        file = words[at]
    name = os.path.splitext(os.path.basename(file.strip()))[0]
    for program in PROGRAMS.values():
        if name == program.process or any(mark in file for mark in program.installed_as):
            return program
    return None


def split_command_line(line: str) -> list[str]:
    """As `ps` prints it, with no quotes. A path that names nothing goes on through the next word that has a slash."""
    words, pieces = [], line.split()
    while pieces:
        word = pieces.pop(0)
        while word.startswith("/") and not os.path.isfile(word):
            end = next((at for at, piece in enumerate(pieces) if piece.startswith("-") or "/" in piece), None)
            if end is None or pieces[end].startswith(("-", "/")):
                break
            word, pieces = " ".join([word, *pieces[: end + 1]]), pieces[end + 1 :]
        words.append(word)
    return words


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

    arguments = ["ps", "-ww", "-o", "ppid=,lstart=,command=", "-p", str(pid)]
    printed = subprocess.run(arguments, capture_output=True, env={**os.environ, "LC_ALL": "C"}).stdout
    parent, _, _, _, time, _, line = os.fsdecode(printed).split(None, 6)
    return int(parent), time.replace(":", ""), split_command_line(line)
