"""The terms of a proposal, declared once. Flags, files, MCP tools, the loop and the daemon's forms are made from these.

To add a term, add a line to `Terms`. Then name it in the types of client/proposing.py and in the table of
docs/command-line.md, as tests/release/test_terms.py checks. The daemon reads it as `form.NAME`.
"""

from __future__ import annotations

TYPE_CHECKING = False  # importing `typing` would slow every command
if TYPE_CHECKING:
    from dataclasses import dataclass
    from typing import Any, Literal

    # A name is one word or path, so `a, b` in a file is ambiguous; a text may hold anything.
    Kind = Literal["name", "names", "text", "texts", "switch", "priority", "count"]
    Command = Literal["propose", "amend"]
else:

    def dataclass(**_options: bool) -> Any:
        """Only the type checker needs one, to know the arguments of a form."""
        return lambda plain: plain


class Term:
    def __init__(self, kind: Kind, usage: str, help: str, only: Command | None) -> None:
        self.kind = kind
        self.flag, _, self.placeholder = usage.partition(" ")
        self.help = help
        self.only = only
        self.is_list = kind in ("names", "texts")

    def __set_name__(self, _owner: type, name: str) -> None:
        self.name = name


def _term(kind: Kind, usage: str, help: str, only: Command | None = None) -> Any:
    return Term(kind, usage, help, only)


@dataclass(kw_only=True)
class Terms:
    """In the order in which a suggested command gives them. A model reads each help text in every session."""

    paths: list[str] = _term("names", "--path P", "a file, a folder or FILE::symbol that it will touch")
    provides: list[str] = _term("names", "--provides KEY", "what it delivers, such as interface:Account or issue:123")
    needs: list[str] = _term("names", "--needs KEY", "wait until this is delivered, or for an interface published")
    fixes: list[str] = _term("names", "--fixes G", "a gap that it closes")
    run: str | None = _term(
        "name", "--run R", "the run that it serves, or none (default: the only open one)", "propose"
    )
    key_results: list[str] = _term("names", "--kr ID", "a key result that it serves", "propose")
    milestones: list[str] = _term("texts", "--milestone TITLE", "a step that is built and accepted alone", "propose")
    interface_only: bool = _term("switch", "--interface-only", "it is done once its interface is published", "propose")
    checks: list[str] = _term("names", "--check NAME", "a check in workledger.toml that must pass", "propose")
    priority: int | None = _term("priority", "--priority N", "lower goes first (default 2)")
    labels: list[str] = _term("names", "--label NAME", "a word to filter by")
    type: str | None = _term("name", "--type NAME", "such as bug or feature")
    parent: str | None = _term("name", "--parent G", "the gap that it is a part of, or none")
    max_attempts: int | None = _term("count", "--max-attempts N", "failures until it is stuck (default 3)", "propose")
    verifiers: int | None = _term("count", "--verifiers N", "how many must accept it (default 1)", "propose")
    body: str | None = _term("text", "", "a longer description")
    body_hash: str | None = _term("name", "--body FILE", "a stored body's sha256:HASH")
    drop_paths: list[str] = _term("names", "--drop-path P", "give up this path", "amend")
    drop_labels: list[str] = _term("names", "--drop-label NAME", "take this label off", "amend")
    drop_needs: list[str] = _term("names", "--drop-need KEY", "stop waiting for this key", "amend")
    drop_after: list[str] = _term("names", "--drop-after ID", "stop waiting for this proposal", "amend")
    supersedes: list[str] = _term("names", "--supersedes ID", "finished work whose deliverables it replaces")
    after: list[str] = _term("names", "--after ID", "wait until this proposal is done or withdrawn")
    before: list[str] = _term("names", "--before ID", "go ahead of a proposal that is waiting for this one")
    queue: bool = _term("switch", "--queue", "wait for every proposal that it overlaps")
    beside: list[str] = _term("names", "--beside ID", "different work on the same paths: overlap it, and do not wait")
    resolves: list[str] = _term("names", "--resolves ID", "go on despite a conflict with it, and resolve that later")
    share: bool = _term("switch", "--share", "go beside all it overlaps, and let others: for a sweep or a hot file")
    exclusive: bool = _term("switch", "--exclusive", "let nobody go beside it")
    take: bool = _term("switch", "--take", "start building it at once", "propose")
    lease: str | None = _term("name", "--lease DURATION", "with take: how long it is yours, such as 2h", "propose")
    can: list[str] = _term("names", "--can CAPABILITY", "with take: something that you can do", "propose")


_ALL = [term for term in vars(Terms).values() if isinstance(term, Term)]
PROPOSAL_TERMS = [term for term in _ALL if term.only != "amend"]
AMENDMENT_TERMS = [term for term in _ALL if term.only != "propose"]
