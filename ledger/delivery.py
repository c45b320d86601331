"""Gets one write mined on a network at most once, through lost replies, rising fees and lost races."""

import time
from collections.abc import Callable
from typing import Any

from ..protocol.errors import Failure
from ..protocol.limits import TRANSACTION_GAS
from .outcomes import (
    Receipt,
    Reverted,
    as_failure,
    as_receipt,
    call_message,
    find_receipt,
    has_succeeded,
    is_sealed,
    meaning_of,
    simulate,
    unfunded,
)
from .quirks import Cause, classify, revert_data
from .rpc import INTERNAL_ERROR, Rpc, RpcError, to_hex
from .signing import Transaction, decode, signer, transaction_hash

_POLL_SECONDS = 0.05
_OUTAGE_SECONDS = 4
_ATTEMPTS = 4
_RECENT_BLOCKS = 64
_FINAL_REFUSALS = (Cause.REVERTED, Cause.OUT_OF_GAS, Cause.OVERSIZED)  # a served embedded chain mines no failure
_FATES = {"unknown": "the write's fate is unknown: it may yet be mined", "not_written": "nothing was written"}


class Delivery:
    """One write's way through a network. It takes a new nonce only once the last one is known to be spent in vain."""

    def __init__(self, rpc: Rpc, timeout_seconds: float) -> None:
        self._rpc = rpc
        self._round_seconds = timeout_seconds / _ATTEMPTS
        self._start = time.monotonic()
        self._deadline = self._start + timeout_seconds
        self._in_doubt = False  # whether some node may hold, or have mined, a transaction of ours

    def send(self, address: str, draft: Transaction, sign: Callable[[Transaction], bytes]) -> Receipt:
        message = call_message(address, to_hex(draft.to) if draft.to else None, draft.data, draft.value)
        try:
            for _ in range(_ATTEMPTS):
                gas = self._with_margin(self._estimate(message))
                nonce = self._number("eth_getTransactionCount", address, "latest")
                found = self._fill_nonce(address, draft._replace(nonce=nonce, gas=gas), sign)
                self._in_doubt = False
                if has_succeeded(found):
                    return as_receipt(found)
                if found:  # it lost a race in its block; if the replay passes, it only had too little gas
                    simulate(self._ask, "eth_call", message, found["blockNumber"])
            raise Failure(f"the write from {address} was overtaken {_ATTEMPTS} times", code="chain_error")
        except (Failure, RpcError) as error:
            raise self.with_fate(error) from error

    def resume(self, raws: list[bytes]) -> Receipt | None:
        rivals: dict[tuple[str, int], list[bytes]] = {}
        for raw in raws:
            transaction, signature = decode(raw)
            rivals.setdefault((to_hex(signer(transaction, signature)), transaction.nonce), []).append(raw)
        self._in_doubt = True
        try:
            for (address, nonce), group in rivals.items():
                settled, found = self._watch(address, nonce, group, 0)
                if not settled and self._revive(group):
                    settled, found = self._watch(address, nonce, group, self._deadline)
                    if not settled:
                        raise _timeout()
                if has_succeeded(found):
                    return as_receipt(found)
        except (Failure, RpcError) as error:
            raise self.with_fate(error) from error
        return None

    def with_fate(self, error: Failure | RpcError) -> Failure:
        failure = error if isinstance(error, Failure) else as_failure(error)
        return with_fate(failure, "unknown" if self._in_doubt else "not_written")

    def _estimate(self, message: dict[str, str]) -> int:
        """Only the pending block has the present time, but a refusal must not rest on what is not yet mined."""
        for _ in range(_ATTEMPTS - 1):
            head = self._number("eth_blockNumber")
            try:
                return int(simulate(self._ask, "eth_estimateGas", message, "pending"), 16)
            except Reverted as refusal:
                if self._refusal_at(message, head) == refusal.data or not self._await_pending(head):
                    raise
        return int(simulate(self._ask, "eth_estimateGas", message, "pending"), 16)

    def _with_margin(self, gas: int) -> int:
        """Only a network that allows more than the usual cap estimates more, and then a block is the bound."""
        most = TRANSACTION_GAS
        if gas > most:
            most = max(gas, int(self._ask("eth_getBlockByNumber", ["latest", False])["gasLimit"], 16))
        return min(gas * 5 // 4 + 50_000, most)

    def _refusal_at(self, message: dict[str, str], block: int) -> bytes | None:
        try:
            self._ask("eth_call", [message, hex(block)])
        except RpcError as error:
            return revert_data(error)
        return None

    def _await_pending(self, head: int) -> bool:
        """Whether a block after `head` came. Waits only while there is something to mine."""
        pending = self._ask("eth_getBlockByNumber", ["pending", False])
        is_coming = pending and pending["transactions"] and int(pending["number"] or hex(head + 1), 16) > head
        until = self._round_end() if is_coming else 0
        while self._number("eth_blockNumber") <= head:
            if not self._pause(until):
                return False
        return True

    def _fill_nonce(self, address: str, transaction: Transaction, sign: Callable[[Transaction], bytes]) -> Any:
        """Our receipt, or None if another transaction took the nonce."""
        raws: list[bytes] = []
        offered = None
        for attempt in range(1, _ATTEMPTS + 1):
            if time.monotonic() >= self._deadline:
                break
            transaction = self._priced(transaction)
            if transaction != offered:  # where gas is free, the same bytes go again
                raws.append(sign(offered := transaction))
            error = self._broadcast(raws[-1])
            cause = classify(error) if error else None
            if error and cause in _FINAL_REFUSALS:
                raise meaning_of(error)
            if cause is Cause.UNDERPRICED and attempt < _ATTEMPTS:
                continue
            if error and not self._in_doubt and cause not in (Cause.NONCE_USED, Cause.NONCE_HELD):
                raise unfunded(address) if cause is Cause.UNFUNDED else error
            until = self._deadline if attempt == _ATTEMPTS else self._round_end()
            settled, found = self._watch(address, transaction.nonce, raws, until)
            if settled:
                return found
        raise _timeout()

    def _priced(self, last: Transaction) -> Transaction:
        """At today's fees, and with both a quarter above the last offer, as a replacement must be."""
        price = self._number("eth_gasPrice")
        base = int(self._ask("eth_getBlockByNumber", ["latest", False]).get("baseFeePerGas") or "0x0", 16)
        step = 1 if last.max_fee else 0
        tip = max(price - base, last.priority_fee * 5 // 4 + step)
        return last._replace(priority_fee=tip, max_fee=max(2 * base + tip, last.max_fee * 5 // 4 + step))

    def _broadcast(self, raw: bytes) -> RpcError | None:
        """The node's refusal, if any. Sending the same bytes twice is harmless."""
        try:
            self._ask("eth_sendRawTransaction", [to_hex(raw)])
        except RpcError as error:
            cause = classify(error)
            if cause is not Cause.ALREADY_KNOWN and (cause, error.code) != (Cause.UNKNOWN, INTERNAL_ERROR):
                self._in_doubt |= cause is Cause.NONCE_USED  # a gateway may have sent it twice
                return error
        self._in_doubt = True
        return None

    def _revive(self, raws: list[bytes]) -> bool:
        """Send a journalled transaction again. False if the node neither takes it nor holds one of its rivals."""
        error = self._broadcast(raws[-1])
        if error and classify(error) in (*_FINAL_REFUSALS, Cause.UNFUNDED, Cause.UNDERPRICED):
            return any(self._ask("eth_getTransactionByHash", [transaction_hash(raw)]) for raw in raws)
        return True

    def _watch(self, address: str, nonce: int, raws: list[bytes], until: float) -> tuple[bool, Any]:
        """Whether the nonce was spent in time, and our receipt if it was spent on us."""
        while True:
            head = self._number("eth_blockNumber")
            found = find_receipt(self._ask, raws)
            if found and is_sealed(found, head):
                return True, found
            is_spent = not found and self._number("eth_getTransactionCount", address, hex(head)) > nonce
            if is_spent and self._spender(address, nonce, head) not in set(map(transaction_hash, raws)):
                return True, find_receipt(self._ask, raws)
            if not self._pause(until):
                return False, None

    def _spender(self, address: str, nonce: int, head: int) -> str | None:
        """Read from the blocks, since a lagging node's lack of a fresh receipt proves nothing."""
        for number in range(head, max(head - _RECENT_BLOCKS, 0), -1):
            for mined in self._ask("eth_getBlockByNumber", [hex(number), True])["transactions"]:
                if mined["from"].lower() == address and int(mined["nonce"], 16) == nonce:
                    return mined["hash"]
        return None

    def _ask(self, method: str, params: list[Any]) -> Any:
        """A request that rides out a short outage, a busy node or a lagging one."""
        until = min(time.monotonic() + _OUTAGE_SECONDS, self._deadline)
        while True:
            try:
                result = self._rpc.request(method, params)
                if result is None and method == "eth_getBlockByNumber" and params[0] != "pending":
                    raise RpcError(INTERNAL_ERROR, "block not found")
                return result
            except Failure as failure:
                self._in_doubt |= method == "eth_sendRawTransaction" and failure.details.get("delivered", True)
                if failure.code != "chain_unreachable" or not self._pause(until):
                    raise
            except RpcError as error:
                if classify(error) not in (Cause.BUSY, Cause.UNKNOWN_BLOCK) or not self._pause(self._deadline):
                    raise

    def _number(self, method: str, *params: str) -> int:
        return int(self._ask(method, list(params)), 16)

    def _pause(self, until: float) -> bool:
        """Sleep, longer as the write ages so as to spare the node, or say that the time is up."""
        now = time.monotonic()
        if now >= until:
            return False
        time.sleep(min(_POLL_SECONDS + (now - self._start) / 10, 1, until - now))
        return True

    def _round_end(self) -> float:
        return min(time.monotonic() + self._round_seconds, self._deadline)


def with_fate(failure: Failure, fate: str) -> Failure:
    """It replaces the fate of a step on the way, such as an enrolment: the caller asked only for the write."""
    message = failure.message.removesuffix(f"; {_FATES.get(failure.details.get('fate', ''))}")
    details = {name: value for name, value in failure.details.items() if name != "delivered"} | {"fate": fate}
    return type(failure)(f"{message}; {_FATES[fate]}", code=failure.code, **details)


def _timeout() -> Failure:
    return Failure("the network did not mine the transaction in time", code="chain_timeout")
