"""A damaged file is named, with a remedy that works."""

import pytest
from support.service import error_of


@pytest.mark.parametrize("damage", [lambda whole: b"junk\n" * 100, lambda whole: whole[:4096] + b"x" * len(whole)])
def test_what_this_machine_knows_is_started_again(in_process, damage):
    ada, file = in_process.api("ada"), in_process.project.state / "local.sqlite"
    ada.propose("Fees", paths=["fees.py"], take=True)
    in_process.host.close()
    file.write_bytes(damage(file.read_bytes()))
    error = error_of(ada.note, "P1", "Hello")
    assert error.code == "damaged" and str(file) in error.message and error.next == ["workledger reindex"]
    ada.reindex()
    assert in_process.api("ada").release("P1", attempt=1)["state"] == "ready"
    assert file.with_name("local.sqlite.damaged").exists()


def test_a_lost_description_is_written_again_from_the_chain(in_process):
    ada, file = in_process.api("ada"), in_process.project.state / "ledger.json"
    ada.propose("Fees", paths=["fees.py"])
    in_process.host.close()
    whole = file.read_bytes()
    file.write_text("{")
    assert "delete it, and `workledger init`" in error_of(ada.list).message
    file.unlink()
    for call in (ada.list, ada.reindex):
        error = error_of(call)
        assert error.code == "damaged" and "ledger.json is missing" in error.message
    assert not in_process.api().init()["created"]
    assert file.read_bytes() == whole and ada.show("P1")["title"] == "Fees"
