"""What the frame does with whatever a command raises or returns."""

import json
import os
import subprocess
import sys

import pytest
from workledger.cli.main import main
from workledger.client import BadInput, Failure, NotFound, Refused
from workledger.client.reading import Reading
from workledger.protocol.version import VERSION


def raising(error):
    def ready(self, **arguments):
        raise error

    return ready


@pytest.mark.parametrize(
    ("error", "exit_code", "code"),
    [
        (Failure("the cause"), 1, "failure"),
        (BadInput("the cause"), 2, "bad_input"),
        (Refused("the cause", code="taken"), 3, "taken"),
        (NotFound("the cause"), 4, "not_found"),
        (PermissionError(13, "the cause", "a/file"), 1, "failure"),
        (RuntimeError("the cause\non two lines"), 1, "internal"),
    ],
)
def test_any_exception_is_one_line_or_one_object(error, exit_code, code, monkeypatch, capsys):
    monkeypatch.setattr(Reading, "ready", raising(error))
    assert main(["ready"]) == exit_code
    (line,) = capsys.readouterr().err.splitlines()
    assert "the cause" in line
    assert main(["ready", "--json"]) == exit_code
    assert json.loads(capsys.readouterr().out)["error"]["code"] == code


def test_ctrl_c_is_quiet(monkeypatch, capsys):
    monkeypatch.setattr(Reading, "ready", raising(KeyboardInterrupt()))
    assert main(["ready"]) == 130
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_an_old_answer_says_so_on_standard_error(flags, monkeypatch, capsys):
    reply = {"items": [], "total": 0, "ready_gaps": 0, "stale": "An hour old."}
    monkeypatch.setattr(Reading, "ready", lambda self, limit: reply)
    assert main(["ready", *flags]) == 0
    assert capsys.readouterr().err == "An hour old.\n"


def help_into(output, *flags):
    words = [sys.executable, "-m", "workledger.cli", "--help", *flags]
    return subprocess.run(words, stdout=output, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_is_quiet(flags):
    reader, writer = os.pipe()
    os.close(reader)
    done = help_into(writer, *flags)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_for_the_output_is_one_line():
    with open("/dev/full", "w") as full:
        done = help_into(full)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "No space left" in line


def test_version(capsys):
    assert main(["--version"]) == main(["--json", "--version"]) == 0
    text, as_json = capsys.readouterr().out.splitlines()
    assert (text, json.loads(as_json)) == (f"workledger {VERSION}", {"version": VERSION})
