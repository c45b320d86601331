"""RLP for our own blocks. The library is slow to import and to run, so it only decodes what others send."""

from typing import Any


def shortest_bytes(number: int) -> bytes:
    return number.to_bytes((number.bit_length() + 7) // 8)


def encode_rlp(item: Any) -> bytes:
    """Of nested bytes and numbers."""
    item = shortest_bytes(item) if isinstance(item, int) else item
    if not isinstance(item, bytes):
        return _with_size(0xC0, b"".join(map(encode_rlp, item)))
    return item if len(item) == 1 and item[0] < 0x80 else _with_size(0x80, item)


def _with_size(mark: int, content: bytes) -> bytes:
    if len(content) <= 55:
        return bytes([mark + len(content)]) + content
    size = shortest_bytes(len(content))
    return bytes([mark + 55 + len(size)]) + size + content


def decode_own_rlp(data: bytes) -> list[Any]:
    """A list that `encode_rlp` made. Raises ValueError."""
    items = _rlp_items(data)
    if len(items) != 1 or not isinstance(items[0], list):
        raise ValueError("not one RLP list")
    return items[0]


def _rlp_items(data: bytes) -> list[Any]:
    items, at = [], 0
    while at < len(data):
        first = data[at]
        start, size = (at, 1) if first < 0x80 else (at + 1, first & 0x3F)
        if size > 55:  # the size follows, in that many more bytes
            start, size = start + size - 55, int.from_bytes(data[start : start + size - 55])
        if (at := start + size) > len(data):
            raise ValueError("the RLP ends too soon")
        items.append(_rlp_items(data[start:at]) if first >= 0xC0 else data[start:at])
    return items
