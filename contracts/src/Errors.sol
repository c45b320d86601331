// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {State} from "./Types.sol";

/// @notice Every reason for which Core or WorkLedger refuses a call.
library Errors {
    // Who may act
    error NotAMember(address caller);
    error MissingRole(uint8 role);
    error NotOwner();
    error NotAuthorOrOwner(uint32 id);
    error NotTheBuilder(uint32 id);
    error AlreadyAMember(address key);
    error NotASponsor();
    error OfAnotherMember(address key);

    // The form of a call
    error Malformed(string what);
    error TooLarge(string what, uint256 limit);
    error UnknownProposal(uint32 id);
    error UnknownGap(bytes32 key);
    error UnknownRun(uint32 run);
    error UnknownKeyResult(uint32 run);
    error ZeroTaskId();
    error WrongPaths(uint32 id);
    error StaleRevision(uint32 id);

    // The gate
    error NoClaims();
    error DuplicateTitle(uint32 holder);
    error DuplicateKey(bytes32 key, uint32 holder);
    error Delivered(bytes32 key, uint32 deliveredBy);
    error Overlap(uint256 pathIndex);
    error Exclusive(uint32 holder);
    error Unneeded(uint32 run);
    error GapClosed(bytes32 key);
    error GapOpen(bytes32 key);
    error RunEnded(uint32 run);
    error Cycle(uint32 id);
    error NotWaitingForThis(uint32 follower);

    // Attempts and verdicts
    error WrongState(uint32 id, State state);
    error Taken(uint32 id);
    error StaleAttempt(uint32 id, uint32 current);
    error StaleSubmission(uint32 id);
    error NoInterface(bytes32 key);
    error SelfAcceptance(uint32 id);
    error AlreadyApproved(uint32 id);
    error TooFewApprovals(uint32 id);
    error NeverBuilt(uint32 id);
    error BaseNotLanded(uint32 id, uint32 base);
    error TooEarlyToPark(uint32 id, uint256 from);
}
