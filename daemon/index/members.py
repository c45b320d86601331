"""Members, and the agents that they sponsor."""

from typing import NamedTuple

from .index import Index

# As Core.rolesOf: an agent has only the roles that its sponsor, an admitted member, has too.
_MEMBERS = """
SELECT address, name, sponsor, roles, CASE WHEN sponsor IS NULL THEN roles ELSE roles & coalesce(
    (SELECT roles FROM members AS s WHERE s.address = m.sponsor AND s.sponsor IS NULL), 0) END AS held
FROM members AS m
"""


class Member(NamedTuple):
    address: str
    name: str
    sponsor: str | None
    roles: int  # as given to it: 0 once it is removed
    held: int  # less those that its sponsor lacks


def by_address(index: Index, address: str | None) -> Member | None:
    row = index.row(f"{_MEMBERS} WHERE address = ?", address)
    return Member(*row) if row else None


def by_name(index: Index, name: str) -> Member | None:
    """One that has not been removed."""
    row = index.row(f"{_MEMBERS} WHERE name = ? AND roles", name)
    return Member(*row) if row else None


def roles_of(index: Index, address: str | None) -> int | None:
    """None for a key that never was a member, and 0 for one that was removed."""
    return index.value("SELECT roles FROM members WHERE address = ?", address)


def sponsor_of(index: Index, address: str) -> str | None:
    return index.value("SELECT sponsor FROM members WHERE address = ?", address)


def with_roles(index: Index) -> list[Member]:
    """Members first, then agents."""
    return [Member(*row) for row in index.rows(f"{_MEMBERS} WHERE held ORDER BY sponsor IS NOT NULL, name")]


def names(index: Index) -> dict[str, str]:
    """By address."""
    return dict(map(tuple, index.rows("SELECT address, name FROM members")))
