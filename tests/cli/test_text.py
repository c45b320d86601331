"""Every command's text, in one piece of work from start to end on a real ledger."""

import re
import shlex

import pytest
from workledger.cli.main import main

TASK = 'objective = "Take payments"\n[[key_results]]\nid = "KR1"\ndescription = "Fees are charged"\n'


@pytest.fixture
def say(shared_project, monkeypatch, capsys):
    """Runs a command line, and checks its exit code, that it says each phrase, and that it shows no hash."""
    monkeypatch.chdir(shared_project.path)
    monkeypatch.setenv("WORKLEDGER_AGENT", "owner")

    def say(line, *phrases, exit_code=0):
        exited = main(shlex.split(line))
        text = "".join(capsys.readouterr())
        assert exited == exit_code, text
        assert [phrase for phrase in phrases if phrase not in " ".join(text.split())] == [], text
        if "--verbose" not in line and not line.startswith("verify"):
            assert not re.search(r"[0-9a-fA-F]{40}", text), text
        assert "None" not in text

    return say


def test_a_piece_of_work_as_a_person_reads_it(shared_project, say):
    project = shared_project
    say("init", "nothing was changed")
    say("init --verbose", "core 0x")
    say("status", "none yet")
    for empty, advice in [("list", "propose"), ("ready", "Nothing"), ("gap list", "report"), ("run list", "start")]:
        say(empty, advice)
    say("take", exit_code=4)

    project.commit({"task.toml": TASK})
    say("run start task.toml", "R1: Take payments", "KR1 unmet")
    say("unclaimed", "key result KR1 Fees are charged R1")
    say("check Accounts --path src --kr KR1", "Would be admitted")
    say("propose Accounts --path src --provides interface:Account --kr KR1 --as ada", "Proposed P1: Accounts (ready)")
    say("propose Page --path src/page --kr KR1", "overlap", "P1 ada holds src", "workledger propose", exit_code=3)
    say("propose Page --path web --needs interface:Account --kr KR1", "P2: Page (waiting)")
    say("amend p2 --path docs --priority 0", "Amended P2", "docs")
    say("list --limit 1", "P1 ready", "Showing 1 of 2", "--limit 0")
    say("who src/a.py", "src/a.py src P1")
    say("similar accounts", "P1")
    say("note P1 'Mind the limit'", "P1")
    say("show P2", "waiting", "interface:Account")

    say("take --as ada", "Took P1", "Mind the limit", "0. Publish the interface <- now", "submit P1 --as ada")
    say("renew P1 --lease 2h --as ada", "lease ends")
    project.commit({"src/account.py": "class Account:\n    pass\n"})
    say("submit P1 --as ada", "Submitted P1", "Account, with a stub")
    say("reject P1 --reason 'No limit'", "Rejected P1", "failure 1 of 3")
    say("take P1 --as ada", "No limit")
    say("submit P1 --as ada --source src/account.py")
    say("accept P1", "Accepted P1", "Milestone 1 is next")
    say("interface account", "version 1", "class Account:")

    say("take P2 --as bo", "class Account:")
    say("status", "P2 building 0 bo Page", "1 ready")
    say("release P2 --as bo", "Released P2")
    say("take P2 --as bo")
    say("cancel P2", "P2: Page (ready)")
    say("park P2", "gap G1")
    say("show g1", "G1: Page (ready)")
    say("gap report 'Slow pool' --path db", "Reported G2")
    say("gap close G2", "Closed G2")
    say("gap list --state open", "G1 ready")

    say("propose Pool --path db --run none --max-attempts 1 --take", "Proposed and took P3")
    say("fail P3 --reason 'No database'", "(stuck)", "workledger retry P3")
    say("retry P3", "(ready)")
    say("withdraw P3 --reason unneeded", "Withdrew P3")

    say("take P1 --as ada")
    project.commit({"src/fees.py": "FEE = 2\n"})
    say("submit P1 --as ada", "workledger sync")
    say("sync", "P1: Accounts (done)")
    say("mark P1 duplicate", "duplicate")
    say("reason P1 'It was first' --model scripted", "P1")
    say("intervene 'Merged by hand'", "Recorded")
    say("run meet KR1 --evidence 'Seen on main'", "KR1 met")
    say("run end", "(ended)")
    say("show R1", "Seen on main")
    say("metrics R1", "key results met 1 of 1", "refused 1 (1 overlap)")
    say("log --limit 0", "ada")
    say("show P1 --verbose", "sha256:")
    say("reindex", "Rebuilt")
    say("daemon status", "is running")


def test_a_verify_that_rejects_exits_3_and_still_gives_its_verdict(shared_project, say):
    project = shared_project
    project.configure('checks = { proof = "test -f proof" }')
    project.commit(message="Ask for proof")
    id = project.json("propose", "Proof", "--path", "proof", "--check", "proof", "--run", "none")["id"]

    def submit(files):
        project.commit(files)
        say(f"take {id} --as ada")
        say(f"submit {id} --as ada")

    submit({"guess": "1"})
    say(f"verify {id}", "failed proof", f"Rejected {id}", "workledger cat sha256:", exit_code=3)
    submit({"guess": "2"})
    verdict = project.json("verify", id, expect=3)
    assert (verdict["accepted"], verdict["failures"]) == (False, 2)
    submit({"proof": "3"})
    say(f"verify {id}", "passed proof", f"Accepted {id}")


def test_the_advice_of_a_refused_check_keeps_the_body(shared_project, say):
    shared_project.write({"the plan.md": "Plan\n"})
    say("propose Holder --path checked --run none")
    advice = "workledger propose --body 'the plan.md' Second --path checked/a --run none --after P"
    say("check Second --path checked/a --run none --body 'the plan.md'", advice, exit_code=3)


def test_sync_names_the_branch_that_it_looked_at(say):
    say("sync", "No submitted work has landed on main.")


def test_work_submitted_with_no_commit_is_not_left_to_sync(say, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WORKLEDGER_DIR", str(tmp_path / "state"))
    try:
        say("init")
        say("propose Fees --path src --take")
        say("submit P1", "no commit was submitted", "workledger accept P1")
        say("sync", "no branch to land on")
    finally:
        say("daemon stop", "Stopped the daemon")
