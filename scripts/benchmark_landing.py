"""What `sync`, `status` and the edit hook cost on a busy ledger: git processes, and the CPU time of all processes.

At full size there are 100 submissions, 30 worktrees with an automatic proposal each, 1,000 new commits on the target
and 50,000 files. The quiet ledger is a second repository with the same files and none of that work, and the two are
timed in turn. To save disk, the 29 worktrees in which nothing is measured are sparse.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from edit_hook import EditHook
from measuring import PROGRAM, daemon_process, git, machine, scratch_ledger
from workledger.client import Ledger

FILES_IN_A_FOLDER = 100
FUNCTIONS = 8


@dataclass(frozen=True)
class Cost:
    git_processes: int
    cpu_milliseconds: float


class Team:
    """File 0 is the measured agent's, the next ones the other worktrees', and the ones after those the submissions'."""

    def __init__(self, main: Path, scale: float, api: Callable[[Path, str], Ledger] = Ledger) -> None:
        self.main, self.api, self.random = main, api, random.Random(1)
        self.submissions, self.worktrees, self.commits, self.files = (round(n * scale) for n in (100, 30, 1000, 50_000))
        self.changed: dict[int, dict[int, str]] = {}  # on the target: by file, the functions' new values

    def create_files(self) -> None:
        git(self.main, "config", "gc.auto", "0")
        self._import([self._commit("main", "Files", {file: {} for file in range(self.files)}, is_first=True)])
        git(self.main, "reset", "--hard")

    def start_agent(self, number: int) -> None:
        folder, file = self.worktree(number), name_of(number)
        git(self.main, "worktree", "add", "--no-checkout", "-b", folder.name, str(folder))
        if number:
            git(folder, "sparse-checkout", "set", os.path.dirname(file))
        git(folder, "reset", "--hard")
        claimed = self.api(folder, folder.name).guard(file)["claimed"]
        assert claimed == [file], claimed
        (folder / file).write_text(text_of(number, {0: "'edited'"}))

    def submit_all(self) -> None:
        files = range(self.worktrees, self.worktrees + self.submissions)
        self._import([self._commit(f"work-{n}", f"Work {n}", {n: {0: "'built'"}}, is_first=True) for n in files])
        for file in files:
            builder = self.api(self.main, f"builder-{file % 10}")
            id = builder.propose(f"Work {file}", paths=[name_of(file)], take=True)["id"]
            builder.submit(id, commit=f"work-{file}")

    def move_target(self, commits: int, *, lands: int | None = None) -> None:
        """Each commit changes three files. In one commit of ten, one of them is claimed. The last squashes `lands`."""
        claimed, stream = self.worktrees + self.submissions, []
        for number in range(commits):
            files = self.random.sample(range(claimed, self.files), 3)
            files[0] = files[0] if number % 10 else self.random.randrange(claimed)
            edits = {file: (self.random.randrange(2, FUNCTIONS), f"{self.random.random()}") for file in files}
            if lands is not None and number == commits - 1:
                edits = {lands: (0, "'built'")}
            for file, (function, value) in edits.items():
                self.changed.setdefault(file, {})[function] = value
            stream.append(self._commit("main", "More", {n: self.changed[n] for n in edits}, is_first=not number))
        self._import(stream)
        git(self.main, "read-tree", "-m", "-u", "main@{1}", "main")

    def worktree(self, number: int) -> Path:
        return self.main.with_name(f"agent-{number}")

    def _commit(self, branch: str, message: str, files: dict[int, dict[int, str]], *, is_first: bool) -> str:
        lines = [f"commit refs/heads/{branch}", "committer Benchmark <benchmark@example.invalid> now"]
        lines += [f"data <<END\n{message}\nEND", *["from refs/heads/main^0"] * is_first]
        lines += [f"M 644 inline {name_of(n)}\ndata <<END\n{text_of(n, values)}END" for n, values in files.items()]
        return "\n".join([*lines, ""])

    def _import(self, commits: list[str]) -> None:
        command = ["git", "fast-import", "--quiet", "--date-format=now"]
        subprocess.run(command, cwd=self.main, input="\n".join(commits), text=True, check=True)


def name_of(file: int) -> str:
    return f"src/part_{file // FILES_IN_A_FOLDER}/file_{file}.py"


def text_of(file: int, values: dict[int, str]) -> str:
    return "\n\n".join(f"def step_{file}_{n}():\n    return {values.get(n, n)}\n" for n in range(FUNCTIONS))


class Meter:
    def __init__(self, team: Team, hook: EditHook, trace: Path) -> None:
        self.team, self.hook, self.trace = team, hook, trace
        self.new_files = iter(range(team.files - 1, 0, -1))
        self.edited: str | None = None  # the file of an edit whose second hook has yet to run
        self.restart()

    def restart(self) -> None:
        Ledger(self.team.main, "owner").stop_daemon()
        self.daemon = daemon_process(self.team.main)
        Ledger(self.team.main, "owner").note("P1", "A first write loads the EVM")

    def cost(self, action: Callable[["Meter"], object]) -> Cost:
        if action is Meter.after_edit:
            self.edit(0)
        self.trace.write_text("")
        before = self._cpu_seconds()
        action(self)
        cost = Cost(self.trace.read_text().count("built-in: git"), (self._cpu_seconds() - before) * 1000)
        self.after_edit()
        return cost

    def status(self) -> None:
        self.run(self.team.worktree(0), "status")

    def sync(self, lands: int) -> None:
        assert json.loads(self.run(self.team.main, "sync", "--json"))["total"] == lands

    def edit(self, file: int, *, is_refused: bool = False) -> None:
        folder, old = self.team.worktree(0), f"def step_{file}_1():\n"
        path, new = folder / name_of(file), f"{old}    print({self.team.random.random()})\n"
        answer = self.hook.ask(folder.name, folder, name_of(file), old_string=old, new_string=new)
        assert answer.is_blocked == is_refused, answer
        if not is_refused:
            path.write_text(path.read_text().replace(old, new))
            self.edited = name_of(file)

    def after_edit(self) -> None:
        if self.edited:
            self.hook.ask(self.team.worktree(0).name, self.team.worktree(0), self.edited, moment="PostToolUse")
        self.edited = None

    def run(self, folder: Path, *arguments: str) -> str:
        command = [PROGRAM, *arguments, "--as", self.team.worktree(0).name]
        return subprocess.run(command, cwd=folder, text=True, check=True, stdout=subprocess.PIPE).stdout

    def _cpu_seconds(self) -> float:
        return sum(self.daemon.cpu_times()[:4]) + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


EDITS: dict[str, Callable[[Meter], object]] = {
    "Edit of its own file": lambda meter: meter.edit(0),
    "Edit that claims a file": lambda meter: meter.edit(next(meter.new_files)),
    "Edit that is refused": lambda meter: meter.edit(meter.team.worktrees + 1, is_refused=True),
    "After an edit": Meter.after_edit,
}


def in_turn(busy: Meter, quiet: Meter, action: Callable[[Meter], object], runs: int, moves: bool = False) -> list[Cost]:
    """For each ledger, the most git processes of a run and the mean time. With `moves`, each run has a new commit."""

    def once(meter: Meter) -> Cost:
        if moves:
            meter.team.move_target(1)
        return meter.cost(action)

    _, *measured = [(once(busy), once(quiet)) for _ in range(runs + 1)]
    return [
        Cost(max(it.git_processes for it in costs), statistics.mean(it.cpu_milliseconds for it in costs))
        for costs in zip(*measured, strict=True)
    ]


def prepared(main: Path, scale: float, trace: Path) -> Meter:
    team, hook = Team(main, scale), EditHook.install(main)
    team.create_files()
    team.start_agent(0)
    return Meter(team, hook, trace)


def measure(scale: float, runs: int) -> None:
    with scratch_ledger() as main, scratch_ledger() as other:
        os.environ["GIT_TRACE"] = str(trace := main.with_name("trace"))
        meter, quiet = prepared(main, scale, trace), prepared(other, scale, trace)
        team = meter.team
        Ledger(other, "owner").propose("Held", paths=[name_of(team.worktrees + 1)])
        for number in range(1, team.worktrees):
            team.start_agent(number)
        team.submit_all()
        team.move_target(team.commits, lands=team.worktrees)
        costs = {
            "First `sync`": [meter.cost(lambda it: it.sync(lands=1))],
            "First `status`": [meter.cost(Meter.status)],
        }
        actions = {"`status`": Meter.status, **EDITS}
        costs |= {f"{name}, repeated": in_turn(meter, quiet, action, runs) for name, action in actions.items()}
        del actions["After an edit"]  # the hook before it has seen the commit
        costs |= {f"{name}, after a commit": in_turn(meter, quiet, it, runs, True) for name, it in actions.items()}
        meter.restart()
        costs["First `sync` of a new daemon"] = [meter.cost(lambda it: it.sync(lands=0))]
        del os.environ["GIT_TRACE"]
    work = f"{team.submissions} submissions, {team.worktrees} worktrees"
    print(f"\n{work}, {team.commits:,} commits, {team.files:,} files")
    print("\n| Command | Git processes | CPU ms | On a quiet ledger | Times that |\n|---|---|---|---|---|")
    for name, (cost, *when_quiet) in costs.items():
        before = when_quiet[0].cpu_milliseconds if when_quiet else None
        compared = f"{before:,.0f} | {cost.cpu_milliseconds / before:.1f}" if before else " | "
        print(f"| {name} | {cost.git_processes} | {cost.cpu_milliseconds:,.0f} | {compared} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, nargs="+", default=[0.1, 1.0], help="of every size")
    parser.add_argument("--runs", type=int, default=21)
    given = parser.parse_args()
    print(machine(), file=sys.stderr)
    for scale in given.scale:
        measure(scale, given.runs)


if __name__ == "__main__":
    main()
