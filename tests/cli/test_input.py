"""Bad, untidy and hostile input, through the real command line and daemon."""

import base64
import json
import os
import pty
import subprocess
import sys

import pytest
from support.project import PROGRAM
from workledger.cli.main import main
from workledger.client.reading import Reading
from workledger.protocol.limits import BODY_BYTES

BOM = b"\xef\xbb\xbf"
ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b1m\u202e"
FILES = {
    "broken.jsonl": '{"title": "Fine", "paths": ["fine"]}\n{"title": \n',
    "escaping.jsonl": '{"title": "Fine", "paths": ["fine"]}\n{"title": "Out", "paths": ["../out"]}\n',
    "latin.md": b"fine\ncaf\xe9\n",
    "large.md": b"x" * (BODY_BYTES + 1),
    "task.toml": "objective = \n",
}


@pytest.fixture(scope="module")
def project(shared_project):
    shared_project.write(FILES)
    return shared_project


@pytest.mark.parametrize(
    ("words", "exit_code", "named"),
    [
        (["propose", "Out", "--path", "../elsewhere"], 2, "../elsewhere"),
        (["propose", "Nothing claimed"], 2, "path"),
        (["propose", "Late", "--path", "late", "--after", "P999"], 4, "P999"),
        (["propose", "x" * 2001, "--path", "long"], 2, "2,000"),
        (["propose", "Wide", *(f"--path=wide/{number}" for number in range(257))], 2, "256"),
        (["propose", "Lease", "--path", "lease", "--take", "--lease", "soon"], 2, "soon"),
        (["propose", "Body", "--path", "body", "--body", "absent.md"], 2, "absent.md"),
        (["propose", "Body", "--path", "body", "--body", "latin.md"], 2, "latin.md:2"),
        (["propose", "Body", "--path", "body", "--body", "large.md"], 2, "2 MiB"),
        (["propose", "Body", "--path", "body", "--body", "/dev/zero"], 2, "2 MiB"),
        (["propose", "--file", "broken.jsonl"], 2, "broken.jsonl:2"),
        (["propose", "--file", "escaping.jsonl"], 2, "escaping.jsonl:2"),
        (["run", "start", "task.toml"], 2, "task.toml:1"),
        (["show", "P999"], 4, "P999"),
        (["show", "fees"], 2, "fees"),
        (["cat", "sha256:zz"], 2, "sha256:zz"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(project, words, exit_code, named):
    events = project.api().log()["total"]
    done = project.cli(*words)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (exit_code, "")
    assert named in line
    assert project.api().log()["total"] == events


def test_a_body_is_the_same_however_it_was_saved(project):
    project.write({"windows.md": BOM + "Café\r\n\r\n二\r\n".encode()})
    from_file = project.json("propose", "Body from a file", "--path", "body/a", "--body", "windows.md")
    from_pipe = project.json("propose", "Body from a pipe", "--path", "body/b", "--body", "-", input="Café\n\n二\n")
    assert from_file["body"] == from_pipe["body"]
    assert project.json("cat", from_file["body"]) == {"hash": from_file["body"], "size": 11, "text": "Café\n\n二\n"}


def test_a_file_with_a_bom_crlf_and_blank_lines_is_read_and_a_refusal_in_it_exits_3(project):
    items = [{"title": "Überweisung", "paths": ["größe"]}, {"title": "送金", "paths": ["größe/送金.py"]}]
    lines = "\r\n\r\n".join(json.dumps(item, ensure_ascii=False) for item in items)
    project.write({"plan.jsonl": BOM + lines.encode() + b"\r\n"})
    assert "1 would be admitted, 1 refused" in project.cli("check", "--file", "plan.jsonl").stdout
    assert project.api().who("größe")["total"] == 0

    done = project.cli("propose", "--file", "plan.jsonl", "--json")
    first, second = json.loads(done.stdout)["items"]
    assert (done.returncode, first["paths"], second["error"]["code"]) == (3, ["größe"], "overlap")
    assert done.stderr.endswith("] 2/2\n")

    again = project.cli("propose", "--file", "plan.jsonl")
    assert again.returncode == 3
    assert "plan.jsonl:3: 送金" in again.stdout
    assert "1 admitted, 1 refused." in again.stdout


def test_text_survives_a_locale_that_cannot_write_it(project):
    id = project.json("propose", "手数料", "--path", "手数料.py", env={"LANG": "C", "LC_ALL": "C"})["id"]
    assert "手数料" in project.cli("show", id, env={"LANG": "C", "LC_ALL": "C"}).stdout
    ascii_only = project.cli("show", id, env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert ascii_only.returncode == 0
    assert "\\u624b" in ascii_only.stdout


def on_a_terminal(project, *words, **environment):
    ours, theirs = pty.openpty()
    environment = project.environment(TERM="xterm", NO_COLOR="") | environment
    with subprocess.Popen([PROGRAM, *words], cwd=project.path, env=environment, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
        except OSError:  # how Linux ends a terminal's output
            pass
    os.close(ours)
    return shown.decode()


def test_escape_sequences_never_reach_a_terminal(project):
    api = project.api()
    proposal = api.propose("Hostile \u202e title", paths=["hostile"], body=f"Body {ESCAPES}")
    id = proposal["id"]
    api.note(id, f"Note {ESCAPES}")
    gap = api.report_gap("Hostile gap", body=f"Gap {ESCAPES}")["id"]
    for words in (["show", id], ["take", id], ["show", gap], ["cat", proposal["body"]], ["show", ESCAPES], [ESCAPES]):
        shown = on_a_terminal(project, *words, NO_COLOR="1")
        assert "owned" in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert "\x1b[1m" in on_a_terminal(project, "show", id)
    assert project.cli("cat", proposal["body"]).stdout == f"Body {ESCAPES}"


def test_cat_gives_bytes_that_are_not_text_as_base64(monkeypatch, capsys):
    monkeypatch.setattr(Reading, "cat", lambda self, hash: b"\xff\x00")
    assert main(["cat", "any", "--json"]) == 0
    reply = json.loads(capsys.readouterr().out)
    assert (base64.b64decode(reply["base64"]), reply["size"], "text" in reply) == (b"\xff\x00", 2, False)


@pytest.mark.parametrize("title", ['$(touch owned) `touch owned`; it\'s "so" > owned', "--force", "-x $HOME & *"])
def test_a_shell_reads_a_suggested_command_back_as_it_was_meant(project, title):
    folder = f"-shell {len(title)}"
    holder = project.json("propose", f"Holder {len(title)}", f"--path={folder}")["id"]
    path = f"{folder}/$(touch owned)'.py"
    refusal = project.cli("propose", f"--path={path}", "--as", "bo", "--", title)
    assert refusal.returncode == 3
    suggested = next(line for line in refusal.stderr.splitlines() if line.startswith("  workledger propose"))

    environment = project.environment(PATH=f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}")
    subprocess.run(["sh", "-c", suggested], cwd=project.path, env=environment, check=True, capture_output=True)
    admitted = project.api().list(limit=0)["items"][-1]
    assert (admitted["title"], admitted["paths"], admitted["after"]) == (title, [path], [holder])
    assert admitted["author"] == "bo"
    assert not (project.path / "owned").exists()


SLOW = ("typing", "dataclasses", "pathlib", "shutil", "subprocess", "inspect", "socket", "rich", "pydantic", "web3")
SLOW += ("argparse", "json", "re", "enum", "collections")
# An editable install's own start-up imports some of them, so they are forgotten first.
IMPORTS = f"""
import sys
for name in {SLOW}:
    sys.modules.pop(name, None)
from workledger.cli.main import main
for line in sys.argv[1:]:
    assert main(line.split()) == 0, line
print([name for name in {SLOW} if name in sys.modules])
"""


def test_everyday_commands_import_nothing_slow(project):
    id = project.api().propose("Quick", paths=["quick"])["id"]
    lines = ["status", "list", "ready --json", "who quick", f"show {id}", "metrics", "gap list", "run list", "sync"]
    lines += ["propose Quicker --path quicker", f"note {id} Hello", f"take {id}", f"submit {id}", "daemon status"]
    done = subprocess.run(
        [sys.executable, "-c", IMPORTS, *lines],
        cwd=project.path,
        env=project.environment(),
        capture_output=True,
        text=True,
    )
    assert done.stdout.splitlines()[-1:] == ["[]"], done.stderr
