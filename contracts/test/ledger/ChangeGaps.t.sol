// SPDX-License-Identifier: Apache-2.0
pragma solidity 0.8.39;

import {Errors} from "../../src/Errors.sol";
import {Events} from "../../src/Events.sol";
import {GapChange, GapState, PROPOSER, State, VERIFIER} from "../../src/Types.sol";
import {Base} from "../support/Base.sol";

contract ChangeGapsTest is Base {
    function testAnAmendmentIsOnlyARecord() public {
        bytes32 gap = _gap("flaky");
        emit Events.GapAmended(_emits(AUTHOR, 1), 1, "priority");
        _change(gap, "priority", 0, GapState.None);
        _assertReaches("flaky", 1);
    }

    function testReportsFollowANewTitle() public {
        bytes32 gap = _gap("flaky");
        uint64 events = ledger.eventCount();
        _as(AUTHOR);
        _change(gap, 0, "slow", GapState.None);
        _change(gap, "priority", 0, GapState.None);
        vm.assertEq(ledger.eventCount(), events + 1);
        _assertReaches("slow", 1);
        emit Events.GapReported(_emits(WORKER, 2), 2, "again", 0);
        ledger.reportGap("flaky", "again", 0, refs[0], 0, false);
    }

    function testATitleStaysWithTheOpenGapThatHasIt() public {
        _gap("flaky");
        bytes32 second = _gap("slow");
        _as(JUDGE);
        _change(second, 0, "flaky", GapState.None);
        _assertReaches("flaky", 1);
    }

    function testAReopenedGapIsUndeliveredAndWaitedFor() public {
        bytes32 gap = _gap("flaky");
        uint32 needy = _propose(_needing("docs", gap));
        _finish(_propose(_providing(gap)));
        emit Events.GapReopened(_emits(JUDGE, 1), 1);
        _change(gap, 0, 0, GapState.Open);
        _assertState(needy, State.Waiting);
        _assertKey(gap, 0, 0, 0);
        _refuses(Errors.GapOpen.selector, uint256(gap));
        _change(gap, 0, 0, GapState.Open);

        emit Events.GapClosed(_emits(JUDGE, 2), 1, 0);
        _change(gap, "reason", 0, GapState.Closed);
        _assertState(needy, State.Ready);
    }

    function testWhoMayChangeWhichGapAndHowMany() public {
        bytes32 gap = _gap("flaky");
        _refusesRole(WORKER, PROPOSER | VERIFIER);
        _change(gap, "priority", 0, GapState.None);
        _refusesRole(AUTHOR, VERIFIER);
        _change(gap, 0, 0, GapState.Closed);
        _refuses(Errors.UnknownGap.selector, uint256(FEES));
        _change(FEES, "priority", 0, GapState.None);
        _tooLarge("gaps", 64);
        ledger.changeGaps(new GapChange[](65));
    }

    function testAnyMemberNotesAGapThatExists() public {
        bytes32 gap = _gap("flaky");
        emit Events.GapNoted(_emits(WORKER, 1), 1, "text");
        ledger.noteGap(gap, "text");
        _refuses(Errors.UnknownGap.selector, uint256(FEES));
        ledger.noteGap(FEES, "text");
        _refusesStranger();
        ledger.noteGap(gap, "text");
    }

    function _change(bytes32 key, bytes32 document, bytes32 title, GapState state) private {
        GapChange[] memory changes = new GapChange[](1);
        changes[0] = GapChange(key, document, title, state);
        ledger.changeGaps(changes);
    }

    function _assertReaches(bytes32 title, uint32 gap) private {
        emit Events.GapReported(_emits(WORKER, 1), gap, "again", 0);
        ledger.reportGap(title, "again", 0, refs[0], 0, false);
    }
}
