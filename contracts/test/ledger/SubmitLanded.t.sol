// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../../src/Errors.sol";
import {Events} from "../../src/Events.sol";
import {Phase, Plan, Progress, Stance, State, VERIFIER} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

contract SubmitLandedTest is Base {
    function testAVerifierSubmitsForTheBuilderAndTheVerdictIsAsUsual() public {
        uint32 id = _propose("src");
        ledger.release(refs[id], _take(id));
        submission = keccak256(abi.encode(refs[id].hash, ledger.eventCount() + 1, bytes32("report"), none));
        Progress memory progress = Progress(Phase.Submitted, 1, 1, 0, 0, WORKER, 0);
        emit Events.Submitted(_emits(JUDGE, 1), id, submission, "report", progress);
        ledger.submitLanded(refs[id], 1, "report", none);
        _accept(id);
        _refusesState(id, State.Done);
        ledger.submitLanded(refs[id], 1, "report", none);
    }

    function testStuckWorkThatIsRejectedIsStuckAgain() public {
        uint32 id = _propose("src");
        _fail(id, 3);
        _submitLanded(id, 3);
        _refusesState(id, State.Stuck);
        ledger.sendBack(refs[id], submission, "why", LEASE);
        ledger.reject(refs[id], submission, "why");
        _assertState(id, State.Stuck);
        _assertFailures(id, 3);
    }

    function testItNeedsTheLatestAttemptAtThisMilestone() public {
        uint32 id = _propose(_terms("src"), Plan(0, 0, 2, 3, 1));
        _as(JUDGE);
        _refuses(Errors.NeverBuilt.selector, id);
        ledger.submitLanded(refs[id], 0, "report", none);
        _finish(id);
        _refuses(Errors.NeverBuilt.selector, id);
        ledger.submitLanded(refs[id], 1, "report", none);
        _take(id);
        _as(JUDGE);
        _refuses(Errors.StaleAttempt.selector, id, 2);
        ledger.submitLanded(refs[id], 1, "report", none);
    }

    function testAnAttemptThatFormat1AcceptedIsNotSubmittedAgain() public {
        uint32 id = _propose(_terms("src"), Plan(0, 0, 2, 3, 1));
        _finish(id);
        vm.store(address(ledger), bytes32(uint256(keccak256(abi.encode(id, BOOK + 5))) + 13), 0);
        _refuses(Errors.NeverBuilt.selector, id);
        ledger.submitLanded(refs[id], 1, "report", none);
    }

    function testAnAttemptThatWasTakenBackIsNotSubmittedAgain() public {
        uint32 id = _propose("src");
        _finish(id);
        ledger.reopen(refs[id], 1, "why", _terms("src"), _alone(Stance.Default));
        _refuses(Errors.NeverBuilt.selector, id);
        ledger.submitLanded(refs[id], 1, "report", none);
    }

    function testOnlyAVerifierThatDidNotBuildIt() public {
        uint32 id = _propose("src");
        _as(PEER);
        ledger.take(refs[id], LEASE);
        _refuses(Errors.SelfAcceptance.selector, id);
        ledger.submitLanded(refs[id], 1, "report", none);
        _refusesRole(WORKER, VERIFIER);
        ledger.submitLanded(refs[id], 1, "report", none);
    }

    function _submitLanded(uint32 id, uint32 attempt) private {
        _as(JUDGE);
        ledger.submitLanded(refs[id], attempt, "report", none);
        submission = keccak256(abi.encode(refs[id].hash, ledger.eventCount(), bytes32("report"), none));
    }
}
