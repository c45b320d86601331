"""member add, remove and list."""

import re
from typing import Literal

from eth_utils.address import is_checksum_address

from ....ledger import calls
from ....protocol import replies
from ....protocol.errors import BadInput, NotFound
from ....protocol.text import shorten
from ...index import members
from ...state.keyring import clean_agent_name
from ..base.access import Records, Writer
from ..base.operation import operation
from ..base.request import Limit
from ..base.views import page

Role = Literal["proposer", "builder", "verifier"]


@operation("member_add")
def add(writer: Writer, address: str, name: str | None = None, roles: list[Role] | None = None) -> replies.Member:
    """For a member, it changes the roles; with none given, it leaves them."""
    key = _address(address)
    known = members.by_address(writer.index, key)
    old_name, old_bits, sponsor = (
        (known.name, known.roles, known.sponsor) if known else (f"member-{key[2:10]}", 0, None)
    )
    if sponsor and old_bits:  # as a member it would outlast the machine that holds its key
        message = f"{old_name} is an agent of {writer.index.name_of(sponsor)}, whose roles it has: change those"
        raise BadInput(f"{message}, or remove it first to make it a member of its own")
    bits = sum(calls.ROLES[role] for role in set(roles or ())) or old_bits or sum(calls.ROLES.values())
    call = calls.admit(key, bits, old_name if name is None else clean_agent_name(name))
    writer.write("admit", lambda: call)
    return _view_of(writer, key)


@operation("member_remove")
def remove(writer: Writer, member: str) -> replies.Member:
    """Its agents lose their roles with it. What they hold stays theirs until it lapses, or is withdrawn or parked."""
    named = members.by_name(writer.index, member.strip())
    key = named.address if named else (_address(member) if member.strip().lower().startswith("0x") else None)
    if not writer.written("remove"):
        if not members.roles_of(writer.index, key):
            raise NotFound(f"{shorten(member)} is not a member", next=["workledger member list"])
        if key == writer.index.meta("owner"):
            raise BadInput("the owner cannot be removed")
        writer.write("remove", lambda: calls.remove(key or ""))
    return _view_of(writer, key or "")


@operation("member_list")
def list_members(records: Records, limit: Limit = 50) -> replies.Page[replies.Member]:
    found = members.with_roles(records.index)
    return page([_view(records, member) for member in found[: limit or None]], len(found))


def roles_of(records: Records, address: str) -> int:
    return member.held if (member := members.by_address(records.index, address)) else 0


def _address(typed: str) -> str:
    if re.fullmatch("(0[xX])?[0-9a-fA-F]{64}", text := typed.strip()):
        raise BadInput("that is as long as a private key, which must stay on its machine: give the address")
    if not (found := re.fullmatch("(?:0[xX])?([0-9a-fA-F]{40})", text)) or not int(digits := found[1], 16):
        raise BadInput(f"{shorten(typed)!r} is not an address, which is 0x and 40 hex digits, not all zero")
    if digits not in (digits.lower(), digits.upper()) and not is_checksum_address(f"0x{digits}"):
        raise BadInput(f"{text} fails its checksum: it was mistyped")
    return f"0x{digits.lower()}"


def _view_of(records: Records, address: str) -> replies.Member:
    member = members.by_address(records.index, address)
    assert member
    return _view(records, member)


def _view(records: Records, member: members.Member) -> replies.Member:
    address, name, sponsor, held = member.address, member.name, member.sponsor, member.held
    return {
        "address": address,
        "name": name,
        "roles": [role for role, bit in calls.ROLES.items() if bit & held],
        "owner": address == records.index.meta("owner"),
        "sponsor": sponsor and records.index.name_of(sponsor),
    }
