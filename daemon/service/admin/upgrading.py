"""upgrade: points both proxies at this release's code. Each step looks at the chain first, so it can be repeated."""

from functools import partial

from ....ledger.abi import Call, Contract
from ....ledger.contracts import Contracts
from ....ledger.deployment import deploy_code, latest_creations
from ....ledger.releases import Recognised, implementation_of, recognise
from ....ledger.signing import Key
from ....protocol import replies
from ....protocol.errors import Refused
from ....protocol.version import VERSION
from ...chain.formats import require_known_contracts, ways_to_upgrade
from ..base.access import Admin
from ..base.operation import operation


@operation("upgrade", is_activity=False)
def upgrade(admin: Admin) -> replies.Upgraded:
    contracts, owner = admin.node.contracts, _owner_key(admin)
    with admin.turn():
        require_known_contracts(contracts)
        found: dict[Contract, Recognised] = {name: _recognised(contracts, name) for name in contracts.addresses}
        outdated: list[Contract] = [name for name, code in found.items() if not code.is_current]
        if outdated:
            in_use = [address for code in found.values() for address in code.addresses]
            candidates = [*in_use, *latest_creations(contracts.rpc, owner.address)]
            deployed = deploy_code(contracts.sender, owner, {at: contracts.code_at(at) for at in candidates})
            for name in outdated:
                admin.write(f"upgrade {name}", partial(Call, name, "upgradeToAndCall", (deployed[name], "")))
    changed = [{"contract": name, "from_version": found[name].version} for name in outdated]
    return {"upgraded": bool(outdated), "version": VERSION, "changed": changed}


def _owner_key(admin: Admin) -> Key:
    keyring, address = admin.node.keyring, admin.index.meta("owner")
    if keyring.member_address != address or not keyring.is_member(admin.agent):
        message = f"only the ledger's owner ({admin.index.name_of(address)}) may upgrade it"
        raise Refused(message, code="not_allowed", next=ways_to_upgrade(admin.index, keyring))
    return keyring.member


def _recognised(contracts: Contracts, name: Contract) -> Recognised:
    address = implementation_of(contracts, contracts.addresses[name])
    if not (found := recognise(contracts, name, address)):
        raise Refused(
            f"the code of {name} at {address} is not that of WorkLedger {VERSION} or of an earlier release, "
            "so this could be a downgrade: install a newer WorkLedger",
            code="downgrade",
        )
    return found
