"""Puts the contracts on a chain."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eth_abi.abi import encode
from eth_hash.auto import keccak

from ..contracts.artifact import artifact
from .abi import Call, decode_log
from .own_rlp import encode_rlp
from .rpc import Rpc, from_hex, to_hex
from .sender import Receipt, Sender
from .signing import Key

_GAS_TO_SEND_A_BYTE = 20
_GAS_TO_INITIALISE = 100_000  # for each contract, on average
_PROBE_BYTES = 4096

ITSELF = "itself"


@dataclass(frozen=True)
class Founding:
    core: str
    first_block: int


def deploy(sender: Sender, owner: Key, owner_name: str, case_sensitive: bool, park_after_seconds: int) -> Founding:
    """Deploys the code, then Core's proxy, whose initialiser deploys the ledger's."""
    code = deploy_code(sender, owner, {})
    initialize = Call("Core", "initialize", (code["WorkLedger"], owner_name, case_sensitive, park_after_seconds))
    arguments = encode(["address", "bytes"], [code["Core"], initialize.encode()])
    receipt = sender.send(owner, None, bytes.fromhex(artifact()["ERC1967Proxy"]["creation"]) + arguments)
    return Founding(_created(receipt), receipt.block)


def find_founding(rpc: Rpc) -> Founding | None:
    """On an embedded chain, which begins with its deployment."""
    last = min(int(rpc.request("eth_blockNumber", []), 16), 2 * len(artifact()))
    for log in rpc.request("eth_getLogs", [{"fromBlock": "0x0", "toBlock": hex(last)}]):
        if (event := decode_log(log)) and event[0] == "Founded":
            return Founding(log["address"].lower(), int(log["blockNumber"], 16))
    return None


def most_deployment_gas(rpc: Rpc) -> int:
    """A little over what `deploy` uses, at the price that this network puts on code."""

    def estimate(size: int) -> int:
        return int(rpc.request("eth_estimateGas", [{"data": f"0x61{size:04x}6000f3"}]), 16)  # creates `size` zeros

    creation = estimate(0)
    byte = (estimate(_PROBE_BYTES) - creation) // _PROBE_BYTES
    code_bytes = sum(len(contract["creation"]) // 2 for contract in artifact().values())
    return code_bytes * (byte + _GAS_TO_SEND_A_BYTE) + len(artifact()) * (creation + _GAS_TO_INITIALISE)


def deploy_code(sender: Sender, payer: Key, reusable: Mapping[str, bytes]) -> dict[str, str]:
    """The addresses of the libraries and both implementations. Deploys what `reusable`, code by address, lacks."""
    addresses: dict[str, str] = {}
    for name in [*artifact()["WorkLedger"]["creation_links"], "WorkLedger", "Core"]:
        contract = artifact()[name]
        same = (
            address
            for address, code in reusable.items()
            if code == link(contract["runtime"], places_of(contract), addresses | {ITSELF: address})
        )
        creation = link(contract["creation"], contract["creation_links"], addresses)
        addresses[name] = next(same, None) or _created(sender.send(payer, None, creation))
    return addresses


def latest_creations(rpc: Rpc, creator: str) -> list[str]:
    """Where the creator's last transactions put their code, if they made any. An interrupted upgrade left it there."""
    count = int(rpc.request("eth_getTransactionCount", [creator, "latest"]), 16)
    nonces = range(max(count - 2 * len(artifact()), 0), count)
    return [to_hex(keccak(encode_rlp([from_hex(creator), nonce]))[12:]) for nonce in nonces]


def places_of(contract: Mapping[str, Any]) -> dict[str, list[int]]:
    """The offsets at which deployed code holds each library's address, and its own."""
    return contract["runtime_links"] | {ITSELF: [word + 12 for word in contract["own_address"]]}


def link(code: str, places: Mapping[str, list[int]], addresses: Mapping[str, str]) -> bytes:
    """`code` with each library's address written over its placeholders."""
    for library, offsets in places.items():
        for offset in offsets:
            code = code[: 2 * offset] + from_hex(addresses[library]).hex() + code[2 * offset + 40 :]
    return bytes.fromhex(code)


def _created(receipt: Receipt) -> str:
    assert receipt.contract, "a creation's receipt names the contract"
    return receipt.contract.lower()
