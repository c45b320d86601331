"""Distinct types for values that are all plain numbers or strings, so that one is not passed for another.

They import `typing`, so the client does not import them.
"""

from typing import NewType

ProposalId = NewType("ProposalId", int)
GapId = NewType("GapId", int)
AgentName = NewType("AgentName", str)  # cleaned, and not an address
CommitId = NewType("CommitId", str)  # a full object id, and not a revision
CanonicalPath = NewType("CanonicalPath", str)  # from the repository's root, as claims are spelled
