import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.tools import is_running
from workledger.protocol.checks import OUTPUT_BYTES, CheckRunner
from workledger.protocol.errors import Failure
from workledger.protocol.location import private_path
from workledger.protocol.process import run_process


@pytest.fixture
def scratch(tmp_path):
    return Path(private_path(str(tmp_path), ".checks"))


@pytest.fixture
def check(repository, tmp_path, scratch):
    def check(checks, silence_seconds=30, slots=1, **options):
        return CheckRunner(tmp_path, slots, silence_seconds, **options).run_on(checks, repository.path, "HEAD")

    yield check
    scratch.rmdir()
    assert len(repository.git("worktree", "list").splitlines()) == 1


def test_checks_see_the_commit_alone_and_no_hook_runs(repository, check):
    repository.write({"README.md": "Uncommitted\n", ".git/hooks/post-checkout": "#!/bin/sh\ntouch hooked\n"})
    (repository.path / ".git/hooks/post-checkout").chmod(0o755)
    results = check({"lint": "echo bad >&2; mkdir -p .a/b; chmod 500 .a; exit 3", "test": "cat README.md; ls"})
    assert [(result.name, result.passed, result.exit_code, result.output) for result in results] == [
        ("lint", False, 3, "bad\n"),
        ("test", True, 0, "Hello\nREADME.md\napp.py\n"),
    ]


def test_checks_have_no_identity(check):
    environment = {"PATH": os.environ["PATH"], "WORKLEDGER_AGENT": "ada", "GIT_DIR": "elsewhere", "KEPT": "kept"}
    [result] = check({"env": "echo $WORKLEDGER_AGENT $GIT_DIR $KEPT"}, environment=environment)
    assert result.output == "kept\n"


def test_only_silence_times_out(check):
    talking, silent = check(
        {"talking": "for n in $(seq 12); do echo; sleep 0.1; done", "silent": "trap 'exit 0' TERM; sleep 60"}, 0.9
    )
    assert talking.passed
    assert not silent.passed
    assert "without output" in silent.output


def test_long_output_keeps_its_head_and_tail(check):
    [result] = check({"long": "seq 200000"})
    assert result.output.startswith("1\n2\n")
    assert result.output.endswith("\n200000\n")
    assert f"[{1_288_895 - OUTPUT_BYTES:,} bytes left out]" in result.output
    assert len(result.output) < OUTPUT_BYTES + 50


def test_a_killed_run_is_cleared_away_and_a_live_one_is_not(repository, check, tmp_path, scratch):
    repository.git("worktree", "add", "--detach", "--lock", scratch / "check-killed")
    os.mkfifo(tmp_path / "gate")
    with ThreadPoolExecutor() as pool:
        live = pool.submit(check, {"wait": f"cat '{tmp_path}/gate' README.md"})
        with open(tmp_path / "gate", "w"):
            assert check({"slot": "echo $WORKLEDGER_CHECK_SLOT"}, slots=2)[0].output == "1\n"
        assert live.result()[0].output == "Hello\n"


def test_runs_take_turns(check, tmp_path):
    os.mkfifo(tmp_path / "gate")
    waiting = threading.Event()
    port = {"port": f"mkdir '{tmp_path}/port' && cat '{tmp_path}/gate' && rmdir '{tmp_path}/port'"}
    with ThreadPoolExecutor() as pool:
        first = pool.submit(check, port)
        with open(tmp_path / "gate", "w"):
            free = {"free": f"test ! -e '{tmp_path}/port' && echo $WORKLEDGER_CHECK_SLOT"}
            second = pool.submit(check, free, say=lambda _: waiting.set())
            waiting.wait()
        assert first.result()[0].passed and second.result()[0].output == "0\n"


def test_large_input_and_separate_streams(tmp_path):
    chunks = []
    finished = run_process(
        ["sh", "-c", "cat; echo done >&2"],
        folder=tmp_path,
        silence_seconds=30,
        input=b"x" * 500_000,
        on_output=chunks.append,
    )
    assert (finished.ending, finished.stdout, finished.stderr) == ("exited", b"x" * 500_000, b"done\n")
    assert sum(map(len, chunks)) == 500_005
    assert run_process(["true"], folder=tmp_path, silence_seconds=30, input=b"x" * 500_000).exit_code == 0


def test_nothing_of_the_group_outlives_the_call(tmp_path):
    finished = run_process(["sh", "-c", "sleep 60 & echo $!"], folder=tmp_path, silence_seconds=30)
    assert (finished.ending, finished.exit_code) == ("exited", 0)
    assert not is_running(int(finished.stdout))


def test_cancelling_kills_a_program_that_ignores_the_request(tmp_path, monkeypatch):
    monkeypatch.setattr("workledger.protocol.process.GRACE_SECONDS", 0.2)
    program = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(60)"
    cancel, started = threading.Event(), []
    finished = run_process(
        [sys.executable, "-c", program],
        folder=tmp_path,
        silence_seconds=30,
        on_start=started.append,
        on_output=lambda _: cancel.set(),
        cancel=cancel,
    )
    assert (finished.ending, finished.exit_code) == ("cancelled", -9)
    assert not is_running(started[0])


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(Failure, match="cannot run no-such-program"):
        run_process(["no-such-program"], folder=tmp_path, silence_seconds=1)
