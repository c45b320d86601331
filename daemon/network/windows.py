"""Asks a node, which may limit, lag or drop what it answers, for blocks, events and the contracts' own counts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ...ledger.abi import Call, Contract
from ...ledger.contracts import Contracts, unknown_contract
from ...ledger.events import Event
from ...ledger.quirks import Cause, Shrink, classify, log_query_advice
from ...ledger.rpc import RpcError, from_hex, to_hex
from ...protocol.errors import Failure

WINDOW_BLOCKS = 2000  # the most that is asked of a provider, and that `serve` answers

Counts = dict[Contract, int]


class Unsettled(Failure):
    """The node's answers do not fit together. They may in a moment."""

    default_code = "chain_error"


@dataclass(frozen=True)
class Head:
    number: int
    hash: str
    time: int


class Windows:
    def __init__(self, contracts: Contracts) -> None:
        self._contracts = contracts
        self._ceiling_blocks = self._span_blocks = WINDOW_BLOCKS

    def head(self) -> Head:
        if not (block := self._contracts.rpc.request("eth_getBlockByNumber", ["latest", False])):
            raise Unsettled("the node has no latest block")
        return Head(int(block["number"], 16), block["hash"], int(block["timestamp"], 16))

    def block_hash(self, number: int) -> str:
        """Of a block at or before the head."""
        if not (found := self._contracts.block_hash(number)):
            raise Unsettled(f"the node does not have block {number}")
        return found

    def events(self, first: int, head: int) -> tuple[list[Event], int]:
        """Those of the widest window from `first` that the node allows, and its last block."""
        while True:
            last = min(first + self._span_blocks - 1, head)
            try:
                events = self._contracts.events(first, last)
            except RpcError as error:
                self._heed(error, first, last)
                continue
            self._span_blocks = min(self._span_blocks * 21 // 20 + 1, self._ceiling_blocks)
            return events, last

    def events_between(self, first: int, last: int) -> Iterator[Event]:
        """Both ends count. Nothing here notices a short reply."""
        while first <= last:
            events, reached = self.events(first, last)
            yield from events
            first = reached + 1

    def counts(self, block: int) -> Counts:
        """How many events each contract had emitted by the end of `block`."""
        counts: Counts = {}
        for contract, address in self._contracts.addresses.items():
            call = Call(contract, "eventCount")
            found = self._contracts.rpc.request(
                "eth_call", [{"to": address, "data": to_hex(call.encode())}, hex(block)]
            )
            if not found:
                raise RpcError(0, "historical state is not available")
            if found == "0x":
                raise unknown_contract(address)
            counts[contract] = call.decode_result(from_hex(found))
        return counts

    def past_counts(self, block: int) -> Counts | None:
        """None where the node keeps no state that old, which each kind of node says in its own way."""
        try:
            return self.counts(block)
        except RpcError as error:
            if classify(error) is Cause.BUSY:
                raise
            return None

    def _heed(self, error: RpcError, first: int, last: int) -> None:
        match log_query_advice(error, last - first + 1):
            case Shrink(blocks, lasting):
                self._span_blocks = blocks
                self._ceiling_blocks = blocks if lasting else self._ceiling_blocks
            case Cause.PRUNED:
                message = f"the node has dropped the history of blocks {first} to {last}: use one that keeps it"
                raise Failure(message, code="pruned")
            case _:
                raise error


@contextmanager
def errors_as_unsettled() -> Iterator[None]:
    try:
        yield
    except RpcError as error:
        raise Unsettled(f"the chain answered: {error.message}") from None
