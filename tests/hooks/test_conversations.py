"""Who is who: conversations, their pauses and their sub-agents."""

import pytest
from support.hooked import Hooked
from support.service import error_of
from workledger.client.identity import Conversation, identify, identify_mcp_caller
from workledger.protocol.programs import PROGRAMS


def test_conversations_in_one_process_are_kept_apart_and_each_has_one_name_everywhere(in_process, process, monkeypatch):
    process("codex", "codex-7-100")
    terminals, state = [Hooked(in_process, id, program="codex") for id in "abc"], str(in_process.project.state)
    assert [terminal.edit("a.py") for terminal in terminals] == [True, False, False]
    name = terminals[1].name
    assert identify_mcp_caller(None, state, Conversation(PROGRAMS["codex"], "b", "b")) == (name, True)

    monkeypatch.setenv("CODEX_SESSION_ID", "b")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "the one that started Codex")
    assert identify(None, state) == (name, True)
    process(None)  # as in a sandbox
    assert identify(None, state) == (name, True)
    assert identify("ada", state) == ("ada", False)
    monkeypatch.setenv("WORKLEDGER_AGENT", "lee")
    assert (identify(None, state), terminals[1].name) == (("lee", False), "lee")


def test_clearing_keeps_the_name_and_the_work_and_resuming_another_conversation_does_not(
    in_process, process, monkeypatch
):
    process("claude", "claude-1-100")
    other = Hooked(in_process, "other").name
    process("claude", "claude-2-100")
    before, after, state = Hooked(in_process, "before"), Hooked(in_process, "after"), str(in_process.project.state)
    before.api.propose("Fees", paths=["fees.py"], take=True)
    before.send("SessionEnd", reason="clear")
    assert in_process.api().show("P1")["state"] == "building"
    after.send("SessionStart", source="clear")
    name = after.name
    assert "Your work (1)" in after.heard and after.edit("fees.py")

    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "what the server was started with")
    assert identify_mcp_caller(None, state, None) == (name, True)
    Hooked(in_process, "other").send("SessionStart", source="resume")
    assert identify_mcp_caller(None, state, None) == (other, True) != (name, True)
    process("claude", "claude-3-100")
    assert Hooked(in_process, "after").name == name


def test_a_clean_exit_costs_no_attempt_and_others_may_take_over(in_process):
    ada, bob = Hooked(in_process, "ada"), Hooked(in_process, "bob")
    ada.api.propose("Fees", paths=["fees.py"], take=True)
    for _ in range(4):
        assert ada.edit("fees.py")
        ada.send("SessionEnd", reason="prompt_input_exit")
        assert bob.api.show("P1")["state"] == "ready"
        ada.send("SessionStart", source="resume")
        shown = bob.api.show("P1")
        assert (shown["state"], shown["attempt"], shown["failures"]) == ("building", 1, 0)
    assert "That is you" in error_of(ada.api.take, "P1").message
    assert "That is you" not in error_of(bob.api.take, "P1").message

    ada.send("SessionEnd", reason="other")
    taken = bob.api.take("P1")
    assert (taken["failures"], taken["saved_edits"]["files"]) == (0, ["fees.py"])
    ada.send("SessionStart", source="resume")
    assert f"{bob.name} took over P1" in ada.heard and not ada.edit("fees.py")


def test_sub_agents_work_under_their_parent_apart_from_each_other_and_hand_back(in_process):
    parent, stranger = Hooked(in_process, "parent"), Hooked(in_process, "stranger")
    trailer = parent.api.propose("Fees", paths=["fees"], take=True)["trailer"]
    first, second = parent.subagent("1"), parent.subagent("2", in_process.project.worktree("second"))
    first.send("SubagentStart")
    assert f"sub-agent of {parent.name}" in first.heard and "P1" in first.heard

    assert first.edit("fees/a.py") and first.edit("free.py") and second.edit("fees/b.py")
    for refused, file in ((second, "fees/a.py"), (second, "free.py"), (parent, "free.py"), (stranger, "fees/c.py")):
        assert not refused.edit(file)
    assert first.api.guard("fees/a.py")["trailers"] == [trailer]
    assert not parent.may_run("git checkout -- . && git clean -fd")

    first.send("SubagentStop")
    assert parent.api.show("P2")["builder"] == parent.name
    assert parent.edit("free.py", "again\n") and second.edit("fees/a.py")


def test_a_sub_agents_work_passes_to_a_parent_that_never_wrote_even_if_the_program_just_ends(in_process):
    parent = Hooked(in_process, "parent")
    child = parent.subagent("1")
    child.api.propose("Fees", paths=["fees.py"], take=True)
    child.api.propose("Later", paths=["later.py"])
    child.edit("fees.py")
    parent.send("SessionEnd", reason="other")
    parent.send("SessionStart", source="resume")
    assert [(it["author"], it["state"]) for it in map(parent.api.show, ("P1", "P2"))] == [
        (parent.name, "building"),
        (parent.name, "ready"),
    ]
    in_process.project.git("switch", "--create", "fees")
    in_process.project.commit()
    assert parent.api.submit("P1")["state"] == "submitted"


@pytest.mark.parametrize("verdict", ["accept", "approve", "reject"])
def test_a_sub_agent_may_submit_its_parents_work_and_never_judge_it(in_process, verdict):
    parent = Hooked(in_process, "parent", in_process.project.worktree("fees"))
    child = parent.subagent("1").api
    parent.api.propose("Fees", paths=["fees.py"], take=True)
    parent.place.commit({"fees.py": "fees\n"})
    assert child.submit("P1")["builder"] == parent.name
    if verdict == "accept":
        in_process.project.configure('accept = "review"')
        in_process.project.git("merge", "fees")
    assert error_of(getattr(child, verdict), "P1", *["Wrong"] * (verdict == "reject")).code == "self_acceptance"


def test_claude_codes_sub_agent_is_named_in_its_own_calls_of_workledger(in_process):
    child = Hooked(in_process, "parent").subagent("1")

    def new_input(tool, **given):
        reply = child.send("PreToolUse", tool_name=tool, tool_input=given)
        return reply.get("hookSpecificOutput", {}).get("updatedInput")

    line = "cd . && workledger take{0} >out 2>&1; workledger note P1{0} -- -é; workledger show P1 --as x; ls workledger"
    assert new_input("Bash", command=line.format(""), timeout=5) == {
        "command": line.format(f" --as {child.name}"),
        "timeout": 5,
    }
    assert new_input("Bash", command="ls") is None
    assert new_input("mcp__workledger__take", id="P1") == {"id": "P1", "_agent": child.name}
