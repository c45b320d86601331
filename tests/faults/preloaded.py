"""Starts the real daemon through its real launcher for each line on standard input, from a process that has
already imported it: a restart then takes milliseconds, not a second. The daemon's clock is offset by a file."""

import os
import subprocess
import sys
import time
from functools import partialmethod
from pathlib import Path

import workledger.daemon.process.server
import workledger.ledger.embedded.execution  # noqa: F401
from workledger.daemon.process.launcher import launch
from workledger.daemon.process.operations import OPERATIONS

state, offset = sys.argv[1], Path(sys.argv[2])
for operation in OPERATIONS.values():
    assert operation.run
# On a full disk git gets an error and removes its locks. The limit that plays one would kill it with a signal instead.
subprocess.Popen.__init__ = partialmethod(subprocess.Popen.__init__, restore_signals=False)

sys.dont_write_bytecode = True  # on a full disk Python 3.11 would keep half a file, and fail on it from then on

for _ in sys.stdin:
    if not (child := os.fork()):
        try:
            launch(state, lambda: time.time() + int(offset.read_text()), lambda: os.fork() and os._exit(0))
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    print("started", flush=True)
