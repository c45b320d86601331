"""Ledgers on anvil, and clones that share nothing with their origin but git and the network."""

import json
import time
from contextlib import closing, contextmanager

import pytest
from workledger.client import Failure
from workledger.daemon.node.host import Host
from workledger.ledger.remote import RemoteChain

from .in_process import InProcess
from .project import Project


class Machine(InProcess):
    """As InProcess, on the real clock and with no ledger yet."""

    def __init__(self, project):
        self.project = project
        project.state.mkdir(exist_ok=True)
        self.host = Host(project.state, time.time)


def ask(url, method, *params):
    with closing(RemoteChain(url)) as chain:
        return chain.request(method, list(params))


def fund(url, address):
    ask(url, "anvil_setBalance", address, hex(10**20))


def found_on(project, rpc, ipfs=None, api=None):
    """As a newcomer does: `init` names an address, and works once that is funded."""
    api = api or project.api()
    with pytest.raises(Failure) as unfunded:
        api.init(rpc=rpc, ipfs=ipfs)
    fund(rpc, unfunded.value.details["address"])
    reply = api.init(rpc=rpc, ipfs=ipfs)
    project.commit(message="Name the ledger")
    return reply


def clone_of(project, name):
    project.git("clone", "--quiet", str(project.path), str(project.path.parent / name))
    return Project(project.path.parent / name)


def admit(owner, newcomer, rpc=None):
    """Both are APIs. Where there is an `rpc`, the newcomer is funded too."""
    address = newcomer.init()["address"]
    owner.add_member(address)
    if rpc:
        fund(rpc, address)
    return address


@contextmanager
def serving(project, **options):
    """Yields what a real `workledger serve` printed, and checks that it ends cleanly."""
    with project.start("serve", "--listen", "127.0.0.1:0", "--json", **options) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()
        assert (process.wait(), process.stdout.read(), process.stderr.read()) == (0, "", "")
