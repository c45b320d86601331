import os
import shutil
from contextlib import closing

import pytest
from workledger.daemon.state.database import Database


@pytest.mark.parametrize("name", ["plain", "a b?c#d%41", os.fsdecode(b"caf\xe9")])
def test_a_checkpoint_moves_the_log_into_the_file(tmp_path, name):
    with closing(Database(tmp_path / name)) as database:
        database.run("CREATE TABLE kept AS SELECT 7")
        database.checkpoint()
        shutil.copy(tmp_path / name, tmp_path / "without its log")
    with closing(Database(tmp_path / "without its log")) as copy:
        assert copy.value("SELECT * FROM kept") == 7


def test_a_checkpoint_does_not_bring_back_a_deleted_file(tmp_path):
    with closing(Database(tmp_path / "index")) as database:
        database.run("CREATE TABLE kept AS SELECT 7")
        (tmp_path / "index").unlink()
        database.checkpoint()
    assert not (tmp_path / "index").exists()
