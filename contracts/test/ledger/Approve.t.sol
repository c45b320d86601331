// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../../src/Errors.sol";
import {Events} from "../../src/Events.sol";
import {Phase, Plan, Progress, State, VERIFIER} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

contract ApproveTest is Base {
    function testAnApprovalLeavesTheWorkSubmittedUntilItIsFinished() public {
        uint32 id = _propose("src");
        _build(id);
        Progress memory progress = Progress(Phase.Submitted, 1, 1, 0, 1, WORKER, uint40(block.timestamp + LEASE));
        emit Events.Approved(_emits(JUDGE, 1), id, submission, "evidence", progress);
        ledger.approve(refs[id], submission, "evidence");
        _refuses(Errors.AlreadyApproved.selector, id);
        ledger.approve(refs[id], submission, "evidence");

        emit Events.Landed(_emits(JUDGE, 1), id, submission, "where");
        ledger.finish(refs[id], submission, "where", held[id]);
        _assertState(id, State.Done);
        _propose("src");
    }

    function testFinishingAddsNoApproval() public {
        uint32 id = _propose(_terms("src"), Plan(0, 0, 1, 3, 2));
        _build(id);
        _as(JUDGE);
        ledger.approve(refs[id], submission, "evidence");
        _as(PEER);
        _refuses(Errors.TooFewApprovals.selector, id);
        ledger.finish(refs[id], submission, "where", held[id]);
        ledger.accept(refs[id], submission, "evidence", held[id]);
        _assertState(id, State.Done);
    }

    function testApprovedWorkCanStillBeAccepted() public {
        uint32 id = _propose("src");
        _build(id);
        _as(PEER);
        ledger.approve(refs[id], submission, "evidence");
        _accept(id);
        _assertState(id, State.Done);
    }

    function testANewSubmissionNeedsANewApproval() public {
        uint32 id = _propose("src");
        _build(id);
        bytes32 approved = submission;
        _as(JUDGE);
        ledger.approve(refs[id], approved, "evidence");
        _as(WORKER);
        _submit(id, 1, none);
        _refusesRole(WORKER, VERIFIER);
        ledger.finish(refs[id], submission, "where", held[id]);
        _as(JUDGE);
        _refuses(Errors.StaleSubmission.selector, id);
        ledger.finish(refs[id], approved, "where", held[id]);
        _refuses(Errors.TooFewApprovals.selector, id);
        ledger.finish(refs[id], submission, "where", held[id]);
    }

    function testWorkWithOnlyAnInterfaceIsDoneAtMilestoneZero() public {
        uint32 id = _propose(_providing(WALLET), Plan(0, 0, 0, 3, 1));
        _publish(id, "version");
        _assertState(id, State.Done);
        _assertKey(WALLET, 0, id, "version");
    }
}
