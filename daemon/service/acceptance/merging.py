"""A submission merged onto the target, as `verify` checks it and the merge queue lands it."""

import json
import posixpath
import tomllib
from dataclasses import dataclass

from ....protocol.errors import BadInput, Refused
from ....protocol.text import command, shorten
from ...git.commits import merge_base
from ...git.graph import graph_of
from ...git.merging import merge_tree
from ...git.target import resolve_commit
from ...workspace.line_merge import keep_both
from ...workspace.symbols import parses
from ..base.access import Reader
from .landing import Submitted


def _read_yaml(content: bytes) -> None:
    import yaml  # slow, and a daemon's first read imports this module

    try:
        list(yaml.compose_all(content, yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise ValueError(error) from None


_DATA_READERS = {
    ".json": json.loads,
    ".toml": lambda content: tomllib.loads(content.decode()),
    ".yaml": _read_yaml,
    ".yml": _read_yaml,
}


@dataclass(frozen=True)
class Merged:
    commit: str | None  # where one side holds the other already, and no merge commit is needed
    tree: str | None  # of the merge commit otherwise
    kept_both: list[str]  # files with a `both_added` conflict. They may land only if checks exist and pass


def submitted_commit(reader: Reader, submitted: Submitted) -> str:
    commit = submitted.report.commit or ""
    try:
        return commit if commit in graph_of(reader.worktree).commits else resolve_commit(reader.worktree, commit)
    except BadInput:
        id = submitted.proposal.name
        message = f"the commit of {id} is not in this clone: push its branch"
        raise Refused(message, code="not_landed", next=[command("show", id)]) from None


def merge_onto(reader: Reader, submitted: Submitted, onto: str) -> Merged:
    commit = submitted_commit(reader, submitted)
    ancestor = merge_base(reader.worktree, onto, commit)
    if ancestor in (onto, commit):
        return Merged(commit if ancestor == onto else onto, None, [])
    if not ancestor:
        raise Refused("it shares no history with the target in this clone, which may be shallow", code="conflict")
    merged = merge_tree(reader.worktree, reader.state, onto, commit, _keep_both_if_it_parses)
    if merged.conflicts:
        files = shorten(", ".join(merged.conflicts), 300)
        raise Refused(f"it conflicts with the target in {files}", code="conflict")
    return Merged(None, merged.tree, merged.resolved)


def _keep_both_if_it_parses(path: str, ancestor: bytes, target: bytes, submitted: bytes) -> bytes | None:
    content = keep_both(ancestor, target, submitted)
    return content if content is not None and _parses(path, content) else None


def _parses(path: str, content: bytes) -> bool:
    """True too for a kind of file that has no parser here: the checks are then its only test."""
    if not (read := _DATA_READERS.get(posixpath.splitext(path)[1].lower())):
        return parses(path, content) is not False
    try:
        read(content)
    except (ValueError, RecursionError):
        return False
    return True
