"""The embedded chain's blocks: one transaction each, under a standard Cancun header.

A block's hash is the keccak of its RLP header, and the roots of its transactions and receipts are the standard ones.
Only the state root differs, since there is no state trie. It is 32 zero bytes at genesis, and then

    keccak(parent's state root + rlp([[key, value], ...]))

over every value that the block changed, in order of key. A value is a number. Its key is the 20-byte address followed
by a 32-byte storage slot, by "nonce", or by "code" (the value is then the code's keccak). No account holds ether.
The genesis block has time 0, and the chain id, in its shortest big-endian form, as extra data.
"""

from typing import Any, NamedTuple

from eth_hash.auto import keccak

from ...protocol.limits import TRANSACTION_GAS
from ..own_rlp import decode_own_rlp, encode_rlp, shortest_bytes
from ..signing import TRANSACTION_TYPE

NO_ADDRESS = bytes(20)
_NO_HASH = bytes(32)
_EMPTY_TRIE = bytes.fromhex("56e81f171bcc55a6ff8345e692c0f86e5b48e01b996cadc001622fb5e363b421")  # keccak of 0x80
_NO_UNCLES = bytes.fromhex("1dcc4de8dec75d7aab85b567b6ccd41ad312451b948a7413f0a142fd40d49347")  # keccak of 0xc0


class Log(NamedTuple):
    address: bytes
    topics: list[bytes]
    data: bytes


class Header(NamedTuple):
    """The fields in their order on the wire, named as JSON-RPC names them."""

    parentHash: bytes = _NO_HASH
    sha3Uncles: bytes = _NO_UNCLES
    miner: bytes = NO_ADDRESS
    stateRoot: bytes = _NO_HASH
    transactionsRoot: bytes = _EMPTY_TRIE
    receiptsRoot: bytes = _EMPTY_TRIE
    logsBloom: bytes = bytes(256)
    difficulty: int = 0
    number: int = 0
    gasLimit: int = TRANSACTION_GAS
    gasUsed: int = 0
    timestamp: int = 0
    extraData: bytes = b""
    mixHash: bytes = _NO_HASH
    nonce: bytes = bytes(8)
    baseFeePerGas: int = 0
    withdrawalsRoot: bytes = _EMPTY_TRIE
    blobGasUsed: int = 0
    excessBlobGas: int = 0
    parentBeaconBlockRoot: bytes = _NO_HASH


class Block(NamedTuple):
    """At genesis, everything after the header is empty."""

    hash: bytes
    header: Header
    raw: bytes
    transaction_hash: bytes
    sender: bytes
    contract: bytes
    logs: list[Log]


class Outcome(NamedTuple):
    """What a successful execution did. `gas_spent` is the gas used before refunds."""

    output: bytes
    gas_used: int
    gas_spent: int
    contract: bytes
    logs: list[Log]
    changes: dict[bytes, int]
    codes: dict[int, bytes]


def slot_key(address: bytes, slot: int) -> bytes:
    return address + slot.to_bytes(32)


def nonce_key(address: bytes) -> bytes:
    return address + b"nonce"


def code_key(address: bytes) -> bytes:
    return address + b"code"


def genesis(chain_id: int) -> Block:
    header = Header(extraData=shortest_bytes(chain_id))
    return Block(keccak(encode_rlp(header)), header, b"", b"", b"", b"", [])


def seal(parent: Block, timestamp: int, raw: bytes, sender: bytes, outcome: Outcome) -> Block:
    from ..libraries import BloomFilter

    items = (item for log in outcome.logs for item in (log.address, *log.topics))
    bloom = int(BloomFilter.from_iterable(items)).to_bytes(256)
    header = Header(
        parentHash=parent.hash,
        stateRoot=keccak(parent.header.stateRoot + encode_rlp(sorted(outcome.changes.items()))),
        transactionsRoot=_root_of_one(raw),
        receiptsRoot=_root_of_one(TRANSACTION_TYPE + encode_rlp([1, outcome.gas_used, bloom, outcome.logs])),
        logsBloom=bloom,
        number=parent.header.number + 1,
        gasUsed=outcome.gas_used,
        timestamp=timestamp,
    )
    return Block(keccak(encode_rlp(header)), header, raw, keccak(raw), sender, outcome.contract, outcome.logs)


def decode_header(encoded: bytes) -> Header:
    fields = zip(Header(), decode_own_rlp(encoded), strict=True)
    values: list[Any] = [int.from_bytes(field) if isinstance(default, int) else field for default, field in fields]
    return Header(*values)


def decode_logs(encoded: bytes) -> list[Log]:
    return [Log(*fields) for fields in decode_own_rlp(encoded)]


def _root_of_one(item: bytes) -> bytes:
    """A Merkle-Patricia trie that holds only index 0 is a single leaf."""
    return keccak(encode_rlp([b"\x20\x80", item]))
