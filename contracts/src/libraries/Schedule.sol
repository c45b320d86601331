// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Math} from "@openzeppelin/contracts/utils/math/Math.sol";
import {Errors} from "../Errors.sol";
import {GapState, MAX_BASES, Phase, State} from "../Types.sol";
import {Book, Key, Proposal} from "./Book.sol";
import {Lists} from "./Lists.sol";

/// @notice What is derived and never stored: whether dependencies are met, and whether a lease has lapsed.
library Schedule {
    using Book for Proposal;

    function stateOf(uint32 id) internal view returns (State) {
        return stateOn(id, new uint32[](0));
    }

    /// @notice The state that it would have if `bases` kept nothing waiting.
    // slither-disable-next-line timestamp (a lease lasts minutes, and a skewed block cannot give it to two)
    function stateOn(uint32 id, uint32[] memory bases) internal view returns (State) {
        Proposal storage proposal = Book.get(id);
        Phase phase = proposal.phase;
        if (phase == Phase.Building) {
            if (block.timestamp < proposal.leaseEnd) return State.Building;
            // Taking it over would count the lapse, and leave no attempt to give.
            if (proposal.leaseEnd != 0 && uint256(proposal.failures) + 1 >= proposal.maxAttempts) return State.Stuck;
        } else if (phase != Phase.Open) {
            if (phase == Phase.Submitted) return State.Submitted;
            if (phase == Phase.Stuck) return State.Stuck;
            return phase == Phase.Done ? State.Done : State.Withdrawn;
        }
        return waits(proposal, id, bases) ? State.Waiting : State.Ready;
    }

    /// @notice The unlanded work under a proposal's latest attempt, nearest first. It stops one past the limit.
    function basesOf(Proposal storage proposal) internal view returns (uint32[] memory) {
        uint32[] memory bases = new uint32[](MAX_BASES + 1);
        uint256 count = 0;
        for (Proposal storage top = proposal; count <= MAX_BASES && isOnUnlanded(top); top = Book.get(top.base)) {
            bases[count] = top.base;
            ++count;
        }
        return Lists.first(bases, count);
    }

    function isOnUnlanded(Proposal storage proposal) internal view returns (bool) {
        if (proposal.base == 0) return false;
        Proposal storage base = Book.open().proposals[proposal.base];
        return base.isLive() && base.milestone <= proposal.baseMilestone;
    }

    function waits(Proposal storage proposal, uint32 id, uint32[] memory bases) internal view returns (bool) {
        return waitsForPredecessor(proposal, bases) || _waitsForKey(proposal, id, bases);
    }

    function refuseState(uint32 id) internal view {
        revert Errors.WrongState(id, stateOf(id));
    }

    function waitsForPredecessor(Proposal storage proposal, uint32[] memory bases) internal view returns (bool) {
        uint32[] storage predecessors = proposal.predecessors;
        for (uint256 i = 0; i < predecessors.length; ++i) {
            uint32 predecessor = predecessors[i];
            if (Book.open().proposals[predecessor].isLive() && !Lists.includes(bases, predecessor)) return true;
        }
        return false;
    }

    /// @notice Whether proposal `id` has what it needs of `key`.
    function isMet(bytes32 key, uint32 id) internal view returns (bool) {
        Key storage entry = Book.open().keys[key];
        return entry.holder == id || entry.deliveredBy != 0 || entry.gap == GapState.Closed || publishedAs(key) != 0;
    }

    /// @notice The live holder's interface, else the delivered one: so a withdrawal restores the earlier version.
    function publishedAs(bytes32 key) internal view returns (bytes32 document) {
        Key storage entry = Book.open().keys[key];
        document = Book.open().proposals[entry.holder].published[key];
        if (document == 0) document = Book.open().proposals[entry.deliveredBy].published[key];
    }

    /// @notice The last moment at which the proposal was touched, leased or still kept waiting.
    function idleSince(Proposal storage proposal) internal view returns (uint256 since) {
        since = Math.max(proposal.touchedAt, proposal.leaseEnd);
        for (uint256 i = 0; i < proposal.predecessors.length; ++i) {
            since = Math.max(since, Book.open().proposals[proposal.predecessors[i]].touchedAt);
        }
        for (uint256 i = 0; i < proposal.needs.length; ++i) {
            since = Math.max(since, Book.open().keys[proposal.needs[i]].metAt);
        }
    }

    function _waitsForKey(Proposal storage proposal, uint32 id, uint32[] memory bases) private view returns (bool) {
        bytes32[] storage needs = proposal.needs;
        for (uint256 i = 0; i < needs.length; ++i) {
            if (!isMet(needs[i], id) && !Lists.includes(bases, Book.open().keys[needs[i]].holder)) return true;
        }
        return false;
    }
}
