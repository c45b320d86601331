"""The ledger that format 1 left in mid-work, before and after `upgrade`."""

import pytest
from support.mid_work import released, script
from workledger.client import Refused
from workledger.protocol.names import conversation_name, subagent_name

CONVERSATION = conversation_name("claude", "one")
# In an order in which they all succeed after the upgrade. P1 is done, P2 building, P3 submitted and P6 ready.
NEW_FEATURES = [
    ("bob", "check", ["Sweep"], {"paths": ["."], "share": True, "run": "none"}),
    ("bob", "propose", ["Hotfix"], {"paths": ["account/api.py"], "beside": ["P2"], "run": "none"}),
    ("bob", "propose", ["Sweep"], {"paths": ["."], "share": True, "run": "none"}),
    ("ada", "amend", ["P6"], {"share": True}),
    ("bob", "amend", ["P4"], {"beside": ["P3"]}),
    ("ada", "take", ["P8"], {"on": "P3"}),
    ("vera", "approve", ["P3"], {}),
    ("vera", "reject", ["P3", "Add a test"], {"rework": True}),
    ("vera", "reject", ["P9", "Not now"], {"counts": False}),
    ("vera", "reopen", ["P1"], {}),
    ("owner", "amend", ["G1"], {"priority": 0}),
    ("owner", "note", ["G1", "Soon"], {}),
    ("owner", "defer_gaps", [["G1"]], {}),
    ("vera", "close_gap", ["G1"], {"reason": "No cents"}),
    ("vera", "reopen_gaps", [["G2"]], {}),
]


@pytest.fixture
def old(tmp_path):
    ledger = released("format-1", tmp_path / "repository")
    yield ledger
    ledger.host.close()


def refusal_of(action, *arguments, **options):
    with pytest.raises(Refused) as refusal:
        action(*arguments, **options)
    return refusal.value


def build(ledger, agent, title, file, **terms):
    """Takes new work and commits it on a branch that is named as the file, with the trailer."""
    taken = ledger.api(agent).propose(title, paths=[file], run="none", take=True, **terms)
    ledger.project.git("switch", "--create", file)
    ledger.project.commit({file: f"# {title}\n"}, f"{title}\n\n{taken['trailer']}")
    return taken["id"]


def test_each_new_feature_says_to_upgrade_and_then_works(old):
    old.api("ada").propose("Fee report", paths=["report.py"], after=["P3"], run="none")
    old.api("bob").submit(build(old, "bob", "Taxes", "taxes.py"))
    old.project.git("switch", "main")
    old.api("vera").close_gap("G2")
    before = old.api().anchor()
    exclusive = ("newcomer", "propose", ["Schema"], {"paths": ["schema.sql"], "exclusive": True, "run": "none"})
    for agent, name, arguments, options in [exclusive, *NEW_FEATURES]:
        refusal = refusal_of(getattr(old.api(agent), name), *arguments, **options)
        assert (refusal.code, refusal.next) == ("needs_upgrade", ["workledger upgrade --as owner"]), (name, options)
        assert not refusal.message.startswith("this needs")
    assert old.api().anchor() == before

    assert old.api().upgrade()["upgraded"]
    for agent, name, arguments, options in NEW_FEATURES:
        getattr(old.api(agent), name)(*arguments, **options)


def test_all_the_old_work_goes_on_without_an_upgrade(old, unexecuted):
    owner, ada, bob = map(old.api, ("owner", "ada", "bob"))
    overlap = refusal_of(bob.propose, "Hotfix", paths=["account/api.py"], run="none")
    assert overlap.code == "overlap" and "--beside" not in str(overlap.next)
    old.finish_work()

    ada.guard("automatic.py")
    assert refusal_of(old.api("eve", old.project.worktree("other").path).guard, "automatic.py").code == "overlap"
    ada.take("P6")
    ada.amend("P6", paths=["README.md"], title="Handbook")
    ada.renew("P6")
    ada.submit("P6")
    old.api("vera").reject("P6", "It is empty")
    ada.take("P6")
    ada.report_gap("No index", found_in="P6", blocks=True)
    owner.close_gap("G3")
    bob.release("P4")
    bob.take("P4")
    owner.cancel("P4")
    owner.park("P4")
    bob.withdraw("P5")
    owner.mark("P1", "unneeded")
    owner.end_run()
    assert owner.audit()["faults"] == []
    assert not old.node.contracts.supports_format(2)


def test_what_needs_no_new_rule_works_without_an_upgrade(old):
    old.api("bob").submit(id := build(old, "bob", "Taxes", "taxes.py"))
    old.project.git("switch", "main")
    old.api("vera").land(id)
    assert old.api().show(id)["state"] == "done"
    assert old.api("eve").take("G1")["fixes"] == ["G1"]


def test_a_conversation_that_ends_lets_go_without_an_upgrade(old):
    subagent = old.api(subagent_name(CONVERSATION, "one"))
    subagent.propose("Taxes", paths=["taxes.py"], run="none", take=True)
    old.api(CONVERSATION).take("P6")
    subagent._leave()
    old.api(CONVERSATION)._leave()
    old.pass_time(2)
    assert [old.api().show(id)["state"] for id in ("P6", "P8")] == ["ready", "building"]


def test_work_that_landed_with_no_submit_waits_for_the_upgrade(old):
    id = build(old, "bob", "Taxes", "taxes.py")
    old.project.git("switch", "main")
    old.project.git("merge", "--no-ff", "--no-edit", "taxes.py")
    assert "workledger upgrade" in str(old.api().sync()["notices"])
    assert "workledger upgrade" in str(old.api().status()["notices"])
    old.api().upgrade()
    assert [item["id"] for item in old.api().sync()["items"]] == [id]


def test_claims_of_format_1_hold_and_are_freed_under_the_stances(old):
    owner, ada, bob = map(old.api, ("owner", "ada", "bob"))
    before = old.answers()[2:]
    owner.upgrade()
    assert old.answers()[2:] == before
    whole = {"paths": ["."], "run": "none", "exclusive": True}
    in_the_way = {it["proposal"] for it in refusal_of(bob.check, "Everything", **whole).conflicts}
    assert in_the_way == {"P2", "P3", "P4", "P5", "P6"}

    ada.amend("P6", exclusive=True)
    assert refusal_of(bob.check, "Sweep", paths=["docs"], share=True, run="none").code == "overlap"
    ada.amend("P6", share=True)
    script("make_release_fixture").use_format_2(old.project.path, old.api)
    for item in owner.list("live")["items"]:
        owner.withdraw(item["id"])
    assert bob.propose("Everything", **whole)["state"] == "ready"
    assert owner.audit()["faults"] == []
