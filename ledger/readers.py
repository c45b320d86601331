"""The one ABI decoder, for events, results and errors. Data that does not fit its types raises ValueError.

eth_abi does the same many times slower, and would take most of a catch-up. The tests compare the two.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

_WORD = 64  # places and sizes here count hex digits

Parameter = dict[str, Any]


class Reader(NamedTuple):
    read: Callable[[str, int], Any]
    size: int | None  # None for a value that lies elsewhere, behind an offset


def fields_reader(parameters: Sequence[Parameter], enums: Mapping[str, list[str]]) -> Reader:
    places: list[tuple[str, int, Reader]] = []
    size = 0
    for parameter in parameters:
        places.append((parameter["name"], size, reader := _reader(parameter, enums)))
        size += reader.size or _WORD

    def read(data: str, start: int) -> dict[str, Any]:
        _require(data, start + size)
        return {
            name: read_one(data, start + (place if is_inline else 2 * _number(data, start + place)))
            for name, place, (read_one, is_inline) in places
        }

    return Reader(read, size if all(reader.size for _, _, reader in places) else None)


def _reader(parameter: Parameter, enums: Mapping[str, list[str]]) -> Reader:
    kind = parameter["type"]
    if kind.endswith("[]"):
        return _list_reader(_reader(parameter | {"type": kind[:-2]}, enums))
    if kind == "tuple":
        return fields_reader(parameter["components"], enums)
    if parameter["internalType"].startswith("enum "):
        return _enum_reader(enums[parameter["internalType"][5:]])
    return _PLAIN["uint" if kind.startswith("uint") else kind]


def _enum_reader(words: list[str]) -> Reader:
    def read(data: str, at: int) -> str:
        if (number := _number(data, at)) >= len(words):
            raise ValueError(f"{number} is none of {words}")
        return words[number]

    return Reader(read, _WORD)


def _list_reader(item: Reader) -> Reader:
    step = item.size or _WORD

    def read(data: str, at: int) -> list[Any]:
        first = at + _WORD
        _require(data, end := first + step * _number(data, at))
        places = range(first, end, step)
        return [item.read(data, place if item.size else first + 2 * _number(data, place)) for place in places]

    return Reader(read, None)


def _require(data: str, end: int) -> None:
    if end > len(data):
        raise ValueError("the data ends too soon")


def _number(data: str, at: int) -> int:
    return int(data[at : at + _WORD], 16)


def _text(data: str, at: int) -> str:
    _require(data, end := at + _WORD + 2 * _number(data, at))
    # Any member can emit a string that is not UTF-8, and it must not stop the scanner.
    return bytes.fromhex(data[at + _WORD : end]).decode(errors="replace")


_PLAIN = {
    "uint": Reader(_number, _WORD),
    "bool": Reader(lambda data, at: bool(_number(data, at)), _WORD),
    "address": Reader(lambda data, at: "0x" + data[at + 24 : at + _WORD], _WORD),
    "bytes32": Reader(lambda data, at: data[at : at + _WORD], _WORD),
    "string": Reader(_text, None),
}
