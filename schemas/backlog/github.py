"""Reads what `gh issue list --json` writes: one array, whose items have only the fields that were asked for."""

import re
from typing import Any

from pydantic import Field, ValidationError

from ...protocol.errors import BadInput
from ..syntax import Malformed, load_json
from .issue import Fields, Lenient, field_faults
from .reading import Export, collect

TRACKER = "GitHub"
WRITER = "gh issue list --json FIELDS"
IS_PARTIAL = True  # a field that is left out was not asked for

_RENAMED = {
    "id": "node_id",
    "url": "external_ref",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "closedAt": "closed_at",
    "isPinned": "pinned",
}
_PRIORITY_LABEL = re.compile(r"(?i)(?:priority\W*p?|p)([0-4])|priority\W*(critical|high|medium|low)")
_PRIORITY_WORDS = ("critical", "high", "medium", "low")
_TYPE_LABELS = {"bug": "bug", "enhancement": "feature", "feature": "feature", "epic": "epic"}


class _Named(Lenient):
    name: str


class _User(Lenient):
    login: str = ""  # a deleted account has none


class _Comment(Lenient):
    id: str = ""
    author: _User = _User()
    body: str = ""
    created_at: str = Field("", alias="createdAt")


class _Linked(Lenient):
    number: int = Field(ge=1, strict=False)
    state: str = ""
    url: str = ""


class _Links(Lenient):
    nodes: list[_Linked] = Field(default_factory=list)


class _Issue(Lenient):
    number: int = Field(ge=1, strict=False)
    title: str
    body: str = ""
    state: str = ""
    closed: bool = False
    state_reason: str = Field("", alias="stateReason")
    labels: list[_Named] = Field(default_factory=list)
    assignees: list[_User] = Field(default_factory=list)
    author: _User = _User()
    comments: list[_Comment] = Field(default_factory=list)
    issue_type: _Named = Field(_Named(name=""), alias="issueType")
    parent: _Linked | None = None
    blocked_by: _Links = Field(_Links(), alias="blockedBy")


def read_export(content: bytes) -> Export:
    try:
        items = load_json(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput("not UTF-8 text: save the file as UTF-8") from None
    except Malformed as error:
        place = f"line {error.line}: " if error.line else ""
        raise BadInput(f"{place}{error}; it must be the one JSON array that `gh issue list --json` writes") from None
    items = items if isinstance(items, list) else [items]  # `gh issue view --json` writes one issue
    listed = {str(item.get("number")) for item in items if isinstance(item, dict)}
    return collect(enumerate(items, 1), lambda item: _fields(item, listed), "item")


def _fields(item: Any, listed: set[str]) -> Fields:
    """In Beads' shape. A field that was not asked for stays out, so that a later import leaves it as it is."""
    if not isinstance(item, dict):
        raise BadInput("not a JSON object")
    if missing := [name for name in ("number", "title") if name not in item]:
        raise BadInput(f"it has no {missing[0]}: name that field after `gh issue list --json`")
    try:
        issue = _Issue.model_validate(item)
    except ValidationError as error:
        raise field_faults(error) from None
    if (state := issue.state.strip().lower()) not in ("", "open", "closed", "merged"):
        raise BadInput(f"state: {issue.state[:40]!r} is neither OPEN nor CLOSED")

    def source(other: _Linked) -> str:
        repository = _repository(other.url)
        is_ours = not repository or _repository(str(item.get("url"))) in ("", repository)
        return f"gh-{other.number}" if is_ours else f"{repository}#{other.number}"

    id, labels, blockers = f"gh-{issue.number}", [label.name for label in issue.labels], issue.blocked_by.nodes
    closed = state != "open" if state else issue.closed or bool(item.get("closedAt"))
    # A blocker that is not in the file has no gap to wait for.
    waits = any(it.state.lower() == "open" and source(it).removeprefix("gh-") not in listed for it in blockers)
    labelled_type = next((_TYPE_LABELS[name] for name in map(str.lower, labels) if name in _TYPE_LABELS), "")
    comments = [
        {"id": it.id, "issue_id": id, "author": it.author.login, "text": _text(it.body), "created_at": it.created_at}
        for it in issue.comments
    ]
    derived: list[tuple[str, Any, tuple[str, ...]]] = [
        ("description", _text(issue.body), ("body",)),
        ("status", "closed" if closed else "blocked" if waits else "open", ("state", "closed", "closedAt")),
        ("close_reason", issue.state_reason.lower().replace("_", " ") if closed else "", ("stateReason",)),
        ("labels", labels, ("labels",)),
        ("priority", _priority(labels), ("labels",)),
        ("issue_type", issue.issue_type.name.lower() or labelled_type, ("labels", "issueType")),
        ("assignee", ", ".join(user.login for user in issue.assignees), ("assignees",)),
        ("created_by", issue.author.login, ("author",)),
        ("comments", comments, ("comments",)),
        ("parent", source(issue.parent) if issue.parent else "", ("parent",)),
        (
            "dependencies",
            [{"issue_id": id, "depends_on_id": source(other), "type": "blocks"} for other in blockers],
            ("blockedBy",),
        ),
    ]
    used = {"number", *(name for _, _, names in derived for name in names)} - _RENAMED.keys()
    fields: Fields = {_RENAMED.get(name) or name: value for name, value in item.items() if name not in used}
    fields |= {name: value for name, value, names in derived if item.keys() & names}
    return {"id": id} | fields | ({"status": "blocked"} if waits and not closed else {})


def _priority(labels: list[str]) -> int:
    matches = filter(None, map(_PRIORITY_LABEL.fullmatch, labels))
    return min((int(it[1]) if it[1] else _PRIORITY_WORDS.index(it[2].lower()) for it in matches), default=2)


def _repository(url: str) -> str:
    found = re.search(r"([^/]+/[^/]+)/(?:issues|pull)/\d+$", url)
    return found[1] if found else ""


def _text(text: str) -> str:
    """A browser sends its line ends as CR LF, and GitHub keeps them."""
    return text.replace("\r\n", "\n")
