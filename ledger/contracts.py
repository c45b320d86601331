"""Core and its ledger on one chain."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..protocol.errors import BadInput, Failure
from ..protocol.limits import TRANSACTION_GAS
from .abi import Call, Contract, decode_error
from .events import Event, event_from_log
from .rpc import from_hex
from .sender import OutOfGas, Receipt, Reverted, Sender
from .signing import Key


class Rejection(Exception):
    """A contract's typed error: see contracts/src/Errors.sol."""

    def __init__(self, name: str, fields: dict[str, Any]) -> None:
        super().__init__(f"{name or 'an unknown error'} {fields}")
        self.name = name
        self.fields = fields


class Contracts:
    def __init__(self, sender: Sender, core: str, ledger: str | None = None) -> None:
        """Asks Core for the ledger's address, unless an earlier answer is given."""
        self.sender = sender
        self.rpc = sender.rpc
        self._format = 1  # the highest that was seen
        self.addresses: dict[Contract, str] = {"Core": core.lower()}
        try:
            self.addresses["WorkLedger"] = ledger or self.call(Call("Core", "ledger"))
        except (Rejection, ValueError):
            raise unknown_contract(core) from None

    def send(
        self,
        key: Key,
        call: Call,
        on_signed: Callable[[bytes], None] | None = None,
        afford: Callable[[int], None] | None = None,
    ) -> Receipt:
        with _typed_errors():
            return self.sender.send(
                key, self.addresses[call.contract], call.encode(), on_signed=on_signed, afford=afford
            )

    def call(self, call: Call, caller: str | None = None, block: int | None = None) -> Any:
        """Reads, or simulates a write, at the end of `block` or else at the present time."""
        with _typed_errors():
            return call.decode_result(self.sender.call(caller, self.addresses[call.contract], call.encode(), block))

    def supports_format(self, format: int) -> bool:
        """Asks the chain only until the answer is yes. `upgrade` switches the ledger last, so it speaks for both."""
        if self._format < format:
            self._format = self.call(Call("WorkLedger", "formatVersion"))
        return self._format >= format

    def events(self, first_block: int, last_block: int) -> list[Event]:
        """The numbered events of both contracts, in the chain's order. Both ends count."""
        names: dict[str, Contract] = {address: name for name, address in self.addresses.items()}
        query = {"address": list(names), "fromBlock": hex(first_block), "toBlock": hex(last_block)}
        logs = [log for log in self.rpc.request("eth_getLogs", [query]) if not log.get("removed")]
        logs.sort(key=lambda log: (int(log["blockNumber"], 16), int(log["logIndex"], 16)))
        return [event for log in logs if (event := event_from_log(log, names[log["address"].lower()]))]

    def head(self) -> int:
        return int(self.rpc.request("eth_blockNumber", []), 16)

    def block_hash(self, number: int) -> str | None:
        block = self.rpc.request("eth_getBlockByNumber", [hex(number), False])
        return block and block["hash"]

    def code_at(self, address: str) -> bytes:
        return from_hex(self.rpc.request("eth_getCode", [address, "latest"]))


def unknown_contract(address: str) -> Failure:
    message = f"there is no WorkLedger contract at {address} on this chain: check the URL, and workledger.toml"
    return Failure(message, code="unknown_contract")


@contextmanager
def _typed_errors() -> Iterator[None]:
    try:
        yield
    except Reverted as reverted:
        raise Rejection(*decode_error(reverted.data)) from None
    except OutOfGas:
        raise BadInput(
            f"together these claims need more than the {TRANSACTION_GAS:,} gas of one transaction: "
            "claim folders instead of their files, or split the work",
            code="too_large",
        ) from None
