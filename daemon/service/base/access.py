"""What a use case may reach. It names one of four classes as its first parameter's type, and is given only that.

Records   the index and the bodies
Reader    also the caller, its worktree, the settings and what this machine knows
Writer    also writes to the ledger
Admin     also the daemon's own parts, to found, move or repair a ledger
"""

import threading
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ....ledger.abi import Call, Contract
from ....ledger.events import Event
from ....ledger.paths import PathRules
from ....protocol.errors import BadInput, NotFound
from ....protocol.identifiers import AgentName, ProposalId
from ....schemas.settings import Settings
from ...chain.scanner import Scanner, Staleness
from ...git.settings import Applied, applied_settings
from ...git.target import Target, find_target
from ...index import proposals
from ...index.index import Index
from ...index.proposals import Proposal
from ...node.host import Host
from ...node.node import Node
from ...node.task import Task
from ...state.bodies import Bodies
from ...state.config import Config
from ...state.keyring import Keyring, clean_agent_name
from ...state.local import Local, Taken
from ...workspace.canonical import Canonical, canonical_path
from .request import Request, proposal_id

# An error would let the change through, so with unreadable settings these go on under the last readable ones.
GUARDING_OPERATIONS = ("guard", "before_edit", "after_edit", "before_shell", "after_shell")


class Records:
    def __init__(self, host: Host, request: Request) -> None:
        self._host = host
        self._request = request
        self.staleness: Staleness | None = None  # set while the index could not be brought up to date

    @property
    def _node(self) -> Node:
        return self._host.node()

    @property
    def index(self) -> Index:
        return self._node.index

    @property
    def bodies(self) -> Bodies:
        return self._node.bodies

    @property
    def config(self) -> Config:
        return self._node.config

    @property
    def now(self) -> int:
        return self._node.now()

    @cached_property
    def name_of(self) -> Callable[[str], str]:
        """For listings, where each query would let a write take the interpreter."""
        return cache(self.index.name_of)

    def proposal(self, id: str | ProposalId) -> Proposal:
        number = proposal_id(id) if isinstance(id, str) else id
        if not (found := proposals.by_id(self.index, self.now, number)):
            raise NotFound(f"there is no proposal P{number}")
        return found


class Reader(Records):
    def __init__(self, host: Host, request: Request) -> None:
        if not all(isinstance(text, str) for text in (request.agent, request.cwd, request.root or "")):
            raise BadInput("a request's agent, cwd and root are strings")
        super().__init__(host, request)
        self.agent = clean_agent_name(request.agent)

    @property
    def request(self) -> Request:
        return self._request

    @property
    def keyring(self) -> Keyring:
        return self._node.keyring

    @property
    def local(self) -> Local:
        return self._node.local

    @property
    def scanner(self) -> Scanner:
        return self._node.scanner

    @property
    def looking(self) -> Task:
        """The look at the remote's branches."""
        return self._host.looking

    @property
    def state(self) -> Path:
        """The state folder."""
        return self._host.state

    @cached_property
    def home(self) -> Path:
        """The main worktree."""
        return self._node.home

    @property
    def contract_addresses(self) -> dict[Contract, str]:
        return self._node.contracts.addresses

    @property
    def address(self) -> str | None:
        """None until the agent's first write."""
        return self.keyring.address_of(self.agent)

    @cached_property
    def worktree(self) -> Path:
        return Path(self.request.root or self.home)

    @cached_property
    def cwd(self) -> str:
        """Where the caller's relative paths start."""
        return self.request.cwd if Path(self.request.cwd).is_relative_to(self.worktree) else str(self.worktree)

    @cached_property
    def applied_settings(self) -> Applied:
        """The same for every worktree, so that agents on different branches are held to the same rules."""
        return applied_settings(self.home, self.worktree, Path(self.config.home))

    @cached_property
    def settings(self) -> Settings:
        if (fault := self.applied_settings.fault) and self.request.operation not in GUARDING_OPERATIONS:
            raise BadInput(fault.message, code=fault.code)
        return self.applied_settings.settings

    @property
    def clock_lead_seconds(self) -> int:
        """How far the ledger's time is ahead of this machine's."""
        return self.now - int(self._host.clock())

    @cached_property
    def rules(self) -> PathRules:
        return PathRules(bool(self.index.meta("case_sensitive")), tuple(self.settings.shared))

    def canonical(self, typed: Iterable[str], *, from_root: bool = False) -> list[Canonical]:
        root = str(self.worktree)
        return [canonical_path(path, root if from_root else self.cwd, root) for path in typed]

    def target(self, *, fetch: bool) -> Target | None:
        """The branch that work must land on. None with no commits, or outside git."""
        return find_target(self.worktree, self.settings.target, fetch=fetch)

    def taken(self, proposal: Proposal) -> Taken | None:
        """The attempt that this agent last took in this worktree. It is never looked up on the ledger."""
        return self.local.attempt_in(self.agent, str(self.worktree), proposal.identity)

    def attempt(self, proposal: Proposal, given: int | None) -> int:
        """The number that a write carries: the one given, else the one remembered, else zero."""
        return given or (taken.attempt if (taken := self.taken(proposal)) else 0)

    def supports_format(self, format: int) -> bool:
        return self._node.contracts.supports_format(format)

    def receipt(self, transaction: str) -> dict[str, Any]:
        return self._node.rpc.request("eth_getTransactionReceipt", [transaction])

    def simulate(self, call: Call, *, agent: AgentName | None = None) -> None:
        """Raises what the contract would, and writes nothing."""
        self._node.transactions.simulate(agent or self.agent, call)


class Writer(Reader):
    def turn(self) -> threading.RLock:
        return self._node.transactions.turn(self.agent)

    def write(self, step: str, plan: Callable[[], Call], *, agent: AgentName | None = None) -> list[Event]:
        """`step` names the write within the request, so that a repeated request does not repeat it."""
        events = self._node.transactions.write(f"{self.request.id} {step}", agent or self.agent, plan)
        self.staleness = None
        return events

    def written(self, step: str) -> list[Event]:
        """The events of this step, if the request came before and its reply was lost."""
        return self._node.transactions.written(f"{self.request.id} {step}")

    def acting(self, step: str, agent: AgentName | None = None) -> "Writer":
        """The same request, for one of several like writes, and perhaps on another agent's behalf."""
        changes = {"id": f"{self.request.id} {step}", "agent": agent or self.agent}
        return Writer(self._host, self.request.model_copy(update=changes))

    def at(self, worktree: Path) -> "Writer":
        """The same request, as if it came from the top of that worktree."""
        changes = {"id": f"{self.request.id} {worktree!a}", "root": str(worktree), "cwd": str(worktree)}
        other = Writer(self._host, self.request.model_copy(update=changes))
        other.staleness = self.staleness
        return other

    def enrolled(self, agent: AgentName) -> str:
        """Its address, which it gets now if it has never written."""
        return self._node.transactions.enrol(agent)

    def as_author(self, proposal: Proposal, step: str) -> "Writer | None":
        """None where its author's key is on another machine."""
        name = self.keyring.name_with(proposal.author)
        return self.acting(f"{step} {proposal.name}", name) if name else None


class Admin(Writer):
    @property
    def host(self) -> Host:
        return self._host

    @property
    def node(self) -> Node:
        return self._node
