import shutil
import subprocess

import pytest
from workledger.client.ancestry import _from_ps, program_of, split_command_line


@pytest.mark.parametrize(
    ("command_line", "program"),
    [
        ("claude --resume", "claude"),
        ("node /usr/local/bin/claude -c", "claude"),
        ("node --no-warnings /lib/node_modules/@anthropic-ai/claude-code/cli.js", "claude"),
        ("/opt/share/claude/versions/2.1.0", "claude"),
        ("/lib/codex/bin/codex-x86_64-unknown-linux-musl exec", "codex"),
        ("python3 -m aider", "aider"),
        ("codex-linux-sandbox -- bash", None),
        ("bash -lc claude", None),
        ("python /projects/claude-code/tool.py", None),
        ("vim claude", None),
        ("bash", None),
        (
            "/Users/a b/Library/Application Support/Claude/claude-code/2.1/claude.app/Contents/MacOS/claude -p x",
            "claude",
        ),
        ("node /Users/a b/node_modules/@anthropic-ai/claude-code/cli.js", "claude"),
        ("/bin/cat notes/claude", None),
    ],
)
def test_an_agent_program_is_known_by_its_command_line(command_line, program):
    found = program_of(split_command_line(command_line))
    assert (found and found.name) == program


@pytest.mark.skipif(not shutil.which("ps"), reason="needs ps")
def test_without_proc_a_program_is_found_in_a_folder_with_spaces(tmp_path):
    (folder := tmp_path / "Application Support").mkdir()
    (folder / "claude").symlink_to(shutil.which("sh"))
    with subprocess.Popen([folder / "claude", "-s", "a/b"], stdin=subprocess.PIPE) as process:
        assert _from_ps(process.pid)[2] == [str(folder / "claude"), "-s", "a/b"]
