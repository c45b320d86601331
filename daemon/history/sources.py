"""A ledger's chain, opened without its index or keys, so that nothing is mended on the way."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ...ledger.contracts import Contracts
from ...ledger.embedded.chain import EmbeddedChain
from ...ledger.embedded.replay import BlockRecord, history, served_history
from ...ledger.events import Event
from ...ledger.quirks import Cause, classify
from ...ledger.rpc import Rpc, RpcError
from ...ledger.sender import Sender
from ...protocol.errors import Failure
from ..chain.anchors import Anchor
from ..network.windows import Windows
from ..node.node import Clock, open_chain
from ..state.config import Config

_BUSY_PAUSES_SECONDS = (0.1, 0.2, 0.5, 1, 2, 4)


@dataclass
class Sources:
    config: Config
    rpc: Rpc

    @classmethod
    def open(cls, state: Path, config: Config, clock: Clock) -> Self:
        rpc = open_chain(state, config, clock)
        return cls(config, _Patient(rpc) if config.rpc else rpc)

    def close(self) -> None:
        self.rpc.close()

    @cached_property
    def anchor(self) -> Anchor:
        """The last block that is looked at, however many are written meanwhile."""
        block = self.rpc.request("eth_getBlockByNumber", ["latest", False])
        return Anchor(int(block["number"], 16), block["hash"])

    @cached_property
    def contracts(self) -> Contracts:
        config = self.config
        if (found := int(self.rpc.request("eth_chainId", []), 16)) != config.chain_id:
            raise Failure(f"the chain has the id {found}, and should have {config.chain_id}", code="damaged")
        if self.rpc.request("eth_getCode", [config.core, "latest"]) == "0x":
            raise Failure(f"Core should be at {config.core}, where there is no contract", code="damaged")
        return Contracts(Sender(self.rpc, config.chain_id), config.core)

    @property
    def blocks_can_be_executed(self) -> bool:
        """True of the embedded chain, here or served by another machine."""
        return self.config.served or not self.config.rpc

    def blocks(self) -> Iterator[BlockRecord]:
        if isinstance(self.rpc, EmbeddedChain):
            return history(self.rpc, self.anchor.block)
        return served_history(self.rpc, self.anchor.block)

    def events(self) -> Iterator[Event]:
        """Every event up to the anchor. Raises Failure unless they are all that the contracts counted."""
        windows = Windows(self.contracts)
        counts = windows.counts(self.anchor.block)
        seen = dict.fromkeys(counts, 0)
        for event in windows.events_between(self.config.first_block, self.anchor.block):
            seen[event.contract] += 1
            yield event
        for name, count in counts.items():
            if seen[name] != count:
                message = f"{name} counts {count} events, and the logs hold {seen[name]}"
                raise Failure(f"{message} from block {self.config.first_block} on", code="damaged")


class _Patient:
    """An Rpc that waits while a node says to slow down, as reading a whole history will make it."""

    instant = False

    def __init__(self, rpc: Rpc) -> None:
        self._rpc = rpc

    def request(self, method: str, params: list[Any]) -> Any:
        for pause_seconds in _BUSY_PAUSES_SECONDS:
            try:
                return self._rpc.request(method, params)
            except RpcError as error:
                if classify(error) is not Cause.BUSY:
                    raise
            time.sleep(pause_seconds)
        return self._rpc.request(method, params)

    def close(self) -> None:
        self._rpc.close()
