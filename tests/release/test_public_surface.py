"""What is public must keep working, so nothing becomes public by accident."""

import re

import pytest
from support.mid_work import script
from support.tools import CHECKOUT
from workledger.client import Ledger


def test_the_manual_lists_exactly_the_public_methods():
    manual = (CHECKOUT / "docs/python-api.md").read_text()
    table = manual.partition("| Purpose | Methods |")[2].partition("\n\n")[0]
    public = {name for name in dir(Ledger) if not name.startswith("_")}
    assert public == {*re.findall(r"`(\w+)`", table), "state_dir"}


@pytest.fixture(scope="module")
def recorder():
    return script("public_surface")


def test_all_that_earlier_releases_offered_is_still_there(recorder):
    """Never change a released surface to make this pass. scripts/make_release_fixture.py renews an unreleased one."""
    present = recorder.surface()
    recorded = {file.stem: file.read_text().splitlines() for file in (CHECKOUT / "tests/release/surfaces").iterdir()}
    assert "0.1.0" in recorded
    for version, facts in recorded.items():
        assert recorder.broken_promises(facts, present) == [], version


def test_a_lost_flag_or_a_new_demand_breaks_the_promise_and_an_addition_does_not(recorder):
    earlier = ["command take", "command take takes --can", "command take requires --lease"]
    later = ["command take", "command take requires --on", "command land", "command land requires --as"]
    assert recorder.broken_promises(earlier, later) == [
        "gone: command take takes --can",
        "new: command take requires --on",
    ]
