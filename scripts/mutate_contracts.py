"""Breaks the contracts in one place at a time, and fails unless a test notices each break.

The breaks come from the syntax tree: each `require` is waived, each other statement is dropped, each side of an
`&&` or `||` is ignored, and each `if` is made true. All are compiled into one unoptimised build, each behind a
switch, and a break is switched on by writing its number into the code. Run it as `scripts/check_contracts mutants`.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from build_contracts import CHECKOUT, compile_artifact, read_sources, run_solc
from stage_contracts import stage

SWITCH = "5717c4" * 10 + "ffff"
SWITCH_SOURCE = f"function isOn(uint256 number) pure returns (bool) {{ return number == 0x{SWITCH}; }}"
FORGE = ["forge", "test", "--fail-fast", "--threads", "1"]
# The quick tests go first. Gas is not judged, as this build is not the one that ships.
JUDGES = {
    "tests": [
        [*FORGE, "--no-match-contract", "Gas|Limits|Invariants"],
        [*FORGE, "--match-contract", "Limits"],
    ],
    "invariants": [[*FORGE, "--match-contract", "Invariants"]],
    "halmos": [["halmos", "--config", "contracts/halmos.toml", "--early-exit"]],
}
# Breaks that no caller could tell from the real thing, but by its cost.
SHORTCUT = "it only saves gas"
HARMLESS = {
    "Attempts.sol true: proposal.base != 0": SHORTCUT,
    "Claims.sol true: stance != proposal.stance": SHORTCUT,
    "Claims.sol true: proposal.title != 0": SHORTCUT,
    "Gaps.sol false: blocks": "blocking proposal zero is refused a step later, in the same words",
    "Lease.sol dropped: delete proposal.submission": "it is read only while the work is submitted",
    "Ordering.sol true: needs.length != 0 || proposal.needs.length != 0": SHORTCUT,
    "Ordering.sol true: predecessors.length != 0 || proposal.predecessors.length != 0": SHORTCUT,
    "PathTree.sol false: word == 0": SHORTCUT,
    "PathTree.sol true: hasOthers": SHORTCUT,
    "PathTree.sol true: word != 0": SHORTCUT,
    "PathTree.sol true: word & FIELD != 0": SHORTCUT,
}

Node = dict[str, Any]


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    kind: str
    text: str
    start: int
    end: int

    @property
    def is_refusal(self) -> bool:
        """Whether it takes away a whole check, rather than an effect or part of a condition."""
        return self.kind == "waived" or bool(re.match(r"(\w+\.)*_?(require|refuse|check)[A-Z]", self.text))

    def __str__(self) -> str:
        return f"{self.file}:{self.line} {self.kind}: {self.text}"


# What goes before and after a piece of source to break it while switch {} is on.
WRAPPERS = {
    "waived": ("(isOn({}) || (", "))"),
    "true": ("(isOn({}) || (", "))"),
    "false": ("(!isOn({}) && (", "))"),
    "dropped": ("{{ if (!isOn({})) ", "; }"),
}


def breaks_in(node: Any) -> Iterator[tuple[str, Node]]:
    """Each kind of break with the node that it applies to, outer nodes first."""
    if isinstance(node, list):
        for item in node:
            yield from breaks_in(item)
    if not isinstance(node, dict):
        return
    match node:
        case {"nodeType": "ExpressionStatement", "expression": {"expression": {"name": "require"}} as call}:
            yield "waived", call["arguments"][0]
        case {"nodeType": "ExpressionStatement", "expression": {"leftHandSide": {"name": "entry" | "proposal"}}}:
            pass  # the compiler refuses a storage pointer that may be unset
        case {"nodeType": "ExpressionStatement" | "EmitStatement"}:
            yield "dropped", node
        case {"nodeType": "IfStatement"}:
            yield "true", node["condition"]
        case {"nodeType": "BinaryOperation", "operator": "&&" | "||" as operator}:
            for side in (node["leftExpression"], node["rightExpression"]):
                if side.get("operator") != operator:
                    yield "true" if operator == "&&" else "false", side
    yield from breaks_in([child for name, child in node.items() if name != "loopExpression"])


def find_mutants(sources: dict[str, str]) -> list[Mutant]:
    ours = {name: text for name, text in sources.items() if not name.startswith("@")}
    trees = run_solc(ours, {"stopAfter": "parsing", "outputSelection": {"*": {"": ["ast"]}}})["sources"]
    mutants = []
    for file, text in ours.items():
        for kind, node in breaks_in(trees[file]["ast"]):
            start, length, _ = map(int, node["src"].split(":"))
            piece = " ".join(text[start : start + length].split())
            mutants.append(Mutant(Path(file).name, text.count("\n", 0, start) + 1, kind, piece, start, start + length))
    return sorted(mutants, key=lambda mutant: (mutant.file, mutant.start, -mutant.end))


def with_switches(file: str, text: str, mutants: list[Mutant]) -> str:
    before: dict[int, str] = {}
    after: dict[int, str] = {}
    for number, mutant in enumerate(mutants, 1):
        if mutant.file == Path(file).name:
            opening, closing = WRAPPERS[mutant.kind]
            before[mutant.start] = before.get(mutant.start, "") + opening.format(number)
            after[mutant.end] = closing + after.get(mutant.end, "")
    marked = "".join(after.get(at, "") + before.get(at, "") + letter for at, letter in enumerate(text))
    return marked.replace("; };", "; }") + '\nimport {isOn} from "Switch.sol";' if before else text


def first_failure(build: str, number: int, commands: list[list[str]]) -> str | None:
    """The test that fails with break `number` switched on, as file:name. Number zero breaks nothing."""
    with tempfile.TemporaryDirectory(dir=CHECKOUT / "build") as folder:
        stage(json.loads(build.replace(SWITCH, f"{number:064x}")), Path(folder))
        settings = {"STAGE": f"build/{Path(folder).name}", "FOUNDRY_INVARIANT_FAILURE_PERSIST_DIR": folder}
        for command in commands:
            run = subprocess.run(command, cwd=CHECKOUT, env=os.environ | settings, capture_output=True, text=True)
            if run.returncode:
                before, _, after = run.stdout.partition("[FAIL")
                if not (test := re.search(r"\b((?:test|invariant|check)[A-Z]\w+|setUp)\(", after)):
                    raise SystemExit(f"{command[0]} stopped without a failing test:\n{run.stdout}{run.stderr}")
                return f"{re.findall(r'[A-Za-z]+[.]t[.]sol', before)[-1]}:{test[1]}"
    return None


def try_in_turn(build: str, judge: str, numbered: list[tuple[int, Mutant]]) -> Counter[str]:
    """One at a time, as two runs of forge at once spoil each other's cache."""
    totals: Counter[str] = Counter()
    likeliest: list[list[str]] = []
    for number, mutant in numbered:
        failure = first_failure(build, number, likeliest + JUDGES[judge])
        if failure and judge == "tests":  # the file that caught one break tends to catch the next
            likeliest = [[*FORGE, "--match-path", f"**/{failure.partition(':')[0]}"]]
        excuse = HARMLESS.get(f"{mutant.file} {mutant.kind}: {mutant.text}")
        outcome = "caught" if failure else "harmless" if excuse else "SURVIVED"
        totals[outcome] += 1
        print(f"{outcome:8} {mutant}  <- {failure or excuse or 'no test'}", flush=True)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", metavar="PATTERN", help="the breaks whose line in the table matches")
    parser.add_argument("--judge", choices=JUDGES, default="tests")
    arguments = parser.parse_args()

    sources = read_sources()
    mutants = find_mutants(sources)
    switched = {file: with_switches(file, text, mutants) for file, text in sources.items()}
    switched["Switch.sol"] = f"// SPDX-License-Identifier: Apache-2.0\npragma solidity >=0.8.0;\n{SWITCH_SOURCE}"
    build = json.dumps(compile_artifact(switched, {"evmVersion": "cancun"}))
    (CHECKOUT / "build").mkdir(exist_ok=True)
    if failure := first_failure(build, 0, JUDGES[arguments.judge]):
        raise SystemExit(f"{failure} fails with nothing broken")

    chosen = [(number, mutant) for number, mutant in enumerate(mutants, 1) if re.search(arguments.only, str(mutant))]
    chosen.sort(key=lambda numbered: not numbered[1].is_refusal)
    totals = try_in_turn(build, arguments.judge, chosen)
    print(f"{totals.total()} breaks:", ", ".join(f"{count} {outcome}" for outcome, count in totals.most_common()))
    raise SystemExit(1 if totals["SURVIVED"] else 0)


if __name__ == "__main__":
    main()
