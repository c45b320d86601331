"""restore: a ledger from its export, or from the ref to which it was published."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ....ledger.contracts import Rejection
from ....ledger.embedded.replay import rebuild
from ....offchain.folder import FolderStore
from ....offchain.store import Store
from ....protocol import replies
from ....protocol.errors import BadInput, Failure, NotFound, Refused
from ....protocol.location import SETTINGS_FILE
from ....protocol.text import command
from ....schemas.settings import is_ref_name
from ...chain.formats import require_known_contracts
from ...history.archive import Archive, Extent, Manifest, read_archive
from ...history.executing import execute_all
from ...history.sources import Sources
from ...state.config import BODIES_FOLDER, CHAIN_FILE, KEYS_FOLDER
from ...state.settings import load_settings
from ..base.access import Admin
from ..base.operation import operation
from ..overview.status import deployment_view
from .exporting import named_file, summary
from .following import configured_ref, fetch_published, note_published
from .founding import name_in_settings
from .joining import home_of, join_as_named
from .staging import staged


@operation("restore", needs_ledger=False)
def restore(admin: Admin, file: str, separate: bool = False) -> replies.Restored:
    host, path = admin.host, named_file(admin, file)
    with host.lock:
        is_ref = file.startswith("refs/") and not path.is_file()
        manifest = _from_ref(admin, file, separate) if is_ref else _from_file(admin, path, separate)
    keys = host.state / KEYS_FOLDER
    return {
        **deployment_view(admin),
        **summary(manifest),
        "state_dir": str(host.state),
        "keys_dir": str(keys),
        "has_keys": any(keys.glob("*.json")),
    }


def _from_file(admin: Admin, path: Path, separate: bool) -> Manifest:
    with read_archive(path) as archive:
        archive.require_room(admin.state)
        if archive.manifest.chain == "network":
            _give_bodies_back(admin, archive)
        else:
            _require_no_ledger(admin)
            _restore(admin, archive.manifest, str(path), separate, lambda stage: _build(admin, archive, stage))
    return archive.manifest


def _from_ref(admin: Admin, name: str, separate: bool) -> Manifest:
    if not is_ref_name(name):
        raise BadInput(f"{name!r:.100} is neither a file nor the name of a ref")
    _require_no_ledger(admin)
    published = fetch_published((ref := configured_ref(admin)) and replace(ref, name=name))
    _restore(admin, published.head, name, separate, lambda stage: execute_all(published, stage, admin.state))
    note_published(admin.host, published)
    return Manifest(**published.head.model_dump(), bodies=len([*FolderStore(admin.state / BODIES_FOLDER).digests()]))


def _require_no_ledger(admin: Admin) -> None:
    if admin.host.has_ledger and not admin.host.follows:
        raise Refused(
            f"there is a ledger in {admin.state}, and restore never overwrites one: stop the daemon and move that "
            "folder away, or name an empty folder in WORKLEDGER_DIR",
            code="ledger_exists",
        )


def _restore(admin: Admin, extent: Extent, source: str, separate: bool, build: Callable[[Path], None]) -> None:
    config = extent.config(home := home_of(admin))
    named = load_settings(home).ledger
    if named and named.get("chain_id") != config.chain_id and not separate:
        raise Refused(
            f"{home / SETTINGS_FILE} names another ledger than the one in {source}",
            code="ledger_exists",
            next=[command("restore", source, "--separate")],
        )
    with staged(admin.host, config) as stage:
        build(stage)
    if not named:
        name_in_settings(home / SETTINGS_FILE, config)


def _build(admin: Admin, archive: Archive, stage: Path) -> None:
    config = archive.manifest.config(stage)
    _store(archive, FolderStore(stage / BODIES_FOLDER))
    try:
        rebuild(stage / CHAIN_FILE, config.chain_id, archive.blocks())
        with closing(Sources.open(stage, config, admin.host.clock)) as sources:
            require_known_contracts(sources.contracts)
            for _ in sources.events():  # raises unless the first block is the right one
                pass
    except Failure as failure:
        if failure.code != "damaged":
            raise
        raise archive.damaged(failure.message) from None
    except Rejection:
        raise archive.damaged(f"the contract at {config.core} is not Core") from None


def _give_bodies_back(admin: Admin, archive: Archive) -> None:
    """A network keeps the blocks, so all that can be lost is the bodies. Adding those overwrites nothing."""
    manifest = archive.manifest
    try:
        join_as_named(admin)
        config = admin.node.config
    except NotFound:
        config = None
    if not config or (config.chain_id, config.core.lower()) != (manifest.chain_id, manifest.core):
        raise Refused(
            f"this export holds only the bodies of the ledger {manifest.core} on the network {manifest.chain_id}: "
            "restore it in a clone that has joined that ledger",
            code="not_allowed",
        )
    for _ in archive.bodies():  # all are checked before any is stored
        pass
    _store(archive, admin.bodies.store)
    admin.node.scanner.rebuild()


def _store(archive: Archive, store: Store) -> None:
    for content in archive.bodies():
        store.put(content)
