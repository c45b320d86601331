import logging
import traceback
from contextlib import closing

import pytest
from support import faulty_proxy as faults
from support.faulty_proxy import ERRORS, LOG_LIMITS, FaultyProxy
from workledger.ledger.quirks import Cause, Shrink, classify, log_query_advice, revert_data
from workledger.ledger.remote import RemoteChain
from workledger.ledger.rpc import RpcError
from workledger.protocol.errors import BadInput, Failure

from .programs import word

SECRET = "made-up-5ecret"


@pytest.fixture
def proxy(chain):
    with FaultyProxy(chain) as proxy:
        yield proxy


@pytest.fixture
def remote(proxy):
    with closing(RemoteChain(f"{proxy.url}/v2/{SECRET}?key={SECRET}", f"token{SECRET}\n")) as remote:
        yield remote


def refusal(remote, method="eth_blockNumber", *params):
    with pytest.raises(RpcError) as caught:
        remote.request(method, list(params))
    return caught.value


CAUSES = {
    Cause.UNKNOWN_BLOCK: ["geth_past_head", "geth_unknown_block", "besu_unknown_block"],
    Cause.NO_FINALITY_TAG: ["geth_no_finality", "besu_no_finality"],
    Cause.PRUNED: ["pruned"],
    Cause.NONCE_USED: ["geth_nonce_used", "besu_nonce_used", "nethermind_nonce_used"],
    Cause.ALREADY_KNOWN: ["geth_known", "besu_known", "nethermind_known"],
    Cause.NONCE_HELD: ["geth_nonce_held", "besu_nonce_held", "nethermind_nonce_held"],
    Cause.UNDERPRICED: ["underpriced", "nethermind_underpriced"],
    Cause.OVERSIZED: ["geth_oversized"],
    Cause.OUT_OF_GAS: ["geth_gas_cap", "besu_gas_cap", "nethermind_gas_cap"],
    Cause.REVERTED: ["revert", "nethermind_revert"],
    Cause.BUSY: ["indexing", "rate_limit"],
    Cause.UNKNOWN: ["besu_past_head"],  # it means something only for eth_getLogs
}


def test_every_known_error_is_classified(proxy, remote):
    found = {}
    for name, fault in ERRORS.items():
        proxy.inject("*", fault)
        found[name] = refusal(remote)
    expected = {name: cause for cause, names in CAUSES.items() for name in names}
    assert {name: classify(error) for name, error in found.items()} == expected
    assert revert_data(found["revert"]) == revert_data(found["nethermind_revert"]) == bytes.fromhex("12345678")
    advice = [log_query_advice(found[name], 2000) for name in ("geth_past_head", "besu_past_head", "pruned")]
    assert advice == [Cause.UNKNOWN_BLOCK, Cause.UNKNOWN_BLOCK, Cause.PRUNED]
    assert classify(RpcError(-32000, "unknown transaction")) is Cause.UNKNOWN


def test_each_log_limit_gives_a_smaller_span(proxy, remote, sender, key, claims):
    for number in range(1, 25):
        sender.send(key, claims, word(number))
    found = {}
    for name, fault in LOG_LIMITS.items():
        span = 26 if name.endswith("size") else 2000
        proxy.inject("eth_getLogs", fault)
        error = refusal(remote, "eth_getLogs", {"fromBlock": "0x0", "toBlock": hex(span - 1)})
        found[name] = log_query_advice(error, span)
        assert log_query_advice(error, 4) == Shrink(2, False)
        assert log_query_advice(error, 1) is Cause.UNKNOWN
    assert found == {
        "geth": Shrink(100, True),
        "besu": Shrink(1000, False),
        "alchemy_free": Shrink(10, True),
        "alchemy_size": Shrink(22, False),
        "infura_size": Shrink(22, False),
        "reth_size": Shrink(22, False),
        "infura_span": Shrink(100, True),
        "quicknode": Shrink(1000, True),
        "quicknode_trial": Shrink(5, True),
    }
    assert log_query_advice(RpcError(-32005, "batch size exceeded"), 2000) is Cause.UNKNOWN


def test_the_proxy_can_play_a_lagging_backend(proxy, remote, sender, key, claims):
    logs = [log for number in (1, 2) for log in sender.send(key, claims, word(number)).logs]
    for fault, expected in [
        (faults.short_logs, logs[:1]),
        (faults.empty_logs, []),
        (faults.removed_logs, [logs[0] | {"removed": True}, *logs]),
    ]:
        proxy.inject("eth_getLogs", fault)
        assert remote.request("eth_getLogs", [{"fromBlock": "0x0"}]) == expected
    proxy.inject("*", faults.head_behind(2), times=3)
    assert remote.request("eth_getBlockByNumber", ["latest", False])["number"] == "0x1"
    assert remote.request("eth_getBlockByNumber", ["0x2", False]) is None
    assert [remote.request("eth_blockNumber", []) for _ in range(2)] == ["0x1", "0x3"]


def test_a_long_header_and_a_missing_finality_tag(proxy, remote):
    proxy.inject("*", faults.long_extra_data)
    proxy.inject("*", faults.on_tags(ERRORS["geth_no_finality"]), times=None)
    assert len(remote.request("eth_getBlockByNumber", ["latest", False])["extraData"]) > 66
    assert remote.request("eth_getBlockByNumber", ["latest", False])["number"] == "0x0"
    assert classify(refusal(remote, "eth_getBlockByNumber", "finalized", False)) is Cause.NO_FINALITY_TAG


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (faults.lose_reply, "chain_unreachable"),
        (faults.http_status(502), "chain_unreachable"),
        (faults.http_status(404), "chain_unreachable"),
        (faults.http_status(200), "chain_unreachable"),
        (faults.http_status(200, b"[]"), "chain_unreachable"),
        (faults.http_status(401), "unauthorized"),
        (faults.error(-32000, f"no such key: {SECRET}", status=403), -32000),
    ],
)
def test_a_failure_is_tried_once_and_shows_no_secret(proxy, remote, caplog, fault, code):
    caplog.set_level(logging.DEBUG)
    proxy.inject("*", fault)
    with pytest.raises((Failure, RpcError)) as failure:
        remote.request("eth_blockNumber", [])
    assert failure.value.code == code
    assert SECRET not in "".join(traceback.format_exception(failure.value)) + caplog.text
    assert [request["headers"]["Authorization"] for request in proxy.requests] == [f"Bearer token{SECRET}"]


def test_silence_and_an_outage_are_told_apart(proxy):
    with closing(RemoteChain(proxy.url.replace("//", f"//me:{SECRET}@"), timeout_seconds=0.1)) as remote:
        proxy.inject("*", faults.stall(1))
        with pytest.raises(Failure, match="no answer in time") as silence:
            remote.request("eth_blockNumber", [])
        with proxy.outage(), pytest.raises(Failure, match=f"at {proxy.url}: no connection") as outage:
            remote.request("eth_blockNumber", [])
    assert (silence.value.details, outage.value.details) == ({}, {"delivered": False})


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1:1", f"ws://127.0.0.1/{SECRET}", f"http://127.0.0.1:{SECRET}x", "http://["]
)
def test_a_malformed_url_is_bad_input(url):
    with pytest.raises(BadInput) as refused:
        RemoteChain(url)
    assert SECRET not in "".join(traceback.format_exception(refused.value))
