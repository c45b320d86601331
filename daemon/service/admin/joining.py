"""join: a state folder for a ledger that is elsewhere. A clone whose settings name a network does so by itself."""

import getpass
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, cast
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, Field, StringConstraints

from ....ledger.contracts import Contracts
from ....ledger.rpc import Rpc, RpcError
from ....ledger.sender import Sender
from ....protocol import replies
from ....protocol.errors import BadInput, Failure, NotFound, Refused
from ....protocol.location import SETTINGS_FILE, common_git_folder, is_bare, main_worktree
from ....protocol.variables import RPC_URL, TOKEN
from ....schemas.faults import parse
from ...chain.transactions import admission
from ...index import members
from ...network.served_store import DESCRIBE
from ...network.tokens import keep_token, token_to_present
from ...state.config import CHAIN_FILE, KEYS_FOLDER, Config, read_config, require_config, write_config
from ...state.environment import given_key, recordable_url, resolve_url, variable, with_scheme
from ...state.keyring import Keyring, clean_agent_name
from ...state.settings import load_settings
from ..base.access import Admin, Reader
from ..base.operation import operation
from ..overview.status import deployment_view, standing_notices

NO_IPFS = "There is no IPFS node, so titles and bodies stay on the machine that wrote them; others see only hashes."
OTHER_WAYS = (
    "run `workledger serve` there and `workledger join URL` here, bring it back from an export with "
    "`workledger restore FILE`, or start an unconnected one with `workledger init --separate`"
)


class Named(BaseModel):
    """The `[ledger]` table of workledger.toml."""

    chain_id: Annotated[int, Field(ge=1)]
    core: Annotated[str, StringConstraints(pattern="^0x[0-9a-fA-F]{40}$", to_lower=True)]
    first_block: Annotated[int, Field(ge=0, lt=2**63)] = 0
    rpc: str | None = None
    ipfs: str | None = None


@operation("join", needs_ledger=False)
def join(admin: Admin, member: str, url: str, token: str | None = None) -> replies.Deployment:
    host = admin.host
    with host.lock:
        before = read_config(host.state) if host.has_ledger and not host.follows else None
        if (host.state / CHAIN_FILE).exists() and not host.follows:
            message = f"{host.state} holds a chain of its own: join from another clone, or move that folder away"
            raise Refused(message, code="ledger_exists")
        named = named_ledger(admin)
        if named and named.rpc:
            _join_network(admin, named, recordable_url(url, RPC_URL, "join"), member, before)
        else:
            _join_served(admin, named, url, token, member, before)
        host.close()
    return placement_view(admin, created=not before)


def join_as_named(admin: Admin, member: str | None = None) -> None:
    """Does nothing where the settings name no ledger."""
    with admin.host.lock:
        require_config(admin.host.state)
        if admin.host.has_ledger or not (named := named_ledger(admin)):
            return
        if not named.rpc:
            message = f"{SETTINGS_FILE} names a ledger that is on another machine: {OTHER_WAYS}"
            raise NotFound(message, code="no_ledger")
        member = member or (getpass.getuser() if admin.request.unnamed else admin.agent)
        _join_network(admin, named, named.rpc, member, None)


def named_ledger(reader: Reader) -> Named | None:
    home = home_of(reader)
    table = load_settings(home, Path(reader.request.root or home)).ledger
    return parse(Named, table, f"[ledger] in {SETTINGS_FILE}") if table else None


def home_of(reader: Reader) -> Path:
    """The main worktree, before there is a ledger to ask."""
    root = reader.request.root or reader.request.cwd
    common = common_git_folder(root) or (str(reader.state.parent) if is_bare(str(reader.state.parent)) else None)
    if not (home := main_worktree(common, root) if common else root):
        raise BadInput(f"{common} is a bare repository with no worktree for {SETTINGS_FILE}: `git worktree add` one")
    return Path(home)


def placement_view(admin: Admin, *, created: bool) -> replies.Deployment:
    """Where the ledger is, and how this machine stands with it."""
    node = admin.node
    staleness = node.scanner.catch_up_for_reading()
    address, config = node.keyring.member_address if node.keyring.has_member else None, node.config
    is_member = bool(members.roles_of(node.index, address))
    view: replies.Deployment = {
        **deployment_view(admin),
        "state_dir": str(node.state),
        "created": created,
        "rpc": config.rpc,
        "ipfs": config.ipfs,
        "address": address,
        "member": is_member,
        "owner_must_run": None if is_member or not address else admission(address, node.keyring.member_name),
        "notices": standing_notices(admin) + ([NO_IPFS] if config.rpc and not (config.ipfs or config.served) else []),
    }
    return cast(replies.Deployment, view | staleness.as_reply()) if staleness else view


def _join_network(admin: Admin, named: Named, rpc: str, member: str, before: Config | None) -> None:
    from ....ledger.remote import RemoteChain
    from ...network.link import require_chain

    with closing(RemoteChain(resolve_url(rpc, RPC_URL))) as chain:
        require_chain(chain, named.chain_id)
        config = _config(admin, chain, named, rpc=rpc, ipfs=named.ipfs)
    _make_keys(admin, config, member, before)
    write_config(admin.host.state, config)


def _join_served(
    admin: Admin, named: Named | None, typed: str, token: str | None, member: str, before: Config | None
) -> None:
    from ....ledger.remote import RemoteChain

    state = admin.host.state
    url, in_url = _split_login(typed)
    token = token or in_url or token_to_present(state)
    with closing(RemoteChain(url, token)) as chain:
        try:
            served = parse(Named, chain.request(DESCRIBE, []), f"the answer of {chain.origin}")
        except RpcError:
            raise Failure(
                f"{chain.origin} is not a `workledger serve`. To use a ledger on an EVM network, "
                f"check out the {SETTINGS_FILE} that its `init --rpc` wrote",
                code="unknown_contract",
            ) from None
        except Failure as failure:
            if failure.code != "unauthorized":
                raise
            problem = "refused the token" if token else "needs a token"
            message = f"{chain.origin} {problem}: get it from whoever runs `serve`, and give it in {TOKEN} or --token"
            raise Failure(message, code=failure.code) from None
        if named and (named.chain_id, named.core) != (served.chain_id, served.core):
            message = f"{chain.origin} serves chain {served.chain_id}, and {SETTINGS_FILE} names chain {named.chain_id}"
            raise Failure(message, code="wrong_chain")
        config = _config(admin, chain, served, rpc=url, served=True)
    _make_keys(admin, config, member, before)
    if token := token or variable(TOKEN):
        keep_token(state, token)
    write_config(state, config)


def _split_login(typed: str) -> tuple[str, str | None]:
    """A URL that is safe to write down, and the token that it held as its login."""
    try:
        parts = urlsplit(with_scheme(typed.strip()))
    except ValueError:
        raise BadInput("join needs a URL such as http://host:port") from None
    if parts.query or parts.fragment:
        raise BadInput(f"give the URL as `serve` prints it, and the token in {TOKEN} or --token")
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return url, unquote(parts.password or parts.username or "") or None


def _config(reader: Reader, chain: Rpc, named: Named, **where: Any) -> Config:
    Contracts(Sender(chain, named.chain_id), named.core)  # raises unless Core is there
    return Config(
        **named.model_dump(include={"chain_id", "core", "first_block"}),
        home=str(home_of(reader)),
        **where,
    )


def _make_keys(admin: Admin, config: Config, member: str, before: Config | None) -> None:
    """Joining again only changes the way to the ledger."""
    if not before:
        admin.host.drop_followed_copy()
        Keyring.create(admin.host.state / KEYS_FOLDER, clean_agent_name(member), given_key())
    elif (before.chain_id, before.core) != (config.chain_id, config.core):
        message = f"this clone has joined another ledger: move {admin.host.state} away first; it holds your keys"
        raise Refused(message, code="ledger_exists")
