import pytest
from workledger.daemon.state.database import remove_database
from workledger.ledger import calls
from workledger.ledger.embedded.chain import EmbeddedChain


def answers(api):
    metrics = {name: value for name, value in api.metrics().items() if name != "blocks_scanned"}
    return [api.list(limit=0), api.log(limit=0), api.ready(), api.who("src"), api.status(), api.show("P2"), metrics]


def test_windows_of_100_blocks_bring_each_event_exactly_once(in_process, monkeypatch):
    api, node = in_process.api(), in_process.node
    api.propose("First", paths=["src"])
    api.propose("Second", paths=["src/a.py"], queue=True)
    first, note = node.config.first_block, node.bodies.put("At an edge")
    edges = {first + 100 * window + offset for window in (1, 2) for offset in (-2, -1, 0, 1)}
    for block in range(node.contracts.head() + 1, first + 250):
        if block in edges:
            node.contracts.send(node.keyring.member, calls.intervene(0, note))
        else:
            node.contracts.sender.send(node.keyring.member, node.keyring.member.address, b"")
    before = answers(api)

    spans, request = [], EmbeddedChain.request

    def watched(chain, method, params):
        if method == "eth_getLogs":
            spans.append((int(params[0]["fromBlock"], 16), int(params[0]["toBlock"], 16)))
        return request(chain, method, params)

    monkeypatch.setattr(EmbeddedChain, "request", watched)
    in_process.host.close()
    remove_database(in_process.project.state / "index.sqlite")
    metrics = api.metrics()

    assert spans == [(first, first + 99), (first + 100, first + 199), (first + 200, first + 249)]
    assert [event["block"] for event in api.log(limit=0)["items"] if event["event"] == "intervened"] == sorted(edges)
    assert (metrics["interventions"], metrics["blocks_scanned"]) == (8, 250)
    assert answers(api) == before

    in_process.host.close()
    spans.clear()
    api.intervene("One more")
    assert (api.metrics()["blocks_scanned"], spans) == (1, [(first + 250, first + 250)])
    assert api.metrics()["blocks_scanned"] == 0


def test_the_cursor_moves_only_with_its_events(in_process, monkeypatch):
    api, node = in_process.api(), in_process.node
    cursor, note = node.scanner.cursor, node.bodies.put("Stepped in")
    for _ in range(2):
        node.contracts.send(node.keyring.member, calls.intervene(0, note))
    added, add_event = [], node.index.add_event

    def fail_on_the_second(event):
        added.append(event)
        if len(added) == 2:
            raise OSError("no room")
        add_event(event)

    monkeypatch.setattr(node.index, "add_event", fail_on_the_second)
    with pytest.raises(OSError, match="no room"):
        node.scanner.catch_up()
    assert node.scanner.cursor == cursor
    assert api.metrics()["interventions"] == 2


@pytest.mark.parametrize(
    "damage", [lambda content: b"", lambda content: b"junk" * 5000, lambda content: content[:9000]]
)
def test_a_damaged_index_is_built_again(in_process, damage):
    api = in_process.api()
    api.propose("First", paths=["src"])
    api.propose("Second", paths=["src/a.py"], queue=True)
    before = answers(api)
    in_process.host.close()
    file = in_process.project.state / "index.sqlite"
    file.write_bytes(damage(file.read_bytes()))
    assert answers(api) == before
    assert api.reindex()["events"] == before[1]["total"]
    assert answers(api) == before
