"""The catalogue against the source and the manual. conftest.py checks the codes that are worked out as a test runs."""

import ast
import runpy
import tomllib

import pytest
from support.tools import CHECKOUT
from workledger.protocol import errors
from workledger.protocol.codes import CODES

LISTED = {code for meanings in CODES.values() for code in meanings}


@pytest.fixture(scope="module")
def nodes():
    folders = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"].values()
    files = [file for folder in folders for file in (CHECKOUT / folder).rglob("*.py") if file.name != "codes.py"]
    return [node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8")))]


def texts(node):
    """The strings that an expression spells out as its possible values."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.IfExp():
            return texts(node.body) + texts(node.orelse)
        case ast.Tuple(elts=items) | ast.Set(elts=items):
            return [text for item in items for text in texts(item)]
    return []


def test_every_code_that_is_raised_or_looked_for_is_listed(nodes):
    used = set()
    for node in nodes:
        match node:
            case ast.Call(func=function, keywords=keywords):
                exit_code = getattr(getattr(errors, ast.unparse(function), None), "exit_code", None)
                used |= {(code, exit_code) for it in keywords if it.arg == "code" for code in texts(it.value)}
            case ast.Assign(targets=[ast.Name(id="default_code")]):
                used |= {(code, None) for code in texts(node.value)}
            case ast.Compare(left=ast.Attribute(attr="code", value=ast.Name(id="error" | "failure" | "refusal"))):
                used |= {(code, None) for code in texts(node.comparators[0])}
    assert {("overlap", 3), ("body_altered", None)} <= used
    assert {(code, exit_code) for code, exit_code in used if code not in CODES.get(exit_code, LISTED)} == set()


def test_every_listed_code_is_in_the_source(nodes):
    assert LISTED - {node.value for node in nodes if isinstance(node, ast.Constant)} == set()


def test_the_manual_has_the_catalogue():
    generator = runpy.run_path(str(CHECKOUT / "scripts/generate_errors_page.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "run scripts/generate_errors_page.py"
