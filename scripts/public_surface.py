"""Prints the public surface of the WorkLedger that is installed, one fact on a line, for later releases to keep.

A line `THING requires ARGUMENT` is a demand on callers, which a later release may drop and must not add.
"""

import ast
import importlib
import inspect
import json
import re
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NotRequired, Union, get_args, get_origin, get_type_hints, is_typeddict

import workledger.client as client
from workledger.agents.mcp_tools import TOOLS
from workledger.cli import registry
from workledger.cli.full_parser import build_parser
from workledger.client import replies
from workledger.contracts.artifact import artifact
from workledger.schemas.settings import Settings
from workledger.schemas.task import Task

PACKAGE = Path(client.__file__).parents[1]
REQUIRES = " requires "


def surface() -> list[str]:
    parts = (_python, _replies, _commands, _errors, _tools, _documents, _routes, _contracts)
    return sorted({fact for part in parts for fact in part()})


def broken_promises(earlier: list[str], later: list[str]) -> list[str]:
    old, new = set(earlier), set(later)
    gone = [f"gone: {fact}" for fact in old - new if REQUIRES not in fact]
    return sorted(gone + [f"new: {fact}" for fact in new - old if fact.partition(REQUIRES)[0] in old])


def _python() -> Iterator[str]:
    for name in client.__all__:
        public = getattr(client, name)
        yield f"python {name}"
        for member in dir(public):
            if member.startswith("_") and member != "__init__":
                continue
            yield (owner := f"python {name}.{member}")
            if inspect.isfunction(function := getattr(public, member)) or inspect.ismethod(function):
                yield from _parameters(owner, function)


def _parameters(owner: str, function: Any) -> Iterator[str]:
    parameters = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    for position, parameter in enumerate(parameters):
        if parameter.kind == parameter.VAR_KEYWORD:
            yield from (f"{owner} takes {name}=" for name in _unpacked(function, str(parameter.annotation)))
        elif parameter.kind == parameter.VAR_POSITIONAL:
            yield f"{owner} takes any number from position {position}"
        else:
            yield f"{owner} takes {parameter.name}="
            if parameter.kind != parameter.KEYWORD_ONLY:
                yield f"{owner} takes {parameter.name} at position {position}"
            if parameter.default is parameter.empty:
                yield f"{owner}{REQUIRES}{parameter.name}"
            elif not callable(parameter.default):
                yield f"{owner} has the default {parameter.name}={parameter.default!r}"


def _unpacked(function: Any, annotation: str) -> list[str]:
    """The keys of `Unpack[Terms]`. The client defines such types only for type checkers, so its source is read."""
    if not (named := re.fullmatch(r"Unpack\[(\w+)\]", annotation)):
        return []
    tree = ast.parse(Path(inspect.getfile(function)).read_bytes())
    classes = {node.name: node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)}

    def keys(node: ast.ClassDef) -> list[str]:
        inherited = [key for base in map(ast.unparse, node.bases) if base in classes for key in keys(classes[base])]
        return inherited + [ast.unparse(line.target) for line in node.body if isinstance(line, ast.AnnAssign)]

    return keys(classes[named[1]])


def _replies() -> Iterator[str]:
    for name, reply in vars(replies).items():
        if is_typeddict(reply) and not name.startswith("_"):
            for field, hint in get_type_hints(reply).items():
                yield from (f"reply {name}.{field} may be {kind}" for kind in _kinds(hint))
                if field in reply.__required_keys__ and "NotRequired" not in str(reply.__annotations__[field]):
                    yield f"reply {name}.{field} is always there"


def _kinds(hint: Any) -> list[str]:
    """As JSON has them, so that a more exact annotation is no change."""
    origin = get_origin(hint)
    if origin in (Union, types.UnionType, NotRequired):
        return [kind for part in get_args(hint) for kind in _kinds(part)]
    if origin is Literal:
        return [kind for value in get_args(hint) for kind in (repr(value), type(value).__name__)]
    if hasattr(hint, "__supertype__"):
        return _kinds(hint.__supertype__)
    kind = origin or hint
    return ["dict" if is_typeddict(kind) else kind.__name__]


def _commands() -> Iterator[str]:
    for command in (command for name in registry.COMMANDS for command in registry.load(name).values()):
        yield (owner := f"command {command.name}")
        positions = iter(range(100))
        for action in build_parser(command)._actions:
            for name in action.option_strings or [f"argument {next(positions)}"]:
                yield f"{owner} takes {name}" + (" with a value" if action.option_strings and action.nargs != 0 else "")
                yield from (f"{owner} takes {name} {choice}" for choice in action.choices or ())
                if action.nargs in ("*", "+") or "Append" in type(action).__name__:
                    yield f"{owner} takes {name} many times"
                if action.required and action.nargs not in ("*", "..."):
                    yield f"{owner}{REQUIRES}{name}"


def _errors() -> Iterator[str]:
    for node in _syntax(
        "agents", "cli", "client", "daemon", "experiments", "ledger", "offchain", "protocol", "schemas"
    ):
        if isinstance(node, ast.Call) and (kind := ast.unparse(node.func)) in client.__all__:
            codes = [it.value for it in node.keywords if it.arg == "code" and isinstance(it.value, ast.Constant)]
            yield from (f"error {code.value} exits {getattr(client, kind).exit_code}" for code in codes)


def _tools() -> Iterator[str]:
    for name, tool in TOOLS.items():
        yield from _schema(f"tool {name}", tool.model_json_schema())


def _documents() -> Iterator[str]:
    yield from _schema("settings", Settings.model_json_schema())
    yield from _schema("task", Task.model_json_schema())
    for file in (PACKAGE / "schemas/json").iterdir():
        yield from _schema(f"schema {file.name}", json.loads(file.read_bytes()))


def _schema(owner: str, schema: dict[str, Any]) -> Iterator[str]:
    yield owner
    yield from (f"{owner}{REQUIRES}{name}" for name in schema.get("required", ()))
    for name, shape in schema["properties"].items():
        yield f"{owner} takes {name}"
        choices = [choice for part in shape.get("anyOf", [shape]) for choice in part.get("enum", ())]
        yield from (f"{owner} takes {name} {choice}" for choice in choices)


def _routes() -> Iterator[str]:
    for node in _syntax("ledger/embedded", "daemon/network"):
        name = node.name if isinstance(node, ast.FunctionDef) else getattr(node, "value", None)
        prefixes = "eth|net|web3" if isinstance(node, ast.FunctionDef) else "workledger"
        if isinstance(name, str) and re.fullmatch(rf"({prefixes})_\w+", name):
            yield f"serve answers {name}"
    board = importlib.import_module("workledger.daemon.board.server")
    yield from (f"board answers {route}" for route in board._OPERATIONS)


def _contracts() -> Iterator[str]:
    for name in ("Core", "WorkLedger"):
        for entry in artifact()[name]["abi"]:
            is_catalogued = entry["type"] in ("event", "error")  # both contracts list them all
            owner = f"{entry['type']} {'' if is_catalogued else f'{name}.'}{entry.get('name', '')}"
            outputs = f" {entry['stateMutability']} {_types(entry['outputs'])}" if "outputs" in entry else ""
            yield f"abi {owner}{_types(entry.get('inputs', []))}{outputs}"


def _types(parts: list[dict[str, Any]]) -> str:
    def one(part: dict[str, Any]) -> str:
        kind = part["type"].replace("tuple", _types(part.get("components", [])))
        return " ".join(filter(None, [kind, "indexed" * part.get("indexed", False), part["name"]]))

    return f"({', '.join(map(one, parts))})"


def _syntax(*folders: str) -> Iterator[ast.AST]:
    for folder in folders:
        for file in (PACKAGE / folder).rglob("*.py"):
            yield from ast.walk(ast.parse(file.read_bytes()))


if __name__ == "__main__":
    print(*surface(), sep="\n")
