"""Ledgers that releases made, which every later release must open. Never change them to make a test pass."""

import json

import pytest
from support.mid_work import RELEASES, released
from workledger.ledger.releases import current_release, recorded_releases
from workledger.protocol.version import VERSION

NAMES = sorted(path.parent.name for path in RELEASES.glob("*/answers.json"))
YEAR_SECONDS = 365 * 86400


def within(recorded, answer):
    """`answer` without the fields that were added since it was recorded."""
    if isinstance(recorded, dict) and isinstance(answer, dict):
        return {name: within(recorded[name], answer[name]) for name in recorded if name in answer}
    if isinstance(recorded, list) and isinstance(answer, list) and len(recorded) == len(answer):
        return [within(*pair) for pair in zip(recorded, answer, strict=True)]
    return answer


def test_the_first_release_is_among_them():
    assert "format-1" in NAMES


def test_changed_contracts_do_not_pass_for_a_recorded_release():
    recorded = recorded_releases().get(VERSION, current_release())
    assert recorded == current_release(), "raise VERSION or, before it is released, run scripts/make_release_fixture.py"


@pytest.mark.parametrize(("source", "years_later"), [("state", 10), ("export", -10)])
@pytest.mark.parametrize("release", NAMES)
def test_a_released_ledger_opens_and_carries_on(release, source, years_later, tmp_path):
    recorded = json.loads((RELEASES / release / "answers.json").read_text())
    ledger = released(release, tmp_path / "repository", source)
    for each in recorded["answers"]:
        name, *arguments = each["ask"]
        assert within(each["answer"], getattr(ledger.api(), name)(*arguments)) == each["answer"], each["ask"]

    ledger.pass_time(years_later * YEAR_SECONDS)
    if source == "state":
        ledger.api().upgrade()
    ledger.finish_work(attempt=None if source == "state" else 2)
    assert ledger.api().audit(json.dumps(recorded))["faults"] == []
    ledger.host.close()
