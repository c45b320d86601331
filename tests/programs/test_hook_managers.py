"""The guard outlives the real husky, lefthook and pre-commit, and their own hooks still run."""

import json

import pytest

pytestmark = pytest.mark.long

THEIRS = "echo ran >> ../ran"
MANAGERS = {
    "husky": (
        {".husky/pre-commit": f"{THEIRS}\n", "package.json": json.dumps({"scripts": {"prepare": "husky"}})},
        "npm install --offline --no-package-lock --no-audit",
    ),
    "lefthook": (
        {"lefthook.yml": f"# Ours\npre-commit:\n  commands:\n    theirs:\n      run: {THEIRS}\n"},
        "lefthook install --force",
    ),
    "pre-commit": (
        {
            ".pre-commit-config.yaml": "repos:\n  - repo: local  # Ours\n    hooks:\n"
            f"      - {{id: t, name: t, language: system, stages: [pre-commit], entry: sh -c '{THEIRS}'}}\n"
        },
        "pre-commit install --overwrite && pre-commit install -t commit-msg -t pre-push",
    ),
}


@pytest.mark.parametrize("is_installed_first", [True, False], ids=["then setup", "after setup"])
@pytest.mark.parametrize("manager", MANAGERS)
def test_commits_and_pushes_are_guarded_after_the_manager_installs_again(machine, manager, is_installed_first):
    files, install = MANAGERS[manager]
    for name, text in files.items():
        machine.write(name, text)
    machine.shell(
        "git add -A && git commit -qm Hooks && git init -q --bare ../remote && git remote add origin ../remote"
    )
    machine.shell(install if is_installed_first else "true")
    machine.set_up("git")
    machine.shell(f"git push -qu origin main && {install} && rm -f ../ran")
    assert machine.json("doctor git")["ok"] and machine.json("setup git")["commit"] == []

    machine.shell("workledger propose Fees --path src/a.py --take --as ada && git switch -qc fees && echo 2 > src/a.py")
    refusal = machine.shell("git commit -am Mine", expect=1)
    assert all(it in refusal for it in ("held by P1", "taken to be by pat", "`WORKLEDGER_AGENT=ada git commit`"))
    machine.shell("WORKLEDGER_AGENT=ada git commit -am Fees && test -s ../ran")
    assert "WorkLedger-Attempt: P1/1/" in machine.shell("git log -1")
    machine.shell("workledger cancel P1 && git switch -q main && git branch clean")
    assert "stale_attempt" in machine.shell("git push origin clean fees", expect=1)

    machine.shell("workledger setup git --remove && git add -A && git commit -qm Remove && git push -q origin fees")
    assert machine.shell("git diff --stat HEAD~2 -- . ':!workledger.toml'") == ""


@pytest.mark.parametrize("manager", MANAGERS)
def test_doctor_sees_that_a_manager_has_erased_the_hooks(machine, manager):
    machine.set_up("git")
    files, install = MANAGERS[manager]
    for name, text in files.items():
        machine.write(name, text)
    machine.shell(install)
    (fault,) = machine.json("doctor git", expect=1)["items"][0]["findings"]
    assert f"{manager} has replaced them" in fault["message"]
    machine.shell(f"{fault['fix']} && {install} && workledger doctor git")
