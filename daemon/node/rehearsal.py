"""A throwaway copy of an embedded ledger, on which writes can be tried."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..state.config import BODIES_FOLDER, CHAIN_FILE, INDEX_FILE, KEYS_FOLDER, LOCAL_FILE, write_config
from ..state.database import copy_database
from .host import Host
from .node import Node


@contextmanager
def copy_of(node: Node) -> Iterator[Host]:
    """Writes to the real ledger may go on meanwhile: each part is copied after those that refer to it."""
    with TemporaryDirectory(prefix="workledger-rehearsal-") as folder:
        state = Path(folder)
        for name in (LOCAL_FILE, INDEX_FILE, CHAIN_FILE):
            copy_database(node.state / name, state / name)
        for name in (BODIES_FOLDER, KEYS_FOLDER):
            (state / name).mkdir()
            for file in (node.state / name).glob("[!.]*"):
                os.symlink(file, state / name / file.name)
        write_config(state, node.config.model_copy(update={"home": str(node.home)}))
        with closing(Host(state, node.clock)) as host:
            yield host
