"""The manual's examples. A `console` block is a transcript in which `...` stands for any lines, and `…` for any
part of one. A page may prepare its repository in a comment, which readers do not see."""

import re
import shlex
import subprocess
import sys

import pytest
from support.project import PROGRAM
from support.tools import CHECKOUT
from workledger.cli.parsing import parse
from workledger.schemas.settings import read_settings

PAGES = [
    CHECKOUT / "README.md",
    *sorted(CHECKOUT.glob("docs/**/*.md")),
    *sorted(CHECKOUT.glob("examples/**/README.md")),
]
RUN = [page for page in PAGES if "```console" in page.read_text("utf-8") or page.name == "python-api.md"]
PREPARATION = re.compile(r"<!-- In a repository that is ready for this:\n(.*?)-->", re.DOTALL)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(CHECKOUT)))


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [text for language, text in found if language in languages]


@pytest.mark.long
@each(RUN)
def test_examples_run_as_shown(page, bare_project):
    environment = bare_project.environment()
    environment["PATH"] = f"{PROGRAM.parent}:{environment['PATH']}"
    folder = bare_project.path

    def run(*command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, cwd=folder, env=environment, **options)

    steps = [step.partition("\n") for block in blocks(page, "console") for step in re.split(r"(?m)^\$ ", block)[1:]]
    programs = blocks(page, "python")
    assert steps or programs
    for script in PREPARATION.findall(page.read_text("utf-8")):
        finished = run("sh", "-ec", script)
        assert finished.returncode == 0, finished.stdout
    for command, _, shown in steps:
        if command.startswith("cd "):
            folder = (folder / command.removeprefix("cd ")).resolve(strict=True)
            continue
        finished = run("sh", "-c", command)
        pattern = "".join("(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in shown.splitlines())
        assert re.fullmatch(pattern.replace("…", ".*"), finished.stdout), f"{command}\n{finished.stdout}"
        assert bool(finished.returncode) == shown.startswith("error"), command
    finished = run(sys.executable, "-c", "\n".join(programs))
    assert finished.returncode == 0, finished.stdout


@each(PAGES)
def test_commands_parse_settings_load_and_links_lead_somewhere(page):
    for block in blocks(page, "sh", "console"):
        for line in re.findall(r"(?m)^(?:\$ )?(?:\w+=\S+ )*workledger (.*)$", block.replace("\\\n", " ")):
            words = shlex.split(re.sub(r"\$\([^)]*\)", "1", line), comments=True)
            end = next((place for place, word in enumerate(words) if word in ("|", ">", ">>", "&&", "&", "<")), None)
            assert parse(words[:end])
    for block in blocks(page, "toml"):
        if block.startswith("# workledger.toml"):
            assert read_settings(block, page.name)
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
