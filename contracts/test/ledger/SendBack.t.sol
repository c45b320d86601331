// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Events} from "../../src/Events.sol";
import {Outcome, Phase, Plan, Progress, Stance, State, VERIFIER} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

contract SendBackTest is Base {
    function testReworkStaysWithItsBuilderAndIsNotCharged() public {
        uint32 id = _propose(_terms("src"), Plan(0, 0, 1, 1, 2));
        _finish(id);
        Progress memory progress = Progress(Phase.Building, 1, 1, 0, 0, WORKER, uint40(block.timestamp + 60));
        emit Events.Reworked(_emits(PEER, 1), id, "why", progress);
        ledger.sendBack(refs[id], submission, "why", 60);
        _as(WORKER);
        _submit(id, 1, none);
    }

    function testWithoutALeaseTheAttemptEndsUncharged() public {
        uint32 id = _propose("src");
        _build(id);
        _refusesRole(WORKER, VERIFIER);
        ledger.sendBack(refs[id], submission, "why", 0);
        emit Events.AttemptEnded(_emits(JUDGE, 1), id, Outcome.Returned, "why", _ended(0));
        ledger.sendBack(refs[id], submission, "why", 0);
    }

    function testWorkThatWaitsAgainIsNotReworked() public {
        uint32 first = _propose("src");
        _finish(first);
        uint32 id = _propose(_after("docs", first));
        _build(id);
        _as(JUDGE);
        ledger.reopen(refs[first], 1, "why", _terms("src"), _alone(Stance.Default));
        _refusesState(id, State.Waiting);
        ledger.sendBack(refs[id], submission, "why", LEASE);
    }
}
