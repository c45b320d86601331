"""Finding the interfaces that a submission publishes."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from ....ledger.abi import ZERO
from ....ledger.names import INTERFACE, key_hash
from ....offchain.store import BodyUnavailable
from ....protocol.errors import BadInput, Refused
from ....protocol.text import shorten
from ....protocol.worktrees import temporary_worktree
from ....schemas.records import InterfaceRecord
from ...index import claims
from ...index.proposals import Proposal
from ...workspace.interfaces import FoundInterface, find_interface
from ..base.access import Reader, Records
from ..base.scope import covers


def submitted_interfaces(reader: Reader, proposal: Proposal, sources: Sequence[str], commit: str | None) -> list[str]:
    """For each key that the proposal provides, the hash of its interface in `commit` or the workspace, else zero."""
    keys = [key for key in proposal.claims["provides"] if key.startswith(INTERFACE)]
    labels = {key: claims.key_state(reader.index, key).label.partition(":")[2] for key in keys}
    named = _named_sources(reader, labels, sources)
    with temporary_worktree(reader.worktree, reader.state, commit) if commit and keys else nullcontext() as checkout:
        root = checkout or reader.worktree
        found = {key: _search(reader, proposal, root, key, labels[key], named[key]) for key in keys}
    hashes = {key: _store(reader, labels[key], interface) for key, interface in found.items() if interface}
    return [hashes.get(key, ZERO) for key in proposal.claims["provides"]] if hashes else []


def _named_sources(reader: Reader, labels: dict[str, str], sources: Sequence[str]) -> dict[str, list[str]]:
    """`FILE`, or `NAME=FILE` where the proposal provides several interfaces."""
    if sources and not labels:
        raise BadInput("--source names the files of an interface, and this proposal provides none")
    named: dict[str, list[str]] = {key: [] for key in labels}
    for source in sources:
        name, _, file = source.partition("=")
        key = key_hash(f"interface:{name}")
        if not file or key not in labels:
            if len(labels) != 1:
                raise BadInput(
                    f"--source {shorten(source)}: write NAME=FILE, for one of the proposal's {len(labels)} interfaces"
                )
            key, file = next(iter(labels)), source
        named[key].append(os.path.relpath(os.path.join(reader.cwd, file), reader.worktree))
    return named


def _search(
    reader: Reader, proposal: Proposal, root: Path, key: str, name: str, files: list[str]
) -> FoundInterface | None:
    is_claimed = partial(covers, reader, proposal.record.paths)
    if proposal.milestone == 0 or files:
        return find_interface(root, name, files, is_claimed)
    # A later milestone publishes a new version only if the interface changed. Not finding it fails nothing.
    published = claims.publication(reader.index, key)
    try:
        record = published and reader.bodies.record(InterfaceRecord, published.document)
        known = [*record.sources, *filter(None, [record.document_path])] if record else []
        is_in_place = all((root / path).is_file() for path in known)
        return find_interface(root, name, known if is_in_place else [], is_claimed)
    except (Refused, BadInput, BodyUnavailable):
        return None


def _store(records: Records, name: str, found: FoundInterface) -> str:
    record = InterfaceRecord(
        name=name,
        document=records.bodies.put(found.document),
        document_path=found.document_path,
        stub=found.stub,
        sources={path: records.bodies.put(content) for path, content in found.sources},
    )
    return records.bodies.put(record)
