// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

/// @notice Membership in the short lists of a proposal.
library Lists {
    function includes(uint32[] memory list, uint256 length, uint32 id) internal pure returns (bool) {
        for (uint256 i = 0; i < length; ++i) {
            if (list[i] == id) return true;
        }
        return false;
    }

    function includes(uint32[] memory list, uint32 id) internal pure returns (bool) {
        return includes(list, list.length, id);
    }

    function first(uint32[] memory list, uint256 length) internal pure returns (uint32[] memory head) {
        head = new uint32[](length);
        for (uint256 i = 0; i < length; ++i) {
            head[i] = list[i];
        }
    }

    function includes(bytes32[] memory list, bytes32 key) internal pure returns (bool) {
        for (uint256 i = 0; i < list.length; ++i) {
            if (list[i] == key) return true;
        }
        return false;
    }
}
