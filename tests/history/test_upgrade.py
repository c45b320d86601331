"""Upgrades to a really compiled next release: its leases last a day at most, and its Core has format 3."""

import time
from contextlib import closing, contextmanager

import pytest
from support.anvil import anvil
from support.mid_work import Served, script
from support.networks import found_on
from support.project import Project
from support.tools import require_tool
from workledger.client import BadInput, Failure, Refused
from workledger.contracts.artifact import artifact
from workledger.ledger import releases
from workledger.ledger.sender import Sender

EDITS = {"MAX_LEASE_SECONDS = 365 days": "MAX_LEASE_SECONDS = 1 days", "FORMAT_VERSION = 2": "FORMAT_VERSION = 3"}
FILES = {"Attempts": "libraries/Attempts.sol", "Core": "Core.sol"}


@pytest.fixture(scope="session")
def compiled():
    require_tool("solcjs")
    build = script("build_contracts")
    sources = build.read_sources()
    for old, new in EDITS.items():
        assert old in sources["Types.sol"]
        sources["Types.sol"] = sources["Types.sol"].replace(old, new)
    selection = {file: {name: ["evm.bytecode", "evm.deployedBytecode"]} for name, file in FILES.items()}
    output = build.run_solc(sources, build.SETTINGS | {"outputSelection": selection})
    return {name: build._deployable(output["contracts"][file][name]["evm"]) for name, file in FILES.items()}


@pytest.fixture
def next_release(compiled, ledger):
    @contextmanager
    def installed(*names):
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(releases.recorded_releases(), "0.0.1", releases.current_release())
            patch.delitem(releases.recorded_releases(), releases.VERSION, raising=False)
            for name in names:
                patch.setitem(artifact(), name, artifact()[name] | compiled[name])
            patch.setattr("workledger.daemon.chain.formats.FORMAT_VERSION", 3 if "Core" in names else 2)
            yield
        ledger.host.close()

    return installed


def test_only_the_owner_upgrades_and_current_code_stays(ledger):
    before = ledger.api().anchor()
    for agent in ("ada", "newcomer"):
        with pytest.raises(Refused) as refusal:
            ledger.api(agent).upgrade()
        assert (refusal.value.code, refusal.value.next) == ("not_allowed", ["workledger upgrade --as owner"])
    assert not ledger.api().upgrade()["upgraded"]
    assert ledger.api().anchor() == before


def test_work_goes_on_under_a_changed_rule(ledger, next_release, clone, tmp_path):
    ada, (before, _, *answers) = ledger.api("ada"), ledger.answers()
    with next_release("Attempts", "Core"):
        report = ledger.api().audit()
        assert report["ok"] and ["release 0.0.1" in notice for notice in report["notices"]] == [True, True]
        assert [change["contract"] for change in ledger.api().upgrade()["changed"]] == ["Core", "WorkLedger"]
        # One library, two implementations and two switches: the other libraries are kept.
        assert ledger.api().anchor()["block"] == before["block"] + 5
        assert [event["event"] for event in ada.log(limit=2)["items"]] == ["upgraded", "upgraded"]
        assert ledger.answers()[2:] == answers
        with pytest.raises(BadInput):
            ada.take("P6", lease="48h")
        ledger.finish_work()
        assert not ledger.api().upgrade()["upgraded"]
        report = ledger.api().audit(before["anchor"])
        assert (report["faults"], report["notices"], report["checked"]["contracts"]) == ([], [], 12)
        ledger.api().export(tmp_path / "newer.zip")

    before = ledger.files()
    for refused in (ada.status, ledger.api().upgrade, lambda: clone.api().restore(tmp_path / "newer.zip")):
        with pytest.raises(Failure, match=r"format 3.*upgrade WorkLedger") as failure:
            refused()
        assert failure.value.code == "newer_format"
    assert (ledger.files(), clone.files()) == (before, {})


@pytest.mark.parametrize("sent", [1, 4])
def test_an_interrupted_upgrade_is_finished_without_doing_anything_twice(ledger, next_release, monkeypatch, sent):
    first, send = ledger.api().anchor()["block"], Sender.send

    def send_and_die(*arguments, **options):
        if (receipt := send(*arguments, **options)).block == first + sent:
            raise KeyboardInterrupt
        return receipt

    monkeypatch.setattr(Sender, "send", send_and_die)
    with next_release("Attempts", "Core"):
        with pytest.raises(KeyboardInterrupt):
            ledger.api().upgrade()
        ledger.host.close()
        ledger.api("ada").note("P2", "Work goes on between the two")
        assert ledger.api().upgrade()["upgraded"]
        assert ledger.api().anchor()["block"] == first + 6


def test_a_downgrade_is_refused(ledger, next_release):
    with next_release("Attempts"):
        ledger.api().upgrade()
    before = ledger.api().anchor()
    with pytest.raises(Refused, match="newer WorkLedger") as refusal:
        ledger.api().upgrade()
    assert (refusal.value.code, ledger.api().anchor()) == ("downgrade", before)


def test_on_a_network(next_release, tmp_path):
    ledger = Served(Project.create(tmp_path / "other").path, time.time())
    with anvil() as url, closing(ledger.host):
        found_on(ledger.project, url, api=ledger.api())
        ledger.api("ada").propose("Fee logic", paths=["fees.py"], take=True, lease="48h")
        with next_release("Attempts"):
            assert [change["contract"] for change in ledger.api().upgrade()["changed"]] == ["WorkLedger"]
            with pytest.raises(BadInput):
                ledger.api("ada").renew("P1", lease="48h")
            assert ledger.api("ada").submit("P1")["state"] == "submitted"
            assert ledger.api().audit()["faults"] == []
