"""One run: one task in one arm with one seed, in a new repository."""

import os
import shutil
import subprocess
from pathlib import Path

from edit_hook import add_worktree
from measuring import git, scratch_repository

from .agent import Agent, Behaviour
from .clock import run_agents
from .ledgers import OneQueue, OwnFiles, SharedFiles
from .plain import PlainGit, Tracker
from .tasks import EXAMPLE, UNASKED, Task

TEAMS = {"none": PlainGit, "tracker": Tracker, "queue": OneQueue, "ledger": OwnFiles, "shared": SharedFiles}
AGENTS = 4
_COUNTED = ("proposals", "refused", "refused_later", "duplicates", "conflicts")
_MOST_STEPS = 100  # a run that is longer than so many steps in a row will never end


def run_trial(task: Task, arm: str, seed: int, behaviour: Behaviour) -> dict[str, float]:
    with scratch_repository() as target:
        write_base(task, target)
        team = TEAMS[arm](task, target)
        try:
            team.open()
            names = [f"agent-{number}" for number in range(1, AGENTS + 1)]
            agents = [Agent(name, add_worktree(target, name), team, behaviour, seed) for name in names]
            cpu_before = _cpu_seconds(team)
            time = run_agents(
                [agent.work() for agent in agents],
                progress=lambda: (team.counts["landings"], team.counts["withdrawals"]),
                is_finished=lambda: all(piece.is_in(target) for piece in task.pieces),
                most_turns=_MOST_STEPS * behaviour.step_turns,
            )
            cpu_seconds = _cpu_seconds(team) - cpu_before
        finally:
            team.close()
        checks = [key_result["check"] for key_result in task.definition["key_results"]]
        return {
            **{name: team.counts[name] for name in _COUNTED},
            "interventions": 0,  # a run that needs one raises instead
            "unneeded": int(UNASKED.is_in(target)),
            "withdrawn": sum(agent.is_building for agent in agents),
            "key_results_met": sum(_passes(check, target) for check in checks),
            "key_results_total": len(checks),
            "turns": time.elapsed,
            "turns_spent": time.spent,
            "cpu_seconds": cpu_seconds,
        }


def write_base(task: Task, folder: Path) -> None:
    shutil.copytree(EXAMPLE, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("workledger.toml", "scripted"))
    for name, text in task.files.items():
        (folder / name).write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "--message=The mandate example")


def _passes(check: str, folder: Path) -> bool:
    return subprocess.run(check, shell=True, cwd=folder, capture_output=True).returncode == 0


def _cpu_seconds(team: PlainGit) -> float:
    return sum(os.times()[:4]) + team.server_cpu_seconds()
