"""Replays real merges in which both sides changed one file, and counts what the edit hook blocks and notes.

One scripted agent writes the first side. Another, in its own worktree, makes the second side's edits one hunk at a
time. Neither proposes anything. Every edit goes through the hook that `setup claude` installs.
"""

import argparse
import csv
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from edit_hook import EditHook, add_worktree
from measuring import git, scratch_ledger
from workledger.client import Ledger

NOTES = ("both_added", "same_symbol", "broken_use")
_HUNK = re.compile(r"^@@ -\d+(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    label: str
    kind: str
    path: str
    base: str
    first: str
    second: str
    patch: str  # from the base to the second side


def read_cases(table: Path, clone: Path, every: int) -> Iterator[Case]:
    def read(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=clone, check=True, capture_output=True).stdout.decode()

    with table.open(newline="") as stream:
        for number, row in list(enumerate(csv.DictReader(stream, delimiter="\t")))[::every]:
            base, first, second = (f"{row[side]}:{row['path']}" for side in ("base", "first", "second"))
            texts = (read("cat-file", "blob", name) for name in (base, first, second))
            patch = read("diff", "--no-color", "--no-ext-diff", "--unified=0", base, second)
            yield Case(f"{row['second']} {row['path']}", row["kind"], f"case_{number}/{row['path']}", *texts, patch)


def edits(case: Case) -> Iterator[tuple[str, str]]:
    """Each hunk as an old and a new string, with as many lines around it as make the old one unique."""
    lines, wanted = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (case.base, case.second))
    for removed, start, added in _HUNK.findall(case.patch):
        count = int(added or 1)
        at = int(start) - bool(count)
        end, text, margin = at + int(removed or 1), "".join(lines), 0
        while text and text.count("".join(lines[max(at - margin, 0) : end + margin])) != 1:
            margin += 1
        above, below = lines[max(at - margin, 0) : at], lines[end : end + margin]
        yield "".join(above + lines[at:end] + below), "".join(above + wanted[at : at + count] + below)
        lines[at:end] = wanted[at : at + count]


def replay(case: Case, hook: EditHook, first: Path, second: Path) -> tuple[set[str], int]:
    """What the second agent met, and how many edits it asked about."""
    if (answer := hook.ask("first", first, case.path, content=case.first)).is_blocked:
        raise SystemExit(f"the first side of {case.label} was blocked: {answer.text}")
    (first / case.path).write_bytes(case.first.encode())
    met, text, asked = set(), case.base, 0
    for asked, (old, new) in enumerate(edits(case), 1):
        answer = hook.ask("second", second, case.path, old_string=old, new_string=new)
        if answer.is_blocked:
            return {"blocked"}, asked
        met.update(note for note in NOTES if f"{note}: " in answer.text)
        text = text.replace(old, new)
        (second / case.path).write_bytes(text.encode())
    assert text == case.second
    return met, asked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path, help="a TSV file with the columns base, first, second, path and kind")
    parser.add_argument("clone", type=Path, help="a clone that has those commits")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="replay only every Nth case")
    given = parser.parse_args()
    cases, counts = list(read_cases(given.table, given.clone, given.every)), Counter[tuple[str, str]]()
    with scratch_ledger() as folder:
        for case in cases:
            (folder / case.path).parent.mkdir(parents=True)
            (folder / case.path).write_bytes(case.base.encode())
        hook, owner = EditHook.install(folder), Ledger(folder, "owner")
        worktrees = add_worktree(folder, "first"), add_worktree(folder, "second")
        for case in cases:
            met, asked = replay(case, hook, *worktrees)
            counts.update({(case.kind, "pairs"): 1, (case.kind, "edits"): asked} | {(case.kind, it): 1 for it in met})
            if ("blocked" in met) != (case.kind == "conflict"):
                print(f"{case.kind}, and {'blocked' if 'blocked' in met else 'missed'}: {case.label}", flush=True)
            for proposal in owner.list("live")["items"]:
                owner.withdraw(proposal["id"], "abandoned")
            for worktree in worktrees:
                git(worktree, "checkout", "--", case.path)
    columns = ("pairs", "edits", "blocked", *NOTES)
    print(f"{'':<12}" + "".join(f"{column:>13}" for column in columns))
    for kind in ("clean", "both_added", "adjacent", "conflict"):
        print(f"{kind:<12}" + "".join(f"{counts[kind, column]:>13}" for column in columns))


if __name__ == "__main__":
    main()
