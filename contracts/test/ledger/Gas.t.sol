// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {INTERFACE_KEY, Plan, Reason, Sharing, Stance, State, Terms} from "../../src/Types.sol";
import {Sized} from "../support/Sized.sol";

/// @notice Each limit can be reached in one transaction, and whatever is admitted can be ended in one.
/// forge-config: default.isolate = true
contract GasTest is Sized {
    uint256 private constant BASE_GAS = 21_000;

    function testEachCallIsChargedAsATransaction() public {
        bytes memory data = abi.encodePacked(ledger.eventCount.selector, _manyKeys(0x01, 1000));
        vm.assertTrue(_succeeds(16 * data.length + 30_000, data), "enough gas is enough");
        vm.assertTrue(!_succeeds(15 * data.length, data), "calldata is charged");
        vm.assertTrue(!_succeeds(5000, abi.encodeCall(ledger.eventCount, ())), "storage is cold again");
    }

    function testPathsInSeparateFoldersCanBeProposedQueuedAndAmended() public {
        Terms memory terms = _claiming(_paths(256, 2, 0));
        _admit(terms, _plan());
        (terms.title, terms.predecessors) = ("queued", _ids(1));
        _admit(terms, _plan());
        terms.title = "renamed";
        _send(AUTHOR, abi.encodeCall(ledger.amend, (ledger.refOf(2), 0, 0, terms.paths, terms)));
    }

    function testTheMostSegmentsInAPath() public {
        _admit(_claiming(_paths(1, 32, 0)), _plan());
    }

    function testTheMostSegmentsInAll() public {
        _admit(_claiming(_paths(128, 32, 31)), _plan());
    }

    function testTheMostFilesAndFolders() public {
        _admit(_claiming(_paths(213, 3, 0)), _plan());
    }

    function testTheLongestListsTogether() public {
        _proposeMany("src", 64);
        Terms memory terms = _terms("src/a");
        (terms.predecessors, terms.supersedes) = (_idsUpTo(64), _idsUpTo(64));
        (terms.provides, terms.needs) = (_manyKeys(INTERFACE_KEY, 64), _manyKeys(0x01, 64));
        _admit(terms, Plan(0, 0, 32, 3, 1));
    }

    function testTheGateCostsTheSameInAFullLedger() public {
        _propose("src/shared/first");
        uint256 inEmpty = _gasToPropose("src/shared/a");
        Terms memory terms = _terms("src/shared/file");
        for (uint256 i = 1; i <= 2000; ++i) {
            (terms.title, terms.paths[2]) = (~bytes32(i), bytes32(i));
            ledger.propose(terms, _plan());
        }
        uint256 inFull = _gasToPropose("src/shared/b");
        vm.assertTrue(inFull < inEmpty * 101 / 100 && inEmpty < inFull * 101 / 100, "the same within 1%");
    }

    function testASweepCostsTheSameOverOneProposalAndOver2000() public {
        _propose("src/first");
        uint256 overOne = _gasToSweep();
        Terms memory terms = _terms("src/file");
        for (uint256 i = 1; i < 2000; ++i) {
            (terms.title, terms.paths[1]) = (~bytes32(i), bytes32(i));
            ledger.propose(terms, _plan());
        }
        uint256 overAll = _gasToSweep();
        vm.assertTrue(overAll < overOne * 101 / 100 && overOne < overAll * 101 / 100, "the same within 1%");
    }

    function testAHotFileCostsTheSameWithOneHolderAndWith500() public {
        _propose("src/hot", Stance.Shared);
        uint256 before = vm.snapshotState();
        uint256 withOne = _gasToPropose("src/hot");
        vm.revertToState(before);
        for (uint256 i = 1; i < 500; ++i) {
            _propose("src/hot", Stance.Shared);
        }
        uint256 withAll = _gasToPropose("src/hot");
        vm.assertTrue(withAll < withOne * 101 / 100 && withOne < withAll * 101 / 100, "the same within 1%");
    }

    function testTheLongestListToBeBeside() public {
        for (uint256 i = 0; i < 256; ++i) {
            _propose("src", Stance.Shared);
        }
        Sharing memory sharing = Sharing(Stance.Exclusive, _idsUpTo(256));
        _send(AUTHOR, abi.encodeCall(ledger.proposeWithStance, (_terms("src/a"), _plan(), sharing)));
    }

    function testTheLargestProposalCanBeFinished() public {
        uint32 id = _largestProposal();
        bytes32[] memory interfaces = _manyKeys(0x0a, 64);
        _send(WORKER, abi.encodeCall(ledger.take, (refs[id], LEASE)));
        _send(WORKER, abi.encodeCall(ledger.submit, (refs[id], 1, "report", interfaces)));
        _submit(id, 1, interfaces);
        _send(JUDGE, abi.encodeCall(ledger.accept, (refs[id], submission, "", held[id])));

        _submit(id, _take(id), _manyKeys(0x0b, 64)); // the last verdict also publishes 64 new versions
        _send(JUDGE, abi.encodeCall(ledger.accept, (refs[id], submission, "", held[id])));
        _assertState(id, State.Done);
    }

    function testTheLargestProposalCanBeWithdrawn() public {
        uint32 id = _largestProposal();
        _send(AUTHOR, abi.encodeCall(ledger.withdraw, (refs[id], Reason.Abandoned, held[id])));
    }

    function testTheLargestProposalCanBeParkedByAnyone() public {
        uint32 id = _largestProposal();
        _wait(PARK_AFTER);
        _send(JUDGE, abi.encodeCall(ledger.park, (refs[id], "document", held[id])));
    }

    /// @dev At every limit at once, reached by amendment with no cap on gas, so nothing admitted is larger. It shares
    /// each node with a predecessor and then a follower, which puts it where a node's holders cost most to remove.
    function _largestProposal() private returns (uint32 id) {
        _proposeMany("elsewhere", 63);
        uint32 predecessor = _propose(_claiming(_largestPaths()));
        Terms memory terms = _terms("");
        bytes32[] memory needs = _manyKeys(INTERFACE_KEY, 64);
        for (uint256 i = 0; i < needs.length; ++i) {
            needs[i] ^= bytes32(uint256(1)); // so that they differ from the keys that it provides
        }
        terms.provides = needs;
        uint32 provider = _propose(terms);
        _submit(provider, _take(provider), needs);
        _accept(provider);

        terms = _terms("");
        terms.provides = _manyKeys(INTERFACE_KEY, 64);
        id = _propose(terms);
        terms = _claiming(_largestPaths());
        (terms.predecessors, terms.needs) = (_idsUpTo(predecessor), needs);
        ledger.amend(refs[id], 0, 0, none, terms);
        held[id] = terms.paths;

        for (uint32 earlier = 1; earlier <= predecessor; ++earlier) {
            _withdraw(earlier);
        }
        terms = _claiming(terms.paths);
        terms.predecessors = _ids(id);
        _propose(terms);
    }

    function _send(address sender, bytes memory data) private {
        uint256 cap = vm.envOr("TRANSACTION_GAS", 16_777_216); // a lower one shows the margin
        vm.assertTrue(BASE_GAS + 40 * data.length <= cap, "EIP-7623's floor fits, were no byte zero");
        _as(sender);
        vm.assertTrue(_succeeds(cap - BASE_GAS, data), "it succeeds in one transaction");
    }

    function _succeeds(uint256 gasAboveBase, bytes memory data) private returns (bool succeeded) {
        (succeeded,) = address(ledger).call{gas: gasAboveBase}(data);
    }

    function _admit(Terms memory terms, Plan memory plan) private {
        _send(AUTHOR, abi.encodeCall(ledger.propose, (terms, plan)));
    }

    function _gasToSweep() private returns (uint256 used) {
        uint256 before = vm.snapshotState();
        ledger.proposeWithStance(_terms("src"), _plan(), _alone(Stance.Shared));
        used = vm.lastCallGas().used;
        vm.revertToState(before);
    }

    function _gasToPropose(string memory paths) private returns (uint256) {
        _offer(_terms(paths));
        return vm.lastCallGas().used;
    }
}
