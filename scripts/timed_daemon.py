"""`timed_daemon.py STATE_FOLDER LOG` starts the daemon, and logs each request's operation and milliseconds."""

import os
import sys
import time
from typing import Any

from workledger.daemon.node.host import Host
from workledger.daemon.process import server
from workledger.daemon.process.dispatch import answer
from workledger.daemon.process.launcher import launch


def main(state: str, log_file: str) -> None:
    with open(log_file, "ab", buffering=0) as log:

        def timed_answer(host: Host, message: Any, *rest: Any) -> dict[str, Any]:
            started = time.perf_counter()
            reply = answer(host, message, *rest)
            log.write(f"{message['operation']} {(time.perf_counter() - started) * 1000}\n".encode())
            return reply

        server.answer = timed_answer
        launch(state, on_listening=lambda: os.fork() and os._exit(0))


if __name__ == "__main__":
    main(*sys.argv[1:])
