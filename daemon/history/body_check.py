"""Checks every body that the ledger refers to, and every copy in the state folder."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ...ledger.events import Event
from ...offchain.folder import FolderStore
from ...protocol.errors import Failure
from ..state.bodies import Bodies, bare, shown
from ..state.config import BODIES_FOLDER, Config
from .findings import Findings
from .references import References


def check_bodies(
    findings: Findings, state: Path, config: Config, bodies: Bodies, events: Iterable[Event], own: Collection[str]
) -> bool:
    """Whether all of them could be read. `own` are the addresses of this machine's keys."""
    folder, references = FolderStore(state / BODIES_FOLDER), References(bodies)
    for event in events:
        references.follow(event)
    is_shared = bool(config.ipfs or config.served)
    elsewhere, is_whole = 0, True
    for hash, failure in references.unreadable.items():
        event = references.events[hash]
        place = _place(hash, event)
        if failure.code == "body_malformed":  # it has the hash that its author recorded, so nothing was damaged
            findings.notices.append(f"{place}, is not the record that belongs there")
            continue
        is_whole = False
        if failure.code == "body_missing" and config.rpc and not is_shared and event and event.actor not in own:
            elsewhere += 1
        else:
            findings.add_error("body", place, failure, _remedy(hash, folder, config))
    copies = {bare(digest) for digest in folder.digests()}
    for hash in sorted(copies if is_shared else copies - references.events.keys()):
        try:
            folder.get(shown(hash))
        except Failure as failure:
            findings.add_error("body", _place(hash, references.events.get(hash)), failure, "delete this copy")
    findings.checked["bodies"] = len(copies | references.events.keys()) - elsewhere
    if elsewhere:
        findings.not_checked.append(f"{elsewhere} bodies that other machines wrote: without IPFS, they stay there")
    return is_whole


def _place(hash: str, event: Event | None) -> str:
    user = f"{event.subject or 'the ledger'} ({event.name}, block {event.block})" if event else "nothing"
    return f"{shown(hash)}, which {user} refers to"


def _remedy(hash: str, folder: FolderStore, config: Config) -> str:
    source = f"{BODIES_FOLDER}/{hash} from an export or from any machine's state folder"
    if config.ipfs:
        return f"give {source} to `ipfs block put --pin --allow-big-block`"
    return f"copy {source} into {'that of the serving machine' if config.served else folder.folder}"
