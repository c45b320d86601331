"""Keys and EIP-1559 transactions, without eth_account, which is slow to import and to run."""

import secrets
from functools import cached_property
from typing import Any, NamedTuple, Self

from eth_hash.auto import keccak

from ..protocol.errors import BadInput, Failure
from .own_rlp import encode_rlp
from .rpc import to_hex

TRANSACTION_TYPE = b"\x02"
SECPK1_N = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141  # the order of secp256k1


class Transaction(NamedTuple):
    """The fields in their order on the wire. An empty `to` creates a contract."""

    chain_id: int
    nonce: int
    priority_fee: int
    max_fee: int
    gas: int
    to: bytes
    value: int
    data: bytes
    access_list: tuple[tuple[bytes, tuple[bytes, ...]], ...] = ()

    def encode(self, *signature: int) -> bytes:
        return TRANSACTION_TYPE + encode_rlp([*self, *signature])


class Key:
    """A secp256k1 key. It prints as its address, never as its secret."""

    def __init__(self, secret: bytes, address: str | None = None) -> None:
        """A stored `address` saves working it out. It is checked before the first signature."""
        if len(secret) != 32 or not 0 < int.from_bytes(secret) < SECPK1_N:
            raise BadInput("a private key is 32 bytes, above zero and below the order of secp256k1")
        self.secret = secret
        self.address = address or self._own_address()

    def require_whole(self) -> None:
        if self.address != self._own_address():
            raise Failure(f"the key of {self.address} is damaged: put it back from your backup", code="no_key")

    def _own_address(self) -> str:
        return to_hex(self._unchecked.public_key.to_canonical_address())

    @cached_property
    def _unchecked(self) -> Any:
        from . import libraries

        return libraries.PrivateKey(self.secret, backend=libraries.BACKEND)

    @cached_property
    def _key(self) -> Any:
        self.require_whole()
        return self._unchecked

    @classmethod
    def generate(cls) -> Self:
        return cls((secrets.randbelow(SECPK1_N - 1) + 1).to_bytes(32))

    def sign(self, transaction: Transaction) -> bytes:
        return transaction.encode(*self._key.sign_msg_hash(keccak(transaction.encode())).vrs)

    def sign_message(self, message: bytes) -> bytes:
        return self._key.sign_msg_hash(keccak(message)).to_bytes()

    def __repr__(self) -> str:
        return f"Key({self.address})"


def decode(raw: bytes) -> tuple[Transaction, tuple[int, int, int]]:
    """A signed transaction's fields and its (parity, r, s). Raises ValueError."""
    from . import libraries

    if raw[:1] != TRANSACTION_TYPE:
        raise ValueError("transaction type not supported: send an EIP-1559 transaction")
    try:
        fields: Any = libraries.rlp.decode(raw[1:], libraries.SIGNED_TRANSACTION)
    except (libraries.RLPException, TypeError, IndexError, RecursionError) as error:
        raise ValueError("malformed transaction") from error
    return Transaction(*fields[:-3]), fields[-3:]


def signer(transaction: Transaction, signature: tuple[int, int, int]) -> bytes:
    """The address that signed. Raises ValueError, also for the mirrored signature that EIP-2 forbids."""
    return _recover(transaction.encode(), signature)


def message_signer(message: bytes, signature: bytes) -> bytes:
    """As `signer`, for `Key.sign_message`."""
    parity, r, s = (int.from_bytes(part) for part in (signature[64:], signature[:32], signature[32:64]))
    return _recover(message, (parity, r, s))


def _recover(message: bytes, signature: tuple[int, int, int]) -> bytes:
    from . import libraries

    parity, r, s = signature
    if parity > 1 or not 0 < r < SECPK1_N or not 0 < s <= SECPK1_N // 2:
        raise ValueError("invalid signature")
    try:
        key = libraries.Signature(vrs=signature, backend=libraries.BACKEND).recover_public_key_from_msg_hash(
            keccak(message)
        )
    except libraries.BadSignature as error:
        raise ValueError("invalid signature") from error
    return key.to_canonical_address()


def transaction_hash(raw: bytes) -> str:
    return to_hex(keccak(raw))
