"""An issue of another tracker, in the shape that Beads writes, and what it means as a gap."""

import json
import re
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from ...protocol import limits
from ...protocol.durations import parse_date
from ...protocol.errors import BadInput
from ..records import GapRecord

Fields = dict[str, Any]

PARENT = "parent-child"
BLOCKING = ("blocks", "conditional-blocks", "waits-for")
SECTIONS = {"design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}
# Flags that keep an open issue from being offered, each of which a gap has as its status.
STATUS_FLAGS = {"pinned": "pinned", "is_template": "template", "ephemeral": "ephemeral"}

# Beads names a link for what the other issue does, so `blocks X` stands on the issue that X blocks.
_LINK_WORDS = {
    "blocks": "blocked by",
    "conditional-blocks": "conditionally blocked by",
    PARENT: "child of",
    "related": "related to",
}
_FORMAT_1_SECTIONS = SECTIONS | {"labels": "Labels", "close_reason": "Close reason"}
_ALWAYS_TEXT = ("assignee", "owner", "created_by", "external_ref", "issue_type", "parent", "spec_id", "status")


class Lenient(BaseModel):
    """Trackers add fields often, so unknown ones pass; null means absent."""

    model_config = ConfigDict(strict=True, extra="allow", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        if isinstance(fields, dict):
            return {name: value for name, value in fields.items() if value is not None}
        return fields


class Link(Lenient):
    issue_id: str = ""
    depends_on_id: str = Field(min_length=1)
    type: str = "blocks"

    @property
    def target(self) -> str:
        return self.depends_on_id.strip()


class Issue(Lenient):
    id: str = Field(pattern=r"\S", max_length=limits.KEY_CHARACTERS)
    title: str = Field(pattern=r"\S", max_length=limits.TITLE_CHARACTERS)
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    close_reason: str = ""
    labels: list[str] = Field(default_factory=list)
    status: str = "open"
    priority: int = Field(default=2, ge=0, le=4, strict=False)
    dependencies: list[Link] = Field(default_factory=list)

    @property
    def source(self) -> str:
        return self.id.strip()

    @property
    def closed(self) -> bool:
        return _word(self.status) == "closed"

    @property
    def body(self) -> str:
        """As Markdown."""
        sections = (
            f"## {heading}\n\n{text}" for name, heading in SECTIONS.items() if (text := getattr(self, name)).strip()
        )
        return "\n\n".join(part.rstrip() for part in (self.description, *sections) if part.strip())

    @property
    def comments(self) -> list[dict[str, str]]:
        """Each with `agent`, `time` and `text`, as a note has."""
        given = (self.model_extra or {}).get("comments")
        names = {"agent": "author", "time": "created_at", "text": "text"}
        return [
            {ours: str(comment.get(theirs) or "") for ours, theirs in names.items()}
            for comment in (given if isinstance(given, list) else [])
            if isinstance(comment, dict)
        ]

    def as_gap(self, body_hash: str) -> GapRecord:
        status, defer_until = self._status(), 0
        if until := self._text("defer_until"):
            try:
                defer_until = parse_date(until)
                status = "open" if status == "deferred" else status  # the date ends it
            except BadInput:
                status = "deferred"
        parents = [self._text("parent"), *(link.target for link in self.dependencies if link.type == PARENT)]
        return GapRecord(
            title=self.title.strip(),
            body=body_hash,
            priority=self.priority,
            source=self.source,
            details=self._details(),
            labels=list(dict.fromkeys(filter(None, map(str.strip, self.labels)))),
            type=self._text("issue_type").lower(),
            parents=list(dict.fromkeys(filter(None, parents))),
            blockers=list(dict.fromkeys(link.target for link in self.dependencies if link.type in BLOCKING)),
            status=status,
            assignee=self._text("assignee"),
            defer_until=defer_until,
            close_reason=self.close_reason,
        )

    def _status(self) -> str:
        """Whether a gap is closed is the contract's to say, so this is never `closed`."""
        flagged = (status for flag, status in STATUS_FLAGS.items() if (self.model_extra or {}).get(flag))
        return next(flagged, "open" if self.closed else _word(self.status) or "open")

    def _text(self, name: str) -> str:
        value = (self.model_extra or {}).get(name)
        return value.strip() if isinstance(value, str) else ""

    def _details(self) -> dict[str, str]:
        links = "\n".join(
            f"{_LINK_WORDS.get(link.type, link.type.replace('-', ' '))} {link.target}" for link in self.dependencies
        )
        fields = {"status": self.status, "links": links} | (self.model_extra or {})
        return {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
            for name, value in fields.items()
            if name != "_type" and value not in ("", [], {})
        }


def read_issue(fields: Fields) -> Issue:
    try:
        issue = Issue.model_validate(fields)
    except ValidationError as error:
        raise field_faults(error) from None
    for link in issue.dependencies:
        if link.issue_id not in ("", issue.id):
            raise BadInput(f"{issue.id} lists a dependency of another issue, {link.issue_id!r}")
    return issue


def field_faults(error: ValidationError) -> BadInput:
    faults = (
        f"{'.'.join(map(str, fault['loc']))}: {'it is empty' if 'pattern' in fault['type'] else fault['msg']}"
        for fault in error.errors()[:3]
    )
    return BadInput("; ".join(faults))


def original_of(imported: GapRecord, body: str) -> Fields:
    """The issue that a gap was imported from. Format 1 did not keep it whole, so there it is put together again."""
    if imported.original:
        return imported.original
    fields: Fields = {"id": imported.source, "title": imported.title, "priority": imported.priority}
    for name, text in imported.details.items():
        fields[name] = text
        if name not in _ALWAYS_TEXT:
            with suppress(ValueError, RecursionError):
                fields[name] = text if isinstance(value := json.loads(text), str | None) else value
    if links := [line.partition(" ") for line in str(fields.pop("links", "")).splitlines()]:
        fields["dependencies"] = [
            {"issue_id": imported.source, "depends_on_id": id, "type": kind} for kind, _, id in links
        ]
    rest = f"\n\n{body}"
    for name, heading in reversed(_FORMAT_1_SECTIONS.items()):
        before, found, text = rest.rpartition(f"\n\n## {heading}\n\n")
        if found and not (name == "labels" and "\n" in text):
            rest, fields[name] = before, text.split(", ") if name == "labels" else text
    return fields | ({"description": rest[2:]} if rest else {})


def _word(status: str) -> str:
    return re.sub(r"[\s-]+", "_", status.strip().lower())
