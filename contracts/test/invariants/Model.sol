// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Stance, State, Terms} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

/// @notice What the handler asked for and was granted, kept apart from the contract, with paths as plain text.
abstract contract Model is Base {
    struct Work {
        string[2] paths;
        bytes32 key;
        bytes32 need;
        uint16 revision;
        uint8 cap;
        uint8 counted; // rejected, failed and taken-over attempts at this milestone, since the last retry
        bytes32 submission;
        Stance stance;
        bool isPaused;
        bool ranAhead; // it may be in hand while it waits: it was taken on a base, landed, or a dependency was reopened
        uint32 base; // of its latest attempt, until that milestone of the base is accepted or withdrawn
        uint8 verifiers;
        uint8 approvals;
        mapping(uint32 other => bool) hasNamed;
        mapping(uint32 other => bool) isAfter;
        mapping(uint8 milestone => mapping(address key => bool)) builtBy;
    }

    // Each folder ends with a slash, so that overlap is one text starting with the other.
    string[10] internal universe = ["", "a/", "b/", "ab/", "a/x/", "a/y/", "b/x/", "b/y/", "a/x/s/", "a/x/t/"];
    bytes32[] internal keys = [FEES, TAXES, WALLET];
    uint32[] internal live;
    mapping(uint32 id => Work) internal works;

    uint256 public selfAcceptances;
    uint256 public attemptsPastTheCap;
    uint256 public writesByNonMembers;
    uint256 public intrusions; // beside exclusive work, on the word of neither that work nor the owner
    uint256 public earlyAcceptances; // with too few approvals, or before the base

    function checkOverlapsAreOrderedOrSideBySide() external view {
        for (uint256 i = 0; i < live.length; ++i) {
            for (uint256 j = 0; j < i; ++j) {
                (uint32 one, uint32 other) = (live[i], live[j]);
                if (!_overlap(works[one].paths, works[other].paths) || _sideBySide(one, other)) continue;
                vm.assertTrue(works[one].isAfter[other] || works[other].isAfter[one], "one is right after the other");
                uint32 later = works[one].isAfter[other] ? one : other;
                State state = ledger.stateOf(later);
                vm.assertTrue(state != State.Ready, "the later one is not offered");
                vm.assertTrue(state == State.Waiting || state == State.Stuck || works[later].ranAhead, "nor built");
            }
        }
    }

    function checkEachKeyHasOneHolder() external view {
        for (uint256 k = 0; k < keys.length; ++k) {
            uint32 claimant;
            for (uint256 i = 0; i < live.length; ++i) {
                if (works[live[i]].key != keys[k]) continue;
                vm.assertEq(claimant, 0);
                claimant = live[i];
            }
            (uint32 holder,,) = ledger.keyOf(keys[k]);
            vm.assertEq(holder, claimant);
        }
    }

    function checkCounters() external view {
        for (uint256 p = 0; p < universe.length; ++p) {
            string memory path = universe[p];
            (uint32 exact, uint32 inside) = ledger.claimsAt(_segments(path));
            for (uint256 i = 0; i < live.length; ++i) {
                string[2] memory claims = works[live[i]].paths;
                if (_same(claims[0], path) || _same(claims[1], path)) --exact;
                if (_below(claims[0], path) || _below(claims[1], path)) --inside;
            }
            vm.assertTrue(exact == 0 && inside == 0, "a node counts the live claims and nothing else");
        }
    }

    function checkFailuresAreCounted() external view {
        for (uint256 i = 0; i < live.length; ++i) {
            _assertFailures(live[i], works[live[i]].counted);
        }
    }

    /// @notice The gate's answer to a newcomer of each stance on each path is what the live claims call for.
    function checkTheGateSeesEveryStance() external {
        for (uint256 i = 0; i < 3 * universe.length; ++i) {
            (string memory path, Stance stance) = (universe[i / 3], Stance(i % 3));
            bool isClear = true;
            for (uint256 j = 0; j < live.length; ++j) {
                Work storage work = works[live[j]];
                if (_overlap([path, path], work.paths) && !_mingle(stance, work.stance)) isClear = false;
            }
            uint256 before = vm.snapshotState();
            Terms memory terms = _terms("");
            terms.paths = _claimed([path, path]);
            _as(AUTHOR);
            (bool isAdmitted,) =
                address(ledger).call(abi.encodeCall(ledger.proposeWithStance, (terms, _plan(), _alone(stance))));
            vm.stopPrank();
            vm.revertToState(before);
            vm.assertTrue(isAdmitted == isClear, "it is admitted exactly if every holder in its way allows it");
        }
    }

    function _sideBySide(uint32 one, uint32 other) internal view returns (bool) {
        (Work storage first, Work storage second) = (works[one], works[other]);
        return first.hasNamed[other] || second.hasNamed[one] || _mingle(first.stance, second.stance);
    }

    function _mingle(Stance one, Stance other) internal pure returns (bool) {
        return (one == Stance.Shared || other == Stance.Shared) && one != Stance.Exclusive && other != Stance.Exclusive;
    }

    function _claimed(string[2] memory paths) internal pure returns (bytes32[] memory) {
        (bytes32[] memory first, bytes32[] memory second) = (_segments(paths[0]), _segments(paths[1]));
        bytes memory packed = abi.encodePacked(first, bytes32(0), second, bytes32(0));
        return abi.decode(abi.encodePacked(uint256(32), packed.length / 32, packed), (bytes32[]));
    }

    function _forget(uint32 id) internal {
        uint256 i = 0;
        while (live[i] != id) ++i;
        for (; i + 1 < live.length; ++i) {
            live[i] = live[i + 1];
        }
        live.pop();
        _landed(id);
    }

    function _landed(uint32 base) internal {
        for (uint256 i = 0; i < live.length; ++i) {
            if (works[live[i]].base == base) works[live[i]].base = 0;
        }
    }

    /// @notice A path's segments, each as its own letters.
    function _segments(string memory path) internal pure returns (bytes32[] memory segments) {
        bytes memory text = bytes(path);
        segments = new bytes32[](text.length);
        uint256 count;
        for (uint256 i = 0; i < text.length; ++i) {
            if (text[i] == "/") ++count;
            else segments[count] = segments[count] >> 8 | text[i];
        }
        assembly {
            mstore(segments, count)
        }
    }

    function _overlap(string[2] memory one, string[2] memory other) internal pure returns (bool) {
        for (uint256 i = 0; i < 4; ++i) {
            if (_startsWith(one[i / 2], other[i % 2]) || _startsWith(other[i % 2], one[i / 2])) return true;
        }
        return false;
    }

    function _below(string memory path, string memory folder) private pure returns (bool) {
        return bytes(path).length > bytes(folder).length && _startsWith(path, folder);
    }

    function _same(string memory one, string memory other) private pure returns (bool) {
        return bytes32(bytes(one)) == bytes32(bytes(other));
    }

    function _startsWith(string memory path, string memory start) private pure returns (bool) {
        return (bytes32(bytes(path)) ^ bytes32(bytes(start))) >> 8 * (32 - bytes(start).length) == 0;
    }
}
