import pytest
import rlp
from eth_hash.auto import keccak
from eth_keys.constants import SECPK1_N
from hypothesis import given
from hypothesis import strategies as st
from workledger.ledger import signing
from workledger.ledger.embedded.blocks import Header
from workledger.ledger.own_rlp import decode_own_rlp, encode_rlp

LEAVES = st.integers(0, 2**256) | st.binary(max_size=2) | st.sampled_from([55, 56, 255, 256, 70_000]).map(bytes)


@given(st.lists(st.recursive(LEAVES, st.lists, max_leaves=8), max_size=4))
def test_it_agrees_with_the_library(items):
    encoded = encode_rlp(items)
    assert encoded == rlp.encode(items)
    assert decode_own_rlp(encoded) == rlp.decode(encoded)
    with pytest.raises(ValueError):
        decode_own_rlp(encoded[:-1])


def test_the_constants_that_are_spelled_out():
    assert (Header().receiptsRoot, Header().sha3Uncles) == (keccak(b"\x80"), keccak(b"\xc0"))
    assert signing.SECPK1_N == SECPK1_N
