import errno
import fcntl
import os

import pytest
from workledger.protocol.files import write_durably, write_for_user, writing_durably


def mode_of(file):
    return file.stat().st_mode & 0o777


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    file = tmp_path / "key"
    write_durably(file, b"old")
    with pytest.raises(KeyboardInterrupt), writing_durably(file) as partial:
        partial.write(b"new")
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), file.read_bytes(), mode_of(file)) == ([file], b"old", 0o600)


def test_a_file_of_the_users_keeps_its_permissions_and_its_link(tmp_path):
    file, link, usual = tmp_path / "new/result", tmp_path / "link", tmp_path / "usual"
    usual.touch()
    write_for_user(file, b"first")
    assert mode_of(file) == mode_of(usual)
    file.chmod(0o640)
    os.symlink(file, link)
    write_for_user(link, b"second")
    assert (link.is_symlink(), file.read_bytes(), mode_of(file)) == (True, b"second", 0o640)


def test_where_the_system_has_a_full_flush_it_is_used(tmp_path, monkeypatch):
    """macOS is played: its constant, and a file system that takes the call for a file and not for a folder."""
    calls = []

    def control(descriptor, command):
        calls.append(command)
        if os.path.isdir(descriptor):
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("fsync"))
    write_durably(tmp_path / "key", b"secret")
    assert calls == [51, 51, "fsync"]
