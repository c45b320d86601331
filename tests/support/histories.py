"""Random histories of a team in real git, and an oracle that knows what is done only by reading the target's files.

Scripted agents build in worktrees of their own; a maintainer merges, squashes, picks, reverts and rewinds the target.
"""

import os
import random
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from workledger.daemon.git import objects
from workledger.daemon.git.change import Origin, as_built
from workledger.daemon.git.landing.arrival import Landing, Unclear
from workledger.daemon.git.landing.fingerprint import fingerprint
from workledger.daemon.git.landing.submitted import Submission, find_landings
from workledger.daemon.git.landing.unsubmitted import Attempt, find_unsubmitted
from workledger.daemon.git.target import find_target
from workledger.daemon.git.uncommitted import interruption

from .git import ISOLATED, Repository

AGENTS = ("ada", "bob", "cy")
FILES = ("a.py", "b.py", "c.py", "d.py", "CHANGELOG.md")
FUNCTIONS = ("read", "write", "delete")
COMMON_LINE = "    check()"
REWORDED = "  # reworded"
START = 1_800_000_000
GIT = shutil.which("git")


@dataclass(frozen=True)
class Fact:
    """That a line is in a function, or is gone from it."""

    file: str
    function: str
    line: str
    is_there: bool

    def holds(self, folder):
        lines = [line.removesuffix(REWORDED) for line in read(folder / self.file).get(self.function, [])]
        return (self.line in lines) == self.is_there


def read(file):
    functions = {}
    for line in file.read_text().splitlines() if file.exists() else []:
        if line.startswith("def "):
            body = functions.setdefault(line[4:-3], [])
        elif functions:
            body.append(line)
    return functions


def write(file, functions):
    file.write_text(
        "".join(f"def {name}():\n" + "".join(f"{line}\n" for line in body) for name, body in functions.items())
    )


@dataclass
class Agent:
    name: str
    folder: Path
    claims: list
    has_hooks: bool
    started_from: str
    facts: set = field(default_factory=set)
    versions: list = field(default_factory=list)  # its facts when it submitted, and after each later commit
    submission: Submission | None = None
    is_at_work: bool = True
    is_done: bool = False
    has_branch: bool = True
    commits: int = 0

    @property
    def mark(self):
        return f"P{AGENTS.index(self.name) + 1}/1/0123abcd"

    @property
    def origin(self):
        return Origin(self.started_from, self.mark, self.claims.__contains__, lambda commit: bool(commit.marks))


class Stage:
    """One repository with its worktrees, put back as it was before each history: that is cheaper than making one."""

    def __init__(self, folder):
        self.live, self.saved = folder / "live", folder / "saved"
        main = Repository.create(self.live / "main")
        for file in FILES:
            bodies = {name: [f"    {name}_{file[0]}({n})" for n in range(3)] + ["    return", ""] for name in FUNCTIONS}
            write(main.path / file, bodies)
        for name, value in {"gc.auto": "0", "maintenance.auto": "false", "core.fsync": "none"}.items():
            main.git("config", name, value)
        self.first = main.commit()
        main.git("remote", "add", "origin", Repository.create(self.live / "remote", bare=True).path)
        for name in AGENTS:
            main.add_worktree(self.live / name, name)
        for hooks in self.live.glob("**/hooks"):
            shutil.rmtree(hooks)
        main.git("repack", "-adq")
        shutil.copytree(self.live, self.saved)

    def play(self, seed):
        shutil.rmtree(self.live)
        shutil.copytree(self.saved, self.live)
        objects._memory.cache_clear()
        history = History(self, seed)
        history.play()
        return history


class History:
    def __init__(self, stage, seed):
        self.random, self.stage, self.main = random.Random(seed), stage, stage.live / "main"
        self.log, self.wrong, self.counts, self.late = [], [], Counter(), []
        self.clock, self.serial, self.tick = START, 0, self.random.choice([0, 1, 1])
        self.agents = [
            Agent(name, stage.live / name, self._claims(name), self.random.random() < 0.6, stage.first)
            for name in AGENTS[: self.random.choice([2, 2, 3])]
        ]

    def _claims(self, name):
        own = FILES[AGENTS.index(name)]
        others = [*(file for file in FILES if file != own), f"{name}.py"]
        return [own, *self.random.sample(others, self.random.randint(0, 2))]

    def git(self, folder, *arguments):
        self.clock += self.tick
        date = f"{self.clock} +0000"
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_EDITOR": "true",
            "GIT_AUTHOR_DATE": date,
            "GIT_COMMITTER_DATE": date,
        }
        done = subprocess.run(
            [GIT, "-C", folder, *arguments], env=environment | ISOLATED, capture_output=True, text=True
        )
        self.log.append(f"{folder.name}: git {' '.join(arguments)!r} -> {done.returncode}")
        return None if done.returncode else done.stdout.strip()

    def play(self):
        moves = {
            self.build: 5, self.fix: 1.5, self.amend: 1, self.pull: 1, self.rebase: 1.5, self.soft_reset: 0.4,
            self.push: 0.4, self.submit: 3, self.leave: 1, self.dabble: 0.5,
            self.merge: 2, self.squash: 2, self.replay: 1, self.land_a_part: 1, self.merge_pushed: 0.4,
            self.outsider: 2, self.twin: 0.7, self.reword: 0.6, self.revert: 0.8, self.rewind: 0.4, self.sync: 1.5,
        }  # fmt: skip
        for agent in self.agents:
            self.build(agent)
        for move in self.random.choices(list(moves), list(moves.values()), k=self.random.randint(4, 10)):
            if open_work := [agent for agent in self.agents if not agent.is_done]:
                move(self.random.choice(open_work))
        for agent in self.agents:
            agent.is_at_work = False
        self.sync(is_last=True)

    # What builders do

    def can_work(self, agent):
        if agent.is_at_work and interruption(agent.folder):
            self.git(agent.folder, "rebase", self.random.choice(["--abort", "--abort", "--skip"]))
            self.settle(agent)
        return agent.is_at_work and not interruption(agent.folder)

    def settle(self, agent):
        """What a builder drops in a rebase or a pull is no longer its change."""
        if not interruption(agent.folder):
            self.note(agent, {fact for fact in agent.facts if fact.holds(agent.folder)})

    def note(self, agent, facts):
        agent.facts = facts
        agent.versions.append(set(facts))

    def edit(self, folder, name, file):
        functions, function = read(folder / file) or {"read": []}, self.random.choice(FUNCTIONS)
        function = function if function in functions else "read"
        body, facts, self.serial = functions[function], set(), self.serial + 1
        old = [line for line in body if line.startswith(f"    {function}_") and not line.endswith(REWORDED)]
        kind = self.random.choice(["insert", "insert", "block", "replace", "delete", "common"])
        place = self.random.randint(0, len(body))
        if kind in ("replace", "delete") and old:
            place = body.index(self.random.choice(old))
            facts.add(Fact(file, function, body.pop(place), False))
        new = [f"    {name}({self.serial}, {n})" for n in range(4 if kind == "block" else 1)]
        if kind == "common" and COMMON_LINE not in body:
            new = [COMMON_LINE]
        body[place:place] = new = [] if kind == "delete" and facts else new
        write(folder / file, functions)
        return facts | {Fact(file, function, line, True) for line in new}

    def commit(self, agent, *options):
        agent.commits += 1
        message = f"Step {agent.commits} by {agent.name}" + f"\n\nWorkLedger-Attempt: {agent.mark}" * agent.has_hooks
        if (agent.folder / f"{agent.name}.py").exists():
            self.git(agent.folder, "add", "--all")
        self.git(agent.folder, "commit", "-qa", *(options or ("-m", message)))
        self.note(agent, agent.facts)

    def dabble(self, agent):
        """An edit that is not committed yet."""
        if not agent.submission and self.can_work(agent):
            agent.facts = agent.facts | self.edit(agent.folder, agent.name, self.random.choice(agent.claims))

    def build(self, agent, *options):
        if self.can_work(agent):
            for file in self.random.sample(agent.claims, self.random.randint(1, len(agent.claims))):
                agent.facts = agent.facts | self.edit(agent.folder, agent.name, file)
            self.commit(agent, *options)

    def fix(self, agent, *options):
        """As after a review: one of its own lines becomes another."""
        own = sorted((it for it in agent.facts if agent.name in it.line and it.holds(agent.folder)), key=repr)
        if own and self.can_work(agent) and (fact := self.random.choice(own)).holds(agent.folder):
            file, line = agent.folder / fact.file, fact.line.replace("(", "(fixed, ")
            file.write_text(file.read_text().replace(fact.line, line))
            agent.facts = agent.facts - {fact} | {Fact(fact.file, fact.function, line, True)}
            self.commit(agent, *options)

    def amend(self, agent):
        if self.can_work(agent) and agent.name in self.git(
            agent.folder, "log", "-1", "--format=%s", f"main..{agent.name}"
        ):
            self.random.choice([self.fix, self.build])(agent, "--amend", "--no-edit")

    def pull(self, agent):
        if self.can_work(agent):
            if self.git(agent.folder, "merge", "-q", "--no-edit", "main") is None:
                self.git(agent.folder, "merge", "--abort")
            self.settle(agent)

    def rebase(self, agent):
        """It may stop at a conflict, and stay there."""
        if self.can_work(agent):
            self.git(agent.folder, "rebase", "-q", "main")
            self.settle(agent)

    def soft_reset(self, agent):
        if self.can_work(agent):
            self.git(agent.folder, "reset", "-q", "--soft", "main")
            self.commit(agent)

    def push(self, agent):
        if agent.has_branch:
            self.git(self.main, "push", "-qf", "origin", agent.name)

    def submit(self, agent):
        if agent.submission or not agent.is_at_work or interruption(agent.folder):
            return
        if self.git(agent.folder, "status", "--porcelain"):
            self.commit(agent)
        target = find_target(self.main, "main", fetch=False)
        change = as_built(agent.folder, target.branches[f"refs/heads/{agent.name}"], target, agent.origin)
        self.log.append(f"{agent.name} submits {change.head[:7]} {change.committed}")
        if any(map(agent.origin.claims, change.committed)):  # else it has a doubt, and only a person can accept it
            is_at_tip = change.head == target.branches[f"refs/heads/{agent.name}"]
            agent.submission = Submission(fingerprint(change), agent.mark, agent.name)
            agent.versions = [set(agent.facts) if is_at_tip else self.facts_in(agent, change.head)]

    def facts_in(self, agent, commit):
        """For a submitted commit that a rebase had left behind."""
        (folder := self.stage.live / f"{agent.name}-submitted").mkdir()
        for file in agent.claims:
            (folder / file).write_text(self.git(self.main, "show", f"{commit}:{file}") or "")
        return {fact for facts in agent.versions for fact in facts if fact.holds(folder)}

    def leave(self, agent):
        agent.is_at_work = False
        self.log.append(f"{agent.name} leaves")

    # What the maintainer does

    def attempt(self, *arguments):
        """On a conflict the maintainer gives up, or keeps the target's side and so drops some of the work."""
        options = ["-Xours"] * (self.random.random() < 0.3)
        if self.git(self.main, arguments[0], *options, *arguments[1:]) is not None:
            return True
        self.git(self.main, "reset", "-q", "--hard")
        shutil.rmtree(self.main / ".git/sequencer", ignore_errors=True)
        return False

    def merge(self, agent, branch=None):
        how = self.random.choice(["--ff", "--no-ff"])
        if agent.has_branch and self.attempt("merge", "-q", how, "--no-edit", branch or agent.name) and not branch:
            self.tidy(agent)

    def squash(self, agent, branch=None):
        if agent.has_branch and self.attempt("merge", "-q", "--squash", branch or agent.name):
            self.git(self.main, "commit", "-q", *self.random.choice([["-m", "A title"], ["--no-edit"]]))
            if not branch:
                self.tidy(agent)

    def replay(self, agent):
        if agent.has_branch:
            self.attempt("cherry-pick", "--no-merges", f"main..{agent.name}")

    def land_a_part(self, agent):
        if agent.has_branch and (
            commits := self.git(self.main, "rev-list", "--no-merges", f"main..{agent.name}").split()
        ):
            commit = self.random.choice(commits)
            self.random.choice([self.merge, self.squash, lambda _, it: self.attempt("cherry-pick", it)])(agent, commit)

    def merge_pushed(self, agent):
        """What was pushed may be older than what was submitted."""
        self.random.choice([self.merge, self.squash])(agent, f"origin/{agent.name}")

    def tidy(self, agent):
        is_tidied = self.random.random() < 0.25 and agent.folder.exists() and not interruption(agent.folder)
        if is_tidied and self.git(self.main, "worktree", "remove", str(agent.folder)) is not None:
            agent.is_at_work = False
            if self.random.random() < 0.7:
                agent.has_branch = self.git(self.main, "branch", "-qD", agent.name) is None

    def outsider(self, agent):
        self.edit(self.main, "someone", self.random.choice([*FILES, *(it for it in agent.claims if it in FILES)]))
        self.git(self.main, "commit", "-qam", f"Other {self.serial}")

    def twin(self, agent):
        """The target gains one of the agent's own lines, in another function."""
        facts = sorted((it for it in agent.facts if it.is_there and it.file in FILES), key=repr)
        if facts:
            fact = next((it for it in facts if it.line == COMMON_LINE), self.random.choice(facts))
            functions = read(self.main / fact.file)
            functions[self.random.choice([it for it in FUNCTIONS if it != fact.function])].insert(1, fact.line)
            write(self.main / fact.file, functions)
            self.git(self.main, "commit", "-qam", "The same line elsewhere")

    def reword(self, agent):
        """Later work builds on a line that has landed."""
        if facts := sorted((it for it in agent.facts if it.is_there and it.holds(self.main)), key=repr):
            fact = self.random.choice(facts)
            functions = read(self.main / fact.file)
            functions[fact.function] = [it + REWORDED * (it == fact.line) for it in functions[fact.function]]
            write(self.main / fact.file, functions)
            self.git(self.main, "commit", "-qam", "Reword")

    def revert(self, _):
        steps = self.git(self.main, "rev-list", "--first-parent", "-3", f"{self.stage.first}..main").split()
        if steps:
            self.attempt("revert", "--no-edit", "-m1", self.random.choice(steps))

    def rewind(self, _):
        """A force-push."""
        self.git(self.main, "reset", "-q", "--hard", self.random.choice(["main~1", "main~2"]))

    # What the ledger concludes

    def sync(self, _=None, is_last=False):
        agents = [agent for agent in self.agents if not agent.is_done]
        if is_last and self.random.random() < 0.1:
            self.sync_elsewhere([agent for agent in agents if agent.submission])
        target = find_target(self.main, "main", fetch=False)
        submitted = [agent for agent in agents if agent.submission]
        findings = dict(
            zip(
                (it.name for it in submitted),
                find_landings(self.main, [it.submission for it in submitted], target),
                strict=True,
            )
        )
        for agent in agents:
            if not agent.submission:
                worktree = agent.folder if agent.folder.exists() else None
                attempt = Attempt(agent.origin, agent.claims, START, worktree, agent.name, True, agent.is_at_work)
                findings[agent.name] = (find_unsubmitted(self.main, attempt, target) or (None, None))[1]
            agent.is_done = isinstance(findings[agent.name], Landing)
            self.judge(agent, findings[agent.name], "submitted" if agent.submission else "unsubmitted", is_last)

    def sync_elsewhere(self, agents):
        """In a clone that never had the branches, and may be shallow."""
        if agents:
            clone, depth = self.stage.live / "clone", self.random.choice([[], ["--depth=1"], ["--depth=2"]])
            self.git(
                self.main, "clone", "-qn", "--template=", "--single-branch", *depth, f"file://{self.main}", str(clone)
            )
            findings = find_landings(clone, [it.submission for it in agents], find_target(clone, None, fetch=False))
            for agent, finding in zip(agents, findings, strict=True):
                self.judge(agent, finding, "elsewhere", True)

    def judge(self, agent, finding, kind, is_last):
        # A builder who pulls the revert of its work has no facts left, and that revert may itself be reverted.
        latest = agent.facts or next(filter(None, reversed(agent.versions)), set())
        versions = agent.versions if agent.submission else [latest]
        is_there = any(facts and all(fact.holds(self.main) for fact in facts) for facts in versions)
        self.log.append(f"{agent.name} ({kind}): {finding}; on the target: {is_there}")
        answer = "done" if isinstance(finding, Landing) else "asks" if isinstance(finding, Unclear) else "waits"
        if answer == "done" and not is_there:
            missing = sorted(repr(fact) for fact in versions[-1] if not fact.holds(self.main))
            self.wrong.append(f"{agent.name} ({kind}) is called done by {finding}, without {missing}")
        if is_last or answer == "done":
            self.counts[kind, "yes" if is_there else "no", answer] += 1
            if is_there and answer != "done":
                self.late.append(f"{kind} {agent.name} hooks={agent.has_hooks}: {finding}")
