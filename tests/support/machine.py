"""A person's machine for the real agent programs: a fresh HOME, a repository, and no network but loopback."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from support import agent_programs
from support.project import PROGRAM
from support.scripted_model import ScriptedModel
from support.tools import CHECKOUT, missing

INSTALLED = CHECKOUT / ".tools/programs/node_modules/.bin"
PERSON = "pat"
_HUNG_SECONDS = 300
# The first process of the namespaces. When its input closes it ends, and the kernel ends all the others.
_FIRST_PROCESS = """
ip link set lo up || exit
socat "TCP-LISTEN:$1,bind=127.0.0.1,fork,reuseaddr" "UNIX-CONNECT:$2" &
echo ready
cat
exit
"""


class Machine:
    """`repository` has a ledger and the files src/a.py to src/d.py, which hold `a = 1` and so on."""

    def __init__(self, folder, model, enter):
        self.folder, self.model, self._enter = folder, model, enter
        self.home, self.repository = folder / "home", folder / "repository"
        for name in ("bin", "tmp", "repository"):
            (folder / name).mkdir()
        ours = [*PROGRAM.parent.glob("workledger*"), PROGRAM.with_name("pre-commit")]
        for program in (*ours, *(Path(shutil.which(it)) for it in ("node", "npm")), *INSTALLED.iterdir()):
            (folder / "bin" / program.name).symlink_to(program)
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{folder / 'bin'}:/usr/bin:/bin",
            "USER": PERSON,
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
        }
        self.write(self.home / ".gitconfig", "[user]\nname = Pat\nemail = pat@example.invalid\n")
        self.write(self.home / ".bash_profile", f"PATH={self.environment['PATH']}\n")  # Codex starts login shells
        for program in agent_programs.ALL:
            self.environment.update(program.variables)
            for name, text in program.home_files(self.repository).items():
                self.write(self.home / name, text)
        for name in "abcd":
            self.write(f"src/{name}.py", f"{name} = 1\n")
        self.shell("git init -qb main && git add -A && git commit -qm Start && workledger init")

    def write(self, file, text):
        (self.repository / file).parent.mkdir(parents=True, exist_ok=True)
        (self.repository / file).write_text(text)

    def read(self, file):
        return (self.repository / file).read_text()

    def set_up(self, *tools):
        """Runs `setup` and commits its files, as the manual says. Gives what it printed."""
        return self.shell(f"workledger setup {shlex.join(tools)} && git add -A && git commit -qm 'Set up'")

    def trust_codex_hooks(self):
        """Writes what Codex does when its person trusts the hooks in /hooks."""
        listing = "from workledger.agents.codex_hooks import *; print(json.dumps(hooks_by_folder(['.']).popitem()[1]))"
        with open(self.home / ".codex/config.toml", "a") as settings:
            for hook in json.loads(self.shell(shlex.join([sys.executable, "-c", listing]))):
                settings.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def shell(self, command, cwd=None, expect=0):
        """Runs as the person, and gives all that was printed."""
        finished = self.start(["bash", "-c", command], cwd)
        assert expect in (None, finished.returncode), f"{command}: exit {finished.returncode}: {finished.stdout}"
        return finished.stdout

    def meanwhile(self, command):
        """A step of a script, in which the person runs a command while the program waits for the model."""

        def step():
            self.shell(command)

        return step

    def json(self, command, cwd=None, expect=0):
        return json.loads(self.shell(f"workledger --json {command} 2>/dev/null", cwd, expect))

    def run(self, program, *steps, flags=None, more=(), cwd=None):
        """One turn of a real program. Gives its Script, with the program's `output`.

        `flags` replace the program's usual ones, and `more` follow them.
        """
        script = self.model.script(*steps)
        words = [*program.command, f"Follow {script.tag}", *(program.flags if flags is None else flags), *more]
        finished = self.start(words, cwd)
        script.output = finished.stdout
        assert finished.returncode == 0 and script.requests, f"exit {finished.returncode}: {finished.stdout}"
        return script

    def start(self, words, cwd=None, input=""):
        cwd = self.repository / (cwd or "")
        finished = subprocess.run(
            [*self._enter, "env", f"--chdir={cwd}", *words],
            env=self.environment | {"PWD": str(cwd)},
            input=input,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=_HUNG_SECONDS,
        )
        if self.model.faults:
            raise self.model.faults[0]
        return finished


@contextmanager
def machine():
    """With process ids of its own too, so that its programs have no ancestor outside and none outlives it."""
    if not (INSTALLED / "claude").exists():
        missing("the agent programs (Node and scripts/install_programs)")
    is_root = os.geteuid() == 0
    unshare = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", *([] if is_root else ["--map-root-user"])]
    if not all(map(shutil.which, ("unshare", "ip", "socat"))) or subprocess.run([*unshare, "true"]).returncode:
        missing("Linux namespaces, iproute2 and socat")
    with TemporaryDirectory() as name:  # pytest's folders are too long for the names of sockets
        folder = Path(name).resolve()
        with (
            ScriptedModel(folder / "model") as model,
            subprocess.Popen(
                [*unshare, "bash", "-c", _FIRST_PROCESS, "first", str(agent_programs.MODEL_PORT), folder / "model"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            ) as holder,
        ):
            try:
                assert holder.stdout.readline() == b"ready\n"
                spaces = f"/proc/{holder.pid}/ns"
                enter = ["nsenter", f"--net={spaces}/net", f"--pid={spaces}/pid_for_children", f"--mount={spaces}/mnt"]
                yield Machine(
                    folder, model, enter if is_root else [*enter, f"--user={spaces}/user", "--preserve-credentials"]
                )
            finally:
                model.shutdown()
