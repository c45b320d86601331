"""The contracts' typed errors in words. Those of the gate are in refusals.py."""

from typing import Any

from ....ledger.calls import ROLES
from ....ledger.contracts import Rejection
from ....ledger.names import gap_number
from ....protocol.errors import BadInput, Failure, NotFound, Refused, WorkLedgerError
from ....protocol.text import command
from ...index import members
from ...index.proposals import Proposal
from ..base.access import Reader, Records
from ..base.binding import is_builder
from ..base.lookups import worktree_of
from ..base.views import iso
from .briefing import waits

_STATE_RULES = {
    **dict.fromkeys(("accept", "reject", "verify"), "only submitted work can be judged"),
    "amend": "cannot be amended unless its builder releases it or a verifier rejects it",
    "cancel": "has no attempt to cancel",
    "mark": "only finished work is marked: withdraw it with --reason instead",
    "retry": "only stuck work can be retried",
}


def explain(reader: Reader, rejection: Rejection) -> WorkLedgerError:
    name, fields = rejection.name, rejection.fields
    if "id" in fields and name != "UnknownProposal":
        reader.scanner.catch_up()
        return _about_proposal(reader, name, reader.proposal(fields["id"]), fields)
    match name:
        case "NotAMember":
            message = f"{reader.index.name_of(fields['caller'])} is not a member of this ledger"
            is_agent = members.sponsor_of(reader.index, fields["caller"])
            return _not_allowed(f"{message}: it was removed, so use another name with --as" if is_agent else message)
        case "MissingRole":
            roles = " or ".join(role for role, bit in ROLES.items() if bit & fields["role"])
            return _not_allowed(f"{reader.agent} does not have the role {roles}")
        case "NotOwner" | "NotASponsor":
            return _not_allowed(f"only the ledger's owner ({_owner(reader)}) may do that")
        case "AlreadyAMember":
            return Refused(f"{fields['key']} is already a member", code="duplicate")
        case "TooLarge":
            return BadInput(f"past the limit of {fields['limit']:,} {fields['what']}: split the work", code="too_large")
        case "Malformed":
            return BadInput(f"the contract cannot take this: {fields['what']}")
        case "NoClaims":
            return BadInput("a proposal must keep at least one path or deliverable: withdraw it instead")
        case "ZeroTaskId":
            return BadInput("a run needs a TaskId that is not zero")
        case "UnknownProposal" | "UnknownGap" | "UnknownRun" | "UnknownKeyResult":
            return NotFound(
                f"the chain does not know that {name.removeprefix('Unknown').lower()}; it may have been undone"
            )
        case "RunEnded":
            return Refused(f"R{fields['run']} has ended", code="run_ended", next=[command("run", "list")])
        case "GapClosed":
            return Refused(
                f"G{gap_number(fields['key'])} is already closed", code="not_ready", next=[command("gap", "list")]
            )
        case "GapOpen":
            return Refused(f"G{gap_number(fields['key'])} is open", code="not_ready", next=[command("gap", "list")])
        case "OfAnotherMember":
            return _not_allowed(f"work cannot be passed to {reader.name_of(fields['key'])}, who is of another member")
        case "NotWaitingForThis":
            id = f"P{fields['follower']}"
            return Refused(f"{id} is in hand, so nothing can go before it", code="taken", next=[command("show", id)])
        case "NoInterface":
            return Refused("milestone 0 must publish every interface of the proposal", code="no_interface")
    return Failure(f"the contract refused with {rejection}", code="chain_error")


def _about_proposal(reader: Reader, name: str, proposal: Proposal, fields: dict[str, Any]) -> WorkLedgerError:
    id, show = proposal.name, command("show", proposal.name)
    builder = reader.index.name_of(proposal.builder) if proposal.builder else "nobody"
    match name:
        case "Taken":
            doing = f"is being built by {builder} until {iso(proposal.lease_end)}"
            doing = f"was submitted by {builder}" if proposal.state == "submitted" else doing
            is_own = proposal.state == "building" and proposal.builder == reader.address
            if is_own and reader.config.rpc:
                release = command("release", id, "--attempt", str(proposal.attempt))
                doing += f". If that is a take of yours that failed, run `{release}` and take it again"
            elif is_own and reader.request.unnamed:  # as after a resume. A given name may be another agent's too
                return Refused(f"{id} {doing}. That is you, so carry on with it", code="taken", next=[show])
            return Refused(f"{id} {doing}", code="taken", next=[command("take"), command("ready")])
        case "WrongState":
            return _wrong_state(reader, proposal, fields["state"])
        case "StaleAttempt":
            return _stale(reader, proposal, builder)
        case "NotTheBuilder":
            return _not_allowed(f"attempt {proposal.attempt} at {id} belongs to {builder}", show)
        case "NotAuthorOrOwner":
            author = reader.index.name_of(proposal.author)
            return _not_allowed(f"only the author of {id} ({author}) or the owner ({_owner(reader)}) may do that", show)
        case "TooEarlyToPark":
            return _not_allowed(f"{id} is not abandoned yet: anyone may park it from {iso(fields['from'])}", show)
        case "SelfAcceptance":
            message = f"{reader.agent} built this milestone of {id}, so another agent must judge it"
            return Refused(message, code="self_acceptance", next=[command("sync"), command("verify", id)])
        case "AlreadyApproved":
            missing = proposal.verifiers - proposal.approvals
            return _not_allowed(f"this verifier has approved {id} already; it waits for {missing} more", show)
        case "BaseNotLanded":
            base = f"P{fields['base']}"
            message = f"{id} was started on {base}, so it is accepted only after that and all else that it waits for"
            return Refused(message, code="base_not_landed", next=[command("show", base), show])
        case "TooFewApprovals":
            message = f"{id} has {proposal.approvals} of the {proposal.verifiers} approvals that it needs"
            return Refused(message, code="not_ready", next=[show])
        case "NeverBuilt":
            return Refused(f"nobody has taken this milestone of {id}", code="not_ready", next=[command("take", id)])
        case "StaleSubmission":
            return Refused(
                f"{id} was submitted again since: review that submission", code="stale_submission", next=[show]
            )
        case "Cycle":
            return Refused(f"{id} cannot be both before and after this work", code="cycle", next=[show])
    return Refused(f"{id} keeps changing: try again", code="not_ready", next=[show])


def _wrong_state(reader: Reader, proposal: Proposal, state: str) -> Refused:
    id = proposal.name
    message, steps = f"{id} is {state}, so that cannot be done now", [command("show", id)]
    if (rule := _STATE_RULES.get(reader.request.operation)) and state not in ("done", "withdrawn"):
        message = f"{id} is {state}, and {rule}"
    elif state == "waiting":
        message = f"{id} is waiting: " + "; ".join(wait["message"] for wait in waits(reader, proposal))
        blockers = {wait["proposal"] for wait in waits(reader, proposal)}
        submitted = [name for name in blockers if name and reader.proposal(name).phase == "submitted"]
        on = [command("take", id, "--on", *submitted)] if len(submitted) == len(blockers) == 1 else []
        steps = [command("ready"), *steps, *(on if reader.request.operation == "take" else [])]
    elif state == "stuck":
        message = (
            f"{id} is stuck: its {proposal.max_attempts} attempts are used, and a person must retry or withdraw it"
        )
        steps = [*steps, command("retry", id)]
    elif state in ("done", "withdrawn"):
        message = f"{id} is already {state}"
    return Refused(message, code="not_ready", state=state, next=steps)


def _stale(reader: Reader, proposal: Proposal, builder: str) -> Refused:
    id, is_in_hand = proposal.name, proposal.phase in ("building", "submitted")
    steps = [command("take", id)] if proposal.state == "ready" else [command("take"), command("show", id)]
    if not reader.taken(proposal) and not reader.request.arguments.get("attempt"):
        message = f"{reader.agent} has not taken {id} in this worktree"
        if is_in_hand and is_builder(reader, proposal):
            message += f": it is in {worktree_of(reader, proposal)}. Move it here, or give its number with --attempt"
            steps = [command("take", id, "--here")]
        elif is_in_hand:
            message += ": if you took it elsewhere, pass that attempt's number with --attempt"
    elif is_in_hand:
        message = (
            f"your attempt at {id} is over: attempt {proposal.attempt} has begun ({builder}). Do not land its work"
        )
    else:
        message = f"your attempt at {id} is over, and {id} is {proposal.state}"
    return Refused(message, code="stale_attempt", next=steps)


def _not_allowed(message: str, *steps: str) -> Refused:
    return Refused(message, code="not_allowed", next=list(steps))


def _owner(records: Records) -> str:
    return records.index.name_of(records.index.meta("owner"))
