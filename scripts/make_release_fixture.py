"""Records this release for later ones: its code, a ledger in mid-work, its public surface and its hooks."""

import argparse
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from workledger.agents.setup import TOOLS, set_up
from workledger.client import Ledger, Refused, TaskId
from workledger.contracts.artifact import FORMAT_VERSION
from workledger.daemon.state import config
from workledger.ledger.releases import current_release, recorded_releases
from workledger.protocol.location import LEDGER_FILE
from workledger.protocol.names import conversation_name, subagent_name
from workledger.protocol.version import VERSION
from workledger.schemas.task import Task

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASES = CHECKOUT / "tests/history/releases"
SETUPS = CHECKOUT / "tests/history/setups"
SURFACES = CHECKOUT / "tests/release/surfaces"
NO_PLACE = "/repository"  # stands for wherever a test puts it

_KEY_NOTE = "A throw-away key of a test fixture. It is public: never fund it or use it elsewhere."
_KEY_RESULTS = [{"id": "KR1", "description": "Accounts enforce a limit"}, {"id": "KR2", "description": "Fees are due"}]
_QUESTIONS = [
    *([name] for name in ("status", "list", "ready", "unclaimed", "gaps", "runs", "anchor")),
    *(["show", f"P{number}"] for number in range(1, 14)),
    *(["gap", f"G{number}"] for number in range(1, 4)),
    *(["log", subject] for subject in ("P1", "P2", "P5", "P8", "P12", "G1", "R1")),
    ["interface", "Account"],
    ["who", "."],
    ["similar", "account limits"],
]


def git(repository: Path, *arguments: str) -> None:
    person = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *person, *arguments], cwd=repository, check=True, capture_output=True)


def commit(repository: Path, files: dict[str, str], trailer: str = "") -> None:
    for name, text in files.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(text)
    git(repository, "add", "--all")
    git(repository, "commit", "--allow-empty", "--message", f"Add {', '.join(files) or 'the settings'}\n\n{trailer}")


def start_work(repository: Path, api: Callable[[str], Ledger]) -> None:
    """Leaves P1 done, P2 building, P3 submitted, P4 waiting, P5 stuck, P6 ready and P7 withdrawn."""
    owner, ada, bob, vera = map(api, ("owner", "ada", "bob", "vera"))
    task = Task.model_validate({"objective": "Ship accounts", "key_results": _KEY_RESULTS})
    owner.start_run(task, TaskId.from_task(task))

    ada.propose("Limits", paths=["limits.py"], provides=["work:limits"], key_results=["KR1"], take=True)
    commit(repository, {"limits.py": "LIMIT = 100\n"})
    ada.submit("P1")
    vera.accept("P1")
    vera.meet("KR1", evidence="A payment past the limit is refused.")

    body = "An account pays fees.\n"
    ada.propose(
        "Accounts", paths=["account"], provides=["interface:Account"], key_results=["KR2"], body=body, take=True
    )
    commit(repository, {"account/api.py": "class Account:\n    def pay(self, amount): ...\n"})
    ada.submit("P2")
    vera.accept("P2")
    ada.take("P2")
    owner.note("P2", "Amounts are in cents.")
    ada.report_gap("Rounding is undefined", paths=["rounding.py"], body="Half a cent goes nowhere.\n", found_in="P2")

    bob.propose("Fees", paths=["fees.py"], needs=["interface:Account"], key_results=["KR2"], take=True)
    git(repository, "switch", "--create", "fees")
    commit(repository, {"fees.py": "FEE = 1\n"})
    bob.submit("P3")
    git(repository, "switch", "main")

    bob.propose("Statements", paths=["account/statement.py"], after=["P2"], key_results=["KR2"])
    bob.propose("Audit trail", paths=["trail.py"], run="none", max_attempts=1, take=True)
    bob.fail("P5", "The log format is not decided.")
    ada.propose("Manual", paths=["docs"], run="none", milestones=["Draft", "Examples"])
    ada.reason("P6", "Nobody can use it without one.", model="scripted")
    ada.propose("Currencies", paths=["currency.py"], run="none")
    ada.park("P7")
    owner.intervene("Chose cents over decimals.")
    try:
        bob.propose("Other fees", paths=["fees.py"], run="none")
    except Refused:
        return
    raise AssertionError("an overlap was admitted")


def use_format_2(repository: Path, api: Callable[[str], Ledger]) -> None:
    """After `start_work`, writes each event that format 2 added.

    Leaves P8 reopened, P9 done with no `submit`, P10 approved, P11 started on P10, P12 shared and paused,
    and P13 exclusive.
    """
    owner, ada, bob, vera = map(api, ("owner", "ada", "bob", "vera"))
    owner.amend("G1", title="Rounding has no rule", body="Half a cent is lost.\n", labels=["money"], priority=1)
    bob.note("G1", "Banks round half to even.")
    vera.close_gap("G2", reason="One currency is enough.")
    vera.reopen_gaps(["G2"])
    owner.defer_gaps(["G2"])
    issue = {"id": "bd-1", "title": "Refunds", "status": "open", "description": "Money goes back."}
    with tempfile.TemporaryDirectory() as folder:
        for changes in ({}, {"description": "Money goes back within a day."}):
            (file := Path(folder, "issues.jsonl")).write_text(json.dumps(issue | changes))
            owner.import_beads(file)

    bob.propose("Quick start", paths=["docs/start.md"], beside=["P6"], run="none", take=True)
    git(repository, "switch", "--create", "start")
    commit(repository, {"docs/start.md": "Open an account.\n"})
    bob.submit("P8")
    vera.reject("P8", "It needs an example.", rework=True)
    commit(repository, {"docs/start.md": "Open an account, and pay 5 cents.\n"})
    bob.submit("P8")
    vera.approve("P8")
    _merge(repository, "start")
    owner.sync()
    vera.reopen("P8", "The example does not run.")

    trailer = bob.propose("Receipts", paths=["receipts.py"], run="none", take=True)["trailer"]
    git(repository, "switch", "--create", "receipts")
    commit(repository, {"receipts.py": "HEADER = 'Thank you'\n"}, trailer)
    _merge(repository, "receipts")
    owner.sync()

    bob.propose("Taxes", paths=["taxes.py"], run="none", take=True)
    git(repository, "switch", "--create", "taxes")
    commit(repository, {"taxes.py": "RATE = 19\n"})
    bob.submit("P10")
    vera.reject("P10", "Say which country.", counts=False)
    bob.take("P10")
    bob.submit("P10")
    vera.approve("P10")
    git(repository, "switch", "main")
    bob.propose("Tax report", paths=["report.py"], after=["P10"], run="none")
    bob.take("P11", on="P10")

    conversation = conversation_name("claude", "a conversation")
    subagent = api(subagent_name(conversation, "a sub-agent"))
    subagent.propose("Format every file", paths=["limits.py", "trail.py"], share=True, run="none", take=True)
    subagent._leave()
    api(conversation)._leave()
    ada.propose("Schema", paths=["schema.sql"], exclusive=True, run="none")


def _merge(repository: Path, branch: str) -> None:
    git(repository, "switch", "main")
    git(repository, "merge", "--no-ff", "--no-edit", branch)


def make(folder: Path, scratch: Path) -> None:
    repository = scratch / "repository"
    repository.mkdir()
    git(repository, "init", "--initial-branch=main")
    owner = Ledger(repository, "owner")
    try:
        owner.init()
        commit(repository, {})
        start_work(repository, lambda agent: Ledger(repository, agent))
        use_format_2(repository, lambda agent: Ledger(repository, agent))
        answers = [{"ask": question, "answer": _answer(owner, *question)} for question in _QUESTIONS]
        owner.export(folder / "export.zip")
    finally:
        owner.stop_daemon()
    _write_json(folder / "answers.json", {"version": VERSION, "time": int(time.time()), "answers": answers})
    git(repository, "bundle", "create", str(folder / "repository.bundle"), "HEAD", "--branches")
    _copy_state(Path(owner.state_dir), folder / "state")


def files_of_setup(scratch: Path) -> dict[str, str]:
    repository = scratch / "set-up"
    repository.mkdir()
    git(repository, "init")
    return {name: (repository / name).read_text() for name in sorted(set_up(repository, TOOLS)["changed"])}


def _answer(ledger: Ledger, name: str, *words: str) -> dict[str, Any]:
    """Without the fields that say where the ledger is."""
    place = os.path.dirname(os.path.dirname(ledger.state_dir))
    return {field: value for field, value in getattr(ledger, name)(*words).items() if place not in str(value)}


def _copy_state(state: Path, copy: Path) -> None:
    for name in (config.BODIES_FOLDER, config.KEYS_FOLDER):
        shutil.copytree(state / name, copy / name)
    for key in (copy / config.KEYS_FOLDER).iterdir():
        _write_json(key, {"note": _KEY_NOTE} | json.loads(key.read_bytes()))
    _write_json(copy / LEDGER_FILE, json.loads((state / LEDGER_FILE).read_bytes()) | {"home": NO_PLACE})
    with closing(sqlite3.connect(state / config.LOCAL_FILE)) as local, local:
        move_attempts(local, NO_PLACE)
        local.execute("DELETE FROM journal")
    for name in (config.CHAIN_FILE, config.LOCAL_FILE):
        with closing(sqlite3.connect(state / name)) as database:
            database.execute("VACUUM")
        shutil.copyfile(state / name, copy / name)


def move_attempts(local: sqlite3.Connection, worktree: str) -> None:
    local.execute("UPDATE attempts SET worktree = ?", (worktree,))
    if local.execute("SELECT 1 FROM sqlite_master WHERE name = 'places'").fetchone():  # format 1 had none
        local.execute("UPDATE places SET path = ?", (worktree,))


def _require_no_trace(folder: Path, places: list[Path]) -> None:
    contents = {str(file): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    with zipfile.ZipFile(folder / "export.zip") as archive:
        contents |= {name: archive.read(name) for name in archive.namelist()}
    for name, content in contents.items():
        if any(os.fsencode(place) in content for place in places):
            raise SystemExit(f"{name} holds a path of this machine")


def _write_json(file: Path, value: Any) -> None:
    file.write_text(json.dumps(value, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", default=f"format-{FORMAT_VERSION}", help="the fixture's folder")
    folder = RELEASES / parser.parse_args().name
    if folder.exists() and (maker := json.loads((folder / "answers.json").read_bytes())["version"]) != VERSION:
        raise SystemExit(f"{folder} is the work of release {maker}, and must stay: give another name")
    for name in [name for name in os.environ if name.startswith(("WORKLEDGER_", "GIT_"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        (made := scratch / "fixture").mkdir()
        make(made, scratch)
        _require_no_trace(made, [scratch, CHECKOUT])
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(made, folder)
        _write_json(SETUPS / f"{VERSION}.json", files_of_setup(scratch))
    surface = subprocess.check_output([sys.executable, CHECKOUT / "scripts/public_surface.py"])
    (SURFACES / f"{VERSION}.txt").write_bytes(surface)
    _write_json(CHECKOUT / "ledger/releases.json", recorded_releases() | {VERSION: current_release()})
    print(f"Recorded release {VERSION}: commit {folder.relative_to(CHECKOUT)} and the other files that changed.")


if __name__ == "__main__":
    main()
