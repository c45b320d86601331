"""Refuses contracts whose events this release might misread."""

from ...contracts.artifact import FORMAT_VERSION
from ...ledger.abi import Call
from ...ledger.contracts import Contracts
from ..state.config import require_known_format


def require_known_contracts(contracts: Contracts) -> None:
    for name in contracts.addresses:
        require_known_format(contracts.call(Call(name, "formatVersion")), FORMAT_VERSION, f"the contract {name}")
