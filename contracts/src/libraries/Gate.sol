// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../Errors.sol";
import {Events} from "../Events.sol";
import {
    BUILDER, MAX_MILESTONES, Outcome, Phase, Plan, PROPOSER, Ref, Sharing, Stance, Terms, VERIFIER
} from "../Types.sol";
import {Book, Proposal} from "./Book.sol";
import {Claims} from "./Claims.sol";
import {Lease} from "./Lease.sol";
import {Ordering} from "./Ordering.sol";
import {PathTree} from "./PathTree.sol";
import {Schedule} from "./Schedule.sol";
import {Stances} from "./Stances.sol";

/// @notice Admits proposals, amendments and reopened work. A linked library: see IWorkLedger.
library Gate {
    using Book for Proposal;
    using Claims for Proposal;
    using Ordering for Proposal;
    using PathTree for PathTree.Node;

    function propose(Terms calldata terms, Plan calldata plan, Sharing calldata sharing) external returns (uint32 id) {
        uint8 roles = Book.authorize(PROPOSER);
        require(plan.maxAttempts != 0 && plan.verifiers != 0, Errors.Malformed("plan"));
        require(plan.milestones <= MAX_MILESTONES, Errors.TooLarge("milestones", MAX_MILESTONES));

        id = ++Book.open().proposalCount;
        Proposal storage proposal = Book.open().proposals[id];
        proposal.claimTitle(id, terms.title);
        (bool hasInterface, bool fixesOpenGap) = proposal.claimKeys(id, terms);
        require(plan.milestones != 0 || hasInterface, Errors.Malformed("plan"));
        _requireNeeded(plan, fixesOpenGap);
        _requireClear(id, terms, sharing, roles, false);
        proposal.holdPaths(id, terms, sharing.stance);

        proposal.hash = keccak256(abi.encodePacked(msg.sender, msg.data)); // the author, the terms and the plan
        proposal.author = msg.sender;
        proposal.touchedAt = uint40(block.timestamp);
        proposal.phase = Phase.Open;
        proposal.milestone = hasInterface ? 0 : 1;
        proposal.lastMilestone = plan.milestones;
        proposal.maxAttempts = plan.maxAttempts;
        proposal.verifiers = plan.verifiers;
        emit Events.Proposed(Book.stamp(), id, proposal.hash, terms, plan, proposal.milestone);
        Stances.announce(id, Stance.Default, sharing);
    }

    // slither-disable-next-line timestamp,incorrect-equality (it writes the time, and compares none)
    function amend(
        Ref calldata ref,
        uint16 revision,
        uint32 attempt,
        bytes32[] calldata heldPaths,
        Terms calldata terms,
        Sharing calldata sharing
    ) external {
        uint8 roles = Book.authorize(PROPOSER | BUILDER);
        Proposal storage proposal = _amendable(ref, attempt, roles);
        uint32 id = ref.id;
        require(revision == proposal.revision, Errors.StaleRevision(id));

        _claimWords(proposal, id, terms);
        bool newlyNeedy = proposal.addsUnmetNeed(id, terms.needs);
        // Paths that it already holds stay clear, unless its stance changes or an `after` goes.
        bool isTrusted = sharing.stance == proposal.stance && !proposal.dropsLivePredecessor(terms.predecessors);
        _requireClear(id, terms, sharing, roles, isTrusted);
        proposal.freePaths(id, heldPaths);
        _holdAmended(proposal, id, terms, sharing);

        if (proposal.phase != Phase.Building) return;
        if (newlyNeedy || Schedule.waitsForPredecessor(proposal, Schedule.basesOf(proposal))) {
            Lease.end(proposal, id, Outcome.Blocked, 0);
        }
    }

    function reopen(Ref calldata ref, uint8 milestone, bytes32 note, Terms calldata terms, Sharing calldata sharing)
        external
    {
        uint8 roles = Book.authorize(VERIFIER);
        Proposal storage proposal = Book.find(ref);
        if (proposal.phase != Phase.Done) Schedule.refuseState(ref.id);

        bool hasInterface = proposal.undeliver(ref.id, milestone == 0);
        require(milestone <= proposal.lastMilestone && (milestone != 0 || hasInterface), Errors.Malformed("milestone"));
        proposal.beginMilestone(milestone);
        delete proposal.title; // another proposal may have it by now
        emit Events.Reopened(Book.stamp(), ref.id, note, proposal.touch());

        _claimWords(proposal, ref.id, terms);
        _requireClear(ref.id, terms, sharing, roles, false);
        _holdAmended(proposal, ref.id, terms, sharing);
    }

    function _claimWords(Proposal storage proposal, uint32 id, Terms calldata terms) private {
        proposal.claimTitle(id, terms.title);
        // slither-disable-next-line unused-return (only a new proposal has to be needed)
        (bool hasInterface,) = proposal.claimKeys(id, terms);
        // The text costs gas only in a refusal.
        // solhint-disable-next-line gas-small-strings
        require(!hasInterface, Errors.Malformed("an interface cannot be added by amendment"));
    }

    /// @dev Stores what it waits for and whom it is beside, and reverts if anything else is in the way of its paths.
    function _requireClear(uint32 id, Terms calldata terms, Sharing calldata sharing, uint8 roles, bool isTrusted)
        private
    {
        uint32[] memory allowed = Stances.goBeside(id, sharing, Book.open().proposals[id].arrange(id, terms), roles);
        Book.open().paths.requireClear(terms.paths, sharing.stance, allowed, isTrusted ? id : 0);
    }

    function _holdAmended(Proposal storage proposal, uint32 id, Terms calldata terms, Sharing calldata sharing)
        private
    {
        Stance before = proposal.stance;
        proposal.holdPaths(id, terms, sharing.stance);
        proposal.touchedAt = uint40(block.timestamp);
        emit Events.Amended(Book.stamp(), id, terms, proposal.revise());
        Stances.announce(id, before, sharing);
    }

    function _amendable(Ref calldata ref, uint32 attempt, uint8 roles)
        private
        view
        returns (Proposal storage proposal)
    {
        proposal = Book.find(ref);
        if (!proposal.isRunBy(roles)) {
            require(attempt != 0, Errors.NotAuthorOrOwner(ref.id));
            Lease.requireLatest(proposal, ref.id, attempt);
        }
        if (!proposal.isLive() || proposal.phase == Phase.Submitted) Schedule.refuseState(ref.id);
    }

    function _requireNeeded(Plan calldata plan, bool fixesOpenGap) private view {
        if (plan.run == 0) {
            require(plan.keyResults == 0, Errors.UnknownKeyResult(0));
            return;
        }
        // slither-disable-next-line unused-return (the task id plays no part)
        (, bool open, uint8 keyResults, uint64 met) = Book.open().core.runOf(plan.run);
        require(open, Errors.RunEnded(plan.run));
        require(plan.keyResults >> keyResults == 0, Errors.UnknownKeyResult(plan.run));
        require(fixesOpenGap || plan.keyResults & ~met != 0, Errors.Unneeded(plan.run));
    }
}
