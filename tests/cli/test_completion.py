import os
import shutil
import subprocess

import pytest
from support.project import PROGRAM
from support.tools import require_tool
from workledger.cli.main import main
from workledger.cli.registry import COMMANDS


@pytest.fixture
def offered(capsys):
    def offer(*words):
        assert main(["completion", "words", "--", *words]) == 0
        return [line.partition("\t")[0] for line in capsys.readouterr().out.splitlines() if line]

    return offer


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([""], list(COMMANDS)),
        (["--as", "ada", "prop"], ["propose"]),
        (["gap", ""], ["report", "list", "close", "defer", "reopen"]),
        (["gap", "list", "--state", "cl"], ["claimed", "closed"]),
        (["gap", "list", "--state=o"], ["open"]),
        (["gap", "list", "--state", "=", "o"], ["open"]),
        (["gap", "list", "--state", "="], ["open", "claimed", "closed"]),
        (["propose", "Title", "--provides", "work", ":", "fees", "--que"], ["--queue"]),
        (["propose", "--json", "--path", ""], [":files"]),
        (["who", "a", "b"], [":files"]),
        (["mark", "--as", "ada", "P1", ""], ["duplicate", "unneeded"]),
        (["help", "bo"], ["board"]),
        (["nonsense", ""], []),
    ],
)
def test_what_is_offered(offered, words, expected):
    assert offered(*words) == expected


def typed(project, line):
    """The words that an interactive bash makes of `line`, in which a tab completes."""
    script = f'eval "$(workledger completion bash)"\n{line}\x01printf "<%s>" \n'
    return _shell(project, [require_tool("bash"), "--norc", "-i"], script)


def _shell(project, command, script=None):
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    environment = project.environment(PATH=path, HOME=str(project.path.parent), TERM="xterm", INPUTRC=os.devnull)
    options = {"capture_output": True, "text": True, "timeout": 60, "start_new_session": True}
    return subprocess.run(command, input=script, cwd=project.path, env=environment, **options).stdout


def test_real_shells(project):
    project.api().propose("Fees $(touch spoiled)\nand more", paths=["src"])
    assert typed(project, "workledger withd\tp\t--rea\tdup\t") == "<workledger><withdraw><P1><--reason><duplicate>"
    assert typed(project, "workledger list --state=sub\t") == "<workledger><list><--state=submitted>"
    assert typed(project, "workledger who READ\t") == "<workledger><who><README.md>"
    if fish := shutil.which("fish"):
        script = "workledger completion fish | source; for line in $argv; complete -C $line; end"
        lines = ["workledger take ", "workledger who READ", "workledger list --state=sub"]
        found = _shell(project, [fish, "--no-config", "-c", script, *lines]).splitlines()
        assert [line.partition("\t")[0] for line in found] == ["P1", "README.md", "--state=submitted"]
    assert not (project.path / "spoiled").exists()

    project.api().stop_daemon()
    assert typed(project, "workledger take P\t") == "<workledger><take><P>"
    assert not project.api().daemon_status()["running"]
