import importlib
import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import rlp
from eth.vm.forks.cancun.blocks import CancunBlockHeader
from eth_account import Account
from eth_hash.auto import keccak
from eth_keys.constants import SECPK1_N
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.anvil import CHAIN_ID
from support.faulty_proxy import FaultyProxy
from support.tools import require_tool
from web3 import Web3
from workledger.ledger.embedded.chain import EmbeddedChain
from workledger.ledger.embedded.methods import Methods
from workledger.ledger.embedded.provider import EmbeddedProvider
from workledger.ledger.own_rlp import encode_rlp
from workledger.ledger.rpc import RpcError, from_hex, to_hex
from workledger.ledger.sender import OutOfGas, Reverted
from workledger.ledger.signing import Key, Transaction, decode
from workledger.protocol.errors import BadInput, Failure

from .programs import CLOCK, GLUTTON, creation, proxy, word


def height(chain):
    return int(chain.request("eth_blockNumber", []), 16)


def test_signing_agrees_with_eth_account(key):
    fields = {"chainId": 5, "nonce": 0, "maxPriorityFeePerGas": 1, "maxFeePerGas": 300, "gas": 90_000, "value": 0}
    expected = Account.sign_transaction(fields | {"to": "0x" + "11" * 20, "data": b"\0hi"}, key.secret)
    assert key.sign(Transaction(5, 0, 1, 300, 90_000, b"\x11" * 20, 0, b"\0hi")) == expected.raw_transaction
    assert repr(key) == f"Key({Account.from_key(key.secret).address.lower()})"


@pytest.mark.parametrize("secret", [b"", bytes(32), b"\xff" * 32])
def test_a_bad_secret_is_refused(secret):
    with pytest.raises(BadInput):
        Key(secret)


def test_a_revert_is_not_mined(chain, sender, key, claims):
    journal = []
    receipt = sender.send(key, claims, word(5), on_signed=journal.append)
    with pytest.raises(Reverted) as refusal:
        sender.send(key, claims, word(5), on_signed=journal.append)
    assert (refusal.value.data, height(chain)) == (word(5), receipt.block)
    assert (sender.resume(journal[:1]), sender.resume(journal[1:])) == (receipt, None)


def test_past_state_stays_readable(chain, sender, key, claims):
    blocks = [sender.send(key, claims, word(number)).block for number in (1, 2)]
    assert [sender.call(None, claims, word(9), block) for block in (1, *blocks, None)] == [*map(word, (1, 2, 3, 3))]
    assert chain.request("eth_getStorageAt", [claims, "0x0", hex(blocks[0])]) == to_hex(word(1))
    assert chain.request("eth_getCode", [claims, "0x0"]) == "0x"
    assert chain.request("eth_getTransactionCount", [key.address, "0x1"]) == "0x1"


def test_time_follows_the_clock_and_never_runs_backwards(chain, sender, key, clock):
    start, address = int(clock.now), sender.send(key, None, creation(CLOCK)).contract
    sender.send(key, address, b"")
    clock.now += 100
    assert (sender.call(None, address, b""), sender.call(None, address, b"", 2)) == (word(start + 100), word(start))
    clock.now -= 500
    assert chain.request("eth_getBlockByNumber", [hex(sender.send(key, address, b"").block)])["timestamp"] == hex(start)


def test_the_header_is_standard_and_the_state_root_is_as_documented(chain, sender, key, claims):
    sender.send(key, claims, word(5))
    parent, block = chain.database.block(1), chain.database.block(2)
    assert rlp.decode(encode_rlp(block.header), CancunBlockHeader).hash == block.hash
    changes = [[from_hex(claims) + word(0), 1], [from_hex(claims) + word(5), 1], [from_hex(key.address) + b"nonce", 2]]
    assert block.header.stateRoot == keccak(parent.header.stateRoot + rlp.encode(sorted(changes)))


def test_limits_of_gas_and_code(sender, key):
    front = sender.send(key, None, creation(proxy(sender.send(key, None, creation(GLUTTON)).contract))).contract
    for action in (lambda: sender.send(key, front, b""), lambda: sender.call(None, front, b"")):
        with pytest.raises(OutOfGas):
            action()
    assert sender.send(key, None, creation(bytes(24_576))).contract
    with pytest.raises(Failure, match="max code size"):
        sender.send(key, None, creation(bytes(24_577)))
    with pytest.raises(Failure, match="max initcode size"):
        sender.send(key, None, bytes(49_153))


def test_unsound_transactions_are_refused(chain, key, claims):
    sound = {"chain_id": CHAIN_ID, "nonce": 1, "priority_fee": 0, "max_fee": 0, "gas": 99_999, "value": 0}

    def signed(**changes):
        return key.sign(Transaction(**sound | changes, to=from_hex(claims), data=word(1)))

    transaction, (parity, r, s) = decode(signed())
    for raw, reason in [
        (signed(chain_id=1), "chain id"),
        (signed(nonce=0), "nonce too low"),
        (signed(nonce=2), "nonce too high"),
        (signed(gas=2**24 + 1), "gas limit too high"),
        (signed(gas=21_000), "intrinsic gas"),
        (signed(gas=30_000), "out of gas"),
        (signed(value=1), "insufficient funds"),
        (transaction.encode(1 - parity, r, SECPK1_N - s), "invalid signature"),
        (transaction.encode(parity, 5, s), "invalid signature"),
        (signed()[:-1], "malformed"),
        (b"\x02", "malformed"),
        (b"\x02\x8c" + bytes(12), "malformed"),
        (b"\x02" + encode_rlp([[b"a"]] * 12), "malformed"),
        (b"", "type not supported"),
    ]:
        with pytest.raises(RpcError, match=reason):
            chain.request("eth_sendRawTransaction", [to_hex(raw)])
    assert height(chain) == 1
    chain.request("eth_sendRawTransaction", [to_hex(signed())])


def test_log_filters(chain, sender, key, claims):
    logs = [log for number in (1, 2, 3) for log in sender.send(key, claims, word(number)).logs]
    one, _, three = (log["topics"][1] for log in logs)

    def found(**query):
        return chain.request("eth_getLogs", [{"fromBlock": "earliest"} | query])

    assert found() == found(address=[key.address, claims]) == found(topics=[logs[0]["topics"][0]]) == logs
    assert found(address=key.address) == found(topics=[one]) == found(topics=[None, None, None]) == []
    assert found(topics=[None, [one, three]]) == [logs[0], logs[2]]
    assert found(fromBlock="0x3", toBlock="0x3") == found(blockHash=logs[1]["blockHash"]) == [logs[1]]
    for query, reason in [({"toBlock": "0x5"}, "beyond current head"), ({"blockHash": one}, "unknown block")]:
        with pytest.raises(RpcError, match=reason):
            found(**query)


ATOMS = st.sampled_from([None, True, 1, -1, 1.5, "", "latest", "0x", "0x0", "0x" + "f" * 64, "0x" + "1" * 40, "é"])
NAMES = st.sampled_from(["to", "from", "data", "gas", "value", "topics", "address", "fromBlock", "blockHash"])
VALUES = st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3))


@settings(suppress_health_check=list(HealthCheck), max_examples=120)
@given(st.lists(VALUES, max_size=3))
def test_any_parameters_get_json_or_an_rpc_error(chain, params):
    for method in vars(Methods):
        try:
            json.dumps(chain.request(method, params))
        except RpcError as error:
            json.dumps(error.to_json())


@pytest.mark.parametrize("method", ["eth_sendTransaction", "eth_sign", "eth_accounts", "__init__", "_number"])
def test_nothing_signs(chain, method):
    with pytest.raises(RpcError) as refusal:
        chain.request(method, [])
    assert refusal.value.code == -32601


def test_racing_threads_get_one_winner_each(chain, sender, key, claims):
    def claim(attempt):
        try:
            return sender.send(Key.generate() if attempt % 2 else key, claims, word(1 + attempt % 5)).block
        except Reverted:
            return None

    with ThreadPoolExecutor(8) as pool:
        assert sorted(filter(None, pool.map(claim, range(40)))) == [2, 3, 4, 5, 6]


def test_reads_do_not_wait_for_a_write(chain, sender, claims):
    with ThreadPoolExecutor(1) as pool, chain.database.writing():
        assert pool.submit(height, chain).result(timeout=30) == 1
        assert pool.submit(sender.call, None, claims, word(1)).result(timeout=30) == word(1)


def test_only_what_is_needed_is_imported(chain, claims):
    script = """
import pathlib, sys
from workledger.ledger.embedded.chain import EmbeddedChain
import workledger.ledger.sender
chain = EmbeddedChain(pathlib.Path(sys.argv[1]))
chain.request("eth_getLogs", [{}])
chain.request("eth_getBlockByNumber", ["latest", True])
assert "eth" not in sys.modules
chain.warm()
assert "eth" in sys.modules and not {"web3", "eth_account", "py_ecc.bls"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, chain.database.path], check=True)


def test_other_users_of_py_evm_still_get_the_deferred_curves():
    pyevm = importlib.import_module("workledger.ledger.embedded.pyevm")
    with pytest.raises(AttributeError, match="NoneType"):  # the real function was reached, and looked at its argument
        pyevm._Deferred("curves").bls12_g1_add(None)


def test_files_that_are_not_ours_are_refused(chain, tmp_path):
    path = chain.database.path
    with pytest.raises(Failure, match="exists"):
        EmbeddedChain.create(path, 1)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")
    (tmp_path / "text").write_text("not a database, " * 20)
    for name, code in [(path.name, "newer_format"), ("text", "damaged"), ("absent", "disk")]:
        with pytest.raises(Failure, match=name) as failure:
            EmbeddedChain(tmp_path / name)
        assert failure.value.code == code
    assert not (tmp_path / "absent").exists()


def test_web3_can_use_it(chain, key, claims):
    web3 = Web3(EmbeddedProvider(chain))
    call = {"to": Web3.to_checksum_address(claims), "data": word(4)}
    fees = {"maxFeePerGas": web3.eth.gas_price, "maxPriorityFeePerGas": web3.eth.max_priority_fee}
    fields = call | fees | {"gas": web3.eth.estimate_gas(call), "nonce": 1, "chainId": web3.eth.chain_id}
    name = web3.eth.send_raw_transaction(Account.sign_transaction(fields, key.secret).raw_transaction)
    receipt = web3.eth.wait_for_transaction_receipt(name)
    assert receipt["gasUsed"] <= fields["gas"] < receipt["gasUsed"] * 2
    assert web3.eth.get_logs({"address": call["to"]}) == receipt["logs"] != []
    assert web3.eth.get_block("latest", True)["transactions"] == [web3.eth.get_transaction(name)]
    assert web3.eth.fee_history(2, "latest", [50])["baseFeePerGas"] == [0, 0, 0]


def test_cast_can_read_it(chain, sender, key, claims):
    receipt = sender.send(key, claims, word(4))
    with FaultyProxy(chain) as server:

        def cast(*words):
            command = [require_tool("cast"), *words, "--rpc-url", server.url]
            return subprocess.run(command, capture_output=True, text=True, check=True).stdout

        assert receipt.logs[0]["blockHash"] in cast("block", "latest", "--full")
        assert str(receipt.gas_used) in cast("receipt", receipt.transaction)
        assert key.address in cast("tx", receipt.transaction).lower()
        assert receipt.transaction in cast("logs", "--from-block", "0", "--address", claims)
        assert cast("call", claims, "--data", to_hex(word(5))).strip() == to_hex(word(2))
