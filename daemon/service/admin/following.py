"""A clone that has only the git remote follows the published ref: it checks what it gets, and reads from its copy."""

from pathlib import Path
from typing import Literal

from ....ledger.embedded.chain import EmbeddedChain
from ....protocol.durations import spoken_age
from ....protocol.errors import Failure, NotFound, WorkLedgerError
from ....protocol.git import GitError
from ....protocol.location import SETTINGS_FILE
from ...chain.scanner import Staleness
from ...chain.transactions import read_only
from ...git.remote.ref import RemoteRef
from ...git.settings import applied_settings
from ...history.executing import execute_all, execute_new
from ...history.published import Published
from ...node.host import Host
from ...node.task import Task
from ...state.config import has_lost_config
from ...state.publication import read_publication, update_publication
from ..base.access import GUARDING_OPERATIONS, Admin, Writer
from ..base.operation import Operation
from ..base.remote import published_ref
from ..base.request import Request
from .joining import OTHER_WAYS, Named, home_of, join_as_named, named_ledger
from .staging import staged

# A hook never waits for the remote, a read waits a moment, and the verdict on a push or a pull request is worth more.
Patience = Literal["hook", "read", "verdict"]

_REMOTE_SECONDS: dict[Patience, float] = {"hook": 0, "read": 3, "verdict": 20}
_FIRST_HOOK_SECONDS = 1  # with no view at all, the choice is between this and no guard
_FIRST_HOOK_EXECUTING_SECONDS = 20
_REST_SECONDS = 60
_FRESH_SECONDS = 300
_HOOKS = (*GUARDING_OPERATIONS, "start_conversation", "start_turn", "end_turn", "leave", "listen")
_NEED_NO_WRITE = (*_HOOKS, "status", "ping", "check_file")
_LEAD_TO_WRITES = ("merge_queue",)
_NO_REMOTE = "this clone has no remote"
_WORTH_A_RETRY = ("git", "disk", "too_large")


def reach_ledger(admin: Admin) -> None:
    """Joins or follows the ledger that the settings name, where this clone has none."""
    host = admin.host
    named = None if host.has_ledger or has_lost_config(host.state) else named_ledger(admin)
    if not named or named.rpc or not (ref := configured_ref(admin)):
        return join_as_named(admin)
    task = host.following
    task.start(lambda: _follow_first(host, ref, named), rest_seconds=0)
    if _patience(admin.request) != "hook":
        task.wait()
    elif not task.wait(_FIRST_HOOK_SECONDS - task.seconds_since_start) and task.has_answer:
        task.wait(_FIRST_HOOK_EXECUTING_SECONDS - task.seconds_since_start)
    if host.has_ledger:
        return None
    if task.is_running or not task.error:
        raise NotFound(f"this clone is still fetching the ledger from {ref}", code="no_ledger")
    if isinstance(error := task.error, WorkLedgerError) and error.code in ("git", "not_published"):
        message = f"{SETTINGS_FILE} names a ledger that is on another machine, and {error.message}. Or {OTHER_WAYS}"
        raise NotFound(message, code="no_ledger")
    raise error


def configured_ref(admin: Admin) -> RemoteRef | None:
    """The ref that the settings name. It opens no ledger."""
    home = home_of(admin)
    return published_ref(home, applied_settings(home, Path(admin.request.root or home)).settings)


def fetch_published(ref: RemoteRef | None) -> Published:
    if not ref:
        raise GitError(_NO_REMOTE)
    return _published(ref, ref.fetch())


def require_only_reads(operation: Operation) -> None:
    """Before a use case does anything, as `verify` and `land` would go far before their first write."""
    if (
        issubclass(operation.access, Writer) and operation.name not in _NEED_NO_WRITE
    ) or operation.name in _LEAD_TO_WRITES:
        raise read_only()


def update_view(admin: Admin) -> Staleness:
    """Takes up what is new, as far as the caller can wait, and says how old the view is."""
    task, patience, is_silent = admin.host.following, _patience(admin.request), False
    if patience != "hook":
        task.start(lambda: _follow(admin), rest_seconds=0 if patience == "verdict" else None)
        if not task.wait(_REMOTE_SECONDS[patience] - task.seconds_since_start):
            is_silent = not (task.has_answer and task.wait())
    last, now = read_publication(admin.state), int(admin.host.clock())
    age_seconds = max(now - (last.checked_at or admin.index.meta("time") or 0), 0)
    if cause := _doubt(task, is_silent, age_seconds):
        return Staleness.because(cause, age_seconds)
    published = spoken_age(now - (last.published_at or now))
    words = f"This clone follows {last.place}: published {published} ago, fetched {spoken_age(age_seconds)} ago."
    return Staleness(words, age_seconds, is_usual=True)


def follow_if_due(admin: Admin) -> None:
    if admin.config.follows:
        admin.host.following.start(lambda: _follow(admin), _REST_SECONDS)


def _patience(request: Request) -> Patience:
    given = request.arguments
    if request.operation == "guard" and "staged" not in given and not given.get("hook"):
        return "verdict" if "range" in given else "read"
    return "hook" if request.operation in _HOOKS else "verdict" if request.operation == "audit" else "read"


def _doubt(task: Task, is_silent: bool, age_seconds: int) -> str | None:
    if is_silent:
        return "the remote does not answer"
    if task.error:
        return task.error.message if isinstance(task.error, WorkLedgerError) else repr(task.error)
    return "a newer one is being fetched" if age_seconds > _FRESH_SECONDS else None


def _follow_first(host: Host, ref: RemoteRef, named: Named) -> None:
    published = fetch_published(ref)
    host.following.has_answer = True
    published.require_ledger(named.chain_id, named.core)
    config = published.head.config(ref.worktree).model_copy(update={"follows": True})
    with host.lock:
        if not host.has_ledger:
            with staged(host, config) as stage:
                execute_all(published, stage, host.state)
                note_published(host, published)


def _follow(admin: Admin) -> None:
    host = admin.host
    if not (ref := published_ref(admin.home, admin.settings)):
        raise GitError(_NO_REMOTE)
    commit = ref.fetch()
    host.following.has_answer = True
    with host.lock:
        if not host.follows:  # it has joined meanwhile
            return
        if commit and commit == read_publication(host.state).commit:
            return update_publication(host.state, place=str(ref), checked_at=int(host.clock()))
        if host.refused and host.refused[0] == commit:
            raise host.refused[1]
        try:
            _take_up(admin, _published(ref, commit))
        except WorkLedgerError as error:
            host.refused = (commit, error) if commit and error.code not in _WORTH_A_RETRY else None
            raise


def _take_up(admin: Admin, published: Published) -> None:
    node = admin.node
    assert isinstance(node.rpc, EmbeddedChain)
    published.require_ledger(node.config.chain_id, node.config.core)
    execute_new(published, node.state, node.rpc, node.index.meta("owner"), read_publication(node.state).commit)
    node.scanner.catch_up_at_once()
    note_published(admin.host, published)


def _published(ref: RemoteRef, commit: str | None) -> Published:
    if not commit:
        raise Failure(
            f"{ref.remote} has no {ref.name}: ask the owner to run `workledger publish`", code="not_published"
        )
    return Published(ref, commit)


def note_published(host: Host, published: Published) -> None:
    update_publication(
        host.state,
        place=str(published.ref),
        commit=published.commit,
        block=published.head.last_block,
        published_at=published.head.published_at,
        checked_at=int(host.clock()),
    )
