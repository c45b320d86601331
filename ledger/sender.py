"""Signs a transaction, gets it mined at most once, and says what became of it."""

import threading
from collections.abc import Callable

from ..protocol.errors import Failure
from ..protocol.limits import TRANSACTION_GAS
from .delivery import Delivery
from .outcomes import OutOfGas, Receipt, Reverted, as_receipt, call_message, find_receipt, meaning_of, simulate
from .rpc import Rpc, RpcError, from_hex, to_hex
from .signing import Key, Transaction

__all__ = ["OutOfGas", "Receipt", "Reverted", "Sender"]


class Sender:
    """Raises Reverted, OutOfGas or Failure. On a network, a failed write's details hold its `fate`."""

    def __init__(self, rpc: Rpc, chain_id: int, timeout_seconds: float = 60) -> None:
        self.rpc = rpc
        self.chain_id = chain_id
        self.timeout_seconds = timeout_seconds
        self._turns: dict[str, threading.Lock] = {}

    def call(self, sender: str | None, to: str | None, data: bytes, block: int | None = None) -> bytes:
        """Simulate at the end of `block`, or else at the present time."""
        tag = "pending" if block is None else hex(block)
        return from_hex(simulate(self.rpc.request, "eth_call", call_message(sender, to, data, 0), tag))

    def send(
        self,
        key: Key,
        to: str | None,
        data: bytes,
        *,
        value: int = 0,
        on_signed: Callable[[bytes], None] | None = None,
        afford: Callable[[int], None] | None = None,
    ) -> Receipt:
        """`on_signed` sees each distinct signed transaction before the chain does; `afford`, the most it may cost."""
        draft = Transaction(self.chain_id, 0, 0, 0, TRANSACTION_GAS, from_hex(to or ""), value, data)

        def sign(transaction: Transaction) -> bytes:
            if afford and transaction.max_fee:
                afford(transaction.gas * transaction.max_fee)
            raw = key.sign(transaction)
            if on_signed:
                on_signed(raw)
            return raw

        delivery = Delivery(self.rpc, self.timeout_seconds)
        turn = self._turns.setdefault(key.address, threading.Lock())
        if not turn.acquire(timeout=self.timeout_seconds):
            raise delivery.with_fate(Failure(f"{key.address} is still busy with earlier writes", code="chain_timeout"))
        try:
            if self.rpc.instant:
                return self._send_at_once(key.address, draft, sign)
            return delivery.send(key.address, draft, sign)
        finally:
            turn.release()

    def resume(self, raws: list[bytes]) -> Receipt | None:
        """Settle what `on_signed` saw of one write: its receipt, or None if it was not and will not be written.

        On a network, a transaction whose nonce is still free is sent again: nothing else can settle it. So forget the
        transactions of a write that ended in Reverted, OutOfGas or the fate `not_written`.
        """
        if self.rpc.instant:
            found = find_receipt(self.rpc.request, raws)
            return as_receipt(found) if found else None
        return Delivery(self.rpc, self.timeout_seconds).resume(raws)

    def _send_at_once(self, address: str, draft: Transaction, sign: Callable[[Transaction], bytes]) -> Receipt:
        raw = sign(draft._replace(nonce=int(self.rpc.request("eth_getTransactionCount", [address, "latest"]), 16)))
        try:
            self.rpc.request("eth_sendRawTransaction", [to_hex(raw)])
        except RpcError as error:
            raise meaning_of(error) from error
        return as_receipt(find_receipt(self.rpc.request, [raw]))
