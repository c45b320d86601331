// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../../src/Errors.sol";
import {Events} from "../../src/Events.sol";
import {Outcome, Phase, Progress, State} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

contract PauseTest is Base {
    function testAPauseFreesTheWorkAndItsBuilderResumesTheSameAttempt() public {
        uint32 id = _propose("src");
        _take(id);
        emit Events.Paused(_emits(WORKER, 1), id, Progress(Phase.Building, 1, 1, 0, 0, WORKER, 0));
        ledger.pause(refs[id], 1);
        _assertState(id, State.Ready);
        ledger.renew(refs[id], 1, LEASE);
        _assertState(id, State.Building);
    }

    function testTakingItOverCostsNothingEvenOnTheLastAttempt() public {
        uint32 id = _propose("src");
        _fail(id, 2);
        ledger.pause(refs[id], _take(id));
        _wait(LEASE);
        emit Events.AttemptEnded(_emits(PEER, 1), id, Outcome.Paused, 0, Progress(Phase.Open, 1, 3, 2, 0, WORKER, 0));
        ledger.take(refs[id], LEASE);
        _as(WORKER);
        _refuses(Errors.StaleAttempt.selector, id, 4);
        ledger.renew(refs[id], 3, LEASE);
    }

    function testOnlyItsBuilderPausesAndOnlyWhileBuilding() public {
        uint32 id = _propose("src");
        _build(id);
        _refusesState(id, State.Submitted);
        ledger.pause(refs[id], 1);
        _as(PEER);
        _refuses(Errors.NotTheBuilder.selector, id);
        ledger.pause(refs[id], 1);
    }
}
