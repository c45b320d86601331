"""What a node's answer to a call or a transaction means."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..protocol.errors import BadInput, Failure
from ..protocol.limits import TRANSACTION_GAS
from .quirks import Cause, classify, revert_data
from .rpc import RpcError, to_hex
from .signing import transaction_hash

Request = Callable[[str, list[Any]], Any]


class Receipt(NamedTuple):
    transaction: str
    block: int
    gas_used: int
    contract: str | None
    logs: list[dict[str, Any]]


class Reverted(Exception):
    """The contract refused. `data` is its encoded error."""

    def __init__(self, data: bytes) -> None:
        super().__init__(f"reverted with {to_hex(data)}")
        self.data = data


class OutOfGas(Exception):
    """The work does not fit in one transaction."""


def simulate(request: Request, method: str, message: dict[str, str], block: str) -> str:
    try:
        return request(method, [message, block])
    except RpcError as error:
        if classify(error) is Cause.UNFUNDED:
            raise unfunded(message.get("from")) from error
        meaning = meaning_of(error)
        if isinstance(meaning, Reverted) and not meaning.data and _burns_all_gas(request, message, block):
            raise OutOfGas("out of gas") from error
        raise meaning from error


def _burns_all_gas(request: Request, message: dict[str, str], block: str) -> bool:
    """A proxy passes on a lack of gas as a revert without data, so repeat the call from code that measures it."""
    if "to" not in message:
        return False
    # Copy the input, CALL the contract with it, and return GAS. Each frame keeps back a 64th of what it has.
    meter = f"0x365f5f375f5f365f3473{message['to'][2:]}5af15a5f5260205ff3"
    caller = message.get("from", to_hex(bytes(20)))
    try:
        left = request("eth_call", [message | {"to": caller}, block, {caller: {"code": meter}}])
    except RpcError:
        return False  # this node cannot override state
    return left != "0x" and int(left, 16) < TRANSACTION_GAS // 8


def call_message(sender: str | None, to: str | None, data: bytes, value: int) -> dict[str, str]:
    """A creation names no gas: the price of code is the network's, and may pass our limit for a call (EIP-8037)."""
    fields = {"from": sender, "to": to, "data": to_hex(data), "value": hex(value), "gas": to and hex(TRANSACTION_GAS)}
    return {name: field for name, field in fields.items() if field}


def find_receipt(request: Request, raws: list[bytes]) -> Any:
    return next(filter(None, (request("eth_getTransactionReceipt", [transaction_hash(raw)]) for raw in raws)), None)


def is_sealed(found: Any, head: int) -> bool:
    """Some rollups give a receipt while its block is still being built, when no read shows the write yet."""
    return int(found["blockNumber"] or hex(head + 1), 16) <= head and bool(int(found["blockHash"] or "0x0", 16))


def has_succeeded(found: Any) -> bool:
    return bool(found and int(found["status"], 16))


def as_receipt(found: dict[str, Any]) -> Receipt:
    block, gas_used = int(found["blockNumber"], 16), int(found["gasUsed"], 16)
    return Receipt(found["transactionHash"], block, gas_used, found.get("contractAddress"), found["logs"])


def meaning_of(error: RpcError) -> Exception:
    match classify(error):
        case Cause.REVERTED:
            return Reverted(revert_data(error))
        case Cause.OUT_OF_GAS:
            return OutOfGas(error.message)
        case Cause.OVERSIZED:
            message = f"the node takes no transaction this large ({error.message}): claim folders, or split the work"
            return BadInput(message, code="too_large")
        case _:
            return as_failure(error)


def as_failure(error: RpcError) -> Failure:
    return Failure(f"the chain answered: {error.message}", code="chain_error")


def unfunded(address: str | None) -> Failure:
    return Failure(f"{address} cannot pay on this network: send it funds", code="unfunded")
