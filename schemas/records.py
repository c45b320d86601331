"""The JSON bodies that the daemon stores, whose hashes are on chain. Private, but stored: only add optional fields."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..protocol.identifiers import CanonicalPath, ProposalId
from .digest import canonical_json

RECORD_FORMAT = 1


# Pydantic deep-copies a plain default for each record, and takes milliseconds to read the signature of `list` itself.
def _new_list() -> list[Any]:
    return []


def _new_dict() -> dict[Any, Any]:
    return {}


class Record(BaseModel):
    model_config = ConfigDict(extra="ignore", frozen=True, defer_build=True)

    format: int = RECORD_FORMAT

    def encode(self) -> bytes:
        return canonical_json(self.model_dump(exclude_defaults=True) | {"format": self.format})


class ProposalRecord(Record):
    """The words behind a proposal's hashes. Keys and paths are spelled as their author typed them."""

    title: str
    body: str
    paths: list[CanonicalPath] = Field(default_factory=_new_list)
    keys: list[str] = Field(default_factory=_new_list)  # all that it provides or needs
    milestones: list[str] = Field(default_factory=_new_list)
    checks: list[str] = Field(default_factory=_new_list)  # must pass before it is accepted
    request: str = ""  # a digest of the request, by which a repeat is known
    unit: str | None = None  # the hash of the Work Unit that it came from
    automatic: bool = False  # opened by a guard, not asked for by name
    resolves: list[ProposalId] = Field(default_factory=_new_list)  # whose conflicts with it its builder will resolve
    labels: list[str] = Field(default_factory=_new_list)
    type: str = ""
    parents: list[str] = Field(default_factory=_new_list)  # as a gap's


class GapRecord(Record):
    """A gap as it was opened. The index keeps one with every later change applied."""

    title: str
    body: str
    paths: list[str] = Field(default_factory=_new_list)
    priority: int = 2
    labels: list[str] = Field(default_factory=_new_list)
    type: str = ""
    # Both hold portable ids, which an export keeps and which may name a gap that a later import brings.
    parents: list[str] = Field(default_factory=_new_list)
    blockers: list[str] = Field(default_factory=_new_list)
    status: str = "open"  # any other word, such as `deferred` or `in_progress`, keeps it from being offered
    assignee: str = ""  # in the tracker that it was imported from
    defer_until: int = 0
    close_reason: str = ""
    terms: dict[str, Any] = Field(default_factory=_new_dict)  # what else a plan said, for the proposal that takes it
    source: str | None = None  # its id in the tracker that it was imported from
    original: dict[str, Any] = Field(default_factory=_new_dict)  # the issue there, whole; format 1 has only `details`
    details: dict[str, str] = Field(default_factory=_new_dict)  # its other fields there, as text


class GapChangeRecord(Record):
    """Names only what changes, so that changes made at once to different fields, or to one list, all hold."""

    title: str | None = None
    body: str | None = None
    priority: int | None = None
    type: str | None = None
    parents: list[str] | None = None
    status: str | None = None
    assignee: str | None = None
    defer_until: int | None = None
    close_reason: str | None = None
    added: dict[Literal["paths", "labels", "blockers"], list[str]] = Field(default_factory=_new_dict)
    dropped: dict[Literal["paths", "labels", "blockers"], list[str]] = Field(default_factory=_new_dict)
    imported: str | None = None  # the hash of the GapRecord of the later import that brought the change

    @property
    def replaced(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"format", "added", "dropped", "imported"})

    def applied_to(self, gap: GapRecord) -> GapRecord:
        lists = {
            name: [
                item
                for item in dict.fromkeys([*getattr(gap, name), *self.added.get(name, [])])
                if item not in self.dropped.get(name, [])
            ]
            for name in self.added.keys() | self.dropped.keys()
        }
        return gap.model_copy(update=self.replaced | lists)


class RunRecord(Record):
    class KeyResult(BaseModel):
        id: str
        description: str
        check: str | None = None

    objective: str
    key_results: list[KeyResult]


class InterfaceRecord(Record):
    name: str
    document: str
    stub: bool = False
    sources: dict[str, str]  # each file's hash by its path
    document_path: str | None = None


class EditRecord(BaseModel):
    """What a submission does to one file. `before` and `after` are blob ids, and None where there is no file."""

    path: str
    old_path: str
    before: str | None = Field(pattern="^[0-9a-f]{40,64}$")
    after: str | None = Field(pattern="^[0-9a-f]{40,64}$")
    before_mode: str
    after_mode: str
    # The new file, line by line: the short hash of a new line, or the start and length of a run of old ones.
    lines: list[Annotated[int, Field(ge=0, lt=2**32)] | tuple[int, int]] | None = None


class SubmissionRecord(Record):
    commit: str | None = None
    change: dict[str, Any] | None = None  # what it takes to recognise the commit once it is squashed or rebased
    edits: list[EditRecord] = []  # where in each file the change stands
    branch: str | None = None
    by_builder: bool = True  # false if it was found on the target, and submitted for its builder
    interfaces: list[str] = []
    result: str | None = None  # the hash of a ResultManifest
    doubts: list[str] = []  # why neither a merge nor the checks may accept it


class CheckRecord(BaseModel):
    name: str
    command: str
    passed: bool
    exit_code: int | None
    seconds: float
    output: str  # a hash
    attested_by: str | None = None  # who says that it passed, where no command was run


class EvidenceRecord(BaseModel):
    type: str
    body: str  # a hash


class VerdictRecord(Record):
    """The evidence for an acceptance, or the reason for a rejected or failed attempt."""

    by: Literal["builder", "verifier", "checks", "merge"]
    text: str
    how: str | None = None  # how it landed
    commit: str | None = None
    checks: list[CheckRecord] = []
    evidence: list[EvidenceRecord] = []  # what the verifier handed in
    verification: str | None = None  # the hash of a Verification Result


class RefusalRecord(Record):
    title: str
    message: str
    body: str
