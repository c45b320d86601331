"""An open ledger: its chain, store, index and keys."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from ...ledger.contracts import Contracts
from ...ledger.embedded.chain import EmbeddedChain
from ...ledger.rpc import Rpc
from ...ledger.sender import Sender
from ...offchain.folder import FolderStore
from ...offchain.store import Store
from ...protocol.location import OUTSIDE_GIT_FOLDER, is_bare, main_worktree
from ...schemas.settings import Settings
from ..chain.anchors import remember_lost_block
from ..chain.scanner import Scanner
from ..chain.transactions import Transactions
from ..git.settings import applied_settings
from ..index import history
from ..index.index import Index
from ..network.ipfs_link import IpfsLink
from ..network.served_store import ServedStore
from ..state.bodies import Bodies
from ..state.clock import ChainClock
from ..state.config import BODIES_FOLDER, CHAIN_FILE, INDEX_FILE, KEYS_FOLDER, LOCAL_FILE, Config, read_config
from ..state.environment import given_key
from ..state.keyring import Keyring
from ..state.local import Local
from ..state.worktrees import WorktreeNames

Clock = Callable[[], float]


class Node:
    def __init__(self, state: Path, clock: Clock = time.time) -> None:
        self.state = state
        self._is_bare = is_bare(str(state.parent))
        self.config = config = read_config(state)
        with ExitStack() as opened:
            self.clock = clock if config.rpc else ChainClock(state, clock, lambda: self.index.meta("time") or 0)
            self.rpc = open_chain(state, config, self.clock)
            opened.callback(self.rpc.close)
            self.local = Local(state / LOCAL_FILE, WorktreeNames(state.parent, self.home))
            opened.callback(self.local.close)
            self.index = Index.open(state / INDEX_FILE)  # last, as it replaces the index of a later release
            opened.callback(self.index.close)
            self.keyring = open_keyring(state, config)
            self.bodies = Bodies(open_store(state, config, self.rpc), lambda: self.transactions.preparing())
            self.contracts = Contracts(Sender(self.rpc, config.chain_id), config.core, self._known_ledger())
            self.scanner = self._open_scanner()
            self.transactions = Transactions(
                self.contracts, self.scanner, self.index, self.local, self.keyring, self._settings, config.follows
            )
            self.close = opened.pop_all().close

    @property
    def home(self) -> Path:
        """The main worktree. It is found from the state folder where it can be, so that a repository may move."""
        if self.state.name == OUTSIDE_GIT_FOLDER:
            return self.state.parent
        if self.state.parent.name == ".git" and not self._is_bare:
            return self.state.parents[1]
        return Path(main_worktree(str(self.state.parent), self.config.home) or self.config.home)

    def now(self) -> int:
        """The chain's time, which never runs backwards."""
        return max(int(self.clock()), self.index.meta("time") or 0, self.scanner.head_time)

    def _known_ledger(self) -> str | None:
        """The index remembers Core's answer, so that a read need not start the EVM or reach the network."""
        founded = history.first_named(self.index, "Founded")
        return founded[0].fields["ledger"] if founded else None

    def _open_scanner(self) -> Scanner:
        """On a network it has not scanned yet, since a daemon must start while that is down."""
        store = self.bodies.store
        folder = store if isinstance(store, FolderStore) else FolderStore(self.state / BODIES_FOLDER)
        parts = self.contracts, self.index, store, folder
        if self.config.rpc:
            from ..network.follower import Follower

            return Follower(*parts, self.config, self.state)
        remember_lost_block(self.state, self.index, self.contracts)
        (scanner := Scanner(*parts, self.config.first_block)).catch_up()
        return scanner

    def _settings(self) -> Settings:
        """An embedded chain, served or not, has no forks, and no empty blocks to wait for."""
        settings = applied_settings(self.home, Path(self.config.home)).settings
        return settings.model_copy(update={"confirmations": 0}) if self.config.served else settings


def open_chain(state: Path, config: Config, clock: Clock) -> Rpc:
    if not config.rpc:
        return EmbeddedChain(state / CHAIN_FILE, clock)
    from ..network.link import open_link  # web3 takes seconds to import

    return open_link(state, config)


def open_keyring(state: Path, config: Config) -> Keyring:
    """A key in the environment is meant for networks: an embedded ledger has only ever known its own."""
    return Keyring(state / KEYS_FOLDER, given_key if config.rpc else lambda: None)


def open_store(state: Path, config: Config, rpc: Rpc | None = None) -> Store:
    folder = FolderStore(state / BODIES_FOLDER)
    if config.served:
        keyring = open_keyring(state, config)
        return ServedStore(rpc or open_chain(state, config, time.time), config.chain_id, lambda: keyring.member, folder)
    return IpfsLink(config.ipfs, folder) if config.ipfs else folder
