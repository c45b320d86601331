// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../../src/Errors.sol";
import {Events} from "../../src/Events.sol";
import {GapChange, GapState, Phase, Progress, Stance, State, Terms, VERIFIER} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

contract ReopenTest is Base {
    function testItsClaimsAreHeldAndItsDependentsWaitAgain() public {
        Terms memory terms = _terms("src");
        terms.provides = _keys(FEES);
        uint32 id = _propose(terms);
        (uint32 later, uint32 needy) = (_propose(_after("src", id)), _propose(_needing("docs", FEES)));
        _fail(id, 1);
        _finish(id);
        (terms.provides, terms.followers) = (none, _ids(later));
        emit Events.Reopened(_emits(JUDGE, 1), id, "why", Progress(Phase.Open, 1, 2, 0, 0, WORKER, 0));
        _reopen(id, 1, terms);

        _assertState(id, State.Ready);
        _assertState(later, State.Waiting);
        _assertState(needy, State.Waiting);
        _assertKey(FEES, id, 0, 0);
        _refuses(Errors.DuplicateTitle.selector, id);
        _offer(terms);
        _refuses(Errors.Overlap.selector, 0);
        _offer(_after("src", later));
        _finish(id);
        _assertState(needy, State.Ready);
    }

    function testADependentThatWasBuiltMeanwhileCanBeAccepted() public {
        (uint32 id, uint32 later) = (_propose("src"), _propose(_after("docs", 1)));
        _finish(id);
        _build(later);
        _reopen(id, 1, _terms("src"));
        _accept(later);
        _assertState(later, State.Done);
    }

    function testItPassesTheGateAgain() public {
        Terms memory terms = _terms("src");
        uint32 id = _propose(terms);
        _finish(id);
        uint32 newer = _propose(terms);
        _refuses(Errors.DuplicateTitle.selector, newer);
        _reopen(id, 1, terms);
        Terms memory renamed = _terms("src");
        _refuses(Errors.Overlap.selector, 0);
        _reopen(id, 1, renamed);
        emit Events.Amended(_emits(JUDGE, 2), id, renamed, 1);
        ledger.reopen(refs[id], 1, "why", renamed, _beside(newer));
        _refuses(Errors.DuplicateTitle.selector, newer);
        _offer(terms);
    }

    function testTheGapThatItFixedIsOpenAgain() public {
        bytes32 gap = _gap("flaky");
        (uint32 id, uint32 needy) = (_propose(_providing(gap)), _propose(_needing("docs", gap)));
        _finish(id);
        emit Events.GapReopened(_emits(JUDGE, 1), 1);
        _reopen(id, 1, _terms(""));
        _assertState(needy, State.Waiting);
    }

    function testAGapThatWasReopenedFirstIsNoObstacle() public {
        GapChange[] memory changes = new GapChange[](1);
        changes[0] = GapChange(_gap("flaky"), 0, 0, GapState.Open);
        uint32 id = _propose(_providing(changes[0].key));
        _finish(id);
        ledger.changeGaps(changes);
        _reopen(id, 1, _terms(""));
        _assertKey(changes[0].key, id, 0, 0);
    }

    function testOnlyMilestoneZeroUnpublishes() public {
        Terms memory terms = _providing(WALLET);
        uint32 id = _propose(terms);
        terms = _terms("");
        terms.provides = _keys(FEES);
        ledger.amend(refs[id], 0, 0, none, terms);
        bytes32[] memory interfaces = new bytes32[](2);
        interfaces[0] = "version";
        _submit(id, _take(id), interfaces);
        _accept(id);
        _finish(id);
        _reopen(id, 1, _terms(""));
        _assertKey(WALLET, id, 0, "version");
        _finish(id);
        _reopen(id, 0, _terms(""));
        _assertKey(WALLET, id, 0, 0);
        vm.assertEq(ledger.progressOf(id).milestone, 0);
    }

    function testWorkThatWasSupersededStaysDone() public {
        uint32 id = _propose(_providing(FEES));
        _finish(id);
        Terms memory terms = _providing(FEES);
        terms.supersedes = _ids(id);
        uint32 newer = _propose(terms);
        _refuses(Errors.DuplicateKey.selector, uint256(FEES), newer);
        _reopen(id, 1, _terms(""));
        _finish(newer);
        _refuses(Errors.Delivered.selector, uint256(FEES), newer);
        _reopen(id, 1, _terms(""));
    }

    function testOnlyAVerifierReopensOnlyDoneWorkAtOneOfItsMilestones() public {
        uint32 id = _propose("src");
        _refusesState(id, State.Ready);
        _reopen(id, 1, _terms("src"));
        _finish(id);
        _malformed("milestone");
        _reopen(id, 0, _terms("src"));
        _malformed("milestone");
        _reopen(id, 2, _terms("src"));
        _refusesRole(AUTHOR, VERIFIER);
        ledger.reopen(refs[id], 1, "why", _terms("src"), _alone(Stance.Default));
    }

    function _reopen(uint32 id, uint8 milestone, Terms memory terms) private {
        _as(JUDGE);
        ledger.reopen(refs[id], milestone, "why", terms, _alone(Stance.Default));
        held[id] = terms.paths;
    }
}
