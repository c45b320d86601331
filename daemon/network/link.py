"""The way to a ledger's network. Importing this imports web3."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...ledger.remote import RemoteChain
from ...protocol.errors import Failure
from ...protocol.variables import RPC_URL
from ..state.config import Config
from ..state.environment import resolve_url
from .tokens import token_to_present

Address = tuple[str, str | None]  # a URL and its token


class Link:
    """An Rpc that finds its URL anew for each caller, and speaks to no chain but the ledger's."""

    instant = False

    def __init__(self, address: Callable[[], Address], chain_id: int) -> None:
        self.address = address
        self._chain_id = chain_id
        self._chains: dict[Address, RemoteChain] = {}

    def request(self, method: str, params: list[Any]) -> Any:
        address = self.address()
        if address not in self._chains:
            self._chains.setdefault(address, self._connect(address))
        return self._chains[address].request(method, params)

    def close(self) -> None:
        for chain in list(self._chains.values()):
            chain.close()

    def _connect(self, address: Address) -> RemoteChain:
        chain = RemoteChain(*address)
        try:
            require_chain(chain, self._chain_id)
        except BaseException:
            chain.close()
            raise
        return chain


def open_link(state: Path, config: Config) -> Link:
    url = config.rpc or ""
    if config.served:
        return Link(lambda: (url, token_to_present(state)), config.chain_id)
    return Link(lambda: (resolve_url(url, RPC_URL), None), config.chain_id)


def chain_id_of(chain: RemoteChain) -> int:
    return int(chain.request("eth_chainId", []), 16)


def require_chain(chain: RemoteChain, chain_id: int) -> None:
    if (found := chain_id_of(chain)) != chain_id:
        message = f"{chain.origin} is chain {found}, and this ledger is on chain {chain_id}: check the URL"
        raise Failure(message, code="wrong_chain", delivered=False)
