"""The JSON-RPC methods of the embedded chain, under their names on the wire. None of them signs."""

from typing import TYPE_CHECKING, Any

from ...protocol.version import VERSION
from ..rpc import INVALID_PARAMETERS, REJECTED, RpcError, to_hex
from . import parameters
from .answers import block_json, log_json, receipt_json, transaction_json
from .blocks import Block, code_key, nonce_key, slot_key
from .parameters import LogFilter, data, quantity

if TYPE_CHECKING:
    from .chain import EmbeddedChain

_HEAD_TAGS = ("latest", "pending", "safe", "finalized")


class Methods:
    def __init__(self, chain: "EmbeddedChain") -> None:
        self._chain = chain
        self._database = chain.database

    def web3_clientVersion(self) -> str:
        return f"WorkLedger/{VERSION}"

    def net_version(self) -> str:
        return str(self._chain.chain_id)

    def eth_chainId(self) -> str:
        return hex(self._chain.chain_id)

    def eth_blockNumber(self) -> str:
        return hex(self._database.height())

    def eth_gasPrice(self) -> str:
        return "0x0"

    eth_maxPriorityFeePerGas = eth_gasPrice

    def eth_feeHistory(self, count: Any, newest: Any, percentiles: Any = None) -> dict[str, Any]:
        if not isinstance(percentiles, list | None) or len(percentiles or []) > 100:
            raise parameters.invalid("at most 100 percentiles", percentiles)
        last = self._mined(newest)
        size = min(quantity(hex(count) if isinstance(count, int) else count), last + 1, 1024)
        blocks = filter(None, map(self._database.block, range(last + 1 - size, last + 1)))
        return {
            "oldestBlock": hex(last + 1 - size),
            "baseFeePerGas": ["0x0"] * (size + 1),
            "gasUsedRatio": [block.header.gasUsed / block.header.gasLimit for block in blocks],
            "reward": [["0x0"] * len(percentiles or [])] * size,
        }

    def eth_getBlockByNumber(self, tag: Any, with_transactions: Any = False) -> dict[str, Any] | None:
        block = self._database.block(self._number(tag))
        return block_json(block, with_transactions) if block else None

    def eth_getBlockByHash(self, block_hash: Any, with_transactions: Any = False) -> dict[str, Any] | None:
        block = self._database.block_by_hash(data(block_hash, 32))
        return block_json(block, with_transactions) if block else None

    def eth_getTransactionByHash(self, transaction_hash: Any) -> dict[str, Any] | None:
        return transaction_json(block) if (block := self._holder(transaction_hash)) else None

    def eth_getRawTransactionByHash(self, transaction_hash: Any) -> str | None:
        return to_hex(block.raw) if (block := self._holder(transaction_hash)) else None

    def eth_getTransactionReceipt(self, transaction_hash: Any) -> dict[str, Any] | None:
        return receipt_json(block) if (block := self._holder(transaction_hash)) else None

    def eth_getTransactionCount(self, address: Any, tag: Any = "latest") -> str:
        return hex(self._database.value(nonce_key(data(address, 20)), self._mined(tag)))

    def eth_getBalance(self, address: Any, tag: Any = "latest") -> str:
        data(address, 20)
        self._mined(tag)
        return "0x0"

    def eth_getCode(self, address: Any, tag: Any = "latest") -> str:
        return to_hex(self._database.code(self._database.value(code_key(data(address, 20)), self._mined(tag))))

    def eth_getStorageAt(self, address: Any, slot: Any, tag: Any = "latest") -> str:
        return to_hex(self._database.value(slot_key(data(address, 20), quantity(slot)), self._mined(tag)).to_bytes(32))

    def eth_call(self, call: Any, tag: Any = "latest") -> str:
        return to_hex(self._chain.simulate(*parameters.call(call), self._past(tag)).output)

    def eth_estimateGas(self, call: Any, tag: Any = "latest") -> str:
        """Enough gas, not the least: each frame holds some back from the next, so more is needed than is spent."""
        sender, transaction = parameters.call(call)
        past = self._past(tag)
        gas = self._chain.simulate(sender, transaction, past).gas_spent
        while (gas := gas * 9 // 8) < transaction.gas:
            try:
                self._chain.simulate(sender, transaction._replace(gas=gas), past)
            except RpcError:
                continue
            return hex(gas)
        return hex(transaction.gas)

    def eth_sendRawTransaction(self, raw: Any) -> str:
        return to_hex(self._chain.mine(data(raw)).transaction_hash)

    def eth_getLogs(self, query: Any) -> list[dict[str, Any]]:
        given = parameters.fields(query)
        wanted = LogFilter(given)
        if "blockHash" in given:
            first = last = self._number({"blockHash": given["blockHash"]})
        else:
            first, last = (self._number(given.get(end, "latest")) for end in ("fromBlock", "toBlock"))
        if max(first, last) > self._database.height():
            raise RpcError(INVALID_PARAMETERS, "block range extends beyond current head block")
        if first > last:
            raise parameters.invalid("fromBlock at or before toBlock", query)
        return [
            log_json(number, block_hash, transaction_hash, index, log)
            for number, block_hash, transaction_hash, logs in self._database.logs(first, last)
            for index, log in enumerate(logs)
            if wanted.matches(log)
        ]

    def _holder(self, transaction_hash: Any) -> Block | None:
        return self._database.block_of_transaction(data(transaction_hash, 32))

    def _number(self, tag: Any) -> int:
        if isinstance(tag, dict) and "blockHash" in tag:
            if block := self._database.block_by_hash(data(tag["blockHash"], 32)):
                return block.header.number
            raise RpcError(REJECTED, "unknown block")
        if tag in _HEAD_TAGS:
            return self._database.height()
        if tag == "earliest":
            return 0
        return min(quantity(tag.get("blockNumber") if isinstance(tag, dict) else tag), 2**63 - 1)  # SQLite's largest

    def _mined(self, tag: Any) -> int:
        number = self._number(tag)
        if tag not in _HEAD_TAGS and number > self._database.height():
            raise RpcError(REJECTED, "header not found")
        return number

    def _past(self, tag: Any) -> Block | None:
        return None if tag in ("latest", "pending") else self._database.block(self._mined(tag))
