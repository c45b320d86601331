"""Reading a published interface."""

from ....ledger.names import clean_key, key_hash
from ....offchain.store import PREFIX
from ....protocol import replies
from ....protocol.errors import NotFound
from ....protocol.text import command, shorten
from ....schemas.records import InterfaceRecord
from ...index import claims
from ...state.bodies import bare, shown
from ..base.access import Records
from ..base.operation import operation


@operation("interface")
def interface(records: Records, name: str) -> replies.Interface:
    if name.startswith(PREFIX):
        if published := claims.publication_of(records.index, bare(name)):
            return interface_view(records, published)
        raise NotFound(f"no published interface has the hash {shorten(name)}")
    label = clean_key(name if name.strip().lower().startswith("interface:") else f"interface:{name}")
    if published := claims.publication(records.index, key_hash(label)):
        return interface_view(records, published)
    if holder := claims.key_state(records.index, key_hash(label)).holder:
        message = f"{label} is not published yet: milestone 0 of P{holder} has to be accepted first"
        raise NotFound(message, next=[command("show", f"P{holder}")])
    raise NotFound(f"nobody has claimed or published {label}")


def interface_view(records: Records, published: claims.Publication) -> replies.Interface:
    record = records.bodies.record(InterfaceRecord, published.document)
    return {
        "name": record.name,
        "proposal": f"P{published.proposal}",
        "version": published.version,
        "hash": shown(published.document),
        "stub": record.stub,
        "document": records.bodies.text(record.document),
        "sources": [
            {"path": path, "hash": shown(hash), "content": records.bodies.text(hash)}
            for path, hash in record.sources.items()
        ],
    }
