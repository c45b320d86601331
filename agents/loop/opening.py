"""Starting a loop: check everything, take the one lock, then open or resume the task's run."""

import contextlib
import fcntl
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ...client import Ledger, TaskId
from ...client.merging.queue import MergeQueue
from ...client.merging.repository import Repository
from ...protocol.errors import BadInput, Refused
from ...protocol.location import SETTINGS_FILE, private_path, worktree_root
from ...protocol.text import command, few
from ...schemas.task import Task
from .closing import close_run
from .context import LoopContext
from .driver import Driver, Watcher
from .journal import Journal
from .models import open_model
from .scratch import Scratch
from .settings import VERIFIER, read_setup

JOURNAL_FILE = "loop.sqlite"
_LOCK_FILE = "loop.lock"


def run_loop(
    starter: Ledger,
    folder: Path,
    task: Task,
    task_id: TaskId,
    *,
    say: Callable[[str], None] = lambda _: None,
    watcher: Watcher = lambda *_: None,
    on_start: Callable[[Driver], object] = lambda _: None,
) -> dict[str, Any]:
    """Runs the task and returns the summary. `starter` starts and ends the run; the agents do all else."""
    root = Path(worktree_root(os.path.realpath(folder)) or folder)
    runs = [run for run in starter.runs(limit=0)["items"] if run["task_id"] == str(task_id)]
    setup = read_setup(root)
    for agent in setup.agents:
        if not agent.command:
            open_model(agent)
    target = starter.target(fetch=False)
    if unused := [name for name in setup.settings.checks if name not in target["checks"]]:
        raise BadInput(
            f"{root / SETTINGS_FILE} has checks that would not run ({few(unused)}), as the settings that apply are "
            f"{starter.status()['settings']}: commit them to {target['name']}"
        )

    state, repository = starter.state_dir, Repository(root)
    with _only_loop(Path(state)), contextlib.closing(Journal(Path(state, JOURNAL_FILE))) as journal:
        resumed = next((run for run in reversed(runs) if run["state"] == "open"), None)
        run = resumed or starter.start_run(task, task_id)
        say(f"{'Resumed' if resumed else 'Started'} {run['id']}: {run['objective']}")
        say(f"Work lands on {target['name']}")
        # Not in the state folder: test runners and agent programs keep out of every path that has `.git` in it.
        scratch = Scratch(repository, Path(private_path(state, ".loop")).resolve())
        task_runs = frozenset(it["id"] for it in (*runs, run))
        queue = MergeQueue(Ledger(root, VERIFIER, state_dir=state), repository, say)
        loop = LoopContext(repository, state, setup, run["id"], task_runs, journal, scratch, queue, say)
        driver = Driver(loop, watcher)
        on_start(driver)
        return close_run(loop, starter, driver.builders, driver.run())


@contextlib.contextmanager
def _only_loop(state: Path) -> Iterator[None]:
    with open(state / _LOCK_FILE, "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refused("a loop is running on this ledger already", code="taken", next=[command("status")]) from None
        yield
