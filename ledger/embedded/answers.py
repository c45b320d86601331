"""Blocks, transactions, receipts and logs in the shapes of JSON-RPC."""

from typing import Any

from ..own_rlp import encode_rlp
from ..rpc import to_hex
from ..signing import decode
from .blocks import Block, Log


def block_json(block: Block, with_transactions: bool) -> dict[str, Any]:
    fields = block.header._asdict().items()
    raws = [block.raw] if block.raw else []
    return {name: hex(value) if isinstance(value, int) else to_hex(value) for name, value in fields} | {
        "hash": to_hex(block.hash),
        "size": hex(len(encode_rlp([block.header, raws, [], []]))),
        "transactions": [
            transaction_json(block) if with_transactions else to_hex(block.transaction_hash) for _ in raws
        ],
        "uncles": [],
        "withdrawals": [],
    }


def transaction_json(block: Block) -> dict[str, Any]:
    transaction, (parity, r, s) = decode(block.raw)
    return _placement(block, transaction.to) | {
        "hash": to_hex(block.transaction_hash),
        "chainId": hex(transaction.chain_id),
        "nonce": hex(transaction.nonce),
        "gas": hex(transaction.gas),
        "gasPrice": "0x0",
        "maxFeePerGas": hex(transaction.max_fee),
        "maxPriorityFeePerGas": hex(transaction.priority_fee),
        "value": hex(transaction.value),
        "input": to_hex(transaction.data),
        "accessList": [
            {"address": to_hex(address), "storageKeys": [to_hex(slot) for slot in slots]}
            for address, slots in transaction.access_list
        ],
        "yParity": hex(parity),
        "v": hex(parity),
        "r": hex(r),
        "s": hex(s),
    }


def receipt_json(block: Block) -> dict[str, Any]:
    header = block.header
    return _placement(block, decode(block.raw)[0].to) | {
        "transactionHash": to_hex(block.transaction_hash),
        "status": "0x1",
        "gasUsed": hex(header.gasUsed),
        "cumulativeGasUsed": hex(header.gasUsed),
        "effectiveGasPrice": "0x0",
        "contractAddress": to_hex(block.contract) if block.contract else None,
        "logsBloom": to_hex(header.logsBloom),
        "logs": [
            log_json(header.number, block.hash, block.transaction_hash, index, log)
            for index, log in enumerate(block.logs)
        ],
    }


def log_json(number: int, block_hash: bytes, transaction_hash: bytes, index: int, log: Log) -> dict[str, Any]:
    return {
        "address": to_hex(log.address),
        "topics": [to_hex(topic) for topic in log.topics],
        "data": to_hex(log.data),
        "blockNumber": hex(number),
        "blockHash": to_hex(block_hash),
        "transactionHash": to_hex(transaction_hash),
        "transactionIndex": "0x0",
        "logIndex": hex(index),
        "removed": False,
    }


def _placement(block: Block, to: bytes) -> dict[str, Any]:
    return {
        "type": "0x2",
        "blockHash": to_hex(block.hash),
        "blockNumber": hex(block.header.number),
        "transactionIndex": "0x0",
        "from": to_hex(block.sender),
        "to": to_hex(to) if to else None,
    }
