"""The shapes of replies. They are plain dictionaries, equal to the command line's `--json` output.

Later releases may add keys. Times are UTC in ISO 8601, and hashes are `sha256:` and hex.
"""

from __future__ import annotations

from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

State = Literal["waiting", "ready", "building", "submitted", "done", "stuck", "withdrawn"]
# Whether a gap is offered. Of several reasons why it is not, the first one here is given.
Standing = Literal["closed", "claimed", "not_work", "blocked", "deferred", "in_hand", "parent", "ready"]
Item = TypeVar("Item")


class Page(TypedDict, Generic[Item]):
    items: list[Item]
    total: int


class Addresses(TypedDict):
    core: str
    ledger: str
    chain_id: int
    owner: str


class Deployment(Addresses):
    state_dir: str
    created: bool
    rpc: str | None
    ipfs: str | None
    address: str | None
    member: bool
    owner_must_run: str | None
    notices: list[str]


class Member(TypedDict):
    address: str
    name: str
    roles: list[str]
    owner: bool
    sponsor: str | None


class Similar(TypedDict):
    id: str
    title: str
    state: str


class Proposal(TypedDict):
    id: str
    title: str
    state: State
    author: str
    paths: list[str]
    provides: list[str]
    needs: list[str]
    after: list[str]
    stance: Literal["default", "shared", "exclusive"]
    beside: list[str]  # the live proposals that it has named, or that have named it
    resolves: list[str]
    fixes: list[str]
    supersedes: list[str]
    run: str | None
    key_results: list[str]
    priority: int
    labels: list[str]
    type: str | None
    parent: str | None  # a gap
    milestone: int
    milestones: list[str]  # titles of milestones 1..n
    attempt: int
    builder: str | None
    lease_expires: str | None
    failures: int  # attempts at this milestone that counted against the cap
    max_attempts: int
    approvals: int
    verifiers: int
    required_checks: list[str]
    flags: list[str]  # what changed under it, such as an interface that it needs
    body: str  # a hash: see Ledger.cat
    created_at: str
    updated_at: str


class Ready(Proposal):
    unblocks: int  # how many proposals wait for it, directly or not


class Parked(Proposal):
    gap: str


class Marked(Proposal):
    judgement: str


ConflictKind = Literal["conflict", "both_added", "broken_use", "same_number", "same_symbol"]  # the gravest first


class Conflict(TypedDict):
    """An item of a refusal's `conflicts`."""

    proposal: str
    agent: str
    claim: str
    held: str
    kind: NotRequired[ConflictKind]  # from a trial merge
    lines: NotRequired[list[str]]  # the other's lines, each quoted with `> `


class Lines(TypedDict):
    place: str  # a file, with line numbers where they are known
    lines: list[str]  # each quoted with `> `


class Coming(TypedDict):
    """An item of `conflicts`."""

    kind: ConflictKind
    path: str
    between: list[str]  # two of: a proposal's id, `target`, a remote branch
    symbol: str | None
    message: str
    sides: NotRequired[list[Lines]]  # in the order of `between`; only from `conflicts`


class Conflicts(Page[Coming]):
    notices: list[str]


class Wait(TypedDict):
    kind: Literal["after", "need"]
    on: str  # a proposal's id or a key
    proposal: str | None  # who must move first; None when nobody claims the key
    message: str


class Note(TypedDict):
    agent: str
    time: str
    text: str


class Setback(Note):
    """An attempt that failed, or was rejected, sent back for rework or reopened."""

    outcome: str
    attempt: int
    milestone: int


class Source(TypedDict):
    path: str
    hash: str
    content: str


class Interface(TypedDict):
    name: str
    proposal: str
    version: int
    hash: str
    stub: bool
    document: str
    sources: list[Source]


class Submission(TypedDict):
    hash: str
    commit: str | None
    doubts: list[str]  # why only a verifier can accept it, under its own name
    report: str
    result: str | None  # the hash of its ResultManifest
    verifications: list[str]  # hashes of the Verification Results of those who approved a Work Unit
    interfaces: list[dict[str, Any]]  # name, hash, stub and source paths of each that it would publish


class Attempt(TypedDict):
    proposal: str
    attempt: int
    builder: str
    began_at: str
    last_activity: str
    outcome: str | None  # None while it is building or submitted
    reason: str | None  # what whoever ended it said
    branch: str | None
    worktree: str | None  # None on another machine
    worktree_gone: bool
    commit: str | None  # its branch's tip, else the one submitted
    landed: str | None  # the commit on the target


class StartedOn(TypedDict):
    id: str
    commit: str | None  # of its submission, when this attempt began


class SavedEdits(TypedDict):
    """The uncommitted edits of the latest attempt that left any, as a commit on this machine."""

    attempt: int
    ref: str
    commit: str
    files: list[str]
    until: str
    restore: str  # a shell command


class Briefing(Proposal):
    """All that a builder needs."""

    body_text: str | None  # None when the store has lost it: see `problems`
    unit: dict[str, Any] | None  # the Work Unit that it was proposed from
    waiting_on: list[Wait]
    dependents: list[str]
    gaps: list[GapDetail]  # those that it fixes
    notes: list[Note]
    rejections: list[Setback]
    attempts: list[Attempt]  # the last 20, oldest first
    saved_edits: SavedEdits | None
    interfaces: list[Interface]
    submission: Submission | None
    on: StartedOn | None  # the work that the running attempt builds on, after `take --on`
    trailer: str | None  # a commit-message line that ties a commit to the running attempt
    problems: list[str]


class Taken(Briefing):
    worktree: str  # where to build it
    notices: list[str]


class Submitted(Briefing):
    notices: list[str]
    conflicts: list[Coming]  # with the target


class Proposed(Proposal):
    """With `take=True` it is a Briefing too, or `notices` says why the work could not be taken."""

    created: bool
    similar: list[Similar]
    notices: list[str]


class Checked(TypedDict):
    ok: bool
    id: str | None  # the live proposal that this request repeats, if any
    title: str
    paths: list[str]
    provides: list[str]
    needs: list[str]
    after: list[str]
    similar: list[Similar]
    notices: list[str]


class Event(TypedDict):
    number: int
    block: int
    time: str
    event: str
    agent: str
    subject: str | None
    summary: str
    details: dict[str, Any]


class Reasoned(Event):
    model: str


# The gravest first.
AttentionKind = Literal["stuck", "unclear", "cycle", "conflict", "review", "reverted", "need", "flagged", "land"]


class Attention(TypedDict):
    """Something that needs a person."""

    kind: AttentionKind
    id: str
    title: str
    why: str
    next: list[str]  # commands, the likeliest first


class Detail(Briefing):
    attention: list[Attention]
    conflicts: list[Coming]  # with the target
    history: list[Event]


class Holder(TypedDict):
    path: str
    held: str
    proposal: str
    id: str  # the same as `proposal`
    agent: str
    title: str
    state: State
    builder: str | None


class Outside(TypedDict):
    """A remote branch that belongs to no attempt."""

    branch: str  # as in origin/fix
    author: str  # of its last commit, as are the title and the time
    title: str
    commit: str
    active_at: str
    age_seconds: int
    paths: list[str]  # the first 50 that it changes, of those that were asked about
    files: int  # how many it changes in all
    fixes: list[str]  # the gaps that its trailers name


class Holders(Page[Holder]):
    outside: list[Outside]  # newest first, and at most as many as the limit
    notices: list[str]


class Advice(TypedDict):
    """A gap's blocker or parent."""

    source: str | None  # its id in the tracker that it was imported from
    id: str | None  # None when no imported issue has that id
    state: str  # the gap's or the proposal's, or `dangling`
    type: Literal["blocks", "parent-child"]


class Origin(TypedDict):
    source: str | None  # a gap's id in the tracker that it was imported from
    depends_on: list[Advice]


class Unclaimed(TypedDict):
    kind: Literal["key_result", "gap", "need"]
    id: str
    title: str
    run: NotRequired[str]
    paths: NotRequired[list[str]]
    needed_by: NotRequired[list[str]]
    source: NotRequired[str | None]
    depends_on: NotRequired[list[Advice]]


class Progress(TypedDict):
    done: int
    total: int


class Gap(Origin):
    id: str
    title: str
    state: Literal["open", "claimed", "closed"]
    standing: Standing
    reporters: list[str]
    paths: list[str]
    body: str
    priority: int
    labels: list[str]
    type: str | None
    parent: str | None
    progress: Progress | None  # of its children
    proposal: str | None  # the one that claims or fixed it
    blocks: list[str]  # proposals that wait for it
    blocked_by: list[str]  # live work that it or a parent waits for
    deferred_until: str | None
    assignee: str | None  # in the tracker that it was imported from
    close_reason: str | None
    created_at: str
    details: dict[str, str]  # its other fields in that tracker


class GapDetail(Gap):
    why_not_ready: str | None  # while it is open and unclaimed
    body_text: str | None  # None when the store has lost it: see `problems`
    notes: list[Note]  # imported comments too
    children: list[Similar]  # the first 100, with the unfinished ones first
    dependents: list[str]  # open gaps that wait for it
    problems: list[str]


class AmendedGap(Gap):
    notices: list[str]


class ReportedGap(AmendedGap):
    created: bool
    similar: list[Similar]


class ReadyWork(Page["Ready"]):
    ready_gaps: int  # how many gaps `take(any=True)` could fall back on


class Match(Similar):
    source: str | None
    excerpt: str | None  # None where the id or title holds all the words


class Found(Page[Match]):
    is_counted: bool  # False where counting stopped, so that more than `total` may match


class Imported(TypedDict):
    total: int  # issues in the file
    imported: int  # by this call: `open` and `closed` together
    open: int
    closed: int
    already_imported: int
    differences: list[dict[str, Any]]  # source, id, kind, fields and message of what changed since the last import
    dangling: list[dict[str, str]]  # source and depends_on of each link to an issue that is not in the file
    skipped: list[dict[str, Any]]  # line, reason, and whether that is a fault of the file
    ready: int  # gaps that can now be taken


class ExportedBacklog(TypedDict):
    file: str
    issues: int
    problems: list[str]  # bodies that could not be read, and so are not in the file


class KeyResult(TypedDict):
    id: str
    description: str
    check: str | None
    met: bool
    evidence: str | None
    proposals: list[str]


class Run(TypedDict):
    id: str
    task_id: str
    objective: str
    state: Literal["open", "ended"]
    key_results: list[KeyResult]
    started_at: str
    ended_at: str | None


class CheckOutcome(TypedDict):
    name: str
    passed: bool
    exit_code: int | None
    seconds: float
    output: str  # a hash
    attested_by: str | None  # who says that it passed, where nothing was run


class Verdict(Proposal):
    accepted: bool  # False after a rejection, and while more verifiers must agree
    evidence: str
    verification: str | None  # for a Work Unit, the hash of a Verification Result
    checks: list[CheckOutcome]
    notices: list[str]  # what was doubtful about the submission


class Landed(TypedDict):
    id: str
    title: str
    state: State
    how: str
    commit: str


class Reverted(TypedDict):
    id: str
    title: str
    commit: str  # that took its change back


class Target(TypedDict):
    """The branch that work lands on."""

    name: str
    commit: str
    remote: str | None
    branch: str
    checks: dict[str, str]  # shell commands by name
    parallel_checks: int
    check_silence_seconds: int


class Queued(TypedDict):
    """A submission in the merge queue."""

    id: str
    title: str
    priority: int
    milestone: int
    submission: str
    commit: str | None
    trailer: str
    landed: bool  # it is on the target, and not yet accepted
    lacking: list[str]  # required checks and evidence that the target's checks cannot give
    mends: list[str]  # checks that it must make pass, even if they fail without it
    obstacle: dict[str, Any] | None  # why it may not land, as an error's `code`, `message` and `next`


LandOutcome = Literal["landed", "rejected", "conflict", "held", "waiting"]


class LandResult(TypedDict):
    id: str
    title: str
    state: State
    outcome: LandOutcome
    commit: str | None  # as which it landed, if this call saw that
    kept_both: list[str]  # files in which both sides added lines at one place
    checks: list[CheckOutcome]
    why: str | None
    next: list[str]


class OutsideClaims(TypedDict):
    forbidden: list[str]  # by its Work Unit
    unclaimed: list[str]


class Publication(TypedDict):
    at: str | None  # when `publish` last worked
    unpublished_blocks: int
    error: str | None  # of the last try
    message: str


class Status(Addresses):
    block: int
    agent: str
    counts: dict[State, int]
    runs: list[Run]  # the open ones
    active: list[Proposal]  # building, submitted, stuck or flagged; at most 50
    attention: Page[Attention]  # at most 50
    attempts: list[Attempt]  # the latest of each that is active, or ready again after an attempt that did not finish
    unclaimed: int
    cycles: list[list[str]]
    conflicts: list[Coming]  # of active work with the target; at most 50
    reverted: list[Reverted]  # finished work that may need `reopen`
    landed: list[Landed]  # what this call found merged, and finished
    published: Publication | None  # None where this machine does not publish
    settings: str  # the copy that applies: a file, or BRANCH:workledger.toml
    unguarded_worktrees: list[str]  # those with no hook, or without one that the main worktree has
    notices: list[str]


class Guarded(TypedDict):
    ok: bool
    checked: int  # how many paths
    claimed: list[str]  # the paths that this call claimed
    proposals: list[str]  # the work that the paths belong to
    trailers: list[str]  # commit-message lines that tie a commit to that work
    notices: list[str]


class Primer(TypedDict):
    text: str


class Metrics(TypedDict):
    run: str | None
    task_id: str | None
    proposals: int
    refused: int
    refused_by_code: dict[str, int]
    duplicates: int
    unneeded: int
    withdrawn: int
    done: int
    attempts: int
    gaps_reported: int
    key_results_met: int
    key_results_total: int
    interventions: int
    wall_seconds: int
    models: list[str]
    blocks_scanned: int


class Anchor(TypedDict):
    anchor: str
    block: int
    hash: str
    trailer: str


class Fault(TypedDict):
    kind: str  # state, chain, code, body, index, anchor, rollback or published
    place: str
    message: str
    remedy: str


class Audit(TypedDict):
    ok: bool
    faults: list[Fault]
    checked: dict[str, int]  # blocks, signatures, anchors, events, contracts, bodies, index_events and published_blocks
    not_checked: list[str]
    notices: list[str]
    anchor: str | None  # of the last block that was looked at


class Archived(TypedDict):
    anchor: str
    blocks: int  # 0 on a network, which keeps its own
    bodies: int


class Exported(Archived):
    keys_dir: str
    file: str
    bytes: int
    missing: list[str]  # bodies that could not be read


class Published(Archived):
    """`blocks`, `bodies` and `bytes` count what this call sent."""

    remote: str
    ref: str
    commit: str
    bytes: int
    missing: list[str]  # bodies that could not be read
    notices: list[str]


class Restored(Archived, Addresses):
    state_dir: str
    keys_dir: str
    has_keys: bool


class Upgraded(TypedDict):
    upgraded: bool
    version: str
    changed: list[dict[str, str]]  # `contract` and `from_version`


class DaemonStatus(TypedDict):
    running: bool
    pid: int | None
    state_dir: str
