// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

/// @notice The cheatcodes that these tests use.
interface Vm {
    struct Gas {
        uint64 limit;
        uint64 used;
        uint64 forMemory;
        int64 refunded;
        uint64 remaining;
    }

    function envOr(string calldata name, string calldata otherwise) external view returns (string memory);
    function envOr(string calldata name, uint256 otherwise) external view returns (uint256);
    function getCode(string calldata file) external view returns (bytes memory);
    function etch(address target, bytes calldata code) external;
    function load(address target, bytes32 slot) external view returns (bytes32);
    function store(address target, bytes32 slot, bytes32 value) external;
    function startPrank(address sender) external;
    function stopPrank() external;
    function warp(uint256 time) external;
    function assume(bool condition) external pure;
    function expectRevert(bytes calldata reason) external;
    function expectEmit(address emitter) external;
    function assertTrue(bool condition, string calldata claim) external pure;
    function assertEq(uint256 actual, uint256 expected) external pure;
    function assertEq(bytes32 actual, bytes32 expected) external pure;
    function assertEq(address actual, address expected) external pure;
    function lastCallGas() external view returns (Gas memory);
    function snapshotState() external returns (uint256);
    function revertToState(uint256 snapshot) external returns (bool);
}
