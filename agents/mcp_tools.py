"""The MCP tools. Each is its arguments and a call of the Python API; a model reads every word here, every session."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..client import BadInput, Ledger
from ..protocol.terms import AMENDMENT_TERMS, PROPOSAL_TERMS
from ..schemas.terms import with_terms


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid")
    only_reads: ClassVar[bool] = False

    @abstractmethod
    def run(self, ledger: Ledger) -> Any: ...

    def given(self, *but: str) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_defaults=True, exclude=set(but))


class Status(Tool):
    """Start here. The briefing lists your work and what is ready, unclaimed and held. Other views are full lists."""

    only_reads = True  # all that it can record is what git already shows: that submitted work has landed
    view: Literal["briefing", "overview", "ready", "unclaimed", "live", "gaps", "conflicts"] = "briefing"
    search: str | None = Field(None, description="Instead, find these words in all work")
    limit: int = 20

    def run(self, ledger: Ledger) -> Any:
        if self.search is not None:
            return ledger.search(self.search, limit=self.limit)
        return {
            "briefing": ledger.prime,
            "overview": ledger.status,
            "ready": lambda: ledger.ready(limit=self.limit),
            "unclaimed": lambda: ledger.unclaimed(limit=self.limit),
            "live": lambda: ledger.list("live", limit=self.limit),
            "gaps": lambda: ledger.gaps("open", limit=self.limit),
            "conflicts": lambda: ledger.conflicts(limit=self.limit),
        }[self.view]()


class Show(Tool):
    """Read a proposal (P1), gap (G1), run (R1), published interface (interface:Name) or stored body (sha256:...)."""

    only_reads = True
    id: str

    def run(self, ledger: Ledger) -> Any:
        id = self.id.strip()
        if id.lower().startswith("sha256:"):
            return {"text": ledger.cat(id).decode(errors="replace")}
        if id[:1] in "Rr" and id[1:].isdecimal():
            return ledger.run(id)
        return ledger.interface(id) if id.lower().startswith("interface:") else ledger.show(id)


class Who(Tool):
    """Say which proposals hold these paths."""

    only_reads = True
    paths: list[str]

    def run(self, ledger: Ledger) -> Any:
        return ledger.who(*self.paths)


@with_terms(PROPOSAL_TERMS, explained=PROPOSAL_TERMS)
class Propose(Tool):
    """Claim work before you build it. Duplicate, overlapping or unneeded work is refused. Look at `similar` in the
    reply: it may be the same work. To share a held file, go beside its holder: then only edits to the same lines are
    refused. Reserve a number by providing a key such as migration:0002."""

    title: str | None = None
    check: bool = Field(False, description="Only give the verdict")

    def run(self, ledger: Ledger) -> Any:
        return (ledger.check if self.check else ledger.propose)(**self.given("check"))


@with_terms(AMENDMENT_TERMS)
class Amend(Tool):
    """Change a proposal or gap, or leave a note on it. The terms are propose's."""

    id: str
    title: str | None = None
    note: str | None = None

    def run(self, ledger: Ledger) -> Any:
        changes = self.given("id", "note")
        amended = ledger.amend(self.id, **changes) if changes or self.note is None else {}
        return amended if self.note is None else {**amended, **ledger.note(self.id, self.note)}


class Take(Tool):
    """Lease a proposal or gap, or with no id the best ready proposal. The reply holds all that you need to build it.
    Using these tools keeps the lease."""

    id: str | None = None
    any: bool = Field(False, description="With no id: else the best ready gap")
    lease: str | None = Field(None, description="Such as 30m or 2h")
    can: list[str] = Field([], description="Your capabilities")
    worktree: bool = Field(False, description="Make one to build it in")
    on: str | None = Field(None, description="Submitted work that it waits for, to start on now")

    def run(self, ledger: Ledger) -> Any:
        return ledger.take(**self.given())


class Submit(Tool):
    """Report your committed work. It is done once it is merged or another agent accepts it."""

    id: str
    commit: str | None = Field(None, description="Default HEAD. Name your branch if you work in another worktree")
    sources: list[str] = Field([], description="An interface's files, if they are not found")
    result: str | None = Field(None, description="A Work Unit's result file")

    def run(self, ledger: Ledger) -> Any:
        return ledger.submit(**self.given())


class Release(Tool):
    """Stop work on a proposal. release hands it back; fail counts against it; withdraw frees its claims; park
    withdraws it and keeps it as a gap."""

    id: str
    how: Literal["release", "fail", "withdraw", "park"] = "release"
    reason: str | None = Field(None, description="For fail: why. For withdraw: duplicate, unneeded or abandoned")

    def run(self, ledger: Ledger) -> Any:
        if self.how == "fail":
            return ledger.fail(self.id, self.reason or "")
        if self.how == "withdraw":
            reason: Any = self.reason or "abandoned"  # the daemon checks it
            return ledger.withdraw(self.id, reason)
        return ledger.park(self.id) if self.how == "park" else ledger.release(self.id)


class Review(Tool):
    """Judge another agent's submission. approve it before the merge, or accept it after. rework sends it back to its
    builder; reject fails the attempt; reopen takes finished work back. verify runs the repository's checks and
    decides. sync, with no id, finishes all work that has been merged."""

    verdict: Literal["approve", "accept", "rework", "reject", "reopen", "verify", "sync"]
    id: str | None = None
    reason: str | None = Field(None, description="For rework, reject and reopen")
    commit: str | None = Field(None, description="For accept: where it landed, if that is not found")
    submission: str | None = Field(None, description="The hash of the submission that you read")

    def run(self, ledger: Ledger) -> Any:
        if self.verdict == "sync":
            return ledger.sync()
        if self.id is None:
            raise BadInput(f"{self.verdict} needs the id of a proposal")
        if self.verdict in ("reject", "rework"):
            return ledger.reject(
                self.id, self.reason or "", submission=self.submission, rework=self.verdict == "rework"
            )
        if self.verdict == "reopen":
            return ledger.reopen(self.id, self.reason)
        if self.verdict == "approve":
            return ledger.approve(self.id, submission=self.submission)
        if self.verdict == "accept":
            return ledger.accept(self.id, commit=self.commit, submission=self.submission)
        return ledger.verify(self.id)


class Gap(Tool):
    """Report work that is needed and outside your claims, instead of doing it."""

    title: str
    paths: list[str] = []
    body: str | None = None
    priority: int | None = None
    labels: list[str] = []
    parent: str | None = None
    after: list[str] = []
    found_in: str | None = Field(None, description="Your proposal")
    blocks: bool = Field(False, description="Your proposal must wait for it")

    def run(self, ledger: Ledger) -> Any:
        return ledger.report_gap(**self.given())


TOOLS: dict[str, type[Tool]] = {
    tool.__name__.lower(): tool for tool in (Status, Show, Who, Propose, Amend, Take, Submit, Release, Review, Gap)
}
