"""A ledger that comes from elsewhere is built beside its place, and appears only once it is whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ....protocol.errors import Refused
from ...history.sources import Sources
from ...node.host import Host
from ...state.config import BODIES_FOLDER, CHAIN_FILE, FOUNDING_MARK, Config, read_config, write_config
from .founding import clear_unfinished

_STAGE = ".restoring"


@contextmanager
def staged(host: Host, config: Config) -> Iterator[Path]:
    """Gives the folder in which to put a chain and its bodies. They may replace a follower's copy of that chain."""
    state, stage = host.state, host.state / _STAGE
    shutil.rmtree(stage, ignore_errors=True)  # what a killed daemon left
    try:
        (stage / BODIES_FOLDER).mkdir(parents=True)
        yield stage
        if host.follows:
            _require_nothing_lost(host, stage, config)
            host.drop_followed_copy()
        clear_unfinished(state)
        if (state / BODIES_FOLDER).exists():
            for body in (stage / BODIES_FOLDER).iterdir():
                os.replace(body, state / BODIES_FOLDER / body.name)
        else:
            os.replace(stage / BODIES_FOLDER, state / BODIES_FOLDER)
        os.replace(stage / CHAIN_FILE, state / CHAIN_FILE)
        write_config(state, config)
        (state / FOUNDING_MARK).unlink()
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def _require_nothing_lost(host: Host, stage: Path, config: Config) -> None:
    with (
        closing(Sources.open(host.state, read_config(host.state), host.clock)) as followed,
        closing(Sources.open(stage, config, host.clock)) as restored,
    ):
        is_same_ledger = followed.config.chain_id == config.chain_id
        if is_same_ledger and followed.anchor.contradiction(restored.contracts):
            raise Refused(
                f"this clone has followed the ledger up to block {followed.anchor.block}, which would be lost: "
                f"`workledger export FILE` here and restore that, or stop the daemon and move {host.state} away",
                code="ledger_exists",
            )
