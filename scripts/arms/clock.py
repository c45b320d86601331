"""Simulated time, in model turns. Agents run one at a time in the clock's order, so a busy machine changes nothing."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")
# An agent yields the turns that pass before its next call, or None to wait until the team's progress changes.
Turns = Generator[float | None, None, Result]


@dataclass(frozen=True)
class Time:
    elapsed: float  # along the critical path
    spent: float  # by all agents together; waiting is free


def run_agents(
    agents: Sequence[Turns[None]], progress: Callable[[], object], is_finished: Callable[[], bool], most_turns: float
) -> Time:
    due = dict.fromkeys(range(len(agents)), 0.0)
    now = spent = 0.0
    while not is_finished():
        if not due or now > most_turns:
            raise RuntimeError(f"the agents have not finished after {now:.0f} turns, and {len(due)} are at work")
        number = min(due, key=due.__getitem__)
        spent += (due[number] - now) * len(due)
        now, before = due.pop(number), progress()
        turns = next(agents[number])
        if progress() != before:
            due = dict.fromkeys(range(len(agents)), now) | due
        if turns is None:
            due.pop(number, None)
        else:
            due[number] = now + turns
    return Time(now, spent)
