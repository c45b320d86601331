"""Sends a request's transactions: each at most once, and acknowledged only when it can be read back."""

import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from ...ledger import calls
from ...ledger.abi import Call
from ...ledger.contracts import Contracts, Rejection
from ...ledger.delivery import with_fate
from ...ledger.events import Event
from ...ledger.sender import Receipt
from ...ledger.signing import Key
from ...protocol.durations import parse_duration
from ...protocol.errors import Failure, Refused, WorkLedgerError
from ...protocol.identifiers import AgentName
from ...protocol.text import command, option
from ...schemas.settings import Settings
from ..index import history, members
from ..index.index import Index
from ..state.keyring import Keyring
from ..state.local import Local
from .formats import needs_upgrade
from .funding import provide_for
from .scanner import Scanner

_POLL_SECONDS = 0.2
_OUTAGE_SECONDS = 4


class Transactions:
    def __init__(
        self,
        contracts: Contracts,
        scanner: Scanner,
        index: Index,
        local: Local,
        keyring: Keyring,
        settings: Callable[[], Settings],
        follows: bool,
    ) -> None:
        self._contracts = contracts
        self._scanner = scanner
        self._index = index
        self._local = local
        self._keyring = keyring
        self._settings = settings
        self._follows = follows
        self._is_embedded = contracts.rpc.instant
        self._everyone = threading.RLock()
        self._agents: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def turn(self, agent: AgentName) -> threading.RLock:
        """While this is held, what the agent read stays true on the embedded chain. A network cannot promise that."""
        return self._everyone if self._is_embedded else self._agents[agent.casefold()]

    def write(self, step: str, agent: AgentName, plan: Callable[[], Call]) -> list[Event]:
        """The events of the call that `plan` makes. A `step` that was written before gives its events again."""
        with self.turn(agent):
            if events := self.written(step):
                return events
            with self.preparing(agent):
                call, key = self._supported(plan()), self._enrolled(agent)
            return self._read_back(self._send(step, key, call), step)

    def enrol(self, agent: AgentName) -> str:
        """Gives its address."""
        with self.turn(agent), self.preparing(agent):
            return self._enrolled(agent).address

    def written(self, step: str) -> list[Event]:
        receipt = self._resume(step)
        return self._read_back(receipt, step) if receipt else []

    def simulate(self, agent: AgentName, call: Call) -> None:
        """Raises what writing would. An agent with no key yet has its member's roles, so that stands in."""
        if self._follows:  # it has no member, so the owner stands in
            self._contracts.call(call, self._index.meta("owner"))
            return
        with self.preparing(agent):
            self._contracts.call(self._supported(call), self._standing_for(agent))

    @contextmanager
    def preparing(self, agent: AgentName | None = None) -> Iterator[None]:
        """Around what comes before a write, such as storing its bodies. With no agent, it asks of the member."""
        if self._follows:
            raise read_only()
        if self._is_embedded:
            yield
            return
        try:
            self._contracts.sender.timeout_seconds = parse_duration(self._settings().network_timeout)
            self._scanner.catch_up_for_writing()
            self._require_membership(agent or self._keyring.member_name)
            yield
        except Failure as failure:
            raise with_fate(failure, "not_written") from None

    def _supported(self, call: Call) -> Call:
        if not self._contracts.supports_format(call.format):
            raise needs_upgrade(call, self._index, self._keyring)
        return call

    def _standing_for(self, agent: AgentName) -> str:
        address = self._keyring.address_of(agent)
        return address if address and self._roles(address) is not None else self._keyring.member_address

    def _require_membership(self, agent: AgentName) -> None:
        """The contract would refuse too. Asking first keeps a stranger's bodies out of the store."""
        address = self._standing_for(agent)
        member = members.sponsor_of(self._index, address) or address
        if not self._roles(member):
            self._scanner.catch_up()
        if not self._roles(member):
            step = admission(member, self._keyring.member_name)
            owner = self._index.name_of(self._index.meta("owner"))
            message = f"this machine is not a member of the ledger: ask its owner ({owner}) to run `{step}`"
            raise Refused(message, code="not_allowed", address=member, owner_must_run=step)

    def _enrolled(self, agent: AgentName) -> Key:
        key = self._keyring.find_or_make(agent)
        if self._roles(key.address) is None and not self._keyring.is_member(agent):
            call = calls.enrol(key.address, sum(calls.ROLES.values()), agent)  # its member's roles bound these
            try:
                self._read_back(self._contracts.send(self._keyring.member, call), None)
            except Rejection as rejection:
                if rejection.name != "AlreadyAMember":  # else the index was only behind
                    raise
        return key

    def _roles(self, address: str) -> int | None:
        return members.roles_of(self._index, address)

    def _send(self, step: str, key: Key, call: Call) -> Receipt:
        def afford(cost_wei: int) -> None:
            provide_for(self._contracts.sender, self._keyring, key, self._settings().agent_funds, cost_wei)

        try:
            return self._contracts.send(key, call, partial(self._local.journal, step), afford)
        except (Rejection, WorkLedgerError) as error:
            if not isinstance(error, Failure) or error.details.get("fate") == "not_written":
                self._local.forget(step)
            raise

    def _resume(self, step: str | None) -> Receipt | None:
        journalled = self._local.journalled(step) if step else []
        return self._contracts.sender.resume(journalled) if journalled else None

    def _read_back(self, receipt: Receipt, step: str | None) -> list[Event]:
        """Waits until the index has the write, and then for its confirmations as long as blocks keep coming."""
        cursor, since = None, time.monotonic()
        while True:
            self._follow()
            before, cursor, events = cursor, self._scanner.cursor, self._events(receipt)
            since = time.monotonic() if events and cursor != before else since
            if self._is_embedded or not receipt.logs or (events and cursor >= self._confirmed_at(events)):
                return events
            if time.monotonic() - since > self._contracts.sender.timeout_seconds:
                raise _unconfirmed(events)
            if not events and cursor >= receipt.block:  # a reorg took it out, or put it in another block
                if not (again := self._resume(step)):
                    raise with_fate(Failure("the network undid the write", code="reorganised"), "not_written")
                receipt = again
            time.sleep(_POLL_SECONDS)

    def _events(self, receipt: Receipt) -> list[Event]:
        return history.in_transaction(self._index, receipt.block, receipt.transaction)

    def _confirmed_at(self, events: list[Event]) -> int:
        """Work is handed out only on a deep enough lease, and so on a proposal that is deeper still."""
        hands_out_work = any(event.name == "AttemptBegan" for event in events)
        return events[0].block + (self._settings().confirmations if hands_out_work else 0)

    def _follow(self) -> None:
        deadline = time.monotonic() + _OUTAGE_SECONDS
        while True:
            try:
                return self._scanner.catch_up()
            except (Failure, sqlite3.Error) as error:
                if getattr(error, "code", None) != "chain_unreachable" or time.monotonic() > deadline:
                    message = f"the write is on the chain, but the index could not follow it: {error}"
                    raise Failure(message, code="index", fate="written") from error
            time.sleep(_POLL_SECONDS)


def read_only() -> Refused:
    """What a follower is told of any write."""
    return Refused(
        "this clone only follows the published ledger. To write, ask its owner to run `workledger serve` and run "
        "`workledger join URL` here, or to keep the team's ledger on a network (`init --rpc`). Without either, push a "
        "branch: the team sees it as outside work, and a commit with the trailer `WorkLedger-Fixes: G6` closes that "
        "gap when it lands",
        code="read_only",
    )


def admission(address: str, name: str) -> str:
    """The command by which the owner admits a machine."""
    return command("member", "add", address, *option("--name", name))


def _unconfirmed(events: list[Event]) -> Failure:
    if not (began := next((event for event in events if event.name == "AttemptBegan"), None)):
        return with_fate(Failure("the node does not show the write that it mined", code="chain_timeout"), "unknown")
    id, attempt = f"P{began.fields['id']}", str(began.fields["progress"]["attempt"])
    return Failure(
        f"the lease on {id} is on the chain, but the blocks that would confirm it do not come: do not start the work",
        code="unconfirmed",
        fate="written",
        next=[command("release", id, "--attempt", attempt)],
    )
