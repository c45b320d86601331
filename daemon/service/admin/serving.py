"""What `serve` passes on from other machines. It all comes here, so the daemon stays the chain's only writer."""

import base64
from collections.abc import Callable
from typing import Any

from ....ledger.embedded import parameters
from ....ledger.rpc import INVALID_PARAMETERS, REJECTED, RpcError, to_hex
from ....ledger.signing import decode, message_signer, signer
from ....offchain.store import BodyAltered, BodyMissing, digest
from ....protocol.errors import BadInput
from ...network.served_store import DESCRIBE, GET_BODY, PUT_BODY, statement
from ...network.tokens import token_to_require
from ...network.windows import WINDOW_BLOCKS
from ..base.access import Admin, Records
from ..base.operation import Json, operation
from .members import roles_of

_MOST_LOGS = 10_000
_LIMIT_EXCEEDED = -32005


@operation("serving", is_activity=False)
def serving(admin: Admin) -> Json:
    _require_embedded(admin)
    token, file = token_to_require(admin.host.state)
    return _describe(admin, []) | {"token": token, "token_file": file and str(file)}


@operation("served_request", is_activity=False)
def served_request(admin: Admin, method: str, params: list[Any]) -> Json:
    """A JSON-RPC answer's `result` or `error`."""
    _require_embedded(admin)
    try:
        if guarded := _GUARDED.get(method):
            return {"result": guarded(admin, params)}
        if method in ("eth_call", "eth_estimateGas"):
            _require_our_contract(admin, parameters.call(_argument(params, 0))[1].to)
        return {"result": admin.node.rpc.request(method, params)}
    except RpcError as error:
        return {"error": error.to_json()}


def _describe(admin: Admin, _: list[Any]) -> Json:
    return admin.node.config.model_dump(include={"chain_id", "core", "first_block"})


def _send(admin: Admin, params: list[Any]) -> str:
    try:
        transaction, signature = decode(parameters.data(_argument(params, 0)))
        sender = signer(transaction, signature)
    except ValueError as error:
        raise RpcError(REJECTED, str(error)) from None
    with admin.turn():  # so that nothing is written between a local agent's look and its write
        _require_member(admin, sender)
        _require_our_contract(admin, transaction.to)
        sent = admin.node.rpc.request("eth_sendRawTransaction", params)
        admin.node.scanner.catch_up()
    return sent


def _get_logs(admin: Admin, params: list[Any]) -> list[Any]:
    """The refusals are in the words of well-known nodes, which clients know how to heed."""
    rpc, query = admin.node.rpc, parameters.fields(_argument(params, 0))
    head = admin.node.contracts.head()
    first, last = (_block_number(query.get(end), head) for end in ("fromBlock", "toBlock"))
    if last - first >= WINDOW_BLOCKS:
        raise RpcError(INVALID_PARAMETERS, f"exceed maximum block range {WINDOW_BLOCKS}")
    if len(logs := rpc.request("eth_getLogs", params)) > _MOST_LOGS and first < last:
        raise RpcError(_LIMIT_EXCEEDED, f"query returned more than {_MOST_LOGS} results")
    return logs


def _get_body(records: Records, params: list[Any]) -> str | None:
    try:
        return base64.b64encode(records.bodies.store.get(str(_argument(params, 0)))).decode()
    except BodyMissing:
        return None
    except BodyAltered as altered:
        raise RpcError(REJECTED, f"the body {altered.details['digest']} was altered", altered.code) from None


def _put_body(admin: Admin, params: list[Any]) -> str:
    try:
        content = base64.b64decode(_argument(params, 0), validate=True)
        signed = statement(admin.node.config.chain_id, digest(content))
        sender = message_signer(signed, parameters.data(_argument(params, 1), 65))
    except (ValueError, TypeError) as error:
        raise RpcError(INVALID_PARAMETERS, f"invalid argument: {error}") from None
    _require_member(admin, sender)
    return admin.bodies.store.put(content)


_GUARDED: dict[str, Callable[[Admin, list[Any]], Any]] = {
    "eth_sendRawTransaction": _send,
    "eth_getLogs": _get_logs,
    DESCRIBE: _describe,
    GET_BODY: _get_body,
    PUT_BODY: _put_body,
}


def _argument(params: list[Any], position: int) -> Any:
    if position >= len(params):
        raise RpcError(INVALID_PARAMETERS, f"missing value for required argument {position}")
    return params[position]


def _block_number(tag: Any, head: int) -> int:
    if tag in (None, "latest", "pending", "safe", "finalized"):
        return head
    return 0 if tag == "earliest" else parameters.quantity(tag)


def _require_member(records: Records, sender: bytes) -> None:
    """Gas is free, so a stranger's call to a mere view would be mined, and kept for ever."""
    if not roles_of(records, to_hex(sender)):
        raise RpcError(REJECTED, f"{to_hex(sender)} is not a member of this ledger")


def _require_our_contract(admin: Admin, to: bytes) -> None:
    """No caller's own code is run: only the two contracts, whose every loop is bounded."""
    if to_hex(to) not in admin.node.contracts.addresses.values():
        raise RpcError(REJECTED, "only Core and the ledger can be called here; upgrade on the serving machine")


def _require_embedded(admin: Admin) -> None:
    if admin.node.config.rpc:
        raise BadInput("this ledger's chain is not on this machine, so there is nothing to serve")
