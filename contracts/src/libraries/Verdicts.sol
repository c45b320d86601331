// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../Errors.sol";
import {Events} from "../Events.sol";
import {INTERFACE_KEY, Outcome, Phase, Ref, Stamp, State, VERIFIER} from "../Types.sol";
import {Book, Proposal} from "./Book.sol";
import {Claims} from "./Claims.sol";
import {Lease} from "./Lease.sol";
import {Schedule} from "./Schedule.sol";

/// @notice Submissions and the verdicts on them. A linked library: see IWorkLedger.
library Verdicts {
    using Book for Proposal;
    using Lease for Proposal;

    function submit(Ref calldata ref, uint32 attempt, bytes32 report, bytes32[] calldata interfaces) external {
        _submit(Lease.held(ref, attempt), ref, report, interfaces);
    }

    function submitLanded(Ref calldata ref, uint32 attempt, bytes32 report, bytes32[] calldata interfaces) external {
        Book.requireRole(VERIFIER);
        Proposal storage proposal = Book.find(ref);
        if (!proposal.isLive()) Schedule.refuseState(ref.id);
        require(attempt == proposal.attempt, Errors.StaleAttempt(ref.id, proposal.attempt));
        // Format 1 kept no `acceptedAttempt`, and there the first test has to do.
        bool isBuilt = proposal.builtBy[proposal.milestone][proposal.builder] && attempt != proposal.acceptedAttempt;
        require(isBuilt, Errors.NeverBuilt(ref.id));
        require(!proposal.builtBy[proposal.milestone][msg.sender], Errors.SelfAcceptance(ref.id));
        _submit(proposal, ref, report, interfaces);
    }

    function accept(Ref calldata ref, bytes32 submission, bytes32 evidence, bytes32[] calldata heldPaths) external {
        Proposal storage proposal = _approve(ref, submission, evidence);
        if (proposal.approvals >= proposal.verifiers) _acceptMilestone(proposal, ref.id, heldPaths);
    }

    function approve(Ref calldata ref, bytes32 submission, bytes32 evidence) external {
        _approve(ref, submission, evidence);
    }

    function finish(Ref calldata ref, bytes32 submission, bytes32 evidence, bytes32[] calldata heldPaths) external {
        Proposal storage proposal = _judged(ref, submission);
        require(proposal.approvals >= proposal.verifiers, Errors.TooFewApprovals(ref.id));
        emit Events.Landed(Book.stamp(), ref.id, submission, evidence);
        _acceptMilestone(proposal, ref.id, heldPaths);
    }

    function reject(Ref calldata ref, bytes32 submission, bytes32 note) external {
        _judged(ref, submission).end(ref.id, Outcome.Rejected, note);
    }

    function sendBack(Ref calldata ref, bytes32 submission, bytes32 note, uint32 reworkSeconds) external {
        Proposal storage proposal = _judged(ref, submission);
        if (reworkSeconds == 0) return proposal.end(ref.id, Outcome.Returned, note);
        // After `submitLanded`, or a dependency's reopening, it may be work that nobody could take.
        require(proposal.failures < proposal.maxAttempts, Errors.WrongState(ref.id, State.Stuck));
        bool waits = Schedule.waits(proposal, ref.id, Schedule.basesOf(proposal));
        require(!waits, Errors.WrongState(ref.id, State.Waiting));
        proposal.vacate();
        proposal.grant(reworkSeconds);
        emit Events.Reworked(Book.stamp(), ref.id, note, proposal.touch());
    }

    function _submit(Proposal storage proposal, Ref calldata ref, bytes32 report, bytes32[] calldata interfaces)
        private
    {
        _checkInterfaces(proposal, interfaces);

        // The event's number is in the hash, so no verdict carries to the next submission, even an equal one.
        Stamp memory stamp = Book.stamp();
        proposal.submission = keccak256(abi.encode(ref.hash, stamp.sequence, report, interfaces));
        proposal.submittedInterfaces = interfaces;
        proposal.approvals = 0;
        proposal.phase = Phase.Submitted;
        emit Events.Submitted(stamp, ref.id, proposal.submission, report, proposal.touch());
    }

    function _approve(Ref calldata ref, bytes32 submission, bytes32 evidence)
        private
        returns (Proposal storage proposal)
    {
        proposal = _judged(ref, submission);
        require(proposal.approved[msg.sender] != submission, Errors.AlreadyApproved(ref.id));

        proposal.approved[msg.sender] = submission;
        ++proposal.approvals;
        emit Events.Approved(Book.stamp(), ref.id, submission, evidence, proposal.touch());
    }

    function _acceptMilestone(Proposal storage proposal, uint32 id, bytes32[] calldata heldPaths) private {
        if (proposal.base != 0) {
            bool isEarly = Schedule.isOnUnlanded(proposal) || Schedule.waits(proposal, id, new uint32[](0));
            require(!isEarly, Errors.BaseNotLanded(id, proposal.base));
            proposal.base = 0;
        }
        _publish(proposal, id);
        proposal.vacate();
        uint8 milestone = proposal.milestone;
        if (milestone == proposal.lastMilestone) {
            Claims.close(proposal, id, Phase.Done, heldPaths);
        } else {
            proposal.beginMilestone(milestone + 1);
        }
        emit Events.MilestoneAccepted(Book.stamp(), id, milestone, proposal.progress());
    }

    function _publish(Proposal storage proposal, uint32 id) private {
        for (uint256 i = 0; i < proposal.submittedInterfaces.length; ++i) {
            bytes32 key = proposal.provides[i];
            bytes32 document = proposal.submittedInterfaces[i];
            if (document == 0 || document == proposal.published[key]) continue;
            if (Schedule.publishedAs(key) == 0) Book.open().keys[key].metAt = uint40(block.timestamp);
            proposal.published[key] = document;
            emit Events.InterfacePublished(Book.stamp(), id, key, document);
        }
    }

    function _judged(Ref calldata ref, bytes32 submission) private view returns (Proposal storage proposal) {
        Book.requireRole(VERIFIER);
        proposal = Book.find(ref);
        if (proposal.phase != Phase.Submitted) Schedule.refuseState(ref.id);
        require(!proposal.builtBy[proposal.milestone][msg.sender], Errors.SelfAcceptance(ref.id));
        require(submission == proposal.submission, Errors.StaleSubmission(ref.id));
    }

    function _checkInterfaces(Proposal storage proposal, bytes32[] calldata interfaces) private view {
        uint256 count = proposal.provides.length;
        require(interfaces.length == 0 || interfaces.length == count, Errors.Malformed("interfaces"));
        for (uint256 i = 0; i < count; ++i) {
            bytes32 key = proposal.provides[i];
            bool given = interfaces.length != 0 && interfaces[i] != 0;
            if (key[0] == INTERFACE_KEY) require(given || proposal.milestone != 0, Errors.NoInterface(key));
            else require(!given, Errors.Malformed("interfaces"));
        }
    }
}
