"""Answers that are remembered between writes are never older than the database or the clock."""

from contextlib import closing, suppress

from workledger.daemon.index import proposals
from workledger.daemon.state.database import Database


def test_a_write_shows_at_once_and_one_that_is_rolled_back_leaves_nothing(tmp_path):
    def count():
        return database.steady_rows("SELECT count(*) FROM things")[0][0]

    with closing(Database(tmp_path / "file")) as database:
        database.run("CREATE TABLE things (name)")
        assert count() == 0
        database.insert("things", name="kept")
        assert count() == 1
        with suppress(KeyError), database.transaction():
            database.insert("things", name="undone")
            assert count() == 2
            raise KeyError
        assert count() == 1


def test_begun_work_lapses_with_no_write(in_process):
    def states():
        return [it.state for it in proposals.begun(in_process.node.index, in_process.node.now())]

    for name in ("ada", "bob"):
        in_process.api(name).propose(f"Work by {name}", paths=[name], take=True)
        in_process.pass_time(600)
    assert states() == ["building", "building"]
    in_process.pass_time(600)
    assert states() == ["ready", "building"]
    in_process.pass_time(600)
    assert states() == ["ready", "ready"]
