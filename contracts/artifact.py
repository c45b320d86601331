"""The compiled contracts, as `scripts/build_contracts.py` wrote them."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

FORMAT_VERSION = 2


@cache
def artifact() -> dict[str, dict[str, Any]]:
    """Each contract's code and link places by name, libraries first. Core and WorkLedger also have `abi`."""
    return json.loads(files(__package__ or "").joinpath("artifact.json").read_bytes())
