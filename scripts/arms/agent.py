"""The scripted agent, which is the same in every arm. Each call whose reply it must read takes a turn."""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from measuring import git

from .clock import Turns
from .tasks import UNASKED, Piece, Step

if TYPE_CHECKING:
    from .plain import PlainGit


@dataclass(frozen=True)
class Behaviour:
    step_turns: int = 10  # the mean; a step takes from half to one and a half times as many
    resolving_turns: int = 2  # for a merge conflict, before it tries to land again
    careless: float = 0  # the chance of naming a piece in words of its own, and of wanting work that nobody asked for


class Agent:
    def __init__(self, name: str, worktree: Path, team: "PlainGit", behaviour: Behaviour, seed: int) -> None:
        self.name = name
        self.worktree = worktree
        self.is_building = False
        self.left_alone: set[Piece] = set()
        self._team = team
        self._behaviour = behaviour
        self._seed = seed
        self._pace = self._chance(name, "pace")
        self._choice = self._chance(name, "choice")

    def turn(self) -> float:
        return self._pace.uniform(0.5, 1.5)

    def title(self, piece: Piece) -> str:
        """Agents know two titles for the same work only if they are equal."""
        return f"{piece.title}, as {self.name} puts it" if self._slips(piece.title) else piece.title

    def work(self) -> Turns[None]:
        while True:
            yield self.turn()
            if not (choices := self._look()):
                yield None
            for piece in choices:
                if (yield from self._team.claim(self, piece)):
                    self.is_building = True
                    yield from self._build(piece)
                    self.is_building = False
                    break

    def _look(self) -> list[Piece]:
        """Ready work, else in any order what it can start and sees nobody doing."""
        team = self._team
        ready, titles = team.look(self)
        wanted = [*team.task.pieces, *[UNASKED] * self._slips("unasked")]
        free = [
            piece
            for piece in self._choice.sample(wanted, len(wanted))
            if not piece.is_begun_in(team.target) and (not piece.needs or piece.needs.is_in(team.target))
            if self.title(piece) not in titles and piece not in self.left_alone
        ]
        return ready or free

    def _build(self, piece: Piece) -> Turns[bool]:
        """False if it leaves the piece to another agent."""
        team = self._team
        for position, step in enumerate(team.steps_left(self, piece)):
            if position and not (yield from team.resume(self, piece)):
                return False
            self._start_from_target()
            yield self.turn()  # it reads the code
            if step.is_in(self.worktree):
                team.drop(self, piece)
                return False
            if piece.gap and not piece.gap.is_in(self.worktree) and not (yield from self._fill_gap(piece, piece.gap)):
                return False
            turns = round(self._behaviour.step_turns * self._chance(step.name).uniform(0.5, 1.5)) - 1
            yield turns / 2
            yield from self._edit(piece, step)
            yield turns / 2
            if not (yield from self._land(piece, step)):
                return False
        return True

    def _fill_gap(self, piece: Piece, gap: Piece) -> Turns[bool]:
        team = self._team
        yield from team.report_gap(self, piece, gap)
        if not ((yield from team.claim(self, gap)) and (yield from self._build(gap))):
            team.drop(self, piece)
            return False
        self._start_from_target()
        return (yield from team.resume(self, piece))

    def _edit(self, piece: Piece, step: Step) -> Turns[None]:
        for edit in step.edits:
            yield from self._team.clear_edit(self, piece, edit)
            edit.apply(self.worktree)

    def _land(self, piece: Piece, step: Step) -> Turns[bool]:
        team = self._team
        while True:
            yield self.turn()
            if step.is_in(team.target):
                team.counts["duplicates"] += 1
                team.drop(self, piece)
                return False
            git(self.worktree, "add", "--all")
            git(self.worktree, "commit", "--message", self.title(piece))
            if team.land(self, piece, step):
                team.counts["landings"] += 1
                return True
            team.counts["conflicts"] += 1
            self._start_from_target()
            yield from self._edit(piece, step)
            yield self._behaviour.resolving_turns

    def _start_from_target(self) -> None:
        git(self.worktree, "reset", "--hard", "main")

    def _slips(self, about: str) -> bool:
        return self._chance(self.name, about).random() < self._behaviour.careless

    def _chance(self, *about: str) -> Random:
        """The same draws in every arm, so that a seed's runs can be paired."""
        return Random(" ".join([str(self._seed), *about]))
