"""The index behind a node that limits, lags, lies, reorganises or is down."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support import faulty_proxy as faults
from support.anvil import anvil
from support.faulty_proxy import ERRORS, LOG_LIMITS, FaultyProxy
from support.git import Repository
from support.networks import Machine, admit, ask, clone_of, found_on
from support.project import Project
from workledger.client import Failure, NotFound
from workledger.daemon.index.index import Index
from workledger.daemon.network import follower
from workledger.daemon.network.scanner import NetworkScanner
from workledger.daemon.network.windows import WINDOW_BLOCKS
from workledger.ledger.abi import Call
from workledger.ledger.contracts import Contracts
from workledger.ledger.remote import RemoteChain
from workledger.ledger.sender import Sender

LOGS, SEND = "eth_getLogs", "eth_sendRawTransaction"


def contents(index):
    tables = index.column("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'similar%'")
    tables = [table for table in tables if not table.startswith("text_search_")]  # SQLite's own, which keep history
    found = {table: sorted(map(tuple, index.rows(f"SELECT * FROM {table}")), key=repr) for table in tables}
    return found | {"similar": sorted(map(tuple, index.rows("SELECT id, title, body FROM similar_items")))}


def scanned(node, url):
    """An index built from nothing, through `url`."""
    with closing(RemoteChain(url)) as chain, closing(Index.create(":memory:")) as index:
        contracts = Contracts(Sender(chain, node.config.chain_id), *node.contracts.addresses.values())
        NetworkScanner(contracts, index, node.bodies.store, node.bodies.store, node.config.first_block).catch_up()
        return contents(index)


def spans(proxy):
    return [(int(query["fromBlock"], 16), int(query["toBlock"], 16)) for (query,) in proxy.params_of(LOGS)]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A finished history of both contracts' events, with empty stretches. Gives its URL, node and index."""
    project = Project(Repository.create(tmp_path_factory.mktemp("history")).path)
    with anvil() as url, closing((home := Machine(project)).host):
        found_on(project, url, api=home.api())
        for number in range(8):
            agent = home.api(f"agent-{number % 3}")
            agent.propose(f"Work {number}", paths=[f"src/{number}"], take=True)
            agent.report_gap(f"Gap {number}")
            ask(url, "anvil_mine", hex(15))
        home.api().intervene("The last event")
        ask(url, "anvil_mine", hex(3))
        home.api().status()
        yield url, home.node, contents(home.node.index)


def pruned_state(request, forward):
    head = forward({"method": "eth_blockNumber", "params": []}).body["result"]
    if request["params"][1] in ("pending", head):
        return forward(request)
    return faults.error(-32000, "missing trie node")(request, forward)


def without(position):
    return faults.change_result(lambda logs: logs[:position] + logs[position + 1 :])


SMALL = (LOGS, LOG_LIMITS["alchemy_free"], None)
FAULTS = {
    **{name: [(LOGS, limit, None)] for name, limit in LOG_LIMITS.items()},
    **{name: [(LOGS, ERRORS[name], 2)] for name in ERRORS if name.endswith(("past_head", "unknown_block"))},
    **{name: [("*", faults.on_tags(ERRORS[name]), None)] for name in ("geth_no_finality", "besu_no_finality")},
    "rate_limit": [("*", ERRORS["rate_limit"], 2), (LOGS, ERRORS["rate_limit"], 1)],
    "gateway": [(LOGS, faults.http_status(502), 1), (LOGS, faults.lose_reply, 1)],
    "empty": [(LOGS, faults.empty_logs, 2)],
    "short": [(LOGS, faults.short_logs, 2)],
    "hole": [(LOGS, without(9), 2)],
    "short in a middle window": [(LOGS, SMALL[1], 2), (LOGS, faults.short_logs, 1), SMALL],
    "short, and no old state": [
        ("eth_call", pruned_state, None),
        (LOGS, SMALL[1], 2),
        (LOGS, faults.short_logs, 1),
        SMALL,
    ],
    "removed": [(LOGS, faults.removed_logs, None)],
    "long extra data": [("eth_getBlockByNumber", faults.long_extra_data, None)],
    "missing block": [("eth_getBlockByNumber", faults.result(None), 2)],
}


@pytest.mark.parametrize("name", FAULTS)
def test_the_index_is_the_same_behind_a_faulty_node(history, name):
    url, node, expected = history
    with FaultyProxy(url) as proxy:
        for fault in FAULTS[name]:
            proxy.inject(*fault)
        assert scanned(node, proxy.url) == expected


def test_a_stated_limit_is_kept_and_no_window_passes_the_ceiling(history, monkeypatch):
    url, node, _ = history
    with FaultyProxy(url) as proxy:
        proxy.inject(*SMALL)
        scanned(node, proxy.url)
        assert [last - first + 1 > 10 for first, last in spans(proxy)].count(True) == 1
    assert WINDOW_BLOCKS == 2000
    monkeypatch.setattr("workledger.daemon.network.windows.WINDOW_BLOCKS", 50)
    with FaultyProxy(url) as proxy:
        scanned(node, proxy.url)
        asked = spans(proxy)
        assert asked[0] == (node.config.first_block, node.config.first_block + 49)
        assert all(last - first < 50 for first, last in asked)


def test_logs_that_are_dropped_or_never_complete_are_reported(history, monkeypatch):
    url, node, _ = history
    monkeypatch.setattr("workledger.daemon.network.scanner._PAUSES_SECONDS", (0, 0))
    for fault, words in [(ERRORS["pruned"], "dropped the history"), (faults.short_logs, "count of events")]:
        with FaultyProxy(url) as proxy, pytest.raises(Failure, match=words):
            proxy.inject(LOGS, fault, times=None)
            scanned(node, proxy.url)


def test_each_write_lands_once_through_every_error_of_sending(home, proxy, anvil_url):
    sent_anyway = [name for name in ERRORS if name.endswith(("nonce_used", "known"))]
    cases = [
        *((SEND, faults.after_forwarding(ERRORS[name])) for name in sent_anyway),
        *((SEND, ERRORS[name]) for name in ("geth_nonce_held", "besu_nonce_held", "underpriced", "rate_limit")),
        (SEND, faults.lose_reply),
        (SEND, faults.lose_request),
        ("eth_getTransactionReceipt", ERRORS["indexing"]),
        (LOGS, faults.empty_logs),
    ]
    home.project.configure('network_timeout = "8s"')
    for number, (method, fault) in enumerate(cases, 1):
        proxy.inject(method, fault)
        assert home.api().propose(f"Work {number}", paths=[f"src/{number}"])["id"] == f"P{number}"
    proxy.inject("eth_getBlockByNumber", faults.head_behind(2), times=2)
    assert home.api().list()["total"] == len(cases)
    assert contents(home.node.index) == scanned(home.node, anvil_url)


@pytest.fixture
def own(bare_project, machine, leaving):
    """A machine on a chain that no other test uses, and the proxy between them."""
    proxy = leaving.enter_context(FaultyProxy(leaving.enter_context(anvil())))
    home = machine(bare_project)
    found_on(bare_project, proxy.url, api=home.api())
    return home, proxy


def test_reorgs_are_undone_without_scanning_from_the_start(own):
    home, proxy = own
    owner, url = home.api(), proxy.url
    for title in ("Kept", "Lost", "Also lost"):
        owner.propose(title, paths=[title])
    owner.take("P1")
    ask(url, "anvil_reorg", 3, [])
    proxy.requests.clear()
    assert [(item["title"], item["state"]) for item in owner.list()["items"]] == [("Kept", "ready")]
    assert owner.propose("Instead", paths=["Lost"])["id"] == "P2"
    assert min(spans(proxy))[0] > home.node.index.history("P1")[0].block
    assert contents(home.node.index) == scanned(home.node, url)

    ask(url, "anvil_mine", hex(3))  # empty blocks only
    owner.status()
    ask(url, "anvil_reorg", 2, [])
    assert owner.list()["total"] == 2
    assert contents(home.node.index) == scanned(home.node, url)

    home.host.close()  # while the daemon is away, and to a shorter chain
    ask(url, "anvil_rollback", 4)
    assert [item["title"] for item in owner.list()["items"]] == ["Kept"]
    assert contents(home.node.index) == scanned(home.node, url)

    ask(url, "anvil_reset")
    assert "no WorkLedger contract" in owner.list()["stale"]
    with pytest.raises(Failure, match=r"no WorkLedger contract.*nothing was written"):
        owner.note("P1", "To nobody")


def test_work_is_handed_out_only_once_its_lease_is_confirmed(own, eventually):
    home, proxy = own
    owner, url = home.api(), proxy.url
    home.project.configure("confirmations = 2")
    owner.propose("First", paths=["a"])
    with ThreadPoolExecutor() as pool:
        taking = pool.submit(owner.take)
        eventually(lambda: owner.show("P1")["state"] == "building")
        ask(url, "anvil_reorg", 1, [])  # the lease is sent again
        ask(url, "anvil_mine")
        eventually(lambda: owner.show("P1")["state"] == "building")
        block = home.node.index.history("P1")[-1].block
        ask(url, "anvil_mine", hex(block + 1 - int(ask(url, "eth_blockNumber"), 16)))
        seen = len(proxy.requests)
        eventually(lambda: taking.done() or len(proxy.requests) > seen + 8)
        assert not taking.done()
        ask(url, "anvil_mine")
        assert taking.result()["attempt"] == 1

    owner.propose("Second", paths=["b"])
    home.project.configure('network_timeout = "2s"')
    with pytest.raises(Failure) as unconfirmed:
        owner.take()
    assert (unconfirmed.value.code, unconfirmed.value.next) == ("unconfirmed", ["workledger release P2 --attempt 1"])


def test_with_the_network_down_reads_say_their_age_and_writes_their_fate(bare_project, proxy):
    found_on(bare_project, proxy.url)
    bare_project.json("propose", "First", "--path", "a")
    assert "stale" not in bare_project.json("list")
    with proxy.outage():
        for daemon in ("running", "started while it is down"):
            reply = bare_project.json("list")
            assert reply["total"] == 1 and reply["index_age_seconds"] >= 0 and "cannot reach" in reply["stale"]
            failure = bare_project.refused("propose", "Second", "--path", "b", expect=1)
            assert (failure["code"], failure["fate"]) == ("chain_unreachable", "not_written")
            pid = bare_project.api().daemon_status()["pid"]
            printed = bare_project.cli("status")
            assert printed.returncode == 0 and " old (" in printed.stderr
            if daemon == "running":
                bare_project.api().stop_daemon()
        with pytest.raises(NotFound, match="may be out of date"):
            bare_project.api().show("P2")
        assert bare_project.refused("reindex", expect=1) and bare_project.api().list()["total"] == 1
    assert "stale" not in bare_project.json("propose", "Second", "--path", "b")
    assert bare_project.api().daemon_status()["pid"] == pid


def test_a_write_cut_off_after_sending_says_that_its_fate_is_unknown(home, proxy, monkeypatch):
    monkeypatch.setattr("workledger.ledger.delivery._OUTAGE_SECONDS", 0.2)

    def then_silence(request, forward):
        proxy.inject("*", faults.lose_request, times=None)
        forward(request)

    proxy.inject(SEND, then_silence)
    with pytest.raises(Failure, match="fate is unknown") as failure:
        home.api().propose("First", paths=["a"])
    assert failure.value.details["fate"] == "unknown"
    proxy.heal()
    again = home.api().propose("First", paths=["a"])
    assert (again["id"], again["created"]) == ("P1", False)


def test_a_read_does_not_wait_for_a_node_that_never_answers(home, proxy, monkeypatch):
    monkeypatch.setattr(follower, "_PATIENCE_SECONDS", 0.2)
    answering = threading.Event()
    proxy.inject("*", lambda request, forward: answering.wait() and forward(request), times=None)
    try:
        assert all("does not answer" in home.api().status()["stale"] for _ in range(3))
    finally:
        monkeypatch.undo()
        answering.set()
    home.node.scanner.catch_up()
    assert "stale" not in home.api().status()


def test_wait_wakes_for_another_machines_write(home, machine, anvil_url):
    away = machine(clone_of(home.project, "away"))
    admit(home.api(), away.api("bob"), anvil_url)
    since = home.node.index.last_event_number()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(home.node.scanner.wait, since, 60)
        away.api("bob").propose("First", paths=["a"])
        assert waiting.result() == since + 1


def test_an_upgrade_by_a_later_release_is_refused_by_a_running_daemon(home, away, anvil_url):
    bob, node = away.api("bob"), home.node
    bob.status()
    # Code that passes for an upgradeable implementation, and answers `formatVersion` with 3 and all else as before.
    slot = "0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc"
    old = "0x" + ask(anvil_url, "eth_getStorageAt", node.contracts.addresses["WorkLedger"], slot, "latest")[-40:]
    node.contracts.send(node.keyring.member, Call("WorkLedger", "upgradeToAndCall", (old, "")))
    moved, selector = "0x" + "12" * 20, Call("WorkLedger", "formatVersion").encode().hex()
    ask(anvil_url, "anvil_setCode", moved, ask(anvil_url, "eth_getCode", old, "latest"))
    relay = f"365f5f375f5f365f73{moved[2:]}5af4503d5f5f3e3d5ff3"
    ask(
        anvil_url,
        "anvil_setCode",
        old,
        f"0x5f3560e01c63{selector}1460{14 + len(relay) // 2:02x}57{relay}5b60035f5260205ff3",
    )
    for call in (bob.status, lambda: bob.propose("First", paths=["a"])):
        with pytest.raises(Failure, match=r"has format 3.*upgrade WorkLedger"):
            call()
