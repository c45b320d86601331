"""Random operations on the real service and contracts, beside the independent rules of support/rules.py.

For a longer search: MODEL_EXAMPLES=200 MODEL_SEED=7 pytest tests/model -s -m "not long"
"""

import copy
import os
import shlex
from collections import Counter
from contextlib import ExitStack
from itertools import combinations, count
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support import moves
from support.in_process import InProcess
from support.project import Project
from support.rules import DAY_SECONDS, Rules, key_of, mingle, overlap, plain
from workledger.cli.parsing import parse
from workledger.client import BadInput, TaskId, WorkLedgerError
from workledger.daemon.index.index import Index
from workledger.daemon.index.projection import Projection
from workledger.ledger.abi import Call
from workledger.schemas.task import Task

EXAMPLES = int(os.environ.get("MODEL_EXAMPLES", "5"))
SEED = os.environ.get("MODEL_SEED", "0")
GATE_CODES = {"duplicate", "delivered", "overlap", "unneeded", "cycle"}
GATED = {"propose", "amend", "report_gap"}
INTERFACE_NAMES = {"interface:account": "Account", "interface:feetable": "FeeTable"}
MALFORMED = [
    ("propose", {"title": " ", "paths": ["src"]}),
    ("propose", {"title": "Outside", "paths": ["web", "../outside"]}),
    ("propose", {"title": "No key", "provides": ["work:fine", "work:"]}),
    ("propose", {"title": "No lease", "paths": ["lib"], "take": True, "lease": "soon"}),
    ("propose", {"title": "Long lease", "paths": ["lib"], "take": True, "lease": "9000000h"}),
    ("amend", {"id": "P1", "priority": 256}),
    ("take", {"lease": "0s"}),
    ("fail", {"id": "P1", "reason": ""}),
    ("withdraw", {"id": "G1"}),
    ("report_gap", {"title": "Everywhere", "paths": ["*.py"]}),
]
# Hypothesis picks the rules, and this the arguments: a move must suit the ledger as it then is.
seeds = st.integers(0, 2**32)


class Machine(RuleBasedStateMachine):
    def __init__(self, folder, seen, search):
        super().__init__()
        self.search = search
        self.project, self.seen, self.history = Project(folder), seen, []
        self.ledger = InProcess(self.project)
        self.reader = self.ledger.api("reader")
        self.model = Rules(int(self.ledger.time))
        self.is_sound = False

    def random(self, seed):
        self.is_sound = False
        return Random(f"{self.search} {self.project.path.name} {len(self.history)} {seed}")

    @initialize(seed=seeds)
    def begin(self, seed):
        self.do("propose", "ada", {"title": "Work 1", "run": "none", "paths": ["src/a"]})
        self.write_interface(self.random(seed), "interface:account")

    @rule(seed=seeds)
    def propose(self, seed):
        self.play(seed, moves.propose, moves.propose)

    @rule(seed=seeds)
    def amend(self, seed):
        self.play(seed, moves.amend, moves.advance, moves.amend)

    @rule(seed=seeds)
    def build(self, seed):
        self.play(seed, moves.advance, moves.advance, moves.advance)

    @rule(seed=seeds)
    def meddle(self, seed):
        self.play(seed, moves.meddle, moves.advance, moves.meddle)

    @rule(seed=seeds)
    def find_more_work(self, seed):
        self.play(seed, moves.report_gap, moves.propose)

    @rule(seed=seeds)
    def oversee(self, seed):
        self.write_interface(random := self.random(seed), random.choice(list(INTERFACE_NAMES)))
        self.play(seed, moves.oversee, moves.propose)

    @rule(seed=seeds)
    def let_time_pass(self, seed):
        seconds = self.random(seed).choice([900, 901, 1799, 1800, 5400, DAY_SECONDS])
        self.history.append(seconds)
        self.ledger.pass_time(seconds)
        self.model.now += seconds
        self.compare()
        self.play(seed, moves.meddle, moves.advance)

    @rule(seed=seeds)
    def mistype(self, seed):
        operation, arguments = self.random(seed).choice(MALFORMED)
        before = self.event_names()
        with pytest.raises(BadInput):
            getattr(self.ledger.api("ada"), operation)(**arguments)
        assert self.event_names() == before
        self.play(seed, moves.amend)

    @invariant()
    def all_work_can_be_finished(self):
        """On the model after each step, and on the ledger itself at the end."""
        model = copy.deepcopy(self.model)
        model.sources = dict.fromkeys(INTERFACE_NAMES, "written") | model.sources
        while move := moves.towards_the_end(model):
            refusals, model = model.apply(move[0], move[1], **move[2])
            assert not refusals, move
        assert not model.live

    @invariant()
    def the_contract_agrees(self):
        for work in self.model.live:
            assert self.state_on_chain(work) == self.model.state(work), work.id
        self.is_sound = True

    def teardown(self):
        with ExitStack() as stack:
            stack.callback(self.ledger.host.close)
            if not self.is_sound:
                print(*self.history, sep="\n")
                return
            self.compare_rebuilt_index()
            for key in INTERFACE_NAMES.keys() - self.model.sources.keys():
                self.write_interface(Random(0), key)
            while move := moves.towards_the_end(self.model):
                assert self.do(*move) is None
            assert [self.state_on_chain(work) for work in self.model.works.values()] == [
                work.phase for work in self.model.works.values()
            ]
            assert self.reader.list("live")["total"] == 0
            self.compare_rebuilt_index()

    def play(self, seed, *choosers):
        for choose in choosers:
            move = choose(random := self.random(seed), self.model)
            if (error := self.do(*move)) and error.code in GATE_CODES and move[0] in GATED:
                self.follow_advice(random, move, error)

    def do(self, operation, agent, arguments):
        """Gives the ledger's error, if any, once the verdict and all that followed agree with the model."""
        self.history.append((operation, agent, arguments))
        refusals, self.model = self.model.apply(operation, agent, **arguments)
        if operation == "start_run":
            arguments = {"task_id": TaskId.from_text("Ship"), "task": Task.model_validate(arguments["task"])}
        before, error = self.event_names(), None
        try:
            getattr(self.ledger.api(agent), operation)(**arguments)
        except WorkLedgerError as raised:
            error = raised
        assert (error.code in refusals) if error else not refusals, (self.history[-1], error, refusals)
        name = " --".join([operation, *arguments.keys() & {"on", "rework"}])
        self.seen[name, error.code if error else "ok"] += 1
        if error and error.code != "no_interface":
            is_recorded = operation == "propose" and error.code in GATE_CODES
            assert self.event_names() == before + ["RefusalRecorded"] * is_recorded
        if not error and arguments.get("before"):
            self.accept_longer_queue(arguments.get("id", f"P{len(self.model.works)}"))
        self.compare()
        return error

    def follow_advice(self, random, move, error):
        """Every offered command parses, and any that does more than look is admitted."""
        offered = [as_move(move[1], step) for step in error.next]
        offered = [it for it in offered if it[0] not in ("show", "unclaimed")]
        assert error.next
        if self.is_repairable(*move):
            assert move[0] in [operation for operation, _, _ in offered], (move, error.to_json())
        if offered:
            step = random.choice(offered)
            assert self.do(*step) is None, (move, error.to_json())
            self.seen["advice", error.code] += 1

    def is_repairable(self, operation, agent, arguments):
        """Whether the model admits the request once it is ordered with all it overlaps, and supersedes all it must."""
        if operation == "report_gap":
            return True
        id = arguments.get("id", f"P{len(self.model.works) + 1}")
        if arguments.get("after") or arguments.get("drop_after"):
            return False  # a repair might have to undo the very thing that was asked for
        trial = copy.deepcopy(self.model)
        asked = {name: value for name, value in arguments.items() if name not in ("id", "queue")}
        getattr(trial, operation)(agent, **asked, **({"work": trial.works[id]} if "id" in arguments else {}))
        work, behind = trial.works[id], trial.behind(id)
        crossed = {it.id for it in trial.live if it is not work and overlap(it.paths, work.paths)}
        if any(trial.works[other].is_in_hand for other in behind):
            return False
        order = {"after": sorted(crossed - behind), "before": sorted(crossed & behind), "queue": False}
        repaired = arguments | order | {"supersedes": sorted(set(self.model.delivered_by.values()))}
        return not self.model.apply(operation, agent, **repaired)[0]

    def accept_longer_queue(self, id):
        """`--before` may also put behind the new work some that were waiting for it anyway, but no others."""
        for other in self.model.behind(id):
            self.model.works[other].after |= {id} & set(self.reader.show(other)["after"])

    def compare(self):
        model, listed = self.model, self.reader.list(limit=0)["items"]
        assert [comparable(item) for item in listed] == [expected(model, work) for work in model.works.values()]
        assert [item["id"] for item in self.reader.ready(limit=0)["items"]] == model.ready()
        assert sorted(plain(item["id"]) for item in self.reader.unclaimed(limit=0)["items"]) == model.unclaimed()
        gaps = {gap["id"]: gap["state"] for gap in self.reader.gaps(limit=0)["items"]}
        assert gaps == {id: model.gap_state(id) for id in model.gaps}
        for key in model.versions:
            assert self.published_source(key) == model.interface(key)
        startable = [model.works[item["id"]] for item in listed if item["state"] in ("ready", "building", "submitted")]
        # Work that is in hand although it waits was started on its base, or saw that reopened.
        for one, other in combinations([work for work in startable if not model.unmet(work)], 2):
            assert not overlap(one.paths, other.paths) or mingle(one, other) or one.id in other.beside, (one, other)

    def compare_rebuilt_index(self):
        node, rebuilt = self.ledger.node, Index.create(":memory:")
        with rebuilt.transaction():
            Projection(rebuilt, node.bodies).apply(node.contracts.events(0, node.contracts.head()))
        for table in {*rebuilt.plain_tables()} - {"meta"}:  # that also holds the scanner's place
            kept, fresh = ({tuple(row) for row in it.rows(f"SELECT * FROM {table}")} for it in (node.index, rebuilt))
            assert kept == fresh, table
        rebuilt.close()

    def write_interface(self, random, key):
        name = INTERFACE_NAMES[key]
        self.model.sources[key] = f"interface {name} {{ function call{random.randint(1, 3)}() external; }}\n"
        self.project.write({f"api/{name}.sol": self.model.sources[key]})

    def published_source(self, key):
        try:
            return self.reader.interface(key)["sources"][0]["content"]
        except WorkLedgerError as error:
            assert error.code == "not_found"
            return None

    def state_on_chain(self, work):
        return self.ledger.node.contracts.call(Call("WorkLedger", "stateOf", (int(work.id[1:]),)))

    def event_names(self):
        """But for the enrolment of a key at its first write."""
        return self.ledger.node.index.column("SELECT name FROM events WHERE name != 'MemberSet' ORDER BY number")


def as_move(agent, step):
    program, *words = shlex.split(step)
    assert program == "workledger"
    command, arguments = parse(words)
    operation = command.name.replace("gap report", "report_gap")
    return operation, agent, moves.given(**vars(arguments))


def comparable(item):
    same = ("id", "state", "author", "priority", "milestone", "attempt", "failures", "stance")
    return {name: item[name] for name in same} | {
        "title": plain(item["title"]),
        "paths": {path.lower() for path in item["paths"]},
        "provides": set(map(key_of, item["provides"] + item["fixes"])),
        "needs": set(map(key_of, item["needs"])),
        "after": set(item["after"]),
        "beside": set(item["beside"]),
        "flagged": bool(item["flags"]),
        "approvals": item["approvals"],
    }


def expected(model, work):
    same = ("id", "author", "priority", "milestone", "attempt", "failures", "title", "paths", "provides", "needs")
    return {name: getattr(work, name) for name in (*same, "after", "flagged", "stance")} | {
        "beside": {id for id in work.beside if model.works[id].is_live},
        "state": model.state(work),
        "approvals": len(work.approved_by),
    }


@pytest.mark.parametrize(
    ("search", "examples"),
    [(SEED, EXAMPLES), *(pytest.param(f"{SEED}{it}", 15, marks=pytest.mark.long) for it in "ab")],
)
def test_the_ledger_follows_the_rules(tmp_path, search, examples):
    seen, numbers = Counter(), count()

    def machine():
        (folder := tmp_path / f"ledger{next(numbers)}").mkdir()  # its name seeds the moves
        return Machine(folder, seen, search)

    limits = settings(
        report_multiple_bugs=False,
        max_examples=examples,
        stateful_step_count=40,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=limits)
    print(f"{seen.total()} operations:", *sorted(seen.items()), sep="\n")

    # Only what any search of this length meets, so that it cannot pass by doing nothing.
    admitted = {operation for operation, verdict in seen if verdict == "ok"}
    assert admitted >= {"propose", "amend", "take", "submit", "accept", "report_gap"}
    assert {verdict for _, verdict in seen} >= {"duplicate", "overlap", "not_ready", "not_allowed", "stale_attempt"}


@pytest.mark.long
def test_stacked_returned_and_reopened_work_follows_them_too(tmp_path):
    """In rounds, as a free search seldom has a submission to build on."""
    machine = Machine(tmp_path, seen := Counter(), SEED)
    try:
        machine.begin(0)
        for round in range(3 * EXAMPLES):
            machine.play(round, moves.towards_a_submission, moves.towards_a_submission, moves.build_on, moves.build_on)
            machine.play(round, moves.advance, moves.advance, moves.take_back)
            machine.play(round, (moves.propose, moves.amend, moves.report_gap, moves.meddle, moves.oversee)[round % 5])
            machine.all_work_can_be_finished()
            machine.the_contract_agrees()
    finally:
        machine.teardown()
    admitted = {operation for operation, verdict in seen if verdict == "ok"}
    assert admitted >= {"take --on", "reject --rework", "reopen"}, sorted(seen)
