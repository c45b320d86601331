from xml.etree import ElementTree

import psutil
from support.project import Project
from support.tools import CHECKOUT


def test_the_demo_plays_the_main_job_and_leaves_nothing(tmp_path):
    scratch, own_ledger = tmp_path / "scratch", tmp_path / "own"
    scratch.mkdir()
    environment = {"TMPDIR": str(scratch), "WORKLEDGER_DIR": str(own_ledger), "GIT_DIR": str(tmp_path / "other")}
    steps = Project(tmp_path).json("demo", env=environment)["steps"]

    refusals = [(step["agent"], step["reply"]["error"]["code"]) for step in steps if step["exit_code"] == 3]
    assert refusals == [("cy", "duplicate"), ("bob", "overlap")]
    edits = [(step["agent"], step["exit_code"]) for step in steps if "guard" in step["command"]]
    assert edits == [("ada", 0), ("bob", 0), ("bob", 2)]
    assert [(it["id"], it["state"]) for it in steps[-1]["reply"]["items"]] == [("P1", "done"), ("P2", "done")]

    recorded = " ".join("".join(ElementTree.parse(CHECKOUT / "docs/demo.svg").getroot().itertext()).split())
    told = [step["explanation"] if "guard" in step["command"] else step["command"] for step in steps]
    assert [it for it in told if it not in recorded] == [], "run scripts/record_demo.py"

    assert list(tmp_path.rglob("*")) == [scratch]
    running = [process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"])]
    assert not [words for words in running if str(scratch) in " ".join(words)]
