// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../Errors.sol";
import {ICore} from "../interfaces/ICore.sol";
import {GapState, OWNER, Phase, Progress, Ref, Stamp, Stance} from "../Types.sol";
import {PathTree} from "./PathTree.sol";

// Storage is only appended to, so the fields of format 2 cannot fill the gaps among those of format 1.
// solhint-disable-next-line gas-struct-packing
struct Proposal {
    bytes32 hash;
    address author;
    uint40 touchedAt;
    Phase phase;
    uint8 milestone;
    uint8 lastMilestone;
    uint8 maxAttempts;
    uint8 verifiers;
    uint8 failures;
    address builder;
    uint32 attempt;
    uint40 leaseEnd;
    uint8 approvals;
    uint16 revision;
    bytes32 title;
    bytes32 pathsHash;
    bytes32 submission;
    uint32[] predecessors;
    bytes32[] needs;
    bytes32[] provides;
    bytes32[] submittedInterfaces;
    mapping(bytes32 key => bytes32 document) published;
    mapping(uint8 milestone => mapping(address key => bool)) builtBy;
    mapping(address verifier => bytes32 submission) approved;
    Stance stance;
    uint32 base; // the unlanded work that its latest attempt was started on, or zero
    uint8 baseMilestone;
    uint32 acceptedAttempt; // the last one before the present milestone was begun
    mapping(uint32 other => bool) admits; // who may be beside it although it is exclusive
}

/// @dev A deliverable, an interface or a gap.
struct Key {
    uint32 holder;
    uint32 deliveredBy;
    uint40 metAt; // when those who need it were last set free
    GapState gap;
    bytes32 title; // a gap's, once it has been given one by `changeGaps`
}

/// @custom:storage-location erc7201:workledger.book
struct Storage {
    ICore core;
    uint64 eventCount;
    uint32 proposalCount;
    uint32 gapCount;
    uint32 parkAfterSeconds;
    bool caseSensitive;
    PathTree.Node paths;
    mapping(uint32 id => Proposal) proposals;
    mapping(bytes32 title => uint32 id) titles;
    mapping(bytes32 key => Key) keys;
    mapping(bytes32 title => bytes32 key) gapsByTitle;
    mapping(bytes32 source => bool) imported;
}

/// @notice The ledger's storage and the look-ups that every rule starts with. Structs may only be appended to.
library Book {
    // keccak256(abi.encode(uint256(keccak256("workledger.book")) - 1)) & ~bytes32(uint256(0xff))
    bytes32 private constant SLOT = 0x3bf225912c90a7f2ebc29e3ef114f5b7dfa5b013d87317a9b806f78b3ee17200;

    function stamp() internal returns (Stamp memory) {
        return Stamp({sequence: ++open().eventCount, time: uint40(block.timestamp), actor: msg.sender});
    }

    /// @notice Notes activity on a proposal, and gives where it stands.
    function touch(Proposal storage proposal) internal returns (Progress memory) {
        proposal.touchedAt = uint40(block.timestamp);
        return progress(proposal);
    }

    function beginMilestone(Proposal storage proposal, uint8 milestone) internal {
        proposal.phase = Phase.Open;
        proposal.milestone = milestone;
        proposal.failures = 0;
        proposal.acceptedAttempt = proposal.attempt;
    }

    function revise(Proposal storage proposal) internal returns (uint16) {
        unchecked {
            return ++proposal.revision; // only ever compared for equality, so it may wrap
        }
    }

    /// @notice The caller's roles. Reverts unless it has one of `wanted`.
    function authorize(uint8 wanted) internal view returns (uint8 roles) {
        roles = open().core.rolesOf(msg.sender);
        require(roles != 0, Errors.NotAMember(msg.sender));
        require(roles & wanted != 0, Errors.MissingRole(wanted));
    }

    function requireRole(uint8 wanted) internal view {
        authorize(wanted);
    }

    function requireProposal(uint32 id) internal view {
        get(id);
    }

    /// @notice Reverts unless the run was started, or is zero, which stands for work outside any run.
    function requireRun(uint32 run) internal view {
        // slither-disable-next-line unused-return (it is called for its revert)
        if (run != 0) open().core.runOf(run);
    }

    function get(uint32 id) internal view returns (Proposal storage proposal) {
        proposal = open().proposals[id];
        require(proposal.phase != Phase.None, Errors.UnknownProposal(id));
    }

    function find(Ref calldata ref) internal view returns (Proposal storage proposal) {
        proposal = get(ref.id);
        require(proposal.hash == ref.hash, Errors.UnknownProposal(ref.id));
    }

    function isLive(Proposal storage proposal) internal view returns (bool) {
        return proposal.phase < Phase.Done;
    }

    function isInHand(Proposal storage proposal) internal view returns (bool) {
        return proposal.phase == Phase.Building || proposal.phase == Phase.Submitted;
    }

    function isRunBy(Proposal storage proposal, uint8 callerRoles) internal view returns (bool) {
        return msg.sender == proposal.author || callerRoles & OWNER != 0;
    }

    function progress(Proposal storage proposal) internal view returns (Progress memory) {
        return Progress({
            phase: proposal.phase,
            milestone: proposal.milestone,
            attempt: proposal.attempt,
            failures: proposal.failures,
            approvals: proposal.approvals,
            builder: proposal.builder,
            leaseEnd: proposal.leaseEnd
        });
    }

    // slither-disable-next-line assembly (only assembly can place a struct at a chosen slot)
    function open() internal pure returns (Storage storage book) {
        // solhint-disable-next-line no-inline-assembly
        assembly ("memory-safe") {
            book.slot := SLOT
        }
    }
}
