"""Ethereum's libraries, which take longer to import than all else that a read needs.

Import this inside the function that needs it. As the one way in, it also keeps two threads from importing them at once.
"""

import rlp
from eth_abi.abi import encode as encode_abi
from eth_bloom.bloom import BloomFilter
from eth_keys.backends import get_backend
from eth_keys.datatypes import PrivateKey, Signature
from eth_keys.exceptions import BadSignature
from rlp.exceptions import RLPException
from rlp.sedes import Binary, CountableList, List, big_endian_int, binary

__all__ = [
    "BACKEND",
    "SIGNED_TRANSACTION",
    "BadSignature",
    "BloomFilter",
    "PrivateKey",
    "RLPException",
    "Signature",
    "encode_abi",
    "rlp",
]

BACKEND = get_backend()
_ACCESS_LIST = CountableList(List([Binary.fixed_length(20), CountableList(Binary.fixed_length(32))]))
_RECIPIENT = Binary.fixed_length(20, allow_empty=True)
SIGNED_TRANSACTION = List(
    [*[big_endian_int] * 5, _RECIPIENT, big_endian_int, binary, _ACCESS_LIST, *[big_endian_int] * 3]
)
