// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {GapChange, GapState, ImportedGap, Plan, PROPOSER, Sharing, Stance, Terms} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

/// @notice Where formats 1 and 2 keep what. A release that moves any of this cannot upgrade an existing ledger.
contract StorageTest is Base {
    function testCore() public {
        _startRun(5);
        core.enrol(STRANGER, PROPOSER, "agent");
        _as(JUDGE);
        core.setKeyResult(1, 2, true, "evidence");

        _assertSlot(address(core), 0, abi.encodePacked(uint32(1), core.eventCount(), FOUNDER));
        _assertSlot(address(core), 1, abi.encodePacked(ledger));
        _assertSlot(address(core), _entry(uint160(STRANGER), 2), abi.encodePacked(AUTHOR, PROPOSER));
        _assertSlot(address(core), _entry(1, 3), abi.encode(bytes32("task id")));
        _assertSlot(address(core), _entry(1, 3) + 1, abi.encodePacked(uint64(4), uint8(5), true, AUTHOR));
    }

    function testTheBook() public {
        (Terms memory terms, bytes32 gap) = (_terms("src/a"), _gap("flaky"));
        terms.provides = _keys(gap);
        _propose(terms);
        _propose("src/b");
        _finish(_propose(_providing(FEES)));
        _as(AUTHOR);
        ImportedGap[] memory gaps = new ImportedGap[](1);
        gaps[0].source = "source";
        ledger.importGaps(gaps);

        _assertSlot(BOOK, abi.encodePacked(uint32(3), ledger.eventCount(), core));
        _assertSlot(BOOK + 1, abi.encodePacked(true, PARK_AFTER, uint32(2)));
        uint256 src = _entry(uint256(terms.paths[0]), BOOK + 4);
        uint256 file = _entry(uint256(terms.paths[1]), src + 2);
        _assertSlot(src, abi.encodePacked(uint32(1), uint32(2), uint64(0)));
        _assertSlot(file, abi.encodePacked(uint32(1), uint32(1)));
        _assertSlot(_entry(64 << 32 | 2, src + 1), abi.encode(true));
        _assertSlot(_entry(uint256(terms.title), BOOK + 6), abi.encode(1));
        _assertSlot(_entry(uint256(gap), BOOK + 7), abi.encodePacked(uint8(1), uint72(0), uint32(1)));
        _assertSlot(_entry(uint256(FEES), BOOK + 7), abi.encodePacked(uint40(block.timestamp), uint32(3), uint32(0)));
        _assertSlot(_entry(uint256(bytes32("flaky")), BOOK + 8), abi.encode(gap));
        _assertSlot(_entry(uint256(bytes32("source")), BOOK + 9), abi.encode(true));
    }

    function testAProposal() public {
        _withdraw(_propose("docs"));
        Terms memory terms = _after("src", 1);
        (terms.provides, terms.needs) = (_keys(WALLET), _keys(WALLET));
        uint32 id = _propose(terms, Plan(0, 0, 7, 5, 2));
        _publish(id, "first version");
        _as(PEER);
        ledger.accept(refs[id], submission, "evidence", none);
        _fail(id, 4);
        _publish(id, "second version");

        uint256 slot = _entry(id, BOOK + 5);
        _assertSlot(slot, abi.encode(refs[id].hash));
        // failures, verifiers, the cap, the last milestone, the milestone and the phase
        _assertSlot(slot + 1, abi.encodePacked(hex"040205070103", uint40(block.timestamp), AUTHOR));
        _assertSlot(slot + 2, abi.encodePacked(uint8(1), uint40(block.timestamp + LEASE), uint32(6), WORKER));
        _assertSlot(slot + 3, abi.encode(terms.title));
        _assertSlot(slot + 4, abi.encode(keccak256(abi.encodePacked(terms.paths))));
        _assertSlot(slot + 5, abi.encode(submission));
        bytes32[4] memory firstItems = [bytes32(uint256(1)), WALLET, WALLET, "second version"];
        for (uint256 i = 0; i < 4; ++i) {
            _assertSlot(uint256(keccak256(abi.encode(slot + 6 + i))), abi.encode(firstItems[i]));
        }
        _assertSlot(_entry(uint256(WALLET), slot + 10), abi.encode(bytes32("first version")));
        _assertSlot(_entry(uint160(WORKER), _entry(1, slot + 11)), abi.encode(true));
        _assertSlot(_entry(uint160(JUDGE), slot + 12), abi.encode(submission));
    }

    function testWhatFormat2Appended() public {
        uint32 base = _propose("src", Stance.Shared);
        uint32 id = _propose(_terms("src"), Sharing(Stance.Exclusive, _ids(base)));
        _finish(id);
        ledger.reopen(refs[id], 1, "why", _terms("src"), Sharing(Stance.Exclusive, _ids(base)));
        _build(base);
        ledger.takeOn(refs[id], LEASE, refs[base], submission);
        GapChange[] memory changes = new GapChange[](1);
        changes[0] = GapChange(_gap("flaky"), 0, "slow", GapState.None);
        _as(AUTHOR);
        ledger.changeGaps(changes);

        uint256 slot = _entry(id, BOOK + 5);
        // the accepted attempt, the base's milestone, the base and the stance
        _assertSlot(slot + 13, abi.encodePacked(uint32(1), uint8(1), base, Stance.Exclusive));
        _assertSlot(_entry(base, slot + 14), abi.encode(true));
        _assertSlot(_entry(uint256(changes[0].key), BOOK + 7) + 1, abi.encode(bytes32("slow")));
        // How many are exclusive and how many shared, then what format 1 has: inside the root, and exactly `src`
        bytes memory counts = abi.encodePacked(uint32(1), uint32(1), uint64(0), base, uint32(2));
        _assertSlot(BOOK + 2, abi.encodePacked(counts, uint64(0)));
        _assertSlot(_entry(uint256(held[id][0]), BOOK + 4), counts);
    }

    function _assertSlot(uint256 slot, bytes memory fields) private view {
        _assertSlot(address(ledger), slot, fields);
    }

    /// @param fields Packed, the last declared first.
    function _assertSlot(address proxy, uint256 slot, bytes memory fields) private view {
        vm.assertEq(vm.load(proxy, bytes32(slot)), bytes32(fields) >> 8 * (32 - fields.length));
    }

    function _entry(uint256 key, uint256 map) private pure returns (uint256) {
        return uint256(keccak256(abi.encode(key, map)));
    }
}
