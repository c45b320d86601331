"""Export, restore and audit carry every body that the events of format 2 name."""

import zipfile

import pytest
from support.mid_work import Served, script
from support.project import Project
from support.tools import CHECKOUT
from workledger.contracts.artifact import artifact


@pytest.fixture(scope="module")
def used(original, tmp_path_factory):
    ledger = original.copy(tmp_path_factory.mktemp("used") / "repository")
    script("make_release_fixture").use_format_2(ledger.project.path, ledger.api)
    yield ledger
    ledger.host.close()


def test_the_release_fixture_has_every_new_kind_of_event(used):
    declared = {entry["name"] for entry in artifact()["WorkLedger"]["abi"] if entry["type"] == "event"}
    earlier = (CHECKOUT / "tests/release/surfaces/0.1.0.txt").read_text()
    new = {name for name in declared if f"abi event {name}(" not in earlier}
    events = used.node.contracts.events(0, used.node.contracts.head())
    assert "StanceSet" in new and new <= {event.name for event in events}
    assert "returned" in {event.fields.get("outcome") for event in events}
    states = [item["state"] for item in used.api().list()["items"]]
    assert states[7:] == ["ready", "done", "submitted", "building", "ready", "ready"]


def test_a_restored_export_gives_the_same_answers(used, tmp_path):
    assert used.api().export(tmp_path / "ledger.zip")["missing"] == []
    with zipfile.ZipFile(tmp_path / "ledger.zip") as archive:
        exported = {name.removeprefix("bodies/") for name in archive.namelist() if name.startswith("bodies/")}
    assert exported == {file.name for file in (used.state / "bodies").iterdir()}

    other = Served(Project.create(tmp_path / "other").path, used.time)
    other.api().restore(tmp_path / "ledger.zip")
    assert other.api().audit()["faults"] == []
    for ask in (
        lambda api: api.log(limit=0),
        lambda api: api.list(),
        lambda api: api.gap("G1"),
        lambda api: api.gaps(),
    ):
        assert ask(other.api()) == ask(used.api())
    other.host.close()


def test_an_audit_misses_no_body(used, unexecuted, tmp_path):
    """Some are named by an event, and some by a record that an event names."""
    files = list((used.state / "bodies").iterdir())
    texts = {file.name for file in files if not file.read_bytes().startswith(b"{")}
    ledger = used.copy(tmp_path / "repository")
    for name in texts:
        (ledger.state / "bodies" / name).unlink()
    faults = str([fault for fault in ledger.api().audit()["faults"] if fault["kind"] == "body"])
    assert len(texts) > 10 and {name for name in texts if name not in faults} == set()
    ledger.host.close()


def test_the_ids_of_a_sha256_repository_are_not_taken_for_bodies(unexecuted, tmp_path):
    project = Project(tmp_path / "repository")
    project.path.mkdir()
    project.git("init", "--object-format=sha256", "--initial-branch=main")
    ledger = Served(project.path, 1_800_000_000)
    ledger.api().init()
    project.commit({"fees.py": "FEE = 1\n"})
    ledger.api("ada").propose("Fees", paths=["fees.py"], take=True)
    project.git("switch", "--create", "fees")
    project.commit({"fees.py": "FEE = 2\n"})
    ledger.api("ada").submit("P1")
    assert ledger.api().audit()["faults"] == []
    assert ledger.api().export(tmp_path / "ledger.zip")["missing"] == []
    ledger.host.close()
