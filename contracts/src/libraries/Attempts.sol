// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../Errors.sol";
import {Events} from "../Events.sol";
import {ICore} from "../interfaces/ICore.sol";
import {ANY_ROLE, BUILDER, MAX_BASES, Outcome, Phase, Ref, State} from "../Types.sol";
import {Book, Proposal} from "./Book.sol";
import {Lease} from "./Lease.sol";
import {Lists} from "./Lists.sol";
import {Schedule} from "./Schedule.sol";

/// @notice Beginning, extending and giving up attempts. A linked library: see IWorkLedger.
library Attempts {
    using Book for Proposal;
    using Lease for Proposal;

    function take(Ref calldata ref, uint32 leaseSeconds) external returns (uint32) {
        Book.requireRole(BUILDER);
        Proposal storage proposal = Book.find(ref);
        _begin(proposal, ref.id, leaseSeconds, new uint32[](0));
        if (proposal.base != 0) proposal.base = 0;
        return proposal.attempt;
    }

    function takeOn(Ref calldata ref, uint32 leaseSeconds, Ref calldata baseRef, bytes32 submission) external {
        Book.requireRole(BUILDER);
        Proposal storage proposal = Book.find(ref);
        Proposal storage base = Book.find(baseRef);
        if (base.phase != Phase.Submitted) Schedule.refuseState(baseRef.id);
        require(submission == base.submission, Errors.StaleSubmission(baseRef.id));

        (proposal.base, proposal.baseMilestone) = (baseRef.id, base.milestone);
        uint32[] memory bases = Schedule.basesOf(proposal);
        require(!Lists.includes(bases, ref.id), Errors.Cycle(baseRef.id));
        require(bases.length <= MAX_BASES, Errors.TooLarge("proposals to build on", MAX_BASES));
        _begin(proposal, ref.id, leaseSeconds, bases);
        emit Events.StartedOn(Book.stamp(), ref.id, baseRef.id, submission, proposal.progress());
    }

    function renew(Ref calldata ref, uint32 attempt, uint32 leaseSeconds) external {
        Proposal storage proposal = _building(ref, attempt);
        proposal.grant(leaseSeconds);
        emit Events.Renewed(Book.stamp(), ref.id, proposal.touch());
    }

    function pause(Ref calldata ref, uint32 attempt) external {
        Proposal storage proposal = _building(ref, attempt);
        proposal.leaseEnd = 0;
        emit Events.Paused(Book.stamp(), ref.id, proposal.touch());
    }

    function handOver(Ref calldata ref, uint32 attempt, address to) external {
        Book.requireRole(ANY_ROLE);
        ICore core = Book.open().core;
        uint8 roles = core.rolesOf(to);
        require(roles != 0, Errors.NotAMember(to));
        // A builder may not judge, so nobody is made one by another member.
        require(core.memberOf(to) == core.memberOf(msg.sender), Errors.OfAnotherMember(to));
        Proposal storage proposal = Book.find(ref);
        if (!proposal.isLive()) Schedule.refuseState(ref.id);

        if (attempt == 0) {
            require(msg.sender == proposal.author, Errors.NotAuthorOrOwner(ref.id));
        } else {
            proposal = Lease.held(ref, attempt);
            require(roles & BUILDER != 0, Errors.MissingRole(BUILDER));
            bool hasApproved = proposal.approvals != 0 && proposal.approved[to] == proposal.submission;
            require(!hasApproved, Errors.SelfAcceptance(ref.id));
            proposal.builder = to;
            proposal.builtBy[proposal.milestone][to] = true;
        }
        if (msg.sender == proposal.author) proposal.author = to;
        emit Events.HandedOver(Book.stamp(), ref.id, proposal.author, proposal.touch());
    }

    function release(Ref calldata ref, uint32 attempt) external {
        Lease.held(ref, attempt).end(ref.id, Outcome.Released, 0);
    }

    function fail(Ref calldata ref, uint32 attempt, bytes32 note) external {
        Lease.held(ref, attempt).end(ref.id, Outcome.Failed, note);
    }

    function cancel(Ref calldata ref) external {
        uint8 roles = Book.authorize(ANY_ROLE);
        Proposal storage proposal = Book.find(ref);
        require(proposal.isRunBy(roles), Errors.NotAuthorOrOwner(ref.id));
        if (!proposal.isInHand()) Schedule.refuseState(ref.id);
        proposal.end(ref.id, Outcome.Cancelled, 0);
    }

    function retry(Ref calldata ref) external {
        Book.requireRole(ANY_ROLE);
        Proposal storage proposal = Book.find(ref);
        if (Schedule.stateOf(ref.id) != State.Stuck) Schedule.refuseState(ref.id);

        if (proposal.phase == Phase.Building) proposal.end(ref.id, Outcome.Lapsed, 0);
        proposal.phase = Phase.Open;
        proposal.failures = 0;
        emit Events.Retried(Book.stamp(), ref.id, proposal.touch());
    }

    function _begin(Proposal storage proposal, uint32 id, uint32 leaseSeconds, uint32[] memory bases) private {
        State state = Schedule.stateOn(id, bases);
        require(state != State.Building && state != State.Submitted, Errors.Taken(id));
        require(state == State.Ready, Errors.WrongState(id, state));

        if (proposal.phase == Phase.Building) {
            proposal.end(id, proposal.leaseEnd == 0 ? Outcome.Paused : Outcome.Lapsed, 0);
        }
        proposal.builder = msg.sender;
        proposal.builtBy[proposal.milestone][msg.sender] = true;
        ++proposal.attempt;
        proposal.grant(leaseSeconds);
        emit Events.AttemptBegan(Book.stamp(), id, proposal.touch());
    }

    function _building(Ref calldata ref, uint32 attempt) private view returns (Proposal storage proposal) {
        proposal = Lease.held(ref, attempt);
        if (proposal.phase != Phase.Building) Schedule.refuseState(ref.id);
    }
}
