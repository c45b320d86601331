import io
import shutil
import subprocess
import zipfile

from support.service import error_of, ids
from workledger.daemon.process.chores import start_chores

REF = "refs/workledger/ledger"


def published_files(origin):
    """Every entry of every part, by its name, with repeats."""
    parts = origin.git("ls-tree", "-r", "--name-only", REF, "parts").split()
    contents = (subprocess.check_output(["git", "show", f"{REF}:{part}"], cwd=origin.path) for part in parts)
    return [(name, it.read(name)) for it in map(zipfile.ZipFile, map(io.BytesIO, contents)) for name in it.namelist()]


def test_it_sends_only_what_is_new_and_warns_once(in_process, origin):
    ada = in_process.api("ada")
    ada.propose("Fees", body="A long description", paths=["fees.py"], take=True)
    in_process.node.bodies.put("Nothing refers to this")
    in_process.project.git("update-ref", "refs/workledger/saved/P1/1", "HEAD")
    start_chores(in_process.host)
    assert in_process.host.publishing.wait() and origin.git("for-each-ref", "refs/workledger") == ""
    assert ada.status()["published"] is None

    first = ada.publish()
    assert first["anchor"] == ada.anchor()["anchor"] and "can now read" in first["notices"][0]
    assert ada.publish() == first | {"blocks": 0, "bodies": 0, "bytes": 0, "notices": []}
    ada.amend("P1", title="Round the fees")
    assert ada.status()["published"]["unpublished_blocks"] == 1
    second = ada.publish()
    assert (second["blocks"], second["bodies"]) == (1, 1)
    assert origin.git("rev-parse", f"{REF}~") == first["commit"]

    contents = [content for _, content in published_files(origin)]
    assert contents.count(b"A long description") == 1 and b"Nothing refers to this" not in contents
    assert not any(in_process.node.keyring.member.secret.hex().encode() in it for it in contents)
    assert origin.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/main", REF]


def test_in_the_background_it_runs_once_a_minute_and_status_tells_of_a_failure(in_process, origin):
    def after(seconds):
        in_process.pass_time(seconds)
        start_chores(in_process.host)
        in_process.host.publishing.wait()
        return ada.status()["published"]

    ada = in_process.api("ada")
    in_process.project.configure("publish = true")
    first = after(0)
    assert first["at"] and (first["unpublished_blocks"], first["error"]) == (0, None)
    with in_process.host.publishing_lock:  # as while a push hangs
        ada.report_gap("Slow start")
        ada.report_gap("Slow exit")
    assert after(59)["at"] == first["at"]
    origin.path.rename(away := origin.path.with_name("away"))
    failed = after(1)
    assert failed["at"] == first["at"] and failed["unpublished_blocks"] and "cannot fetch" in failed["error"]
    away.rename(origin.path)
    assert after(59)["error"]
    mended = after(1)
    assert (mended["unpublished_blocks"], mended["error"]) == (0, None)


def test_a_deleted_ref_comes_back_and_a_host_may_keep_only_branches(in_process, origin, clone):
    ada, project = in_process.api("ada"), in_process.project
    ada.propose("Fees", body="In full", paths=["fees.py"])
    first = ada.publish()
    (follower := clone()).api().list()
    project.git("push", "--quiet", "--mirror", "origin")
    assert origin.git("for-each-ref", REF) == ""
    assert "workledger publish" in follower.api().list()["stale"]
    assert ada.publish()["blocks"] == first["blocks"]
    assert "stale" not in follower.api().list()

    (hook := origin.path / "hooks/update").write_text('#!/bin/sh\ncase "$1" in refs/heads/*) ;; *) exit 1;; esac\n')
    hook.chmod(0o755)
    ada.report_gap("Slow start")
    assert "publish_ref" in error_of(ada.publish).message
    project.configure('publish_ref = "workledger"')
    project.commit(message="Publish to a branch")
    project.git("push", "--quiet")
    assert ada.publish()["ref"] == "refs/heads/workledger"
    ada.report_gap("Slow exit")
    ada.publish()
    shallow = clone("--depth=1", "--no-single-branch").api()
    assert ids(shallow.gaps()) == ["G1", "G2"] and shallow.show("P1")["body_text"] == "In full"
    assert ada.who(".")["outside"] == []


def test_it_overwrites_nothing(in_process, origin, tmp_path):
    ada, project = in_process.api("ada"), in_process.project
    origin.git("update-ref", REF, "main")
    assert error_of(ada.publish).code == "foreign_history"
    origin.git("update-ref", "-d", REF)
    ada.publish()

    in_process.host.close()
    shutil.copytree(project.state, tmp_path / "earlier")
    ada.report_gap("Slow start")
    commit = ada.publish()["commit"]
    assert ada.audit()["checked"]["published_blocks"] == ada.anchor()["block"] + 1
    in_process.host.close()
    shutil.rmtree(project.state)
    shutil.copytree(tmp_path / "earlier", project.state)
    assert [fault["kind"] for fault in ada.audit()["faults"]] == ["published"]
    assert error_of(ada.publish).code == "truncated_history"
    for title in ("One", "Two"):
        ada.report_gap(title)
    assert error_of(ada.publish).code == "rewritten_history"
    assert origin.git("rev-parse", REF) == commit


def test_without_a_remote_it_says_so(in_process):
    assert error_of(in_process.api().publish).code == "no_remote"


def test_the_ref_is_a_backup_even_in_a_clone_that_has_followed_it(in_process, clone):
    ada = in_process.api("ada")
    ada.propose("Fees", body="In full", paths=["fees.py"])
    other = clone()
    assert error_of(other.api().restore, REF).code == "not_published"
    first = ada.publish()
    ada.report_gap("Slow start")
    anchor = ada.publish()["anchor"]
    assert ids(other.api().list()) == ["P1"]

    in_process.project.git("push", "--quiet", "origin", f"{first['commit']}:refs/workledger/earlier")
    assert error_of(other.api().restore, "refs/workledger/earlier").code == "ledger_exists"
    restored = other.api().restore(REF)
    assert (restored["anchor"], restored["has_keys"]) == (anchor, False)
    shutil.copytree(in_process.project.state / "keys", restored["keys_dir"])
    assert other.api("ada").take("P1")["body_text"] == "In full"
    assert other.api().publish()["blocks"] == 1
    assert other.api().audit()["ok"]
