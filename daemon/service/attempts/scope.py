"""outside_claims: the files that an attempt may not change."""

import unicodedata

from ....protocol import replies
from ..base.access import Reader
from ..base.operation import operation
from ..base.scope import scope_of


@operation("outside_claims", is_activity=False)
def outside_claims(reader: Reader, id: str, files: list[str]) -> replies.OutsideClaims:
    """`files` are as git names them."""
    proposal = reader.proposal(id)
    named = [unicodedata.normalize("NFC", file) for file in files]
    scopes = {file: scope_of(reader, proposal, file) for file in named}
    return {
        "forbidden": [file for file in named if scopes[file] == "forbidden"],
        "unclaimed": [file for file in named if scopes[file] == "outside"],
    }
