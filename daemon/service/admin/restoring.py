"""restore: a ledger from its export. It is built beside its place, and appears only once it is whole."""

import os
import shutil
from contextlib import closing
from pathlib import Path

from ....ledger.contracts import Rejection
from ....ledger.embedded.replay import rebuild
from ....offchain.folder import FolderStore
from ....offchain.store import Store
from ....protocol import replies
from ....protocol.errors import Failure, NotFound, Refused
from ....protocol.location import SETTINGS_FILE
from ....protocol.text import command
from ...chain.formats import require_known_contracts
from ...history.archive import Archive, read_archive
from ...history.sources import Sources
from ...state.config import BODIES_FOLDER, CHAIN_FILE, FOUNDING_MARK, KEYS_FOLDER, Config, write_config
from ...state.settings import load_settings
from ..base.access import Admin
from ..base.operation import operation
from ..overview.status import deployment_view
from .exporting import named_file, summary
from .founding import clear_unfinished, name_in_settings
from .joining import home_of, join_as_named

_STAGE = ".restoring"


@operation("restore", needs_ledger=False)
def restore(admin: Admin, file: str, separate: bool = False) -> replies.Restored:
    host, path = admin.host, named_file(admin, file)
    with host.lock, read_archive(path) as archive:
        archive.require_room(host.state)
        if archive.manifest.chain == "network":
            _give_bodies_back(admin, archive)
        elif host.has_ledger:
            raise Refused(
                f"there is a ledger in {host.state}, and restore never overwrites one: stop the daemon and move that "
                "folder away, or name an empty folder in WORKLEDGER_DIR",
                code="ledger_exists",
            )
        else:
            _restore(admin, archive, path, separate)
    keys = host.state / KEYS_FOLDER
    return {
        **deployment_view(admin),
        **summary(archive.manifest),
        "state_dir": str(host.state),
        "keys_dir": str(keys),
        "has_keys": any(keys.glob("*.json")),
    }


def _restore(admin: Admin, archive: Archive, path: Path, separate: bool) -> None:
    state, home, manifest = admin.host.state, home_of(admin), archive.manifest
    config = Config(chain_id=manifest.chain_id, core=manifest.core, first_block=manifest.first_block, home=str(home))
    named = load_settings(home).ledger
    if named and named.get("chain_id") != config.chain_id and not separate:
        raise Refused(
            f"{home / SETTINGS_FILE} names another ledger than the one in {path}",
            code="ledger_exists",
            next=[command("restore", str(path), "--separate")],
        )
    stage = state / _STAGE
    shutil.rmtree(stage, ignore_errors=True)  # what a killed restore left
    try:
        _build(admin, archive, stage, config)
        clear_unfinished(state)
        if (state / BODIES_FOLDER).exists():
            _store(archive, FolderStore(state / BODIES_FOLDER))
        else:
            os.replace(stage / BODIES_FOLDER, state / BODIES_FOLDER)
        os.replace(stage / CHAIN_FILE, state / CHAIN_FILE)
        write_config(state, config)
        (state / FOUNDING_MARK).unlink()
    finally:
        shutil.rmtree(stage, ignore_errors=True)
    if not named:
        name_in_settings(home / SETTINGS_FILE, config)


def _build(admin: Admin, archive: Archive, stage: Path, config: Config) -> None:
    (stage / BODIES_FOLDER).mkdir(parents=True)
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
