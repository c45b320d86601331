"""Scripted agents work through the real daemon while it is killed, loses replies, jumps in time and fills its disk,
beside real git activity. A seed fixes every choice; the operating system still chooses how threads interleave.
"""

import os
import random
import resource
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from faults.answers import Answers
from faults.scripted_agent import ScriptedAgent
from workledger.client import transport

AGENTS = 6


class Simulator:
    def __init__(self, project, seed, monkeypatch):
        self.project, self.seed = project, seed
        self.answers, self.faults = Answers(), Counter()
        self.remote = project.add_remote(project.path.parent / "remote.git")
        self._agents = [ScriptedAgent(f"agent{n}", project, self.answers, seed) for n in range(AGENTS)]
        self._stop = threading.Event()
        self._starting = threading.Lock()
        self._offset = project.path.parent / "clock"
        self._offset.write_text("0")
        self._losses = random.Random(f"{seed} replies")
        self._ask = transport._ask
        project.api().stop_daemon()
        monkeypatch.setattr(transport, "_start", self._start_daemon)
        monkeypatch.setattr(transport, "_ask", self._ask_and_lose_some)

    def run(self, kills):
        command = [sys.executable, Path(__file__).with_name("preloaded.py"), self.project.state, self._offset]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as self._starter:
            with ThreadPoolExecutor(AGENTS + 1) as pool:
                running = [pool.submit(self._use_git), *(pool.submit(self._work, it) for it in self._agents)]
                try:
                    self._cause_faults(kills, running)
                finally:
                    self._stop.set()
            self.project.api().stop_daemon()
            for future in running:
                future.result()

    def _cause_faults(self, kills, running):
        chance = random.Random(f"{self.seed} faults")
        while self.faults["kill"] < kills and not any(future.done() for future in running):
            # Paced by the agents' progress, so that a slow machine tests as much as a quick one.
            enough, deadline = self.answers.count() + chance.randint(1, 4), time.monotonic() + 60
            while self.answers.count() < enough and not any(future.done() for future in running):
                assert time.monotonic() < deadline, "no write got through for a minute"
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.03))
            fault = chance.choices(["kill", "clock", "disk"], [4, 1, 1])[0]
            if pid := transport.running_pid(str(self.project.state)):
                with suppress(ProcessLookupError):
                    getattr(self, f"_{fault}")(pid, chance)
                    self.faults[fault] += 1

    def _kill(self, pid, chance):
        os.kill(pid, signal.SIGKILL)

    def _clock(self, pid, chance):
        moved = self._offset.with_name("clock.new")
        moved.write_text(str(int(self._offset.read_text()) + chance.choice([-3600, -30, 50, 3600])))
        moved.replace(self._offset)

    def _disk(self, pid, chance):
        """Past this size no file of the daemon's can be written, as on a full disk."""
        room = chance.choice([0, 100, 5000, 200_000, 1_000_000])
        unlimited = resource.prlimit(pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
        time.sleep(0.15)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, unlimited)

    def _start_daemon(self, state):
        with self._starting:
            if not (connection := transport._connect(state)):
                print(file=self._starter.stdin, flush=True)
                self._starter.stdout.readline()
            return connection or transport._connect(state)

    def _ask_and_lose_some(self, *arguments):
        reply = self._ask(*arguments)
        if reply and not self._stop.is_set() and self._losses.random() < 0.1:
            self.faults["lost reply"] += 1
            return None
        return reply

    def _use_git(self):
        chance, project = random.Random(f"{self.seed} git"), self.project
        while not self._stop.wait(1):
            # Any of these may lose a race for one of git's locks, or with a landing.
            project.run("reset", "--hard", "origin/main")
            project.write({"notes.txt": str(chance.random())})
            project.run("add", "notes.txt")
            project.run("commit", "--message=Notes")
            others = [("clean", "-xdfq"), ("stash",), ("pack-refs", "--all")] * 2
            self.faults["git"] += not project.run(*chance.choice([*others, ("push",)])).returncode

    def _work(self, agent):
        while not self._stop.is_set():
            agent.act()
