"""publish: the blocks and bodies that the git remote does not have yet."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from ....ledger.abi import Call
from ....ledger.contracts import Contracts
from ....ledger.embedded.chain import EmbeddedChain
from ....ledger.embedded.replay import BlockRecord, record_of
from ....ledger.rpc import to_hex
from ....ledger.sender import Sender
from ....protocol import replies
from ....protocol.errors import BadInput, Failure, Refused, WorkLedgerError
from ....protocol.git import GitError
from ....protocol.text import command
from ...git.remote.ref import RemoteRef, commit_files
from ...history.archive import ARCHIVE_FORMAT, Extent
from ...history.published import Published, head_file, part_file
from ...history.references import References
from ...state.bodies import hash_of, shown
from ...state.publication import PublishedBodies, read_publication, update_publication
from ..base.access import Admin
from ..base.operation import operation
from ..base.remote import published_ref, warn_of_readers

_PART_BLOCKS = 1000
_PART_BYTES = 16 << 20  # hosts refuse large files
_REST_SECONDS = 60


@dataclass
class _Sent:
    blocks: int = 0
    bodies: set[str] = field(default_factory=set)
    missing: set[str] = field(default_factory=set)
    bytes: int = 0


@operation("publish", is_activity=False)
def publish(admin: Admin) -> replies.Published:
    reply = _publish(admin)
    return {**reply, "notices": warn_of_readers(admin)}


def publish_if_due(admin: Admin) -> None:
    """In the background, where the settings ask for it."""
    config = admin.config
    if admin.settings.publish and not config.rpc and not config.follows:
        last = read_publication(admin.state)
        has_rested = abs(admin.host.clock() - (last.checked_at or 0)) >= _REST_SECONDS
        if has_rested and (last.error or last.block != admin.scanner.cursor):
            admin.host.publishing.start(lambda: _publish(admin), _REST_SECONDS)


def bodies_if_ours(published: Published, chain: EmbeddedChain, core: str) -> set[str]:
    """Reads all of it, and raises unless it is this chain up to some block."""
    published.require_ledger(chain.chain_id, core)
    published.require_signed_by(Contracts(Sender(chain, chain.chain_id), core).call(Call("Core", "owner")))
    if (height := chain.database.height()) < published.head.last_block:
        message = (
            f"{published.ref} goes on to block {published.head.last_block}, and this machine's chain ends at {height}"
        )
        raise Failure(f"{message}: it was rolled back, or another copy has published", code="truncated_history")
    hashes: set[str] = set()
    blocks = published.blocks(lambda part: hashes.update(map(hash_of, part.bodies())))
    published.require_same(blocks, lambda number: record_of(chain, number))
    return hashes


def _publish(admin: Admin) -> replies.Published:
    if not isinstance(chain := admin.node.rpc, EmbeddedChain):
        where = "the machine that serves it" if admin.config.served else "a network, which clones reach by themselves"
        message = f"only the machine that holds the chain can publish, and this ledger is on {where}"
        raise Refused(message, code="not_allowed")
    with admin.host.publishing_lock:
        try:
            if not (ref := published_ref(admin.home, admin.settings)):
                raise BadInput(
                    "this repository has no remote to publish to: add one with `git remote add`", code="no_remote"
                )
            return _send(admin, chain, ref)
        except WorkLedgerError as error:
            update_publication(admin.state, error=error.message)
            raise


def _send(admin: Admin, chain: EmbeddedChain, ref: RemoteRef) -> replies.Published:
    known, sent, last = PublishedBodies(admin.local), _Sent(), admin.scanner.cursor
    before = _already_there(admin, chain, ref, known)
    first, now = before.head.last_block + 1 if before else 0, int(admin.host.clock())
    if before and first > last:
        commit, last, published_at = before.commit, first - 1, before.head.published_at
    else:
        files = _files(admin, chain, range(first, last + 1), known, sent)
        # Hosts run their checks on a push to a branch, unless its message says this.
        commit = commit_files(ref.worktree, before and before.commit, files, f"Blocks {first} to {last} [skip ci]")
        _push(ref, commit)
        known.record(commit, sent.bodies, are_all=False)
        published_at = now
    update_publication(
        admin.state, place=str(ref), commit=commit, block=last, published_at=published_at, checked_at=now, error=None
    )
    return {
        "remote": ref.remote,
        "ref": ref.name,
        "commit": commit,
        "anchor": str(_extent(admin, record_of(chain, last)).anchor),
        "blocks": sent.blocks,
        "bodies": len(sent.bodies),
        "bytes": sent.bytes,
        "missing": [shown(hash) for hash in sorted(sent.missing - sent.bodies)],
        "notices": [],
    }


def _already_there(admin: Admin, chain: EmbeddedChain, ref: RemoteRef, known: PublishedBodies) -> Published | None:
    """What the remote holds. All of it is read, unless it is what this machine last sent and the chain still has."""
    if not (commit := ref.fetch()):
        known.record(None, (), are_all=True)
        return None
    try:
        published = Published(ref, commit)
        if commit != known.commit or published.head.anchor.contradiction(admin.node.contracts):
            known.record(commit, bodies_if_ours(published, chain, admin.config.core), are_all=True)
    except WorkLedgerError as error:
        if error.code not in ("newer_format", "git", "disk"):
            error.message += (
                ". Nothing was sent, as publish never overwrites. Name another ref in `publish_ref` or, "
                f"if what is there is worth nothing, run `git push {ref.remote} :{ref.name}`"
            )
            error.details["next"] = [command("audit")]
        raise
    return published


def _push(ref: RemoteRef, commit: str) -> None:
    try:
        ref.push(commit)
    except GitError as error:
        if "remote rejected" in error.message and not ref.name.startswith("refs/heads/"):
            error.message += '. If this host keeps only branches, set publish_ref = "refs/heads/workledger"'
        raise


def _files(
    admin: Admin, chain: EmbeddedChain, numbers: range, known: PublishedBodies, sent: _Sent
) -> Iterator[tuple[str, bytes]]:
    """The new parts, and then the head. Only bodies that an event refers to are sent."""
    owner = admin.keyring.member
    blocks: list[BlockRecord] = []
    bodies: list[bytes] = []
    for number, references in _references(admin, numbers):
        blocks.append(record_of(chain, number))
        sent.missing |= {hash for hash in references.lost if hash not in known}
        new = [hash for hash in sorted(references.events.keys() - references.lost) if hash not in sent.bodies]
        for hash in (it for it in new if it not in known):
            sent.bodies.add(hash)
            bodies.append(admin.bodies.get(hash))
        if number == numbers[-1] or len(blocks) >= _PART_BLOCKS or sum(map(len, bodies)) >= _PART_BYTES:
            path, content = part_file(_extent(admin, blocks[-1]), blocks, bodies)
            sent.blocks, sent.bytes = sent.blocks + len(blocks), sent.bytes + len(content)
            yield path, content
            blocks, bodies = [], []
    yield head_file(_extent(admin, record_of(chain, numbers[-1])), int(admin.host.clock()), owner)


def _references(admin: Admin, numbers: range) -> Iterator[tuple[int, References]]:
    for start in numbers[::_PART_BLOCKS]:
        window = range(start, min(start + _PART_BLOCKS, numbers.stop))
        events = admin.node.contracts.events(window[0], window[-1])
        by_block = {number: list(found) for number, found in groupby(events, lambda event: event.block)}
        for number in window:
            references = References(admin.bodies)
            for event in by_block.get(number, ()):
                references.follow(event)
            yield number, references


def _extent(admin: Admin, last: BlockRecord) -> Extent:
    return Extent(
        format=ARCHIVE_FORMAT,
        chain="embedded",
        chain_id=admin.config.chain_id,
        core=admin.config.core.lower(),
        first_block=admin.config.first_block,
        last_block=last.number,
        last_hash=to_hex(last.hash),
    )
