// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../../src/Errors.sol";
import {Events} from "../../src/Events.sol";
import {BUILDER, Phase, Plan, Progress, Stance, State, Terms} from "../../src/Types.sol";
import {Sized} from "../support/Sized.sol";

contract TakeOnTest is Sized {
    function testWorkStartsOnWhatItWaitsForAndIsAcceptedAfterIt() public {
        (uint32 base, uint32 id) = (_propose("src"), _propose(_after("src", 1)));
        _build(base);
        bytes32 baseSubmission = submission;
        Progress memory progress = Progress(Phase.Building, 1, 1, 0, 0, WORKER, uint40(block.timestamp + LEASE));
        emit Events.StartedOn(_emits(WORKER, 2), id, base, submission, progress);
        ledger.takeOn(refs[id], LEASE, refs[base], submission);
        _submit(id, 1, none);
        _refusesEarly(id, base);
        ledger.accept(refs[base], baseSubmission, "evidence", held[base]);
        _accept(id);
        _assertState(id, State.Done);
    }

    function testWorkBesideItsBaseWaitsForThatMilestoneOnly() public {
        uint32 base = _propose(_terms("src"), Plan(0, 0, 2, 3, 1));
        uint32 id = _propose(_terms("src"), _beside(base));
        _build(base);
        bytes32 baseSubmission = submission;
        _buildOn(id, base);
        _refusesEarly(id, base);
        ledger.accept(refs[base], baseSubmission, "evidence", none);
        _accept(id);

        // Nothing is left of the base once the work is accepted.
        _finish(base);
        ledger.reopen(refs[base], 1, "why", _terms("lib"), _alone(Stance.Default));
        ledger.reopen(refs[id], 1, "why", _terms("src"), _alone(Stance.Default));
        _finish(id);
    }

    function testAcceptedWorkIsNoLongerOnItsBaseWhenBothAreReopened() public {
        (uint32 base, uint32 middle) = (_propose("a"), _propose("b"));
        Terms memory terms = _terms("c");
        terms.predecessors = _ids(base, middle);
        uint32 top = _propose(terms);
        _build(base);
        bytes32 baseSubmission = submission;
        _buildOn(middle, base);
        bytes32 middleSubmission = submission;
        _buildOn(top, middle);
        _as(JUDGE);
        ledger.accept(refs[base], baseSubmission, "evidence", held[base]);
        ledger.accept(refs[middle], middleSubmission, "evidence", held[middle]);
        ledger.reopen(refs[base], 1, "why", _terms("a"), _alone(Stance.Default));
        ledger.reopen(refs[middle], 1, "why", _terms("b"), _alone(Stance.Default));
        _refusesState(top, State.Waiting);
        ledger.sendBack(refs[top], submission, "why", LEASE);
    }

    function testWorkThatIsAfterItsBaseWaitsForAllOfIt() public {
        uint32 base = _propose(_terms("src"), Plan(0, 0, 2, 3, 1));
        uint32 id = _propose(_after("src", base));
        _build(base);
        bytes32 baseSubmission = submission;
        _buildOn(id, base);
        _as(JUDGE);
        ledger.accept(refs[base], baseSubmission, "evidence", none);
        _refusesEarly(id, base);
    }

    function testAKeyThatTheBaseProvidesIsNoObstacleAndAnotherIs() public {
        (uint32 base, uint32 id) = (_propose(_providing(FEES)), _propose(_needing("a", FEES)));
        uint32 other = _propose(_needing("b", TAXES));
        _build(base);
        _refusesState(other, State.Waiting);
        ledger.takeOn(refs[other], LEASE, refs[base], submission);
        ledger.takeOn(refs[id], LEASE, refs[base], submission);
    }

    function testAnAmendmentOrReworkKeepsTheAttempt() public {
        (uint32 base, uint32 id) = (_propose("src"), _propose(_after("src", 1)));
        _build(base);
        ledger.takeOn(refs[id], LEASE, refs[base], submission);
        ledger.amend(refs[id], 0, 1, held[id], _after("src docs", base));
        _submit(id, 1, none);
        _as(JUDGE);
        ledger.sendBack(refs[id], submission, "why", LEASE);
        _assertState(id, State.Building);
    }

    function testAPlainTakeOrAWithdrawalEndsTheWaitForTheBase() public {
        (uint32 base, uint32 retaken, uint32 left) = (_propose("a"), _propose("b"), _propose("c"));
        _build(base);
        bytes32 baseSubmission = submission;
        ledger.takeOn(refs[retaken], LEASE, refs[base], submission);
        ledger.release(refs[retaken], 1);
        _finish(retaken);
        submission = baseSubmission;
        _buildOn(left, base);
        _withdraw(base);
        _accept(left);
    }

    function testAStackIsLimitedAndHasNoCycle() public {
        _proposeMany("src", 18);
        _build(1);
        for (uint32 id = 2; id <= 17; ++id) {
            _buildOn(id, id - 1);
        }
        _tooLarge("proposals to build on", 16);
        ledger.takeOn(refs[18], LEASE, refs[17], submission);
        ledger.release(refs[1], 1);
        _refuses(Errors.Cycle.selector, 17);
        ledger.takeOn(refs[1], LEASE, refs[17], submission);
    }

    function testTheBaseIsANamedSubmissionAndTheCallerABuilder() public {
        (uint32 base, uint32 id) = (_propose("src"), _propose(_after("src", 1)));
        _as(WORKER);
        _refusesState(base, State.Ready);
        ledger.takeOn(refs[id], LEASE, refs[base], 0);
        _build(base);
        _refuses(Errors.StaleSubmission.selector, base);
        ledger.takeOn(refs[id], LEASE, refs[base], "another");
        _refusesRole(JUDGE, BUILDER);
        ledger.takeOn(refs[id], LEASE, refs[base], submission);
    }

    function _buildOn(uint32 id, uint32 base) private {
        _as(WORKER);
        ledger.takeOn(refs[id], LEASE, refs[base], submission);
        _submit(id, 1, none);
    }

    function _refusesEarly(uint32 id, uint32 base) private {
        _as(JUDGE);
        _refuses(Errors.BaseNotLanded.selector, id, base);
        ledger.accept(refs[id], submission, "evidence", held[id]);
    }
}
