"""Our decoder reads back what eth_abi encodes, for every event, result and error of the contracts."""

import pytest
from eth_abi.abi import encode
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from workledger.contracts.artifact import artifact
from workledger.ledger import abi

EVENTS = {
    entry["name"]: entry
    for entry in artifact()["WorkLedger"]["abi"]
    if entry["type"] == "event" and entry["inputs"][0]["name"] == "stamp"
}


def values(parameter):
    kind = parameter["type"]
    if kind.endswith("[]"):
        return st.lists(values(parameter | {"type": kind[:-2]}), max_size=3)
    if kind == "tuple":
        return st.tuples(*map(values, parameter["components"]))
    if parameter["internalType"].startswith("enum "):
        return st.integers(0, len(abi.ENUMS[parameter["internalType"][5:]]) - 1)
    if kind.startswith("uint"):
        return st.integers(0, 2 ** int(kind[4:]) - 1)
    size = {"address": 20, "bytes32": 32}.get(kind)
    return st.booleans() if kind == "bool" else st.binary(min_size=size or 0, max_size=size or 70)


def plain(parameter, value):
    """The value as the rest of WorkLedger has it."""
    kind = parameter["type"]
    if kind.endswith("[]"):
        return [plain(parameter | {"type": kind[:-2]}, item) for item in value]
    if kind == "tuple":
        return named(parameter["components"], value)
    if parameter["internalType"].startswith("enum "):
        return abi.ENUMS[parameter["internalType"][5:]][value]
    if kind == "string":
        return value.decode(errors="replace")
    return "0x" * (kind == "address") + value.hex() if isinstance(value, bytes) else value


def named(parameters, drawn):
    return {it["name"]: plain(it, value) for it, value in zip(parameters, drawn, strict=True)}


def encoded(parameters, drawn):
    return encode([kind.replace("string", "bytes") for kind in abi._types(parameters)], drawn)


@pytest.mark.parametrize("name", EVENTS)
@settings(max_examples=8)
@given(st.data())
def test_an_event_reads_as_it_was_encoded(name, data):
    inputs = EVENTS[name]["inputs"]
    pairs = [(parameter, data.draw(values(parameter))) for parameter in inputs]
    topics = [encoded([parameter], [value]) for parameter, value in pairs if parameter["indexed"]]
    content = encoded(*zip(*(pair for pair in pairs if not pair[0]["indexed"]), strict=True))
    log = {
        "topics": [f"0x{topic.hex()}" for topic in (abi._signature_hash(EVENTS[name]), *topics)],
        "data": f"0x{content.hex().upper()}",
    }
    assert abi.decode_log(log) == (name, named(inputs, [value for _, value in pairs]))


@settings(max_examples=4, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_results_and_errors_read_as_they_were_encoded_and_not_when_cut_short(data):
    for contract in ("Core", "WorkLedger"):
        for entry in (entry for entry in artifact()[contract]["abi"] if entry.get("outputs")):
            drawn = [data.draw(values(output)) for output in entry["outputs"]]
            call, content = abi.Call(contract, entry["name"]), encoded(entry["outputs"], drawn)
            expected = list(map(plain, entry["outputs"], drawn))
            assert call.decode_result(content) == (expected[0] if len(expected) == 1 else expected)
            with pytest.raises(ValueError):
                call.decode_result(content[:31])
    for selector, entry in abi._by_hash("error", 4).items():
        drawn = [data.draw(values(parameter)) for parameter in entry["inputs"]]
        content = selector + encoded(entry["inputs"], drawn)
        assert abi.decode_error(content) == (entry["name"], named(entry["inputs"], drawn))
        assert not drawn or abi.decode_error(content[:35])[0] == ""
