"""Running agents as process groups that a later loop can find and stop."""

import contextlib
import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from ...protocol.process import Finished, run_process, stop_group
from ...protocol.variables import for_strangers
from .journal import Journal

_CLOCK_SLACK_SECONDS = 2


def run_program(
    journal: Journal,
    command: Sequence[str],
    folder: Path,
    identity: Mapping[str, str],
    cancel: threading.Event,
    **options: Any,
) -> Finished:
    """Runs a program, with its process group in the journal. Of WorkLedger's variables it gets only `identity`."""
    leaders: list[int] = []

    def record(leader: int) -> None:
        leaders.append(leader)
        with contextlib.suppress(psutil.NoSuchProcess):
            journal.add_process(leader, psutil.Process(leader).create_time())

    environment = {**for_strangers(os.environ), **identity, "PWD": str(folder)}
    try:
        return run_process(command, folder=folder, environment=environment, on_start=record, cancel=cancel, **options)
    finally:
        for leader in leaders:
            journal.remove_process(leader)


def stop_leftover_programs(journal: Journal) -> None:
    """Ends the groups that a killed loop left, and none that has since been given one of their numbers."""
    for leader, started in journal.processes():
        try:
            is_ours = abs(psutil.Process(leader).create_time() - started) < _CLOCK_SLACK_SECONDS
        except psutil.NoSuchProcess:
            is_ours = started > psutil.boot_time()  # a group's number is not reused while it has members
        except psutil.AccessDenied:
            is_ours = False
        if is_ours:
            stop_group(leader)
        journal.remove_process(leader)
