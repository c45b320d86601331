import json
import shutil
import zipfile

import pytest
from support.mid_work import Served
from support.project import Project
from workledger.client import BadInput, Failure, Refused


def entries(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_clone_reads_without_keys_and_works_once_they_are_back(ledger, clone, exported):
    restored = clone.api().restore(exported)
    assert (restored["anchor"], restored["has_keys"]) == (ledger.api().anchor()["anchor"], False)
    assert clone.answers() == ledger.answers()
    assert clone.project.git("status", "--porcelain") == ""
    assert clone.api("ada").status()["counts"]["building"] == 1
    assert clone.api().audit(restored["anchor"])["ok"]

    for agent in ("owner", "ada", "newcomer"):
        with pytest.raises(Failure) as failure:
            clone.api(agent).note("P2", "Hello")
        assert failure.value.code == "no_key" and restored["keys_dir"] in failure.value.message
    assert not (clone.state / "keys").exists()

    shutil.copytree(ledger.state / "keys", clone.state / "keys")
    clone.finish_work(attempt=2)


def test_keys_may_be_put_back_first_in_a_repository_without_settings(ledger, exported, tmp_path):
    other = Served(Project.create(tmp_path / "other").path, ledger.time)
    shutil.copytree(ledger.state / "keys", other.state / "keys")
    assert other.api().restore(exported)["has_keys"]
    assert other.api("ada").take("P6")["builder"] == "ada"
    assert (other.project.path / "workledger.toml").read_text() == (ledger.project.path / "workledger.toml").read_text()
    other.api().export(tmp_path / "again.zip")
    assert entries(tmp_path / "again.zip")["blocks.jsonl"].startswith(entries(exported)["blocks.jsonl"])
    other.host.close()


def test_an_export_holds_no_secret_and_no_place(original, exported):
    secrets = [json.loads(file.read_text())["secret"] for file in (original.state / "keys").iterdir()]
    content = b"".join(entries(exported).values())
    assert len(secrets) == 4
    assert not any(secret.encode() in content or bytes.fromhex(secret) in content for secret in secrets)
    assert str(original.project.path).encode() not in content
    bodies = {f"bodies/{file.name}" for file in (original.state / "bodies").iterdir()}
    assert set(entries(exported)) == {"workledger.json", "blocks.jsonl", *bodies}


def test_export_writes_where_the_caller_is_and_overwrites_only_when_told(ledger, exported):
    api, file = ledger.api(path=ledger.project.path / "account"), ledger.project.path / "account/copy"
    file.write_text("mine")
    for name in ("copy", ".", "", "-", "nowhere/copy", ledger.state / "chain.sqlite"):
        with pytest.raises(BadInput):
            api.export(name, force=name != "copy")
    assert file.read_text() == "mine"
    assert api.export("copy", force=True)["file"] == str(file)
    assert file.read_bytes() == exported.read_bytes()


@pytest.mark.parametrize("change", ["hash = zeroblob(32)", "raw = (SELECT raw FROM blocks WHERE number = 11)"])
def test_a_failed_export_keeps_the_earlier_one(ledger, tmp_path, change):
    (file := tmp_path / "out/copy").parent.mkdir()
    file.write_text("earlier")
    ledger.sql("chain.sqlite", f"UPDATE blocks SET {change} WHERE number = 12")
    with pytest.raises(Failure, match="block 12"):
        ledger.api().export(file, force=True)
    assert (list(file.parent.iterdir()), file.read_text()) == ([file], "earlier")


def test_export_names_the_bodies_that_it_lacks_and_spares_their_last_copy(ledger, exported, tmp_path):
    (body := ledger.body("Amounts are in cents.")).unlink()
    with pytest.raises(BadInput, match=body.name):
        ledger.api().export(shutil.copy(exported, tmp_path), force=True)
    assert ledger.api().export(tmp_path / "copy")["missing"] == [f"sha256:{body.name}"]


def test_restore_overwrites_nothing(ledger, exported):
    before = ledger.files()
    with pytest.raises(Refused, match="never overwrites"):
        ledger.api().restore(exported)
    (ledger.state / "ledger.json").unlink()
    with pytest.raises(Failure, match="holds a chain"):
        ledger.api().restore(exported)
    assert ledger.files() == {name: hash for name, hash in before.items() if name != "ledger.json"}


def test_restore_asks_before_it_departs_from_the_settings(clone, exported):
    settings = f'[ledger]\nchain_id = 5\ncore = "0x{"11" * 20}"\n'
    clone.project.write({"workledger.toml": settings})
    with pytest.raises(Refused) as refusal:
        clone.api().restore(exported)
    assert refusal.value.next == [f"workledger restore {exported} --separate"]
    assert clone.api().restore(exported, separate=True)["blocks"]
    assert (clone.project.path / "workledger.toml").read_text() == settings


def with_manifest(**changes):
    return lambda parts: {"workledger.json": json.dumps(json.loads(parts["workledger.json"]) | changes)}


def with_lines(change):
    return lambda parts: {"blocks.jsonl": b"".join(change(parts["blocks.jsonl"].splitlines(keepends=True)))}


CHANGES = {
    "no part of": lambda parts: {"../outside": "text"},
    "no part": lambda parts: {"bodies/../../outside": "text"},
    "does not have that hash": lambda parts: {list(parts)[-1]: "other"},
    "past the limit": lambda parts: {list(parts)[-1]: bytes(3 << 20)},
    "should hold": lambda parts: {list(parts)[-1]: None},
    "has no workledger.json": lambda parts: {"workledger.json": None},
    "has no blocks.jsonl": lambda parts: {"blocks.jsonl": None},
    "workledger.json: Invalid JSON": lambda parts: {"workledger.json": "[" * 50_000},
    "blocks.jsonl: Invalid JSON": with_lines(lambda lines: [b" " * (10 << 20)]),
    "does not end with": with_lines(lambda lines: lines[:3]),
    "block 2 is missing": with_lines(lambda lines: lines[:2] + lines[3:]),
    "block 0 executes to another hash": with_manifest(chain_id=5),
    "no contract": with_manifest(core="0x" + "11" * 20),
}


@pytest.mark.parametrize("cause", CHANGES)
def test_a_changed_archive_leaves_nothing_behind(clone, exported, tmp_path, cause):
    parts = entries(exported)
    with zipfile.ZipFile(tmp_path / "changed", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (parts | CHANGES[cause](parts)).items():
            if content is not None:
                archive.writestr(name, content)
    before = set(tmp_path.rglob("*"))
    with pytest.raises(BadInput, match=cause):
        clone.api().restore(tmp_path / "changed", separate=True)
    assert set(tmp_path.rglob("*")) == before


def test_what_is_no_archive_is_bad_input(clone, exported, tmp_path):
    whole = exported.read_bytes()
    for content in (b"", b"text", whole[:-100], whole[:5000] + b"\0\1" + whole[5002:]):
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(BadInput, match="not a whole export"):
            clone.api().restore(tmp_path / "file")
    for name in ("absent", "."):
        with pytest.raises(BadInput, match="no file"):
            clone.api().restore(name)
    assert clone.files() == {}


def test_a_restore_that_was_killed_can_be_repeated(ledger, clone, exported, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("workledger.daemon.service.admin.staging.write_config", die)
        clone.api().restore(exported)
    assert clone.api().restore(exported)["anchor"] == ledger.api().anchor()["anchor"]
