import json
import re
import shutil
import threading
import zlib

import pytest
from eth_hash.auto import keccak
from support.mid_work import flip
from workledger.client import BadInput
from workledger.contracts.artifact import artifact
from workledger.daemon.chain.anchors import Anchor, find_anchors
from workledger.daemon.history import references
from workledger.ledger import calls
from workledger.ledger.abi import Call
from workledger.ledger.deployment import link
from workledger.ledger.releases import implementation_of, recognise
from workledger.schemas import records

HASH = "ab" * 32


def faults(ledger, *anchors):
    report = ledger.api().audit(*anchors)
    assert report["ok"] == (not report["faults"])
    assert all(fault["place"] and fault["message"] and fault["remedy"] for fault in report["faults"])
    return report["faults"]


def kinds(ledger, *anchors):
    return {fault["kind"] for fault in faults(ledger, *anchors)}


def test_a_sound_ledger_passes_and_is_left_as_it_was(ledger):
    anchor, events = ledger.api().anchor(), ledger.api().log()["total"]
    before = ledger.files()
    report = ledger.api().audit(anchor["anchor"])
    assert (report["faults"], report["not_checked"], report["notices"]) == ([], [], [])
    assert report["checked"] == {
        "blocks": anchor["block"] + 1,
        "signatures": anchor["block"],
        "anchors": 1,
        "events": events,
        "index_events": events,
        "contracts": 9,
        "bodies": len(list((ledger.state / "bodies").iterdir())),
    }
    assert ledger.files() == before


def test_writes_go_on_during_an_audit(ledger):
    reports, notes = [], 0
    auditing = threading.Thread(target=lambda: reports.append(ledger.api().audit()))
    ledger.api().note("P6", "The ledger is open")
    auditing.start()
    while auditing.is_alive() and notes < 30:
        ledger.api().propose(f"Work {(notes := notes + 1)}", paths=[f"work/{notes}"], run="none")
    auditing.join()
    assert reports[0]["faults"] == []


def test_one_changed_byte_of_a_signature_names_its_block(ledger):
    [(packed,)] = ledger.sql("chain.sqlite", "SELECT raw FROM blocks WHERE number = 9")
    raw = bytearray(zlib.decompress(packed))
    raw[-1] ^= 1
    ledger.sql("chain.sqlite", "UPDATE blocks SET raw = ? WHERE number = 9", zlib.compress(raw))
    (fault,) = faults(ledger)
    assert (fault["kind"], fault["place"]) == ("chain", str(ledger.state / "chain.sqlite"))
    assert "block 9" in fault["message"]

    ledger.sql("chain.sqlite", "UPDATE blocks SET transaction_hash = ? WHERE number = 9", keccak(raw))
    assert re.match("block 9 (does not execute|executes to another hash)", faults(ledger)[0]["message"])


def test_every_stored_body_is_referred_to_and_missed(ledger, unexecuted):
    refused_draft = b'"paths":["fees.py"],"request"', b"Other fees"
    stored = (ledger.state / "bodies").iterdir()
    names = {file.name for file in stored if not all(words in file.read_bytes() for words in refused_draft)}
    found = references.References(ledger.node.bodies)
    for event in ledger.node.index.events("ORDER BY number"):
        found.follow(event)
    assert set(found.events) == names

    source = ledger.body("class Account:\n    def pay(self, amount): ...\n")
    source.unlink()
    flip(ledger.body("An account pays fees.\n"), 3)
    found = faults(ledger)
    assert [fault["kind"] for fault in found] == ["body", "body"]
    assert all("P2" in fault["place"] for fault in found)
    assert "altered" in found[0]["message"]
    assert "missing" in found[1]["message"] and source.name in found[1]["remedy"]


def test_a_new_field_of_a_record_is_followed_and_words_are_not(ledger, unexecuted, monkeypatch):
    class Later(records.GapRecord):
        attachments: dict[str, str] = {}  # noqa: RUF012

    monkeypatch.setitem(references._RECORD_OF_EVENT, "GapOpened", Later)
    record = Later(title="cd" * 32, body=ledger.node.bodies.put("Text"), attachments={"title": HASH})
    call = calls.report_gap(HASH, ledger.node.bodies.put(record), 0, calls.NO_PROPOSAL, 0, False)
    ledger.node.contracts.send(ledger.node.keyring.member, call)
    (fault,) = faults(ledger)
    assert HASH in fault["place"] and "G3" in fault["place"]


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE proposals SET phase = 'done' WHERE id = 6", "proposals"),
        ("UPDATE proposals SET record = CAST(x'ff' AS TEXT) WHERE id = 6", "proposals"),
        ("DELETE FROM path_claims WHERE proposal = 3", "path_claims"),
        ("UPDATE events SET time = time + 1 WHERE number = 9", "events"),
        ("INSERT INTO members VALUES ('0x01', 'nobody', NULL, 7)", "members"),
        ("UPDATE meta SET value = 1 WHERE name = 'case_sensitive'", "meta"),
        ("UPDATE similar_terms SET items = 2 WHERE term = 'manual'", "similar_terms"),
        ("UPDATE similar_items SET title = 'other' WHERE id = 'P6'", "similar_items"),
        ("DELETE FROM similar_search_data WHERE id = (SELECT max(id) FROM similar_search_data)", ""),
        ("INSERT INTO similar_search (rowid, title, body) VALUES (6, 'other', '')", ""),
        ("DROP TABLE gaps", "gaps"),
        ("DROP INDEX gaps_by_turn", "gaps_by_turn"),
        ("UPDATE events SET fields = '{' WHERE name = 'Founded'", "events"),
        ("UPDATE meta SET value = 'nine' WHERE name = 'block'", "nine"),
    ],
)
def test_a_changed_index_is_reported_until_it_is_rebuilt(ledger, unexecuted, statement, named):
    ledger.sql("index.sqlite", statement)
    found = faults(ledger)
    assert {fault["kind"] for fault in found} == {"index"} and named in found[0]["message"]
    ledger.api().reindex()
    assert faults(ledger) == []


@pytest.mark.parametrize(
    ("name", "kind"),
    [("chain.sqlite", "chain"), ("index.sqlite", "index"), ("local.sqlite", "state"), ("ledger.json", "state")],
)
def test_a_wrecked_file_is_reported_and_left_alone(ledger, name, kind):
    file = ledger.state / name
    whole = file.read_bytes()
    for content in (b"not what was here" * 100, whole[: len(whole) // 2]):
        file.write_bytes(content)
        assert kinds(ledger) == {kind}
        assert file.read_bytes() == content


@pytest.mark.parametrize(("name", "kind"), [("chain.sqlite", "chain"), ("ledger.json", "state"), ("bodies", "body")])
def test_a_lost_file_is_reported(ledger, unexecuted, tmp_path, name, kind):
    (ledger.state / name).rename(tmp_path / name)
    assert kinds(ledger) == {kind}
    assert ledger.api().audit()["not_checked"]


@pytest.mark.parametrize("change", [{"chain_id": 5}, {"core": "0x" + "11" * 20}, {"first_block": 12}, {"core": "?"}])
def test_a_changed_description_is_reported(ledger, unexecuted, change):
    file = ledger.state / "ledger.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    assert faults(ledger)


def test_a_damaged_key_is_reported(ledger, unexecuted):
    (ledger.state / "keys/member.json").write_text("{")
    assert [fault["place"] for fault in faults(ledger)] == [str(ledger.state / "keys/member.json")]


def test_foreign_code_is_reported_even_after_it_was_taken_away(ledger, unexecuted):
    contracts, owner, shipped = ledger.node.contracts, ledger.node.keyring.member, artifact()["WorkLedger"]
    genuine = implementation_of(contracts, contracts.addresses["WorkLedger"])
    names = shipped["runtime_links"]
    libraries = dict(zip(names, recognise(contracts, "WorkLedger", genuine).addresses[1:], strict=True))
    swapped = libraries | {"Gaps": libraries["Gate"]}
    foreign = contracts.sender.send(owner, None, link(shipped["creation"], shipped["creation_links"], swapped)).contract
    for implementation, role in [(foreign, "code"), (genuine, "earlier code")]:
        contracts.send(owner, Call("WorkLedger", "upgradeToAndCall", (implementation, "")))
        assert [fault["place"] for fault in faults(ledger)] == [f"WorkLedger's {role} at {foreign}"]


def test_an_anchor_exposes_a_rollback_and_then_a_rewrite(ledger, unexecuted, tmp_path):
    older = shutil.copytree(ledger.state, tmp_path / "older")
    early = ledger.api().anchor()["anchor"]
    ledger.api().note("P6", "This will be denied")
    late = ledger.api().anchor()["trailer"]
    ledger.host.close()
    shutil.copytree(older, ledger.state, dirs_exist_ok=True)
    assert faults(ledger, early) == []
    assert ledger.api().audit(f"{early} {late[:60]}")["not_checked"][-1].endswith("not a whole anchor")
    assert ["rolled back" in fault["message"] for fault in faults(ledger, early, late)] == [True]
    ledger.api().note("P6", "Something else")
    assert ["rewritten" in fault["message"] for fault in faults(ledger, late)] == [True]


def test_the_index_exposes_a_rollback_of_the_chain_even_once_it_is_rebuilt(ledger, unexecuted):
    older = (ledger.state / "chain.sqlite").read_bytes()
    ledger.api().note("P6", "This will be lost")
    ledger.host.close()
    (ledger.state / "chain.sqlite").write_bytes(older)
    assert kinds(ledger) == {"rollback"}
    ledger.api().note("P6", "Work goes on")
    assert kinds(ledger) == {"rollback"}
    assert "rolled back" in ledger.api().status()["notices"][0]
    ledger.api().reindex()
    assert kinds(ledger) == set()


@pytest.mark.parametrize(
    "text",
    [
        f"12:0x{HASH}",
        f" 12 {HASH.upper()}\r\n",
        f"WorkLedger-Anchor: 12:0x{HASH}",
        f'{{"anchor": "12:0x{HASH}", "block": 12, "hash": "0x{HASH}"}}',
        f"commit {'7' * 40}\n\n    Fix 3 things in sha256:{HASH}\n\n    Anchor:12:0x{HASH}\n",
    ],
)
def test_an_anchor_is_found_as_people_paste_it(text):
    assert find_anchors(text) == [Anchor(12, f"0x{HASH}")]


@pytest.mark.parametrize("text", ["", "12", f"0x{HASH}", f"12:0x{HASH[1:]}", f"12:0x{HASH}0", f"{'9' * 30}:0x{HASH}"])
def test_what_is_no_anchor_is_bad_input(text):
    with pytest.raises(BadInput, match="no anchor"):
        find_anchors(text)
