"""The way to a ledger's IPFS node."""

from ...offchain.folder import FolderStore
from ...offchain.ipfs import IpfsStore
from ...offchain.store import BodyUnavailable
from ...protocol.errors import Failure
from ...protocol.variables import IPFS_URL
from ..state.environment import resolve_url


class IpfsLink:
    """A Store that finds its URL anew for each caller. What is cached can be read without one."""

    def __init__(self, recorded: str, cache: FolderStore) -> None:
        self.cache = cache
        self._recorded = recorded
        self._stores: dict[str, IpfsStore] = {}

    def put(self, content: bytes) -> str:
        return self.connected().put(content)

    def get(self, digest: str) -> bytes:
        try:
            return self.cache.get(digest)
        except BodyUnavailable:
            return self.connected().get(digest)

    def connected(self) -> IpfsStore:
        try:
            url = resolve_url(self._recorded, IPFS_URL)
        except Failure as failure:
            raise BodyUnavailable(failure.message, code="store_unreachable") from None
        if url not in self._stores:
            self._stores[url] = IpfsStore(url, self.cache)
        return self._stores[url]
