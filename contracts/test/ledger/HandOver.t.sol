// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../../src/Errors.sol";
import {Events} from "../../src/Events.sol";
import {ANY_ROLE, BUILDER, Phase, Progress, State, Terms, VERIFIER} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

contract HandOverTest is Base {
    address private constant PARENT = address(0xB1);
    address private constant CHILD = address(0xB2);
    address private constant READER = address(0xB3);

    function setUp() public override {
        super.setUp();
        _as(PEER);
        core.enrol(PARENT, ANY_ROLE, "parent");
        core.enrol(CHILD, ANY_ROLE, "child");
        core.enrol(READER, VERIFIER, "reader");
    }

    function testTheAttemptAndTheAuthorshipPassAndNeitherKeyMayJudge() public {
        uint32 id = _childProposes();
        ledger.take(refs[id], LEASE);
        Progress memory progress = Progress(Phase.Building, 1, 1, 0, 0, PARENT, uint40(block.timestamp + LEASE));
        emit Events.HandedOver(_emits(CHILD, 1), id, PARENT, progress);
        ledger.handOver(refs[id], 1, PARENT);
        _refuses(Errors.NotTheBuilder.selector, id);
        ledger.release(refs[id], 1);

        _as(PARENT);
        _submit(id, 1, none);
        _refuses(Errors.SelfAcceptance.selector, id);
        ledger.approve(refs[id], submission, "evidence");
        _as(CHILD);
        _refuses(Errors.SelfAcceptance.selector, id);
        ledger.approve(refs[id], submission, "evidence");
    }

    function testAnotherAuthorStays() public {
        uint32 id = _propose("src");
        _as(CHILD);
        _submit(id, ledger.take(refs[id], LEASE), none);
        _refuses(Errors.NotAuthorOrOwner.selector, id);
        ledger.handOver(refs[id], 0, PARENT);
        ledger.handOver(refs[id], 1, PEER);
        vm.assertEq(ledger.progressOf(id).builder, PEER);
        _withdraw(id);
    }

    function testAuthorshipPassesAloneAndOnlyWhileTheWorkIsLive() public {
        uint32 id = _childProposes();
        _take(id);
        _as(CHILD);
        _refuses(Errors.NotTheBuilder.selector, id);
        ledger.handOver(refs[id], 1, PARENT);
        ledger.handOver(refs[id], 0, PARENT);
        vm.assertEq(ledger.progressOf(id).builder, WORKER);
        _as(PARENT);
        ledger.cancel(refs[id]);
        _finish(id);
        _as(PARENT);
        _refusesState(id, State.Done);
        ledger.handOver(refs[id], 0, CHILD);
    }

    function testItPassesOnlyToABuilderOfTheSameMember() public {
        uint32 id = _childProposes();
        ledger.take(refs[id], LEASE);
        _refuses(Errors.OfAnotherMember.selector, uint160(WORKER));
        ledger.handOver(refs[id], 1, WORKER);
        _refuses(Errors.NotAMember.selector, uint160(STRANGER));
        ledger.handOver(refs[id], 1, STRANGER);
        _refuses(Errors.MissingRole.selector, BUILDER);
        ledger.handOver(refs[id], 1, READER);
        _refusesStranger();
        ledger.handOver(refs[id], 0, PARENT);
    }

    function testAnApproverDoesNotBecomeTheBuilder() public {
        uint32 id = _childProposes();
        _submit(id, ledger.take(refs[id], LEASE), none);
        _as(PARENT);
        ledger.approve(refs[id], submission, "evidence");
        _as(CHILD);
        _refuses(Errors.SelfAcceptance.selector, id);
        ledger.handOver(refs[id], 1, PARENT);
        ledger.handOver(refs[id], 1, PEER);
    }

    function _childProposes() private returns (uint32 id) {
        Terms memory terms = _terms("src");
        _as(CHILD);
        id = ledger.propose(terms, _plan());
        (refs[id], held[id]) = (ledger.refOf(id), terms.paths);
    }
}
