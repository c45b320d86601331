"""The experiment of scripts/experiment_arms.py: its clock, its intervals, and what each arm is charged."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import combinations, repeat

import pytest
from support.tools import CHECKOUT

sys.path.append(str(CHECKOUT / "scripts"))
from arms import intervals
from arms.agent import Agent, Behaviour
from arms.clock import Time, run_agents
from arms.tasks import HOT_FILE, TASKS
from arms.trial import run_trial
from measuring import GIT_IDENTITY

HOT = TASKS["one-file"]
# Two pieces that change one line.
PAIR = replace(
    HOT, pieces=HOT.pieces[:2], definition=HOT.definition | {"key_results": HOT.definition["key_results"][:2]}
)


@pytest.fixture(autouse=True)
def git_identity(monkeypatch):
    for name, value in GIT_IDENTITY.items():
        monkeypatch.setenv(name, value)


def test_the_clock_follows_the_critical_path_and_waiting_is_free():
    landed = []

    def first():
        yield 3
        landed.append("first")
        yield None

    def second():
        yield 1
        yield None
        yield 2
        landed.append("second")
        yield 100

    assert run_agents([first(), second()], landed.copy, lambda: len(landed) == 2, 50) == Time(elapsed=5, spent=6)
    for never_ending in (repeat(None), repeat(1)):
        with pytest.raises(RuntimeError, match="have not finished"):
            run_agents([never_ending], list, lambda: False, 50)


def test_an_interval_is_as_wide_as_theory_says_and_a_ratio_is_paired():
    assert intervals.mean([0, 10] * 50) == pytest.approx((5, 5 - 1.96 * 0.5, 5 + 1.96 * 0.5), abs=0.1)
    assert intervals.ratio([1, 20, 300], [2, 40, 600]) == (0.5, 0.5, 0.5)


def test_git_merges_22_of_the_28_pairs_in_one_file(tmp_path):
    def version(name, steps):
        (folder := tmp_path / name).joinpath("mandate").mkdir(parents=True)
        (folder / HOT_FILE).write_text(HOT.files[HOT_FILE])
        for edit in (edit for step in steps for edit in step.edits):
            edit.apply(folder)
        return folder / HOT_FILE

    base, kinds = version("base", []), Counter()
    for one, other in combinations([version(piece.title, piece.steps) for piece in HOT.pieces], 2):
        merged = subprocess.run(
            ["git", "merge-file", "-p", "--diff3", one, base, other], capture_output=True, text=True
        )
        kinds["clean" if not merged.returncode else "both_added" if "py\n=======" in merged.stdout else "conflict"] += 1
    assert kinds == {"clean": 22, "conflict": 4, "both_added": 2}


def test_titles_prevent_the_duplicates_of_plain_git_unless_they_differ():
    task = TASKS["separate-files"]
    plain, tracked = (run_trial(task, arm, 0, Behaviour()) for arm in ("none", "tracker"))
    careless = run_trial(task, "tracker", 0, Behaviour(careless=1))
    assert [figures["key_results_met"] for figures in (plain, tracked, careless)] == [4, 4, 4]
    assert plain["duplicates"] and not plain["refused"] and careless["duplicates"]
    assert (tracked["duplicates"], tracked["proposals"]) == (0, 5), "the gap is the fifth"
    assert run_trial(task, "none", 0, Behaviour())["turns"] == plain["turns"]


@pytest.mark.long
def test_the_ledgers_arms_pay_for_each_refusal_and_sharing_builds_both_pieces_at_once(monkeypatch):
    monkeypatch.setattr(Agent, "turn", lambda _: 1)
    monkeypatch.setattr(Agent, "_chance", lambda *_: Predictable())
    queued, shared = (
        run_trial(PAIR, arm, 0, Behaviour(step_turns=10, resolving_turns=2)) for arm in ("ledger", "shared")
    )
    assert queued["key_results_met"] == shared["key_results_met"] == 2
    # Look, propose, build and land; then look, take, build and land.
    assert (queued["turns"], queued["conflicts"]) == (2 * (1 + 1 + 10 + 1), 0)
    # The second agent looks, is refused the first piece, and proposes the other. Its edit is refused, so it amends and
    # edits again. Its landing conflicts, so it resolves that and lands again.
    assert (shared["turns"], shared["refused_later"], shared["conflicts"]) == (1 + 1 + 1 + 10 + 2 + 1 + 2 + 1, 1, 1)


class Predictable:
    def random(self):
        return 0.5

    def uniform(self, low, high):
        return (low + high) / 2

    def sample(self, items, count):
        return items[:count]
