// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../Errors.sol";
import {Events} from "../Events.sol";
import {MAX_BESIDE, OWNER, Sharing, Stance} from "../Types.sol";
import {Book, Proposal} from "./Book.sol";
import {Lists} from "./Lists.sol";
import {PathTree} from "./PathTree.sol";

/// @notice Whom a proposal may overlap: those that it is ordered with, and those that it goes beside.
library Stances {
    /// @notice Puts `id` beside those that it names.
    /// @param ordered Itself and all that are directly ordered with it.
    /// @return allowed Those of either list that would otherwise obstruct it, each once.
    function goBeside(uint32 id, Sharing calldata sharing, uint32[] memory ordered, uint8 callerRoles)
        internal
        returns (uint32[] memory allowed)
    {
        uint32[] calldata beside = sharing.beside;
        require(beside.length <= MAX_BESIDE, Errors.TooLarge("beside", MAX_BESIDE));
        allowed = new uint32[](ordered.length + beside.length);
        uint256 count = 0;
        for (uint256 i = 0; i < ordered.length; ++i) {
            if (!PathTree.obstructs(Book.open().proposals[ordered[i]].stance, sharing.stance)) continue;
            allowed[count] = ordered[i];
            ++count;
        }
        for (uint256 i = 0; i < beside.length; ++i) {
            uint32 otherId = beside[i];
            require(i == 0 || otherId > beside[i - 1], Errors.Malformed("beside must ascend"));
            require(otherId != id, Errors.Malformed("beside itself"));
            Proposal storage other = Book.get(otherId);
            if (other.stance == Stance.Exclusive && Book.isLive(other)) {
                require(other.admits[id] || callerRoles & OWNER != 0, Errors.Exclusive(otherId));
                other.admits[id] = true;
            }
            if (sharing.stance == Stance.Exclusive) Book.open().proposals[id].admits[otherId] = true;
            if (!PathTree.obstructs(other.stance, sharing.stance) || Lists.includes(ordered, otherId)) continue;
            allowed[count] = otherId;
            ++count;
        }
        allowed = Lists.first(allowed, count);
    }

    function announce(uint32 id, Stance before, Sharing calldata sharing) internal {
        if (sharing.stance != before || sharing.beside.length != 0) {
            emit Events.StanceSet(Book.stamp(), id, sharing.stance, sharing.beside);
        }
    }
}
