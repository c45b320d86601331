"""What the loop must know and only the daemon does: where work lands, and what an attempt may change and show."""

import unicodedata

from ....protocol.errors import BadInput
from ....schemas.records import VerdictRecord
from ...git.target import find_target, target_branch
from ..acceptance.evidence import foreseen, target_settings, unmet
from ..base.access import Reader
from ..base.operation import Json, operation
from ..base.scope import scope_of


@operation("landing_target", is_activity=False)
def landing_target(reader: Reader, fetch: bool = False) -> Json:
    worktree = reader.worktree
    if not (target := find_target(worktree, reader.settings.target, fetch=fetch)):
        raise BadInput(f"the loop needs a git repository with a commit, and {worktree} is not one")
    remote, branch = target_branch(worktree, target)
    return {
        "name": target.name,
        "commit": target.commit,
        "remote": remote,
        "branch": branch,
        "checks": reader.settings.checks | target_settings(reader, target).checks,
    }


@operation("beyond_checks", is_activity=False)
def beyond_checks(reader: Reader, id: str) -> Json:
    """What a submission would still lack if every check that the target names had passed."""
    checks = target_settings(reader, find_target(reader.worktree, reader.settings.target, fetch=False)).checks
    unpassed, evidence = unmet(reader, reader.proposal(id), foreseen(VerdictRecord(by="checks", text=""), checks))
    return {"lacking": [*unpassed, *(f"{kind} evidence" for kind in evidence)]}


@operation("outside_claims", is_activity=False)
def outside_claims(reader: Reader, id: str, files: list[str]) -> Json:
    """`files` are as git names them."""
    proposal = reader.proposal(id)
    named = [unicodedata.normalize("NFC", file) for file in files]
    scopes = {file: scope_of(reader, proposal, file) for file in named}
    return {
        "forbidden": [file for file in named if scopes[file] == "forbidden"],
        "unclaimed": [file for file in named if scopes[file] == "outside"],
    }
