"""export: the ledger as one file, without its keys."""

from contextlib import closing
from pathlib import Path

from ....offchain.folder import FolderStore
from ....protocol import replies
from ....protocol.errors import BadInput, Failure
from ....protocol.files import writing_durably
from ....protocol.text import command
from ...chain.formats import require_known_contracts
from ...history.archive import ARCHIVE_FORMAT, Manifest, bodies_in, write_archive
from ...history.references import References
from ...history.sources import Sources
from ...node.node import open_store
from ...state.bodies import Bodies, bare, shown
from ...state.config import BODIES_FOLDER, KEYS_FOLDER, read_config
from ..base.access import Admin, Reader
from ..base.operation import operation
from .auditing import require_ledger


@operation("export", needs_ledger=False)
def export(admin: Admin, file: str, force: bool = False) -> replies.Exported:
    """The ledger is not opened, so that one with a damaged index can still be saved."""
    host = admin.host
    require_ledger(admin)
    path = _destination(admin, file, force)
    config = read_config(host.state)
    with closing(Sources.open(host.state, config, host.clock)) as sources:
        bodies = Bodies(open_store(host.state, config, sources.rpc))
        require_known_contracts(sources.contracts)
        references = References(bodies)
        for event in sources.events():
            references.follow(event)
        # Also what nothing refers to yet: a refusal may have offered a body for a second try.
        for digest in FolderStore(host.state / BODIES_FOLDER).digests():
            references.add(bare(digest))
        lost = references.lost
        if only_there := sorted(lost & bodies_in(path)):
            message = f"{path} holds {shown(only_there[0])}, which the ledger has lost: export under another name"
            raise BadInput(message, code="file_exists", next=[command("audit")])
        hashes = sorted(references.events.keys() - lost)
        manifest = Manifest(
            format=ARCHIVE_FORMAT,
            chain="embedded" if sources.blocks_can_be_executed else "network",
            chain_id=config.chain_id,
            core=config.core.lower(),
            first_block=config.first_block,
            last_block=sources.anchor.block,
            last_hash=sources.anchor.hash,
            bodies=len(hashes),
        )
        blocks = sources.blocks() if sources.blocks_can_be_executed else ()
        try:
            with writing_durably(path) as partial:
                write_archive(partial, manifest, blocks, map(bodies.get, hashes))
        except OSError as error:
            raise Failure(f"cannot write {path}: {error.strerror}", code="disk") from None
    return {
        **summary(manifest),
        "file": str(path),
        "bytes": path.stat().st_size,
        "missing": [shown(hash) for hash in sorted(lost)],
        "keys_dir": str(host.state / KEYS_FOLDER),
    }


def summary(manifest: Manifest) -> replies.Archived:
    return {
        "anchor": str(manifest.anchor),
        "blocks": manifest.last_block + 1 if manifest.chain == "embedded" else 0,
        "bodies": manifest.bodies,
    }


def named_file(reader: Reader, file: str) -> Path:
    """As the caller's shell would read the name."""
    if not file or "\0" in file:
        raise BadInput(f"{file!r:.100} is not the name of a file")
    return Path(reader.request.cwd, file).resolve()


def _destination(admin: Admin, file: str, force: bool) -> Path:
    if file == "-":
        raise BadInput("an export cannot go to standard output: name the file to write")
    path = named_file(admin, file)
    if path.is_relative_to(admin.host.state):
        raise BadInput(f"{path} is inside the state folder, and would be lost with it: choose another place")
    if not path.parent.is_dir():
        raise BadInput(f"there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise BadInput(f"{path} is not a plain file: name the file to write")
    if path.exists() and not force:
        raise BadInput(f"{path} already exists", code="file_exists", next=[command("export", str(path), "--force")])
    return path
