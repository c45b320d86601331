"""Refuses contracts whose events this release might misread, and calls that the contracts are too old for."""

from ...contracts.artifact import FORMAT_VERSION
from ...ledger.abi import Call
from ...ledger.contracts import Contracts
from ...protocol.errors import Refused
from ...protocol.text import command, option
from ..index.index import Index
from ..state.config import require_known_format
from ..state.keyring import Keyring

_STANCES = "a stance (--beside, --share, --exclusive, or `share = true` in the settings)"
_FEATURES = {
    "propose": "work that only defines an interface",
    "proposeWithStance": _STANCES,
    "amendWithStance": _STANCES,
    "takeOn": "starting on work that has not landed",
    "submitLanded": "accepting work that was never submitted",
    "approve": "approving work before it lands",
    "sendBack": "sending work back without a failure",
    "reopen": "reopening finished work",
    "changeGaps": "this change to a gap",
    "noteGap": "a note on a gap",
}


def require_known_contracts(contracts: Contracts) -> None:
    for name in contracts.addresses:
        require_known_format(contracts.call(Call(name, "formatVersion")), FORMAT_VERSION, f"the contract {name}")


def needs_upgrade(call: Call, index: Index, keyring: Keyring) -> Refused:
    return Refused(
        f"{_FEATURES.get(call.function, 'this')} needs newer contracts than this ledger has: its owner "
        f"({index.name_of(index.meta('owner'))}) must run `workledger upgrade` once, which keeps all work as it is",
        code="needs_upgrade",
        next=ways_to_upgrade(index, keyring),
    )


def ways_to_upgrade(index: Index, keyring: Keyring) -> list[str]:
    """None on a machine without the owner's key."""
    is_here = keyring.member_address == index.meta("owner")
    return [command("upgrade", *option("--as", keyring.member_name))] if is_here else []
