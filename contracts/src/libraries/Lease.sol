// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../Errors.sol";
import {Events} from "../Events.sol";
import {BUILDER, MAX_LEASE_SECONDS, Outcome, Phase, Ref} from "../Types.sol";
import {Book, Proposal} from "./Book.sol";

/// @notice Who holds the running attempt, and the one way in which it ends unaccepted.
library Lease {
    using Book for Proposal;

    function grant(Proposal storage proposal, uint32 leaseSeconds) internal {
        require(leaseSeconds != 0, Errors.Malformed("lease"));
        require(leaseSeconds <= MAX_LEASE_SECONDS, Errors.TooLarge("seconds of lease", MAX_LEASE_SECONDS));
        proposal.phase = Phase.Building;
        proposal.leaseEnd = uint40(block.timestamp + leaseSeconds);
    }

    function end(Proposal storage proposal, uint32 id, Outcome outcome, bytes32 note) internal {
        bool isCharged = outcome == Outcome.Failed || outcome == Outcome.Rejected || outcome == Outcome.Lapsed;
        // Stuck work can be in hand again through `submitLanded`.
        if (isCharged && proposal.failures < proposal.maxAttempts) ++proposal.failures;
        vacate(proposal);
        proposal.phase = proposal.failures < proposal.maxAttempts ? Phase.Open : Phase.Stuck;
        emit Events.AttemptEnded(Book.stamp(), id, outcome, note, proposal.touch());
    }

    function vacate(Proposal storage proposal) internal {
        proposal.leaseEnd = 0;
        proposal.approvals = 0;
        delete proposal.submission;
    }

    /// @notice The proposal, if the caller holds its running attempt under this number.
    function held(Ref calldata ref, uint32 attempt) internal view returns (Proposal storage proposal) {
        Book.requireRole(BUILDER);
        proposal = Book.find(ref);
        require(proposal.isInHand(), Errors.StaleAttempt(ref.id, proposal.attempt));
        requireLatest(proposal, ref.id, attempt);
    }

    function requireLatest(Proposal storage proposal, uint32 id, uint32 attempt) internal view {
        require(attempt == proposal.attempt, Errors.StaleAttempt(id, proposal.attempt));
        require(msg.sender == proposal.builder, Errors.NotTheBuilder(id));
    }
}
