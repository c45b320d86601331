// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

/// @title Core: the owner, the members and the runs
/// @dev Everyone trusts the owner, who admits members and may upgrade both contracts.
interface ICore {
    /// @notice Makes the caller the owner, and deploys the ledger's proxy. The proxy's constructor calls it.
    function initialize(
        address ledgerImplementation,
        string calldata ownerName,
        bool caseSensitive,
        uint32 parkAfterSeconds
    ) external;

    /// @notice Admits a member or changes its roles. Owner only.
    function admit(address key, uint8 roles, string calldata name) external;

    /// @notice Enrols a key for one of the caller's agents. `roles` is the most that it may ever have.
    /// @dev Only an admitted member may enrol. An agent has a role only while its sponsor is admitted with it.
    function enrol(address key, uint8 roles, string calldata name) external;

    /// @notice Removes a key, as the owner or its sponsor. The owner's key cannot be removed.
    function remove(address key) external;

    /// @notice Starts a run. `taskId` must not be zero, and nothing can change it afterwards.
    function startRun(bytes32 taskId, bytes32 task, uint8 keyResults) external returns (uint32 run);

    /// @notice Marks the key result at `index` of an open run as met or unmet. Verifiers only.
    function setKeyResult(uint32 run, uint8 index, bool met, bytes32 evidence) external;

    /// @notice Ends a run, as its starter, a verifier or the owner.
    function endRun(uint32 run) external;

    /// @notice Records that a person stepped in. `run` is zero outside any run.
    function intervene(uint32 run, bytes32 note) external;

    function owner() external view returns (address);

    function ledger() external view returns (address);

    /// @notice How many numbered events Core has emitted.
    function eventCount() external view returns (uint64);

    /// @notice The roles in force for a key, with the OWNER bit for the owner. Zero for a non-member.
    function rolesOf(address key) external view returns (uint8);

    /// @notice The sponsor of an agent's key. Any other key is its own.
    function memberOf(address key) external view returns (address);

    /// @notice Reverts for an unknown run. `met` has a bit for each key result that is met.
    function runOf(uint32 run) external view returns (bytes32 taskId, bool open, uint8 keyResults, uint64 met);

    function formatVersion() external pure returns (uint256);
}
