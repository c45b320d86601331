"""Times an edit hook with a trial merge against a plain one, and the CPU that `conflicts` takes over many worktrees."""

import argparse
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from edit_hook import EditHook, add_worktree
from measuring import PROGRAM, daemon_process, git, machine, scratch_ledger, time_process
from workledger.client import Ledger

HOT_FUNCTIONS = 500  # of 10 lines each
HOLDERS = 10
WORKTREES, CHANGED_FILES, MODULES, MODULE_FUNCTIONS = 30, 20, 200, 30


def source(name: str, functions: int) -> str:
    def function(at: int) -> str:
        steps = "".join(f"    value = step_{step}(value, {at})\n" for step in range(6))
        return f"def {name}_{at}(value):\n{steps}    return value + {at}  # {name}\n\n\n"

    return "".join(map(function, range(functions)))


def replace(file: Path, old: str, new: str) -> None:
    file.write_text(file.read_text().replace(old, new))


def cost(folder: Path, action: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds of wall time, and of CPU in the command, the daemon and the children of both."""
    daemon = daemon_process(folder)

    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) + sum(daemon.cpu_times()[:4])

    before, started = spent(), time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000, (spent() - before) * 1000


def time_hook(holders: int, runs: int) -> tuple[float, float]:
    """The median wall time and the mean CPU of an edit. Each is made, so that the next meets a changed file."""
    with scratch_ledger() as folder:
        (folder / "hot.py").write_text(source("hot", HOT_FUNCTIONS))
        hook = EditHook.install(folder)
        worktrees = [add_worktree(folder, f"agent-{number}") for number in range(holders + 1)]

        def edit(worktree: Path, function: int) -> tuple[float, float]:
            old, new = f"return value + {function} ", f"return value - {function} "

            def ask() -> None:
                if (answer := hook.ask(worktree.name, worktree, "hot.py", old_string=old, new_string=new)).is_blocked:
                    raise SystemExit(answer.text)

            spent = cost(folder, ask)
            replace(worktree / "hot.py", old, new)
            time.sleep(0.05)  # as a model would take far longer
            return spent

        for number, worktree in enumerate(worktrees):
            edit(worktree, number)
        walls, cpus = zip(*(edit(worktrees[-1], 100 + run) for run in range(runs)), strict=True)
        return statistics.median(walls), statistics.mean(cpus)


def time_conflicts(runs: int) -> tuple[float, float, int]:
    """CPU at first and when nothing has changed, and what was found. Three worktrees change each file."""
    with scratch_ledger() as folder:
        for module in range(MODULES):
            (folder / f"module_{module}.py").write_text(source(f"module_{module}", MODULE_FUNCTIONS))
        git(folder, "add", "--all")
        git(folder, "commit", "--message=Modules")
        for number in range(WORKTREES):
            worktree = add_worktree(folder, f"agent-{number}")
            files = [f"module_{(number * 7 + at) % MODULES}.py" for at in range(CHANGED_FILES)]
            Ledger(worktree, worktree.name).propose(f"Work {number}", paths=files, share=True, take=True)
            for at, file in enumerate(files):
                function = number if at % 10 else 0
                replace(worktree / file, f"return value + {function} ", f"return {number} - value ")
                if at == CHANGED_FILES // 2:  # the rest stay uncommitted
                    git(worktree, "commit", "--all", "--message=Half")
        Ledger(folder, "owner").stop_daemon()
        Ledger(folder, "owner").check("Load the daemon's code", paths=["other.py"])  # it looks at no worktree
        first, *later = (cost(folder, lambda: time_process([PROGRAM, "conflicts"], folder))[1] for _ in range(runs + 1))
        return first, statistics.mean(later), Ledger(folder, "owner").conflicts()["total"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=21)
    runs = parser.parse_args().runs
    print(f"{machine()}; {runs} runs")
    plain, tried = time_hook(0, runs), time_hook(HOLDERS, runs)
    print(f"an edit of {HOT_FUNCTIONS * 10:,} lines, alone: {plain[0]:.0f} ms, {plain[1]:.0f} ms of CPU")
    print(f"with {HOLDERS} other holders: {tried[0]:.0f} ms, {tried[1]:.0f} ms of CPU")
    print(f"ratio (at most 2): {tried[0] / plain[0]:.2f} in time, {tried[1] / plain[1]:.2f} in CPU")
    first, later, total = time_conflicts(runs)
    print(f"conflicts over {WORKTREES} worktrees of {CHANGED_FILES} changed files, {total} found:")
    print(f"{first:.0f} ms of CPU with nothing remembered (at most 2,000), then {later:.0f} ms (at most 200)")


if __name__ == "__main__":
    main()
