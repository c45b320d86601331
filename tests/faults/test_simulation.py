"""Short by default. For a long run: SIMULATOR_KILLS=1000 SIMULATOR_SEED=1 pytest -s tests/faults/test_simulation.py"""

import os
import sys

import pytest
from support.in_process import InProcess
from support.project import Project

pytest.register_assert_rewrite("faults.answers")  # so that a failure shows what was lost
from faults.simulator import Simulator  # noqa: E402

KILLS = int(os.environ.get("SIMULATOR_KILLS", "20"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit, to fill the daemon's disk")
def test_nothing_acknowledged_is_lost_or_doubled(project, monkeypatch):
    simulator = Simulator(project, os.environ.get("SIMULATOR_SEED", "0"), monkeypatch)
    simulator.run(KILLS)
    answers = simulator.answers
    print(f"\n{answers.count()} acknowledged, {answers.in_doubt.total()} failed")
    print(dict(simulator.faults), dict(answers.by_kind()), sep="\n")

    reopened = InProcess(project)
    answers.check(reopened.api(), reopened.node, simulator.remote)
    follower = InProcess(Project(simulator.remote.clone(project.path.with_name("clone")).path), founds=False)
    answers.check_published(reopened.api(), follower.api("reader"), simulator.remote)
    follower.host.close()
    reopened.host.close()
    assert simulator.faults["kill"] == KILLS
    assert all(simulator.faults[fault] for fault in ("clock", "disk", "lost reply", "git"))
