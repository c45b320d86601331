"""Where gas costs money, a machine's member key pays for its agents, a little at a time."""

from decimal import Decimal

from ...ledger.sender import Sender
from ...ledger.signing import Key
from ...protocol.errors import Failure
from ..state.keyring import Keyring

_WEI_IN_ETHER = 10**18
_WRITES_PER_TOP_UP = 8


def ether(wei: int) -> str:
    return f"{Decimal(f'{wei / _WEI_IN_ETHER:.3g}'):f} ether"


def balance_wei(sender: Sender, address: str) -> int:
    return int(sender.rpc.request("eth_getBalance", [address, "latest"]), 16)


def provide_for(sender: Sender, keyring: Keyring, key: Key, most_ether: float, cost_wei: int) -> None:
    """Sees that `key` can pay `cost_wei`. An agent's key is never raised above `most_ether`."""
    if key.address == keyring.member_address or (held_wei := balance_wei(sender, key.address)) >= cost_wei:
        return
    most_wei = int(Decimal(str(most_ether)) * _WEI_IN_ETHER)
    if cost_wei > most_wei:
        raise Failure(
            f"this write may cost {ether(cost_wei)}, and an agent's key is given at most {ether(most_wei)}: "
            f"raise `agent_funds` in workledger.toml, or send funds to {key.address}",
            code="unfunded",
        )
    member = keyring.member
    spare_wei = balance_wei(sender, member.address) // 2  # the rest is for its own fees and its other agents
    wanted_wei = min(cost_wei * _WRITES_PER_TOP_UP, most_wei) - held_wei
    sender.send(member, key.address, b"", value=max(min(wanted_wei, spare_wei), cost_wei - held_wei))
