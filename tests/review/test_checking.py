"""Checks run on the change merged onto the target, and blame only the change."""

from support.service import error_of

CALLERS = 'for file in use_*; do grep -qxf "$file" lib || exit 1; done'


def test_a_rename_and_a_new_caller_fail_together_before_and_after_the_merge(team):
    team.settle('accept = "review"', {"lib": "total\n", "use_one": "total\n"}, tests=CALLERS)
    team.submit("ada", {"lib": "grand_total\n", "use_one": "grand_total\n"})
    team.submit("bob", {"use_two": "total\n"})
    team.submit("cy", {"use_three": "total\n"})
    team.merge("ada")
    assert team.lead.verify("P1")["accepted"]
    assert not team.lead.verify("P2")["checks"][0]["passed"]
    team.merge("cy")
    team.main.commit({"later": ""})
    assert team.lead.verify("P3")["failures"] == 1
    assert team.states() == ["done", "ready", "ready"]


def test_a_branch_that_took_the_target_in_is_not_judged_alone(team):
    team.settle(files={"lib": "total\n", "use_one": "total\n"}, tests=CALLERS)
    team.submit("bob", {"use_two": "total\n"})
    team.main.commit({"lib": "grand_total\n", "use_one": "grand_total\n"})
    team.trees["bob"].git("merge", "--no-edit", "main")
    team.main.git("merge", "--ff-only", "bob")
    assert error_of(team.lead.verify, "P1").code == "target_fails"


def test_a_check_that_fails_without_the_change_is_charged_only_to_work_that_is_there_to_mend_it(team):
    team.settle(tests="! test -e broken")
    team.submit("ada", {"a": ""})
    team.merge("ada")
    team.main.commit({"broken": ""})
    team.submit("bob", {"b": ""})
    team.submit("cy", {"c": ""}, checks=["TESTS"])
    team.submit("dee", {"broken": "still"})
    assert team.lead.verify("P1")["notices"] == ["the check tests passed where it landed, and fails on main now"]
    assert error_of(team.lead.verify, "P2").code == "target_fails"
    assert "fails on main without it too" in team.land("P2")["P2"]["why"]
    team.merge("bob")
    assert error_of(team.lead.verify, "P2").code == "target_fails"
    assert team.lead.verify("P3")["failures"] == 1 and team.land("P4")["P4"]["outcome"] == "rejected"
    assert [team.lead.show(id)["failures"] for id in ("P1", "P2")] == [0, 0]


def test_verify_leaves_work_that_conflicts_with_the_target_submitted(team):
    team.settle(files={"a": "old\n"}, tests="true")
    team.submit("ada", {"a": "mine\n"})
    team.main.commit({"a": "theirs\n"})
    refusal = error_of(team.lead.verify, "P1")
    assert (refusal.code, team.states()) == ("not_landed", ["submitted"])
    assert "conflicts with the target in a" in refusal.message
