"""Four scripted agents do one task with plain git, with a tracker and with the ledger. It prints Markdown tables.

Git and the ledger are real. Time is simulated, in model turns, so load does not change it, and it says nothing about
what a model would do. docs/experiments.md has the method.
"""

import argparse
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from arms import intervals
from arms.agent import Behaviour
from arms.tasks import TASKS, Task
from arms.trial import run_trial
from measuring import GIT_IDENTITY, compile_packages, machine

Figures = dict[str, float]
ARMS = {
    "none": "No ledger",
    "tracker": "A tracker",
    "queue": "One queue",
    "ledger": "The ledger",
    "shared": "The ledger, sharing",
}
COLUMNS = {
    "proposals": "Proposals",
    "refused": "Refused",
    "duplicates": "Duplicates",
    "unneeded": "Unneeded",
    "withdrawn": "Left unfinished",
    "interventions": "Interventions",
    "key_results_met": "Key results met",
    "wall_seconds": "Wall time (s)",
    "refused_later": "Takes and edits refused",
    "conflicts": "Conflicts",
    "turns": "Time (turns)",
    "turns_spent": "Turns of all agents",
    "cpu_seconds": "CPU (s)",
}
COMPARED = ("turns", "turns_spent")


def run_arm(task: str, arm: str, seed: int, options: argparse.Namespace) -> Figures:
    figures = run_trial(TASKS[task], arm, seed, Behaviour(options.turns, options.resolving, options.careless))
    figures["wall_seconds"] = figures["turns"] * options.seconds / options.turns + figures["cpu_seconds"]
    print(f"{ARMS[arm]}, seed {seed}:", {name: round(figures[name], 2) for name in COLUMNS}, file=sys.stderr)
    return figures


def report(task: Task, results: dict[str, list[Figures]]) -> None:
    def column(arm: str, name: str) -> list[float]:
        return [figures[name] for figures in results[arm]]

    print(f"\n## {task.label}\n")
    rows = [[ARMS[arm], *(intervals.mean(column(arm, name)).text(1) for name in COLUMNS)] for arm in results]
    print_table(["Arm", *COLUMNS.values()], rows)
    if any(it["key_results_met"] < it["key_results_total"] for runs in results.values() for it in runs):
        raise SystemExit("A run left key results unmet, so there are no ratios.")
    rows = [
        [f"{ARMS[arm]} / {ARMS[base].lower()}"]
        + [intervals.ratio(column(arm, name), column(base, name)).text(2) for name in COMPARED]
        for position, arm in enumerate(results)
        for base in list(results)[:position]
    ]
    print_table(["Ratio", *(COLUMNS[name] for name in COMPARED)], rows)


def print_table(headings: list[str], rows: list[list[str]]) -> None:
    print(f"| {' | '.join(headings)} |\n|---{'|--:' * (len(headings) - 1)}|")
    print("".join(f"| {' | '.join(row)} |\n" for row in rows), flush=True)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", choices=TASKS, help="by default, each")
    parser.add_argument("--arm", choices=ARMS, action="append", help="by default, those that suit the task")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--turns", type=int, default=Behaviour.step_turns, help="about how many a milestone takes")
    parser.add_argument("--resolving", type=int, default=Behaviour.resolving_turns, help="turns for a conflict")
    parser.add_argument("--careless", type=float, default=0, help="the chance of other words, and of unasked-for work")
    parser.add_argument("--seconds", type=float, default=60, help="about how long a builder takes for a milestone")
    parser.add_argument("--parallel", type=int, default=1, help="runs at a time")
    options = parser.parse_args()
    for name, least in {"seeds": 1, "turns": 2, "resolving": 0, "seconds": 0, "parallel": 1}.items():
        if getattr(options, name) < least:
            parser.error(f"--{name} is at least {least}")
    if not 0 <= options.careless <= 1:
        parser.error("--careless is from 0 to 1")
    return options


def main() -> None:
    options = read_options()
    os.environ.pop("WORKLEDGER_DIR", None)
    os.environ |= GIT_IDENTITY
    # The checks say `python3`, which should not be a version manager's slow shim.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    compile_packages()
    print(f"Scripted agents. Mean (95% interval) of {options.seeds} seeds. {machine()}.")
    print("Wall time is an estimate: the turns at the pace of --seconds, and all the CPU time on top.")
    pool = ProcessPoolExecutor(options.parallel)
    try:
        for name in [options.task] if options.task else TASKS:
            runs = {
                arm: [pool.submit(run_arm, name, arm, seed, options) for seed in range(options.seeds)]
                for arm in options.arm or TASKS[name].arms
            }
            report(TASKS[name], {arm: [run.result() for run in each] for arm, each in runs.items()})
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
