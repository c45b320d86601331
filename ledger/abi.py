"""Between the contracts' ABI and plain values: structs are dicts, bytes are hex, and enums are lower-case words."""

from contextlib import suppress
from functools import cache
from typing import Any, Literal, NamedTuple

from eth_hash.auto import keccak

from ..contracts.artifact import artifact
from .readers import Parameter, Reader, fields_reader

Contract = Literal["Core", "WorkLedger"]

ZERO = "00" * 32
ENUMS = {
    "Phase": ["none", "open", "building", "submitted", "stuck", "done", "withdrawn"],
    "State": ["waiting", "ready", "building", "submitted", "done", "stuck", "withdrawn"],
    "Outcome": ["released", "cancelled", "blocked", "failed", "rejected", "lapsed", "paused", "returned"],
    "Reason": ["abandoned", "duplicate", "unneeded", "parked"],
    "GapOrigin": ["reported", "parked", "imported"],
    "GapState": ["none", "open", "closed"],
    "Subject": ["proposal", "gap", "run"],
    "Stance": ["default", "shared", "exclusive"],
}


class Call(NamedTuple):
    contract: Contract
    function: str
    arguments: tuple[Any, ...] = ()
    format: int = 1  # the first format of the contracts that can take it

    def encode(self) -> bytes:
        from .libraries import encode_abi

        entry = _function(self.contract, self.function)
        values = [_to_abi(*pair) for pair in zip(entry["inputs"], self.arguments, strict=True)]
        return _signature_hash(entry)[:4] + encode_abi(_types(entry["inputs"]), values)

    def decode_result(self, data: bytes) -> Any:
        """Raises ValueError for data that is not this function's result."""
        values = list(_result_reader(self.contract, self.function).read(data.hex(), 0).values())
        return values[0] if len(values) == 1 else values


def decode_error(data: bytes) -> tuple[str, dict[str, Any]]:
    """A revert's name and fields. The name is empty if the error is not in the contracts' catalogue."""
    if entry := _by_hash("error", 4).get(data[:4]):
        with suppress(ValueError):
            return entry["name"], fields_reader(entry["inputs"], ENUMS).read(data[4:].hex(), 0)
    return "", {"data": data.hex()}


def decode_log(log: dict[str, Any]) -> tuple[str, dict[str, Any]] | None:
    """A numbered event's name and fields, or None for the proxies' own unnumbered events."""
    signature, *topics = [topic[2:].lower() for topic in log["topics"]] or [""]
    if signature not in _event_readers():
        return None
    name, indexed, rest = _event_readers()[signature]
    return name, indexed.read("".join(topics), 0) | rest.read(log["data"][2:].lower(), 0)


@cache
def _event_readers() -> dict[str, tuple[str, Reader, Reader]]:
    def reader(entry: dict[str, Any], indexed: bool) -> Reader:
        return fields_reader([parameter for parameter in entry["inputs"] if parameter["indexed"] == indexed], ENUMS)

    return {
        signature.hex(): (entry["name"], reader(entry, True), reader(entry, False))
        for signature, entry in _by_hash("event", 32).items()
        if entry["inputs"][0]["name"] == "stamp"
    }


@cache
def _result_reader(contract: Contract, name: str) -> Reader:
    outputs = _function(contract, name)["outputs"]
    return fields_reader([output | {"name": str(place)} for place, output in enumerate(outputs)], ENUMS)


@cache
def _function(contract: Contract, name: str) -> dict[str, Any]:
    entries = artifact()[contract]["abi"]
    return next(entry for entry in entries if entry["type"] == "function" and entry["name"] == name)


@cache
def _by_hash(kind: str, length: int) -> dict[bytes, dict[str, Any]]:
    entries = artifact()["WorkLedger"]["abi"]
    return {_signature_hash(entry)[:length]: entry for entry in entries if entry["type"] == kind}


def _signature_hash(entry: dict[str, Any]) -> bytes:
    return keccak(f"{entry['name']}({','.join(_types(entry['inputs']))})".encode())


def _types(parameters: list[Parameter]) -> list[str]:
    return [
        parameter["type"].replace("tuple", f"({','.join(_types(parameter.get('components', [])))})")
        for parameter in parameters
    ]


def _to_abi(parameter: Parameter, value: Any) -> Any:
    kind = parameter["type"]
    if kind.endswith("[]"):
        return [_to_abi(parameter | {"type": kind[:-2]}, item) for item in value]
    if kind == "tuple":
        return [_to_abi(component, value[component["name"]]) for component in parameter["components"]]
    if parameter["internalType"].startswith("enum "):
        return ENUMS[parameter["internalType"][5:]].index(value)
    return bytes.fromhex(value) if kind.startswith("bytes") else value
