import json
import re

from support.looping import outcomes
from support.tools import CHECKOUT

UNIT = CHECKOUT / "examples/work-units/1-coding.json"


def propose_unit(loop, unit):
    (loop.marks / "unit.json").write_text(json.dumps(unit | {"extensions": {}}))
    assert loop.ledger.propose_file(loop.marks / "unit.json", key_results=["a"])["items"][0]["id"] == "P1"


def test_edits_outside_the_claims_fail_the_attempt_and_an_amendment_lets_them_through(loop, monkeypatch):
    monkeypatch.setenv("WORKLEDGER_AGENT", "owner")
    monkeypatch.setenv("WORKLEDGER_KEY", "the owner's secret")
    builder = """
    write_claims()
    for name in ("extra é", "CHANGELOG.md", "__pycache__/x.pyc"):
        Path(name).parent.mkdir(exist_ok=True); Path(name).write_text("x")
    if proposal["rejections"]: say(amend={"paths": ["extra é"]}, gaps=[{"title": "Tidy up", "paths": ["old"]}])
    """
    check = 'test -f a && test "$WORKLEDGER_AGENT$WORKLEDGER_KEY" = checks'
    reply = loop.task(a=check).configure(builder=builder).run()

    assert reply["met"] and outcomes(reply) == [("P1", "failed"), ("P1", "landed")]
    first, second = loop.requests("builder")
    told = second["proposal"]["rejections"][0]["text"]
    assert told.startswith("out_of_scope: P1 does not claim extra é.")
    assert "workledger amend P1 --path 'extra é'" in told and "workledger gap report" in told
    assert first["workspace"] != second["workspace"]
    assert (loop.ledger.gap("G1")["state"], loop.ledger.gap("G1")["reporters"]) == ("open", [second["agent"]])
    assert "pycache" not in loop.project.git("ls-files")
    for request in (first, *loop.requests("proposer")):
        ours = {name: value for name, value in request["environment"].items() if name.startswith("WORKLEDGER_")}
        assert ours == {"WORKLEDGER_AGENT": request["agent"], "WORKLEDGER_MODEL": "script"}


def test_agents_may_commit_and_use_the_command_line_as_themselves(loop):
    proposer = 'workledger("propose", "Write a", "--path", "a", "--kr", "a")'
    builder = """
    workledger("amend", "P1", "--path", "b")
    Path("a").write_text("a"); run("git", "add", "a"); run("git", "commit", "-m", "My own words")
    workledger("submit", "P1")
    Path("b").write_text("left uncommitted")
    """
    reply = loop.task(a="test -f a -a -f b").configure(proposer=proposer, builder=builder).run()

    assert reply["met"] and outcomes(reply) == [("P1", "landed")]
    assert len(loop.requests("proposer")) == 1
    assert "My own words" in loop.project.git("log", "--format=%s")
    assert [event["agent"] for event in loop.events("proposed") + loop.events("amended")] == ["proposer", "builder-1"]


def test_silence_ends_an_attempt_and_neither_time_nor_a_short_lease_does(loop):
    builder = """
    if proposal["attempt"] == 1: wait_for("never")
    for _ in range(35): print("working", flush=True); time.sleep(0.1)
    write_claims()
    """
    reply = loop.task("a").configure({"lease": "3s"}, builder=loop.agent(builder, silence="2s")).run()
    assert outcomes(reply) == [("P1", "failed"), ("P1", "landed")]
    assert "printed nothing for 2 s" in reply["attempts"][0]["detail"]
    assert loop.events("renewed")


def test_work_that_fails_its_checks_gets_stuck_and_goes_on_after_a_retry(loop):
    builder = """
    match proposal["attempt"]:
        case 1: pass
        case 2: Path("a").write_text("wrong")
        case 3: Path("a").write_text("right but rude")
        case _: Path("a").write_text("right")
    """
    loop.task(a="grep right a").configure({"checks": {"polite": "! grep rude a"}}, builder=builder)
    start = loop.project.head
    reply = loop.run()
    assert [it["detail"].split(":")[0].split(" failed")[0] for it in reply["attempts"]] == [
        "no_change",
        "The check a",
        "The check polite",
    ]
    assert (reply["stopped"], reply["left"][-1]["next"]) == ("needs_person", ["workledger retry P1"])
    assert loop.project.head == start

    loop.ledger.retry("P1")
    reply = loop.run()
    assert (reply["run"], reply["met"], reply["metrics"]["interventions"]) == ("R1", True, 1)


def test_a_work_unit_goes_to_a_capable_builder_in_its_sandbox_and_keeps_out_of_forbidden_paths(loop):
    unit = json.loads(UNIT.read_text())
    unit["constraints"] |= {"allowed_paths": ["out"], "forbidden_paths": ["out/secret"]}
    unit["permissions"]["filesystem_write"] = ["out"]
    unit["requirements"]["capabilities"] = ["python"]
    unit["security"]["sandbox_required"] = True
    checks = {validator["id"]: 'test "$BOXED"' for validator in unit["validators"]}
    builder = """
    Path("out").mkdir(); Path("out/a").write_text(os.environ["BOXED"])
    if proposal["attempt"] == 1: Path("out/secret").touch()
    """
    can = unit["requirements"]["capabilities"]
    loop.task(a="test -f out/a").configure({"checks": checks}, builder=loop.agent(builder, can=can))
    loop.project.commit()
    loop.start_run()
    propose_unit(loop, unit)

    boxed = {"role": "builder", "sandbox": ["env", "BOXED={workspace}"]}
    loop.configure({"checks": checks}, builder=loop.agent(builder, can=can), unskilled=loop.agent(builder, **boxed))
    reply = loop.run()
    assert reply["stopped"] == "needs_person" and not loop.requests("builder")
    assert re.search("requires a sandbox.*needs a builder that can do", reply["left"][-1]["why"])

    reply = loop.configure({"checks": checks}, skilled=loop.agent(builder, can=can, **boxed)).run()
    assert "forbids changing out/secret" in reply["attempts"][1]["detail"]
    assert (loop.project.path / "out/a").read_text() == loop.requests("builder")[-1]["workspace"]
    assert reply["met"] and "workledger verify P1" in reply["left"][0]["why"]


def test_a_work_unit_lands_only_once_the_checks_can_stand_for_its_validators(loop):
    builder = 'Path("src").mkdir(); write_claims()'
    loop.task(a="test -f src/slugs.py").configure(builder=builder).start_run()
    propose_unit(loop, json.loads(UNIT.read_text()))
    reply = loop.run()
    assert "gives it lint" in reply["left"][-1]["why"] and not (loop.project.path / "src").exists()

    loop.configure({"checks": {"lint": "true"}}, builder=builder).project.commit()
    assert loop.run()["met"] and loop.ledger.show("P1")["state"] == "done"
