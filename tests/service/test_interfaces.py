"""Versions of an interface, and what a withdrawal restores."""

from support.service import error_of


def source(version):
    return {"api/Account.sol": f"interface Account {{ function version{version}() external; }}\n"}


def test_a_later_milestone_publishes_a_new_version_and_flags_the_dependents(ada, bob, finish):
    ada.propose("Accounts", paths=["api"], provides=["interface:Account"], milestones=["One", "Two"])
    ada.propose("Page", paths=["web"], needs=["interface:Account"])
    assert error_of(bob.interface, "Account").exit_code == 4
    finish("P1", source(1))
    first = bob.take("P2")["interfaces"][0]

    finish("P1", {"api/notes.txt": "The interface is as it was\n"})
    assert (bob.interface("account"), bob.show("P2")["flags"]) == (first, [])

    finish("P1", source(2))
    second, dependent = bob.interface("interface:Account"), bob.show("P2")
    assert (second["version"], "version2" in second["sources"][0]["content"]) == (2, True)
    assert (dependent["state"], dependent["flags"]) == ("building", ["interface:Account changed: it is at version 2"])
    assert bob.interface(first["hash"]) == first


def test_work_that_is_only_an_interface_is_done_when_that_lands(ada, bob, git):
    terms = {"paths": ["api"], "interface_only": True}
    for wrong in ({}, {"provides": ["interface:Account"], "milestones": ["One"]}):
        assert "--interface-only goes with" in error_of(ada.propose, "Account", **terms, **wrong).message
    assert ada.propose("Account", provides=["interface:Account"], take=True, **terms)["milestones"] == []
    bob.propose("Page", paths=["web"], needs=["interface:Account"], after=["P1"])
    git.commit(source(1))
    ada.submit("P1")
    assert [item["state"] for item in bob.sync()["items"]] == ["done"]
    assert bob.take()["interfaces"][0]["version"] == 1
    assert (bob.reopen("P1")["milestone"], bob.audit()["ok"]) == (0, True)


def test_a_withdrawal_restores_the_earlier_delivery_and_interface(ada, bob, finish):
    keys = ["interface:Account", "work:accounts"]
    ada.propose("Accounts", paths=["api"], provides=keys)
    finish("P1", source(1))
    finish("P1")
    first = bob.interface("Account")
    ada.propose("Page", paths=["web"], needs=keys)
    ada.propose("New accounts", paths=["api"], provides=keys, supersedes=["P1"])
    assert bob.interface("Account") == first
    finish("P3", source(2))
    assert bob.interface("Account")["proposal"] == "P3"

    ada.withdraw("P3")
    assert bob.interface("Account") == first
    dependent = bob.show("P2")
    assert dependent["state"] == "ready"
    assert "P3, which was to provide interface:Account, was withdrawn" in dependent["flags"]
    assert [item["id"] for item in bob.status()["active"]] == ["P2"]
    error = error_of(bob.propose, "Accounts again", provides=["work:accounts"])
    assert (error.code, error.conflicts[0]["proposal"]) == ("delivered", "P1")


def test_dependents_survive_a_change_of_provider(ada, bob, finish):
    ada.propose("Accounts", paths=["api"], provides=["interface:Account"])
    ada.propose("Page", paths=["web"], needs=["interface:Account"])
    finish("P1", source(1))
    ada.withdraw("P1")
    assert bob.show("P2")["state"] == "waiting"
    assert [item["id"] for item in bob.unclaimed()["items"]] == ["interface:Account"]

    bob.propose("Other accounts", paths=["api"], provides=["interface:Account"])
    finish("P3", source(2))
    assert bob.take("P2")["interfaces"][0]["proposal"] == "P3"


def test_an_ambiguous_search_costs_no_attempt_and_the_builder_names_the_file(ada, vera, git):
    ada.propose("Accounts", provides=["interface:Account"], take=True)
    git.commit({"one/types.ts": "export interface Account { a: 1 }\n", "two/types.ts": "export interface Account {}\n"})
    error = error_of(ada.submit, "P1")
    assert ("one/types.ts" in error.message, "two/types.ts" in error.message) == (True, True)

    assert ada.submit("P1", sources=["two/types.ts"])["failures"] == 0
    vera.accept("P1")
    assert [file["path"] for file in vera.interface("Account")["sources"]] == ["two/types.ts"]
