"""Every surface takes the terms of protocol/terms.py."""

import ast
import re

from support.tools import CHECKOUT
from workledger.agents.mcp_tools import TOOLS
from workledger.protocol.terms import AMENDMENT_TERMS, PROPOSAL_TERMS
from workledger.schemas.proposal import ProposalRequest

PROPOSAL = {term.name for term in PROPOSAL_TERMS}
AMENDMENT = {term.name for term in AMENDMENT_TERMS}


def test_the_python_api_has_a_type_for_each_term():
    source = ast.parse((CHECKOUT / "client/proposing.py").read_text())
    typed = {
        node.name: {line.target.id for line in node.body if isinstance(line, ast.AnnAssign)}
        for node in ast.walk(source)
        if isinstance(node, ast.ClassDef)
    }
    assert typed["Terms"] | typed["ProposalTerms"] | {"take", "lease"} == PROPOSAL  # those two are parameters
    assert typed["Terms"] | typed["Amendment"] == AMENDMENT | {"title"}


def test_files_and_tools_take_each_term():
    def keys(model):
        return set(model.model_json_schema()["properties"])

    assert keys(ProposalRequest) == PROPOSAL | {"title", "unit"}
    assert keys(TOOLS["propose"]) == PROPOSAL | {"title", "check"}
    assert keys(TOOLS["amend"]) >= AMENDMENT


def test_the_manual_names_each_term():
    flags = set(re.findall(r"--[\w-]+", (CHECKOUT / "docs/command-line.md").read_text()))
    assert {term.flag for term in (*PROPOSAL_TERMS, *AMENDMENT_TERMS) if term.flag} - flags == set()
    table = (CHECKOUT / "docs/documents.md").read_text().partition("\n## Proposals\n")[2].partition("\n## ")[0]
    assert PROPOSAL - set(re.findall(r"`(\w+)`", table)) == set()
