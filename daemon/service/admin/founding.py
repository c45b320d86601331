"""init: the contracts, on a new embedded chain or on a network, and their names in workledger.toml."""

import secrets
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from ....ledger.deployment import Founding, deploy, find_founding, most_deployment_gas
from ....ledger.embedded.chain import EmbeddedChain
from ....ledger.sender import OutOfGas, Reverted, Sender
from ....ledger.signing import Key
from ....offchain.folder import FolderStore
from ....protocol import replies
from ....protocol.durations import parse_duration
from ....protocol.errors import Failure, Refused
from ....protocol.files import write_durably
from ....protocol.git import require_recent_git
from ....protocol.identifiers import AgentName
from ....protocol.location import SETTINGS_FILE
from ....protocol.text import command
from ....protocol.variables import IPFS_URL, RPC_URL
from ...chain.funding import balance_wei, ether
from ...network.ipfs_link import IpfsLink
from ...state.config import (
    BODIES_FOLDER,
    CHAIN_FILE,
    FOUNDING_MARK,
    INDEX_FILE,
    KEYS_FOLDER,
    Config,
    has_lost_config,
    require_config,
    write_config,
)
from ...state.database import remove_database
from ...state.environment import KEY_VARIABLES, given_key, recordable_url, resolve_url
from ...state.keyring import Keyring, clean_agent_name
from ...state.settings import load_settings
from ..base.access import Admin
from ..base.operation import operation
from .joining import home_of, join_as_named, placement_view

_Deploy = Callable[[Sender, Key], Founding]


@operation("init", needs_ledger=False)
def init(
    admin: Admin,
    owner: AgentName,
    rpc: str | None = None,
    ipfs: str | None = None,
    case_sensitive: bool = False,
    separate: bool = False,
) -> replies.Deployment:
    host, home = admin.host, home_of(admin)
    with host.lock:
        if has_lost_config(host.state):
            _describe_again(host.state, home)
        if separate:
            host.drop_followed_copy()
        elif (not host.has_ledger or host.follows) and (named := load_settings(home).ledger):
            if not named.get("rpc"):
                raise Refused(
                    f"{home / SETTINGS_FILE} names a ledger that this clone does not have. If it is published, "
                    "reads and guards work as it is. To write, reach it with "
                    "`workledger join URL`, bring it back with `workledger restore FILE`, "
                    "or start an unconnected one with `workledger init --separate`",
                    code="ledger_exists",
                    next=[command("init", "--separate")],
                )
            join_as_named(admin, owner)
        if created := not host.has_ledger:
            _found(admin, home, clean_agent_name(owner), rpc, ipfs, case_sensitive)
    placement = placement_view(admin, created=created)
    if not created:
        _require_as_asked(admin, rpc, ipfs, case_sensitive)
    return placement


def _describe_again(state: Path, home: Path) -> None:
    """Writes a lost ledger.json from what the embedded chain says of itself."""
    with closing(EmbeddedChain(state / CHAIN_FILE)) as chain:
        if not (founding := find_founding(chain)):
            raise Failure(f"{state / CHAIN_FILE} holds no ledger: move {state} away", code="damaged")
        write_config(state, Config(chain_id=chain.chain_id, **vars(founding), home=str(home)))


def _require_as_asked(admin: Admin, rpc: str | None, ipfs: str | None, case_sensitive: bool) -> None:
    config = admin.node.config
    if rpc is not None and recordable_url(rpc, RPC_URL, "--rpc") != config.rpc:
        cause = f"on {config.rpc}: `workledger join URL` moves to another node of its chain"
        cause = cause if config.rpc else "on the embedded chain: `workledger serve` shares it"
    elif ipfs is not None and recordable_url(ipfs, IPFS_URL, "--ipfs") != config.ipfs:
        cause = "with another store for its bodies"
        if config.rpc and not config.served:
            cause += f": set `ipfs` under [ledger] in {SETTINGS_FILE}, and run `{command('join', config.rpc)}`"
    elif case_sensitive and not admin.index.meta("case_sensitive"):
        cause = "whose paths ignore letter case, which cannot be changed"
    else:
        return
    raise Refused(f"there is a ledger here already, {cause}", code="ledger_exists")


def _found(admin: Admin, home: Path, owner: AgentName, rpc: str | None, ipfs: str | None, case_sensitive: bool) -> None:
    if (home / ".git").exists():
        require_recent_git()
    state, settings = admin.host.state, load_settings(home)
    rpc = None if rpc is None else recordable_url(rpc, RPC_URL, "--rpc")
    if ipfs is not None:
        ipfs = recordable_url(ipfs, IPFS_URL, "--ipfs")
        IpfsLink(ipfs, FolderStore(state / BODIES_FOLDER)).connected().require_reachable()
    park_after_seconds = parse_duration(settings.park_after)
    place = partial(deploy, owner_name=owner, case_sensitive=case_sensitive, park_after_seconds=park_after_seconds)
    found = _on_embedded_chain(admin, owner, place) if rpc is None else _on_network(state, rpc, owner, place)
    config = Config(**found, home=str(home), rpc=rpc, ipfs=ipfs)
    write_config(state, config)
    (state / FOUNDING_MARK).unlink()
    if not settings.ledger:
        name_in_settings(home / SETTINGS_FILE, config)


def _on_embedded_chain(admin: Admin, owner: AgentName, place: _Deploy) -> dict[str, Any]:
    state = admin.host.state
    clear_unfinished(state)
    key = Keyring.create(state / KEYS_FOLDER, owner).member
    # Random, so that a transaction signed for one ledger is worthless on another.
    chain_id = (1 << 40) + secrets.randbelow(1 << 40)
    with closing(EmbeddedChain.create(state / CHAIN_FILE, chain_id, admin.host.clock)) as chain:
        return {"chain_id": chain_id, **vars(place(Sender(chain, chain_id), key))}


def _on_network(state: Path, rpc: str, owner: AgentName, place: _Deploy) -> dict[str, Any]:
    from ....ledger.remote import RemoteChain
    from ...network.link import chain_id_of

    given = given_key()
    with closing(RemoteChain(resolve_url(rpc, RPC_URL))) as chain:
        sender = Sender(chain, chain_id_of(chain))
        clear_unfinished(state)
        key = Keyring.create(state / KEYS_FOLDER, owner, given).member
        _require_funds(sender, key.address)
        try:
            founding = place(sender, key)
        except (Reverted, OutOfGas) as error:
            message = f"{chain.origin} cannot run the contracts ({error}): it needs the Cancun rules or later"
            raise Failure(message, code="chain_error") from None
    return {"chain_id": sender.chain_id, **vars(founding)}


def _require_funds(sender: Sender, address: str) -> None:
    """Before the first transaction, since half a deployment is money lost."""
    needed_wei = int(sender.rpc.request("eth_gasPrice", []), 16) * most_deployment_gas(sender.rpc)
    if (held_wei := balance_wei(sender, address)) < needed_wei:
        raise Failure(
            f"{address} holds {ether(held_wei)} on chain {sender.chain_id}, and deploying needs about "
            f"{ether(needed_wei)}. Send it funds and run this again, or give a funded key in {KEY_VARIABLES}",
            code="unfunded",
            address=address,
        )


def clear_unfinished(state: Path) -> None:
    """Only what an interrupted `init` or `restore` left is removed. A chain that lost its ledger.json is real work."""
    require_config(state)
    write_durably(state / FOUNDING_MARK, b"")
    for name in (CHAIN_FILE, INDEX_FILE):
        remove_database(state / name)


def name_in_settings(file: Path, config: Config) -> None:
    """Keeps whatever else the file holds, comments included."""
    document = tomlkit.parse(file.read_text("utf-8-sig") if file.exists() else "")
    table = tomlkit.table()
    table.comment("Written by `workledger init`. Commit it, so that other clones join this ledger.")
    table.update(config.model_dump(include={"chain_id", "core", "first_block", "rpc", "ipfs"}, exclude_none=True))
    document["ledger"] = table
    write_durably(file, tomlkit.dumps(document).encode(), file.stat().st_mode & 0o777 if file.exists() else 0o644)
