"""The two tasks, as the edits that solve them. Both start from examples/mandate."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measuring import CHECKOUT

EXAMPLE = CHECKOUT / "examples/mandate"
INTERFACE = "interface:MandateAccount"
HOT_FILE = "mandate/rules.py"


@dataclass(frozen=True)
class Edit:
    file: str
    old: str | None  # None for a new file
    new: str

    def apply(self, folder: Path) -> None:
        (file := folder / self.file).parent.mkdir(exist_ok=True)
        file.write_text(self.new if self.old is None else file.read_text().replace(self.old, self.new, 1))


@dataclass(frozen=True)
class Step:
    """What lands in one commit."""

    name: str
    edits: tuple[Edit, ...]

    def is_in(self, folder: Path) -> bool:
        file = folder / self.edits[0].file
        return file.exists() and self.edits[0].new in file.read_text()


@dataclass(frozen=True)
class Piece:
    title: str
    path: str
    steps: tuple[Step, ...]
    key_result: str | None = None
    publishes: bool = False  # its first step is the interface
    needs: Step | None = None  # known from the start
    gap: "Piece | None" = None  # needed too, which only its builder finds out

    def is_in(self, folder: Path) -> bool:
        return self.steps[-1].is_in(folder)

    def is_begun_in(self, folder: Path) -> bool:
        return self.steps[0].is_in(folder) or bool(self.gap and self.gap.is_in(folder))


@dataclass(frozen=True)
class Task:
    label: str
    arms: tuple[str, ...]
    pieces: tuple[Piece, ...]
    definition: dict[str, Any]  # as in a task file
    files: dict[str, str] = field(default_factory=dict)  # besides the example's


def _answer(*files: str) -> Step:
    texts = {file: (EXAMPLE / f"scripted/answers/{file}.txt").read_text() for file in files}
    return Step(files[0], tuple(Edit(f"mandate/{file}", None, text) for file, text in texts.items()))


def _module(
    title: str, file: str, key_result: str | None = None, needs: Step | None = None, gap: Piece | None = None
) -> Piece:
    return Piece(title, f"mandate/{file}", (_answer(file),), key_result, needs=needs, gap=gap)


def _separate_files() -> Task:
    interface = _answer("account/interface.py", "account/INTERFACE.md")
    pieces = (
        Piece("Account with a limit", "mandate/account", (interface, _answer("account/limited.py")), "KR1", True),
        _module("Charge fees", "fees.py", "KR2", interface, gap=_module("Add rates", "rates.py")),
        _module("Print a statement", "statement.py", "KR3", interface),
        _module("Renew monthly", "renewal.py", "KR4"),
    )
    definition = tomllib.loads((EXAMPLE / "task.toml").read_text())
    return Task("Separate files", ("none", "tracker", "queue", "ledger"), pieces, definition)


def _one_file() -> Task:
    """Eight functions to fill in, each of which also goes into a list or two.

    Of the 28 pairs of pieces, 22 merge, 4 change one line and 2 add at one place: about the mix of real merges.
    """
    on_one_line = {"LOGGED": ("daily", "weekly", "monthly"), "CACHED": ("payee", "country")}
    on_own_lines = {"ENABLED": ("cash", "online"), "REPORTED": ("online", "night")}
    text = "".join(f'{table} = ["payment"]\n\n' for table in on_one_line)
    text += "".join(f'{table} = [\n    "payment",\n]\n\n' for table in on_own_lines)
    tables = on_one_line | on_own_lines
    pieces, key_results = [], []
    for number, name in enumerate(dict.fromkeys(name for names in tables.values() for name in names), 1):
        text += f'\ndef {name}_cap():\n    """In cents."""\n    raise NotImplementedError("{name}")\n\n'
        edits = [Edit(HOT_FILE, f'raise NotImplementedError("{name}")', f"return {number}_000")]
        holds = f"{name}_cap() == {number}_000"
        for table in (table for table, names in tables.items() if name in names):
            entry = f'"{name}", ' if table in on_one_line else f'\n    "{name}",'
            edits.append(Edit(HOT_FILE, f"{table} = [", f"{table} = [{entry}"))
            holds += f' and "{name}" in {table}'
        check = f"python3 -c 'from mandate.rules import *; assert {holds}'"
        key_results.append({"id": f"KR{number}", "description": f"There is a {name} cap", "check": check})
        pieces.append(Piece(f"Add the {name} cap", HOT_FILE, (Step(name, tuple(edits)),), f"KR{number}"))
    definition = {"objective": "Cap what a delegate may spend", "key_results": key_results}
    return Task("One file", ("none", "tracker", "ledger", "shared"), tuple(pieces), definition, {HOT_FILE: text})


TASKS = {"separate-files": _separate_files(), "one-file": _one_file()}
UNASKED = _module("Add a JSON export", "export.py")
