"""One scenario gives the same verdicts through every surface."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from mcp import MCPError
from support.service import ids
from support.surfaces import CommandLine, Mcp, PythonApi
from workledger.agents.setup import set_up


def expect(reply, **fields):
    found = reply.get("error", reply)
    assert {name: found.get(name) for name in fields} == fields, reply


@pytest.mark.parametrize("surface", [CommandLine, PythonApi, Mcp])
def test_mcp_said_free_while_the_cli_said_held(project, surface):
    set_up(project.path, ["claude"])
    project.commit()
    do = surface(project)
    with do if surface is Mcp else nullcontext():
        expect(do("ada", "take"), code="nothing_ready")
        expect(do("ada", "propose", "Auth", paths=["src/auth"], provides=["work:auth"]), id="P1", created=True)
        expect(do("ada", "propose", "Auth", paths=["src/auth"], provides=["work:auth"]), id="P1", created=False)
        expect(do("bob", "check", "Sign in", provides=["work:Auth"]), code="duplicate")
        expect(do("bob", "propose", "Escape", paths=["../outside"]), code="bad_input")
        expect(
            do("bob", "propose", "Login", paths=["src/auth/login.py"]),
            code="overlap",
            conflicts=[{"proposal": "P1", "agent": "ada", "claim": "src/auth/login.py", "held": "src/auth"}],
            next=[f"workledger propose Login --path src/auth/login.py {way} P1" for way in ("--after", "--beside")],
        )
        expect(do("bob", "propose", "Login", paths=["src/auth/login.py"], queue=True), state="waiting", after=["P1"])
        assert do("bob", "who", "src") == project.json("who", "src") == project.api().who("src")
        expect(do("bob", "amend", "P1", paths=["more"]), code="not_allowed")
        expect(do("ada", "amend", "P1", paths=["more"]), paths=["src/auth", "more"])
        expect(do("bob", "take", "P2"), code="not_ready")
        expect(do("ada", "take"), id="P1", attempt=1)
        expect(do("bob", "take", "P1"), code="taken")
        expect(do("ada", "gap report", "No rate limit"), id="G1", created=True)
        assert ids(do("bob", "unclaimed")) == ["G1"]
        expect(do("ada", "fail", "P1", reason="Lost"), state="ready", failures=1)
        expect(do("bob", "take", "P1"), attempt=2)
        expect(do("ada", "submit", "P1"), code="stale_attempt")

        project.worktree("auth").commit({"src/auth/a.py": "pass\n"})
        expect(do("bob", "submit", "P1", commit="auth"), state="submitted")
        expect(do("bob", "accept", "P1"), code="self_acceptance")
        expect(do("cy", "accept", "P1"), code="not_landed")
        project.git("merge", "auth")
        assert ids(do("bob", "sync")) == ["P1"]
        assert ids(do("bob", "ready")) == ["P2"]
        expect(do("bob", "propose", "Auth again", provides=["work:auth"]), code="delivered")
        expect(do("bob", "withdraw", "P2"), state="withdrawn")
        expect(do("bob", "show", "P9"), code="not_found")


def test_the_server_is_small_safe_in_parallel_and_carries_its_own_attempt(guarded):
    with Mcp(guarded) as mcp:
        listed = mcp.portal.call(mcp.client("ada").list_tools)
        assert len(listed.tools) <= 10
        assert len(json.dumps(listed.model_dump(by_alias=True, exclude_none=True))) < 10_000
        assert "You are ada" in mcp.call("ada", "status")["text"]
        assert "pathz" in mcp.call("ada", "propose", title="Typo", pathz=["a"])["error"]["message"]
        with pytest.raises(MCPError, match="no tool 'frobnicate'"):
            mcp.call("ada", "frobnicate")
        read_only = [tool.name for tool in listed.tools if tool.annotations and tool.annotations.read_only_hint]
        assert read_only == ["status", "show", "who"]

        with ThreadPoolExecutor(8) as pool:
            replies = list(pool.map(lambda at: mcp("ada", "propose", f"Work {at}", paths=[f"{at // 2}"]), range(8)))
        assert sorted(reply.get("id") or reply["error"]["code"] for reply in replies) == [
            *("P1", "P2", "P3", "P4"),
            *["overlap"] * 4,
        ]

        mcp("ada", "take", "P1")
        expect(mcp.call("ada", "amend", id="P1", note="Mind the gap"), id="P1")
        guarded.api().cancel("P1")
        guarded.api("ada").take("P1")  # another process under the same name, in the same worktree
        expect(mcp("ada", "submit", "P1"), code="stale_attempt")


@pytest.mark.parametrize("surface", ["mcp", "command line"])
def test_a_verify_that_is_cancelled_stops_its_checks_and_gives_no_verdict(project, tmp_path, surface):
    running, ada = tmp_path / "running", project.api("ada")
    os.mkfifo(running)
    project.json("setup", "claude")
    settings = project.path / "workledger.toml"
    project.commit({settings.name: f'{settings.read_text()}\n[checks]\ntests = "exec sleep 600 3>{running}"\n'})
    ada.propose("Fees", paths=["fees.py"], take=True)
    project.commit({"fees.py": "fee = 1\n"})
    ada.submit("P1")
    with Mcp(project) as mcp:
        if surface == "mcp":
            arguments = {"verdict": "verify", "id": "P1"}
            cancel = mcp.portal.start_task_soon(mcp.client("bob").call_tool, "review", arguments).cancel
        else:
            cancel = mcp.enter_context(project.start("verify", "P1", "--as", "bob")).terminate
        with open(running) as check:  # opens when the check starts, and ends when it ends
            cancel()
            check.read()
        ada.stop_daemon()  # which waits for the request
    assert ada.show("P1")["rejections"] == [] and ada.show("P1")["failures"] == 0
