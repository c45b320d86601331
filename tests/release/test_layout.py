"""Imports run one way, as docs/design.md draws them."""

import ast
import re
import sys
import tomllib
from collections import Counter

import pytest
from support.tools import CHECKOUT
from workledger.daemon.process.operations import OPERATIONS

MAY_IMPORT = {
    "protocol": set(),
    "contracts": set(),
    "schemas": set(),
    "offchain": set(),
    "ledger": {"contracts", "schemas"},
    "daemon": {"contracts", "schemas", "offchain", "ledger"},
    "client": {"schemas"},
    "agents": {"client", "schemas"},
    "experiments": {"client", "schemas", "agents"},
    "cli": {"client", "schemas", "agents", "experiments", "daemon"},
}


# Lowest first. Each imports only those before it.
LAYERS = {
    "daemon": "state git workspace index chain network node history board service process",
    "daemon/service": "base reading gate automatic acceptance attempts planning guard overview conversation admin",
}
MOST_FILES = 22
SQL = re.compile(r"\b(SELECT .* FROM|WHERE \w|ORDER BY|INSERT (OR \w+ )?INTO|DELETE FROM|UPDATE \w+ SET|PRAGMA)")


def imported_names(file):
    """The full name of everything that the file imports, inside functions too. Ours start at the checkout."""
    package = file.relative_to(CHECKOUT).parts[:-1]
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else ()
            yield from ((*above, *(node.module.split(".") if node.module else ()), it.name) for it in node.names)


def imports(file):
    """The first name of each import: a folder of ours, or an outside module."""
    return (name[0] for name in imported_names(file))


def daemon_files(*outside):
    files = (CHECKOUT / "daemon").rglob("*.py")
    return [file for file in files if file.relative_to(CHECKOUT).parts[1] not in outside]


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_what_it_may(folder):
    forbidden = {*MAY_IMPORT, "workledger"} - MAY_IMPORT[folder] - {folder, "protocol"}
    files = list((CHECKOUT / folder).rglob("*.py"))
    assert files
    assert [(file.name, name) for file in files for name in imports(file) if name in forbidden] == []


@pytest.mark.parametrize("parent", LAYERS)
def test_the_daemons_packages_import_one_way(parent):
    order, prefix = LAYERS[parent].split(), tuple(parent.split("/"))
    assert {file.parent.name for file in (CHECKOUT / parent).glob("*/__init__.py")} == set(order)
    assert {file.name for file in (CHECKOUT / parent).glob("*.py")} <= {"__init__.py", "__main__.py"}
    upward = [
        (str(file.relative_to(CHECKOUT)), ".".join(name))
        for height, package in enumerate(order)
        for file in (CHECKOUT / parent / package).rglob("*.py")
        for name in imported_names(file)
        if name[: len(prefix)] == prefix and name[len(prefix)] in order[height + 1 :]
    ]
    assert upward == []


def test_the_daemon_imports_no_module_by_a_computed_name():
    hidden = {("pkgutil",), ("importlib",), ("importlib", "import_module")}
    assert [file.name for file in daemon_files() if hidden.intersection(imported_names(file))] == []


def test_no_folder_of_the_daemon_is_crowded():
    sizes = Counter(file.parent for file in daemon_files() if file.name != "__init__.py")
    assert {str(folder): size for folder, size in sizes.items() if size > MOST_FILES} == {}


def test_sql_stays_with_its_tables():
    assert SQL.search((CHECKOUT / "daemon/index/proposals.py").read_text("utf-8"))
    assert [file.name for file in daemon_files("index", "state") if SQL.search(file.read_text("utf-8"))] == []


def test_only_the_git_package_runs_git():
    runners = {("protocol", "git", "git"), ("protocol", "git", "git_bytes"), ("daemon", "git", "target", "ask")}
    assert runners.intersection(imported_names(CHECKOUT / "daemon/git/target.py"))
    assert [file.name for file in daemon_files("git") if runners.intersection(imported_names(file))] == []


def test_every_module_with_a_use_case_is_listed():
    marked = re.compile(r'^@operation\("(\w+)"', re.M)
    declared = [name for file in daemon_files() for name in marked.findall(file.read_text("utf-8"))]
    assert sorted(declared) == sorted(OPERATIONS)


def test_the_protocol_needs_only_the_standard_library():
    used = {name for file in (CHECKOUT / "protocol").glob("*.py") for name in imports(file)}
    assert used - sys.stdlib_module_names == {"protocol"}


def test_every_package_ships():
    listed = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = (file.parent.relative_to(CHECKOUT) for folder in MAY_IMPORT for file in (CHECKOUT / folder).rglob("*.py"))
    assert {".".join(["workledger", *folder.parts]) for folder in found} == set(listed)
