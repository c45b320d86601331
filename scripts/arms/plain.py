"""The arms with no ledger: git alone, and git with a tracker."""

import subprocess
from collections import Counter
from pathlib import Path

from measuring import git

from .agent import Agent
from .clock import Turns
from .tasks import Edit, Piece, Step, Task

CHECK = "python3 -m compileall -q mandate"


class PlainGit:
    """An agent knows of others only what has landed. The other arms add to this."""

    def __init__(self, task: Task, target: Path) -> None:
        self.task = task
        self.target = target
        self.counts = Counter[str]()

    def open(self) -> None:
        """Sets up, before the clock starts."""

    def close(self) -> None:
        """Stops what `open` started."""

    def server_cpu_seconds(self) -> float:
        return 0

    def look(self, agent: Agent) -> tuple[list[Piece], set[str]]:
        """The work that is ready to be taken, and the titles of all that is in hand."""
        return [], set()

    def claim(self, agent: Agent, piece: Piece) -> Turns[bool]:
        """Whether the agent may start now."""
        self.counts["proposals"] += 1
        yield from ()
        return True

    def steps_left(self, agent: Agent, piece: Piece) -> tuple[Step, ...]:
        return piece.steps

    def resume(self, agent: Agent, piece: Piece) -> Turns[bool]:
        """Whether the piece is still the agent's, after one of its steps or its gap has landed."""
        yield from ()
        return True

    def report_gap(self, agent: Agent, piece: Piece, gap: Piece) -> Turns[None]:
        yield from ()

    def clear_edit(self, agent: Agent, piece: Piece, edit: Edit) -> Turns[None]:
        """Returns once the edit may be made."""
        yield from ()

    def drop(self, agent: Agent, piece: Piece) -> None:
        """The agent has found that another does this work. It says so along with its next call."""

    def land(self, agent: Agent, piece: Piece, step: Step) -> bool:
        """Merges, checks and lands the agent's commit. False for a conflict."""
        try:
            git(agent.worktree, "merge", "--no-edit", "main")
        except subprocess.CalledProcessError as error:
            if b"CONFLICT" not in error.stdout:
                raise
            return False
        subprocess.run(CHECK, shell=True, cwd=agent.worktree, check=True)
        git(self.target, "merge", "--ff-only", agent.name)
        return True


class Tracker(PlainGit):
    """A tracker at its best: the call that files a ticket also lists the others, and the later of two gives way."""

    def __init__(self, task: Task, target: Path) -> None:
        super().__init__(task, target)
        self._open_titles: set[str] = set()

    def look(self, agent: Agent) -> tuple[list[Piece], set[str]]:
        return [], set(self._open_titles)

    def claim(self, agent: Agent, piece: Piece) -> Turns[bool]:
        yield agent.turn()
        is_first = agent.title(piece) not in self._open_titles
        self._open_titles.add(agent.title(piece))
        self.counts["proposals" if is_first else "refused"] += 1
        return is_first

    def drop(self, agent: Agent, piece: Piece) -> None:
        self._open_titles.remove(agent.title(piece))

    def land(self, agent: Agent, piece: Piece, step: Step) -> bool:
        if (has_landed := super().land(agent, piece, step)) and step is piece.steps[-1]:
            self._open_titles.remove(agent.title(piece))
        return has_landed
