"""The sender on a real anvil, behind a proxy that injects faults."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from support import faulty_proxy as faults
from support.anvil import CHAIN_ID, FREE_GAS, anvil, funded_key
from support.faulty_proxy import ERRORS, FaultyProxy
from workledger.ledger.remote import RemoteChain
from workledger.ledger.rpc import from_hex, to_hex
from workledger.ledger.sender import OutOfGas, Reverted, Sender
from workledger.ledger.signing import Key, Transaction, decode, transaction_hash
from workledger.protocol.errors import BadInput, Failure

from . import programs
from .programs import CLAIMS, CLOCK, GLUTTON, creation, word

SEND = "eth_sendRawTransaction"
# Counts every call, so that a doubled write would show.
COUNTER = "0 SLOAD 1 ADD 0 SSTORE"


@pytest.fixture
def net(anvil_url, node):
    with FaultyProxy(anvil_url) as proxy, closing(RemoteChain(proxy.url)) as remote:
        key, direct, journal = funded_key(node), Sender(node, CHAIN_ID), []

        def deploy(code):
            return direct.send(key, None, creation(code)).contract

        def send(to=None, data=b"", timeout_seconds=20):
            return Sender(remote, CHAIN_ID, timeout_seconds).send(key, to or counter, data, on_signed=journal.append)

        def count():
            return int(node.request("eth_getStorageAt", [counter, "0x0", "latest"]), 16)

        counter = deploy(COUNTER)
        yield SimpleNamespace(**locals())


def rival(node, key, to, data, tip=10**12):
    nonce = int(node.request("eth_getTransactionCount", [key.address, "latest"]), 16)
    node.request(SEND, [to_hex(key.sign(Transaction(CHAIN_ID, nonce, tip, 2 * tip, 200_000, from_hex(to), 0, data)))])


def before(action):
    def fault(request, forward):
        action()
        return forward(request)

    return fault


def failure_of(action):
    with pytest.raises(Failure) as failure:
        action()
    return failure.value


@pytest.mark.parametrize(
    ("method", "fault"),
    [
        (SEND, faults.lose_reply),
        (SEND, faults.lose_request),
        (SEND, ERRORS["rate_limit"]),
        (SEND, faults.after_forwarding(faults.http_status(504))),
        (SEND, faults.after_forwarding(faults.error(-32603, "upstream failed"))),
        *[(SEND, faults.after_forwarding(ERRORS[name])) for name in ("geth_known", "besu_known", "besu_nonce_used")],
        ("eth_getTransactionReceipt", ERRORS["indexing"]),
        ("eth_getTransactionReceipt", faults.result(None)),
        ("eth_estimateGas", faults.lose_reply),
    ],
)
def test_a_fault_neither_loses_nor_doubles_a_write(net, method, fault):
    net.proxy.inject(method, fault, times=3)
    receipt = net.send()
    assert ([receipt.transaction], net.count()) == ([*map(transaction_hash, net.journal)], 1)


@pytest.mark.parametrize("fault", [faults.result("0x" + "00" * 32), ERRORS["underpriced"], ERRORS["besu_nonce_held"]])
def test_a_dropped_or_underpriced_transaction_is_replaced(net, fault):
    net.proxy.inject(SEND, fault)
    receipt = net.send(timeout_seconds=4)
    first, second = (decode(raw)[0] for raw in net.journal[:2])
    assert first.nonce == second.nonce
    assert second.priority_fee > first.priority_fee * 1.1 and second.max_fee > first.max_fee * 1.1
    assert (net.direct.resume(net.journal), net.count()) == (receipt, 1)


def test_a_nonce_that_another_process_took_is_given_up(net, node):
    net.proxy.inject(SEND, before(lambda: rival(node, net.key, net.key.address, b"")))
    receipt = net.send()
    assert [decode(raw)[0].nonce for raw in net.journal] == [1, 2]
    assert (net.direct.resume(net.journal), net.direct.resume(net.journal[:1]), net.count()) == (receipt, None, 1)


def test_threads_share_a_key(net):
    with ThreadPoolExecutor(6) as pool:
        receipts = list(pool.map(lambda _: net.direct.send(net.key, net.counter, b""), range(6)))
    assert len({receipt.transaction for receipt in receipts}) == net.count() == 6


def test_losing_the_race_in_the_block_is_an_ordinary_refusal(net, node):
    claims = net.deploy(CLAIMS)
    net.proxy.inject(SEND, before(lambda: net.direct.send(funded_key(node), claims, word(5))))
    with pytest.raises(Reverted) as refusal:
        net.send(claims, word(5))
    assert refusal.value.data == word(5)
    assert node.request("eth_getTransactionReceipt", [transaction_hash(*net.journal)])["status"] == "0x0"
    assert net.direct.resume(net.journal) is None


def test_a_write_that_grew_dearer_after_its_estimate_is_sent_again(net):
    dear = net.deploy("1 1 SSTORE 1 2 SSTORE 1 3 SSTORE 1 4 SSTORE 1 5 SSTORE")
    net.proxy.inject("eth_estimateGas", faults.result(hex(21_000)))
    assert net.send(dear).transaction == transaction_hash(net.journal[1])


def test_a_refusal_waits_until_its_cause_is_mined(net, node):
    claims = net.deploy(CLAIMS)
    node.request("evm_setAutomine", [False])
    rival(node, funded_key(node), claims, word(5))
    miner = threading.Timer(0.5, node.request, ["evm_mine", []])
    miner.start()
    with pytest.raises(Reverted):
        net.send(claims, word(5))
    assert (int(node.request("eth_getStorageAt", [claims, "0x5", "latest"]), 16), net.journal) == (1, [])
    miner.join()


def test_simulation_runs_at_the_present_time(net, node):
    clock = net.deploy(CLOCK)
    then = int.from_bytes(net.direct.call(None, clock, b"", int(node.request("eth_blockNumber", []), 16)))
    node.request("evm_increaseTime", [1000])
    assert int.from_bytes(net.direct.call(None, clock, b"")) >= then + 990
    assert net.send(net.deploy(f"{then + 900} TIMESTAMP GT @late JUMPI 0 0 REVERT late:"))


def test_a_lack_of_gas_behind_proxies_differs_from_an_empty_revert(net):
    for code, expected in [(GLUTTON, OutOfGas), ("0 0 REVERT", Reverted)]:
        inner = net.deploy(code)
        for address in (inner, net.deploy(programs.proxy(net.deploy(programs.proxy(inner))))):
            with pytest.raises(expected):
                net.send(address)
            with pytest.raises(expected):
                net.direct.call(net.key.address, address, b"")
    net.proxy.inject(SEND, ERRORS["besu_gas_cap"])
    with pytest.raises(OutOfGas):
        net.send()


def test_an_unfunded_key_is_named(net):
    key = Key.generate()
    failure = failure_of(lambda: net.direct.send(key, net.counter, b""))
    assert (failure.code, failure.details, key.address in failure.message) == (
        "unfunded",
        {"fate": "not_written"},
        True,
    )


def test_with_the_network_down_nothing_is_written(net):
    with net.proxy.outage():
        failure = failure_of(lambda: net.send(timeout_seconds=0.3))
    assert (failure.code, failure.details, net.journal) == ("chain_unreachable", {"fate": "not_written"}, [])
    assert "nothing was written" in failure.message


@pytest.mark.parametrize("fault", [faults.lose_reply, faults.lose_request])
def test_an_unknown_fate_is_said_and_settled_later(net, fault):
    net.proxy.inject(SEND, fault, times=None)
    failure = failure_of(lambda: net.send(timeout_seconds=1))
    assert failure.details == {"fate": "unknown"} and "unknown" in failure.message
    with net.proxy.outage():
        assert failure_of(lambda: Sender(net.remote, CHAIN_ID, 0.2).resume(net.journal)).details == {"fate": "unknown"}
    assert net.direct.resume(net.journal).transaction == transaction_hash(*net.journal)
    assert net.count() == 1


def test_a_halted_chain_times_out_and_the_write_lands_once(net, node):
    node.request("evm_setAutomine", [False])
    failure = failure_of(lambda: net.send(timeout_seconds=1))
    assert (failure.code, failure.details) == ("chain_timeout", {"fate": "unknown"})
    miner = threading.Timer(0.3, node.request, ["evm_mine", []])
    miner.start()
    assert net.direct.resume(net.journal) and net.count() == 1
    miner.join()


def test_racers_on_a_free_network_with_a_block_time_get_one_winner():
    with anvil(*FREE_GAS, block_seconds=0.2) as url, closing(RemoteChain(url)) as remote:
        sender = Sender(remote, CHAIN_ID)
        claims = sender.send(Key.generate(), None, creation(CLAIMS)).contract
        with ThreadPoolExecutor(4) as pool:
            attempts = [pool.submit(sender.send, Key.generate(), claims, word(1)) for _ in range(4)]
        assert sorted(type(attempt.exception()).__name__ for attempt in attempts) == ["NoneType", *["Reverted"] * 3]


def test_a_served_embedded_chain_works_as_a_network(chain, sender, key, claims):
    with FaultyProxy(chain) as proxy, closing(RemoteChain(proxy.url)) as remote:
        served = Sender(remote, CHAIN_ID)
        proxy.inject(SEND, faults.lose_reply)
        assert served.send(key, claims, word(1)).block == 2
        proxy.inject(SEND, before(lambda: sender.send(Key.generate(), claims, word(2))))
        journal = []
        with pytest.raises(Reverted):
            served.send(key, claims, word(2), on_signed=journal.append)
        assert (len(journal), served.resume(journal), chain.database.height()) == (1, None, 3)


def test_a_transaction_that_the_node_finds_too_large_is_bad_input(net):
    net.proxy.inject(SEND, ERRORS["geth_oversized"])
    with pytest.raises(BadInput) as refusal:
        net.send()
    assert (refusal.value.code, net.count()) == ("too_large", 0)


def test_a_creation_gets_the_gas_that_the_node_asks_for_it(net):
    def dear_code(request, forward):
        is_capped = "gas" in request["params"][0]
        return (ERRORS["geth_gas_cap"] if is_capped else faults.result(hex(26_000_000)))(request, forward)

    net.proxy.inject("eth_estimateGas", dear_code)
    assert Sender(net.remote, CHAIN_ID).send(net.key, None, creation(COUNTER), on_signed=net.journal.append).contract
    assert decode(net.journal[0])[0].gas == 30_000_000  # a quarter more would not fit in anvil's block
