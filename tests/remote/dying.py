"""For each line of `FOLDER OPERATION STEP` on standard input, runs the real service in a child that kills itself at
that step, and prints the step's name, or nothing if the operation ended first.

A step is a git process, a renamed or deleted file, a mined block or an SQLite transaction, from a new line of code.
"""

import os
import signal
import sys
import traceback
from pathlib import Path

from support.in_process import InProcess
from support.project import Project
from workledger.daemon.state.database import Database
from workledger.ledger.embedded.chain import EmbeddedChain

EVENTS = ("subprocess.Popen", "os.rename", "os.remove", "step")
WATCHED = ("publishing.py", "following.py")


def announced(function):
    return lambda *arguments: sys.audit("step") or function(*arguments)


def die_at(step):
    places = set()

    def count(event, _):
        if event in EVENTS:
            frames = [(Path(it.f_code.co_filename), line) for it, line in traceback.walk_stack(None)]
            place = tuple(f"{file.name}:{line}" for file, line in frames if "daemon" in file.parts)
            if any(it.startswith(WATCHED) for it in place) and (event, place) not in places:
                places.add((event, place))
                if len(places) > step:
                    os.write(1, f"{event} at {' '.join(place[:3])}".encode())
                    os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)


EmbeddedChain.warm()
EmbeddedChain.mine, Database.transaction = announced(EmbeddedChain.mine), announced(Database.transaction)
for line in sys.stdin:
    folder, operation, step = line.rsplit(" ", 2)
    if not (child := os.fork()):
        die_at(int(step))
        getattr(InProcess(Project(Path(folder)), founds=False).api(), operation)()
        os._exit(0)
    _, status = os.waitpid(child, 0)
    print("" if os.waitstatus_to_exitcode(status) in (0, -signal.SIGKILL) else "failed", flush=True)
