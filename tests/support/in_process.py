"""The real service, contracts and chain in the test's own process, on a clock that the test moves. It is quick."""

import time
from pathlib import Path

from workledger.client import Ledger
from workledger.daemon.node.host import Host
from workledger.daemon.process.dispatch import answer
from workledger.protocol import wire
from workledger.protocol.errors import error_from_json


class InProcess:
    def __init__(self, project, founds=True):
        self.project = project
        self.time = float(int(time.time()))
        project.state.mkdir(exist_ok=True)
        self.host = Host(project.state, lambda: self.time)
        if founds:
            self.api().init()

    @property
    def node(self):
        return self.host.node()

    def api(self, agent="owner", path=None):
        return _DirectLedger(self.host, Path(path or self.project.path), agent)

    def pass_time(self, seconds):
        self.time += seconds


class _DirectLedger(Ledger):
    def __init__(self, host, path, agent):
        super().__init__(path, agent)
        self._host = host

    def _exchange(self, request):
        reply = wire.decode(wire.encode(answer(self._host, wire.decode(wire.encode(request)))))
        if "error" in reply:
            raise error_from_json(reply["error"], reply["exit_code"])
        return reply["result"]
